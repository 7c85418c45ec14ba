#include "lib/request/units.h"

#include <math.h>
#include <string.h>

/* A bare number from ->least up to ->most is more likely in the unit ->likely than in ->bare. */
static const struct trap {
	const char *option;
	double least, most;
	const char *likely, *bare;
} traps[] = {
	{ "min_duration", 0, INFINITY, "ms", "s" }, { "before", 1, INFINITY, "ms", "s" },
	{ "after", 1, INFINITY, "ms", "s" },	    { "latency", 1, INFINITY, "ms", "s" },
	{ "interval", 100, INFINITY, "ms", "s" },   { "delay", 100, INFINITY, "ms", "s" },
	{ "buffer", 0, 65535, "M", "B" },
};

/* The value of @text if it is only a decimal number, and otherwise 0. */
static double bare_value(const char *text)
{
	return text[strspn(text, "0123456789. ")] ? 0 : strtod(text, NULL);
}

static const struct trap *find_trap(const char *option, double value)
{
	for (const struct trap *trap = traps; value > 0 && trap < traps + ARRAY_SIZE(traps); trap++)
		if (!strcmp(option, trap->option) && value >= trap->least && value <= trap->most)
			return trap;
	return NULL;
}

/* perf record and perf stat take these two in milliseconds, however small the number is. */
static bool perf_has_milliseconds(const struct key *key, const char *argument)
{
	return !strcmp(key->name, "interval") ||
	       (!strcmp(key->name, "delay") && !strchr(argument, '.'));
}

struct error *units_check_flag(const struct key *key, const char *typed, const char *argument,
			       enum run_mode mode)
{
	const double value = bare_value(argument);
	const struct trap *trap = find_trap(key->name, value);
	AUTO_FREE char *flag = key_flag_name(key);
	AUTO_ERROR struct error *err = error_new(ERROR_REQUEST, "--%s needs a unit", flag);

	if (value > 0 && mode && perf_has_milliseconds(key, argument))
		return error_hint(TAKE(err), "write %.15gms, as perf would take it, or %.15gs",
				  value, value);
	if (value > 0 && mode == MODE_TRACE && !strcmp(typed, "--duration"))
		return error_hint(TAKE(err),
				  "write %.15gs to stop then; for the slow calls that perf trace "
				  "would show, write --min-duration %.15gms",
				  value, value);
	if (trap)
		return error_hint(TAKE(err), "write %.15g%s, or %.15g%s if that is meant", value,
				  trap->likely, value, trap->bare);
	return NULL;
}

void units_warn_of_keys(const json_t *document, const struct options *options,
			struct warnings *warnings)
{
	const json_t *json;
	const char *key;

	json_object_foreach((json_t *)document, key, json) {
		const double value = json_is_string(json) ? bare_value(json_string_value(json))
							  : json_number_value(json);
		const struct trap *trap = find_trap(key, value);

		if (trap && !options_has_flag(options, key))
			error_hint(warnings_add(warnings, "\"%s\" has no unit, so it is %.15g%s",
						key, value, trap->bare),
				   "write \"%.15g%s\", or \"%.15g%s\" if that is meant", value,
				   trap->likely, value, trap->bare);
	}
}
