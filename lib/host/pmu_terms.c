#include "lib/host/pmu_terms.h"

#include <errno.h>
#include <string.h>

#include "lib/abi/fields.h"
#include "lib/abi/generic.h"
#include "lib/host/pmu.h"

/* A generic event's config has the type of its PMU in the upper half. */
#define PMU_TYPE_SHIFT 32

struct pmu {
	const char *root, *name;
	struct attr *attr;
	char *event;		 /* the sysfs event that has been named */
	struct strings required; /* its "TERM=?" terms; each becomes "" once it has a value */
};

/* Spreads @value over the bits that a format such as "config:0-7,32-35" lists. */
static struct error *apply_format(char *format, const char *term, u64 value, struct attr *attr)
{
	const struct attr_field *field = attr_field_find(strsep(&format, ":"));
	AUTO_NUMBERS struct numbers bits = { 0 };
	AUTO_ERROR struct error *err = numbers_parse(format ? format : "", &bits);

	if (!field || err || bits.items[0] < 0 || bits.items[bits.count - 1] >= field->width)
		return error_new(ERROR_REQUEST, "sysfs has no usable format for \"%s\"", term);
	if (value > low_bits(bits.count))
		return error_new(ERROR_REQUEST, "\"%s\" has %zu bits, too few for 0x%llx", term,
				 bits.count, value);

	u64 word = attr_field_get(field, attr);

	for (size_t i = 0; i < bits.count; i++)
		word = (word & ~BIT(bits.items[i])) | (value >> i & 1) << bits.items[i];
	attr_field_set(field, attr, word);
	return NULL;
}

static struct error *unknown_term(const struct pmu *pmu, const char *term)
{
	AUTO_STRINGS struct strings names = { 0 };
	struct suggestion nearest = { .typed = term };
	struct error *err =
		error_new(ERROR_REQUEST, "PMU %s has no event or term \"%s\"", pmu->name, term);

	pmu_list_events(pmu->root, pmu->name, &names);
	pmu_list_terms(pmu->root, pmu->name, &names);
	for (size_t i = 0; i < names.count; i++)
		suggest_offer(&nearest, names.items[i]);
	suggest_offer(&nearest, "period");
	error_kernel_lacks(err);
	return suggest_hint(&nearest, err, "`perf2json list` shows the events of each PMU");
}

/* The terms that need no format file. */
static bool apply_builtin(const char *term, u64 value, struct attr *attr)
{
	const struct attr_field *field = attr_field_find(term);

	if (field && !strncmp(term, "config", 6)) {
		attr_field_set(field, attr, value);
		return true;
	}
	if (strcmp(term, "period") && strcmp(term, "freq"))
		return false;
	attr->sample_period = value;
	attr->flags = (attr->flags & ~ATTR_FREQ) | (*term == 'f' ? ATTR_FREQ : 0);
	return true;
}

void pmu_bind_generic(struct attr *attr, u32 type)
{
	attr->config |= (u64)type << PMU_TYPE_SHIFT;
}

/* Applies a raw code such as "r1a8" to any PMU, or a name such as "cycles" to a core PMU. */
static bool apply_generic(const struct pmu *pmu, const char *name)
{
	AUTO_STRINGS struct strings cores = { 0 };
	struct attr generic = { 0 };
	u32 type = pmu->attr->type;
	bool is_core = false;

	if (!generic_find(name, &generic) || generic.type == PERF_TYPE_SOFTWARE)
		return false;
	if (generic.type == PERF_TYPE_RAW) {
		pmu->attr->config = generic.config;
		return true;
	}
	pmu_list_cores(pmu->root, &cores);
	for (size_t i = 0; i < cores.count; i++)
		is_core |= !strcmp(cores.items[i], pmu->name);
	if (!is_core)
		return false;
	pmu->attr->type = generic.type;
	pmu->attr->config = generic.config;
	if (cores.count > 1)
		pmu_bind_generic(pmu->attr, type);
	return true;
}

/* @text is null for a term without a value, which is then 1. */
static struct error *apply_term(struct pmu *pmu, const char *term, const char *text)
{
	AUTO_FREE char *format = pmu_read(pmu->root, pmu->name, "format", term);
	u64 value = 1;

	if (text && !number_parse(text, &value))
		return error_hint(error_new(ERROR_REQUEST, "term \"%s\" needs a number, not \"%s\"",
					    term, text),
				  "a label is written name=LABEL");
	for (size_t i = 0; i < pmu->required.count; i++)
		if (!strcmp(pmu->required.items[i], term))
			*pmu->required.items[i] = '\0';
	if (format)
		return apply_format(format, term, value, pmu->attr);
	return apply_builtin(term, value, pmu->attr) ? NULL : unknown_term(pmu, term);
}

static struct error *apply_event(struct pmu *pmu)
{
	AUTO_FREE char *terms = pmu_read(pmu->root, pmu->name, "events", pmu->event);
	struct error *err = NULL;

	for (char *rest = terms; rest && !err;) {
		char *text = strsep(&rest, ","), *term = text_trim(strsep(&text, "="));

		if (text && *text == '?')
			strings_add(&pmu->required, mem_strdup(term));
		else if (*term)
			err = apply_term(pmu, term, text);
	}
	return err;
}

/* Applies a term that names a whole event, as "NAME" or "event=NAME". False if it names none. */
static bool apply_name(struct pmu *pmu, const char *term, const char *text, struct error **err)
{
	u64 number;

	if (text && (strcmp(term, "event") || number_parse(text, &number)))
		return false;

	AUTO_FREE char *exact = pmu_read(pmu->root, pmu->name, "events", text ?: term);
	AUTO_FREE char *format = text ? NULL : pmu_read(pmu->root, pmu->name, "format", term);

	if (format && !exact)
		return false;

	char *event = pmu_find_event(pmu->root, pmu->name, text ?: term);

	if (event) {
		free(pmu->event);
		pmu->event = event;
		*err = apply_event(pmu);
	} else if (!apply_generic(pmu, text ?: term)) {
		*err = text ? unknown_term(pmu, text) : NULL;
		return text;
	}
	return true;
}

/* Applies event names first, so that the user's other terms override them in any order. */
static struct error *apply_terms(struct pmu *pmu, const char *terms)
{
	AUTO_FREE char *copy = mem_strdup(terms);
	AUTO_FREE struct {
		const char *term, *text;
	} *others = NULL;
	struct error *err = NULL;
	size_t count = 0;

	for (char *rest = copy; rest && !err;) {
		char *text = strsep(&rest, ","), *term = text_trim(strsep(&text, "="));

		if (*term && !apply_name(pmu, term, text ? text_trim(text) : NULL, &err))
			*MEM_PUSH(others, count) = (__typeof__(*others)){ term, text };
	}
	for (size_t i = 0; !err && i < count; i++)
		err = apply_term(pmu, others[i].term, others[i].text);
	return err;
}

static struct error *check_required(const struct pmu *pmu)
{
	for (char **term = pmu->required.items; term && *term; term++)
		if (**term)
			return error_hint(error_new(ERROR_REQUEST,
						    "event %s of PMU %s needs the term \"%s\"",
						    pmu->event, pmu->name, *term),
					  "write %s/%s,%s=N/", pmu->name, pmu->event, *term);
	return NULL;
}

struct error *pmu_configure_event(const char *root, const char *name, const char *terms,
				  struct attr *attr, char **event)
{
	struct pmu pmu = { root, name, attr };

	if (!pmu_type(root, name, &attr->type))
		return pmu_unknown(root, name);

	struct error *err = apply_terms(&pmu, terms) ?: check_required(&pmu);

	strings_free(&pmu.required);
	*event = pmu.event;
	return err;
}

struct error *pmu_configure(const char *root, const char *pmu, const char *terms, struct attr *attr)
{
	AUTO_FREE char *event = NULL;

	return pmu_configure_event(root, pmu, terms, attr, &event);
}
