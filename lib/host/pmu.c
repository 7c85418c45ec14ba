#include "lib/host/pmu.h"

#include <errno.h>
#include <string.h>

#include "lib/abi/fields.h"
#include "lib/base/file.h"

struct pmu {
	const char *root, *name;
};

static void list_below(const char *root, const char *pmu, const char *dir, struct strings *names)
{
	AUTO_FREE char *path = mem_printf("%s/%s/%s", root, pmu, dir);
	AUTO_STRINGS struct strings files = { 0 };

	/* Names with a dot, such as EVENT.unit, only annotate an event. */
	error_free(file_list(AT_FDCWD, path, &files));
	for (size_t i = 0; i < files.count; i++)
		if (!strchr(files.items[i], '.'))
			strings_add(names, TAKE(files.items[i]));
}

static char *read_below(const struct pmu *pmu, const char *dir, const char *file)
{
	if (!file_name_is_plain(pmu->name) || !file_name_is_plain(file))
		return NULL;
	return file_read_line("%s/%s/%s/%s", pmu->root, pmu->name, dir, file);
}

void pmu_list(const char *root, struct strings *names)
{
	error_free(file_list(AT_FDCWD, root, names));
}

void pmu_list_events(const char *root, const char *pmu, struct strings *names)
{
	list_below(root, pmu, "events", names);
}

bool pmu_type(const char *root, const char *pmu, u32 *type)
{
	AUTO_FREE char *text = read_below(&(struct pmu){ root, pmu }, ".", "type");
	u64 number;

	if (!text || !number_parse(text, &number))
		return false;
	*type = number;
	return true;
}

char *pmu_name(const char *root, u32 type)
{
	AUTO_STRINGS struct strings names = { 0 };
	u32 known;

	pmu_list(root, &names);
	for (size_t i = 0; i < names.count; i++)
		if (pmu_type(root, names.items[i], &known) && known == type)
			return TAKE(names.items[i]);
	return NULL;
}

struct error *pmu_unknown(const char *root, const char *pmu)
{
	AUTO_STRINGS struct strings names = { 0 };
	struct suggestion nearest = { .typed = pmu };
	struct error *err;

	/* These are real names, so their absence is the machine's doing and not a slip. */
	if (!strcmp(pmu, "kprobe") || !strcmp(pmu, "uprobe")) {
		err = error_new(ERROR_SYSTEM, "this kernel has no %ss: %s has no %s PMU", pmu, root,
				pmu);
		error_hint(err, "use a tracepoint, or a kernel built with CONFIG_%cPROBE_EVENTS=y",
			   *pmu == 'k' ? 'K' : 'U');
		error_field(error_stage(err, STAGE_OPEN), "type");
	} else {
		pmu_list(root, &names);
		for (size_t i = 0; i < names.count; i++)
			suggest_offer(&nearest, names.items[i]);

		AUTO_FREE char *all = strings_join(&names, ", ");
		AUTO_FREE char *hint = mem_printf("it has these: %s", all);

		err = error_new(ERROR_REQUEST, "this machine has no PMU named \"%s\"", pmu);
		suggest_hint(&nearest, err, hint);
	}
	error_set_errno(err, ENOENT);
	return err;
}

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

	list_below(pmu->root, pmu->name, "events", &names);
	list_below(pmu->root, pmu->name, "format", &names);
	for (size_t i = 0; i < names.count; i++)
		suggest_offer(&nearest, names.items[i]);
	error_set_errno(err, ENOENT);
	return suggest_hint(&nearest, err, "`perf2json list` shows the events of each PMU");
}

/* The terms that every PMU takes. */
static bool apply_common_term(const char *term, u64 value, struct attr *attr)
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

static struct error *apply_terms(const struct pmu *pmu, char *terms, bool in_event,
				 struct attr *attr)
{
	struct error *err = NULL;

	while (terms && !err) {
		char *text = strsep(&terms, ","), *term = text_trim(strsep(&text, "="));
		u64 value = 1;

		/* In an event from sysfs, "?" marks a term that the user goes on to give. */
		if (!*term || (in_event && text && *text == '?'))
			continue;
		if (text && !number_parse(text, &value))
			return error_hint(error_new(ERROR_REQUEST,
						    "term \"%s\" needs a number, not \"%s\"", term,
						    text),
					  "a label goes in the event's \"name\" key");

		AUTO_FREE char *format = read_below(pmu, "format", term);
		AUTO_FREE char *event = text || in_event ? NULL : read_below(pmu, "events", term);

		if (event)
			err = apply_terms(pmu, event, true, attr);
		else if (format)
			err = apply_format(format, term, value, attr);
		else if (!apply_common_term(term, value, attr))
			err = unknown_term(pmu, term);
	}
	return err;
}

struct error *pmu_configure(const char *root, const char *pmu, const char *terms, struct attr *attr)
{
	AUTO_FREE char *copy = mem_strdup(terms);

	if (!pmu_type(root, pmu, &attr->type))
		return pmu_unknown(root, pmu);
	return apply_terms(&(struct pmu){ root, pmu }, copy, false, attr);
}

void pmu_cpus(const char *root, const char *pmu, struct numbers *cpus)
{
	AUTO_FREE char *text = read_below(&(struct pmu){ root, pmu }, ".", "cpumask");

	if (text)
		error_free(numbers_parse(text, cpus));
}
