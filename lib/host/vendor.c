#include "lib/host/vendor.h"

#include <errno.h>

#ifdef WITHOUT_LIBPFM4

struct error *vendor_encode(const char *name, struct vendor_event *event)
{
	struct error *err = error_new(
		ERROR_REQUEST, "the vendor name \"%s\" needs libpfm4, which this build leaves out",
		name);

	(void)event;
	return error_hint(error_set_errno(err, ENOENT),
			  "give the event's code, as in r00c0, or install libpfm4-dev and build "
			  "again without WITHOUT=libpfm4");
}

void vendor_list(struct strings *names, struct strings *descriptions)
{
	(void)names;
	(void)descriptions;
}

bool vendor_load(void)
{
	return false;
}

#else

#include <ctype.h>
#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>
#include <string.h>

#include "lib/base/suggest.h"

#define LIBRARY "libpfm.so.4"

/* PFM(name) is the function pfm_name(). Call vendor_load() first. */
#ifdef WITHOUT_DLOPEN
#define PFM(name) pfm_##name

bool vendor_load(void)
{
	return true;
}
#else
#define PFM(name) ((typeof(&pfm_##name))dlsym(library, "pfm_" #name))

static void *library;

bool vendor_load(void)
{
	library = library ?: dlopen(LIBRARY, RTLD_NOW);
	return library;
}
#endif

static struct error *not_loaded(const char *name)
{
	struct error *err =
		error_new(ERROR_SYSTEM,
			  "the vendor name \"%s\" needs " LIBRARY ", which cannot be loaded", name);

	return error_hint(error_set_errno(err, ENOENT),
			  "install libpfm4, or give the event's code, as in r00c0");
}

/* Whether a PMU is real. libpfm4 also invents PMUs for perf's generic names. */
static bool is_hardware(pfm_pmu_t number, pfm_pmu_info_t *pmu)
{
	*pmu = (pfm_pmu_info_t){ .size = sizeof(*pmu) };
	return PFM(get_pmu_info)(number, pmu) == PFM_SUCCESS && pmu->is_present &&
	       pmu->type != PFM_PMU_TYPE_OS_GENERIC;
}

static bool describe_event(int index, pfm_event_info_t *event)
{
	*event = (pfm_event_info_t){ .size = sizeof(*event) };
	return PFM(get_event_info)(index, PFM_OS_PERF_EVENT, event) == PFM_SUCCESS;
}

static void add_lower_case(struct strings *names, char *name)
{
	for (char *c = name; *c; c++)
		*c = (char)tolower((u8)*c);
	strings_add(names, name);
}

/* An event with unit masks is listed once for each of them. */
static void list_event(const pfm_pmu_info_t *pmu, const pfm_event_info_t *event,
		       struct strings *names, struct strings *descriptions)
{
	AUTO_FREE char *name = pmu->type == PFM_PMU_TYPE_CORE
				       ? mem_strdup(event->name)
				       : mem_printf("pfm:%s::%s", pmu->name, event->name);
	size_t before = names->count;

	for (int i = 0; i < event->nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };

		if (PFM(get_event_attr_info)(event->idx, i, PFM_OS_PERF_EVENT, &mask) !=
			    PFM_SUCCESS ||
		    mask.type != PFM_ATTR_UMASK)
			continue;
		add_lower_case(names, mem_printf("%s.%s", name, mask.name));
		if (descriptions)
			strings_add(descriptions, mem_strdup(mask.desc ?: ""));
	}
	if (names->count > before)
		return;
	add_lower_case(names, TAKE(name));
	if (descriptions)
		strings_add(descriptions, mem_strdup(event->desc ?: ""));
}

void vendor_list(struct strings *names, struct strings *descriptions)
{
	pfm_event_info_t event;
	pfm_pmu_info_t pmu;

	if (!vendor_load() || PFM(initialize)() != PFM_SUCCESS)
		return;
	for (pfm_pmu_t number = PFM_PMU_NONE; number < PFM_PMU_MAX; number++) {
		if (!is_hardware(number, &pmu))
			continue;
		for (int i = pmu.first_event; i >= 0; i = PFM(get_event_next)(i))
			if (describe_event(i, &event))
				list_event(&pmu, &event, names, descriptions);
	}
}

static struct error *refusal(const char *name, int code)
{
	AUTO_STRINGS struct strings names = { 0 };
	struct suggestion nearest = { .typed = name };
	struct error *err =
		error_new(ERROR_REQUEST, "libpfm4 cannot encode \"%s\" for this CPU: %s", name,
			  PFM(strerror)(code));

	/* Another CPU may have the event, or this unit mask of it. */
	if (code == PFM_ERR_NOTFOUND || code == PFM_ERR_ATTR || code == PFM_ERR_NOTSUPP)
		error_set_errno(err, ENOENT);
	vendor_list(&names, NULL);
	for (size_t i = 0; i < names.count; i++)
		suggest_offer(&nearest, names.items[i]);
	return suggest_hint(&nearest, err, "`perf2json list` shows the events of this CPU");
}

/*
 * Turns the attr's flags into modifier letters. Ignores libpfm4's own defaults: it excludes both
 * modes on a PMU that cannot tell them apart, and guests unless the name has :mg or :mh.
 */
static void write_modifiers(const char *name, const struct perf_event_attr *attr, char *out)
{
	if (attr->exclude_user != attr->exclude_kernel)
		*out++ = attr->exclude_kernel ? 'u' : 'k';
	if (attr->exclude_host != attr->exclude_guest &&
	    (strcasestr(name, ":mg") || strcasestr(name, ":mh")))
		*out++ = attr->exclude_host ? 'G' : 'H';
	if (attr->pinned)
		*out++ = 'D';
	if (attr->exclusive)
		*out = 'e';
}

struct error *vendor_encode(const char *name, struct vendor_event *event)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	pfm_perf_encode_arg_t result = { .attr = &attr, .size = sizeof(result) };
	pfm_event_info_t info;
	pfm_pmu_info_t pmu;

	/* libpfm4 would encode the first of a list, and ignore the rest. */
	if (strchr(name, ','))
		return error_hint(error_new(ERROR_REQUEST, "\"%s\" is more than one event", name),
				  "list them in \"events\"");
	if (!vendor_load())
		return not_loaded(name);

	int code = PFM(initialize)();

	if (code == PFM_SUCCESS)
		code = PFM(get_os_event_encoding)(name, PFM_PLM0 | PFM_PLM3 | PFM_PLMH,
						  PFM_OS_PERF_EVENT_EXT, &result);
	if (code == PFM_SUCCESS &&
	    !(describe_event(result.idx, &info) && is_hardware(info.pmu, &pmu)))
		code = PFM_ERR_NOTFOUND;
	if (code != PFM_SUCCESS)
		return refusal(name, code);
	*event = (struct vendor_event){
		.type = attr.type,
		.config = attr.config,
		.config1 = attr.config1,
		.config2 = attr.config2,
		.precise = attr.precise_ip,
		.period = attr.sample_period,
		.is_frequency = attr.freq,
	};
	write_modifiers(name, &attr, event->modifiers);
	return NULL;
}

#endif
