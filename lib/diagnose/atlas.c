#include "lib/diagnose/atlas.h"

#include <string.h>
#include <sys/utsname.h>

#include "lib/abi/fields.h"

#define SETTINGS_MAX 3

static const struct row {
	const char *series; /* this and every later series take the settings together */
	const char *settings[SETTINGS_MAX]; /* each is the name of a field or of a constant */
} rows[] = {
#include "lib/diagnose/atlas_table.h"
};

/* Copies the setting @name from @attr to @trial. Returns false if @attr does not have it. */
static bool copy_setting(const char *name, const struct attr *attr, struct attr *trial)
{
	for (const struct attr_field *f = attr_fields; f < attr_fields + attr_field_count; f++) {
		u64 value = attr_field_in_size(f, attr) ? attr_field_get(f, attr) : 0, constant;

		if (!strcmp(f->name, name)) {
			attr_field_set(f, trial, 1);
			return value;
		}
		if (f->kind == ATTR_MASK && strncmp(name, "PERF_", 5) == 0 &&
		    names_value(f->names, name, &constant)) {
			attr_field_set(f, trial, attr_field_get(f, trial) | constant);
			return value & constant;
		}
	}
	return names_value(&software_names, name, &trial->config) &&
	       attr->type == PERF_TYPE_SOFTWARE && attr->config == trial->config;
}

static bool row_explains(const struct row *row, const struct refusal *r)
{
	struct perf_call trial = perf_dummy_call();
	const struct perf_call plain = trial;

	trial.attr.size = ATTR_SIZE_MAX;
	for (size_t i = 0; i < SETTINGS_MAX && row->settings[i]; i++)
		if (!copy_setting(row->settings[i], r->attr, &trial.attr))
			return false;
	return perf_try(&trial) == r->code && !perf_try(&plain);
}

/*
 * The rows are searched from the newest series down, since an event with several new settings needs
 * a kernel that takes them all.
 */
char *atlas_advice(const struct refusal *r)
{
	struct utsname host = { 0 };

	uname(&host);
	for (size_t n = ARRAY_SIZE(rows); n && strverscmp(rows[n - 1].series, host.release) > 0;
	     n--) {
		const struct row *row = &rows[n - 1];

		if (!row_explains(row, r))
			continue;

		char *advice =
			mem_printf("Linux %s or later takes %s", row->series, row->settings[0]);

		for (size_t i = 1; i < SETTINGS_MAX && row->settings[i]; i++)
			mem_append(&advice, " %s %s", i == 1 ? "with" : "and", row->settings[i]);
		return advice;
	}
	return NULL;
}
