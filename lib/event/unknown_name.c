#include "lib/event/unknown_name.h"

#include <errno.h>
#include <string.h>

#include "lib/abi/generic.h"
#include "lib/base/suggest.h"
#include "lib/host/pmu.h"
#include "lib/host/vendor.h"

/* Adds every event's name, with the tracepoints last. Returns the index of the first tracepoint. */
static size_t list_known(const struct name_sources *sources, struct strings *names)
{
	AUTO_STRINGS struct strings pmus = { 0 };

	generic_list(names, true);
	pmu_list(sources->pmu_root, &pmus);
	for (size_t i = 0; i < pmus.count; i++)
		pmu_list_events(sources->pmu_root, pmus.items[i], names);
	vendor_list(names, NULL);

	size_t words = names->count;

	error_free(tracefs_match(sources->tracefs, "*:*", names));
	return words;
}

struct error *unknown_name_error(const char *name, const struct name_sources *sources)
{
	AUTO_STRINGS struct strings names = { 0 };
	AUTO_FREE char *entry = mem_printf("syscalls:sys_enter_%s", name);
	struct suggestion nearest = { .typed = name };
	struct error *err = error_new(ERROR_REQUEST, "no event is named \"%s\"", name);

	error_set_errno(err, ENOENT);
	if (tracefs_is_glob(name))
		return error_hint(err, "a glob matches tracepoints, and has the form SYSTEM:EVENT");
	if (!strcmp(name, "duration_time") || !strcmp(name, "user_time") ||
	    !strcmp(name, "system_time"))
		return error_hint(
			err, "that is perf's own clock, and no event of the kernel; `stat --text` "
			     "prints the time elapsed, and a command's user and sys time");
	if (event_name_is_tracepoint(entry, sources))
		return error_hint(err, "did you mean \"%s\", or \"syscalls:sys_exit_%s\"?", entry,
				  name);

	size_t words = list_known(sources, &names);

	for (size_t i = 0; i < names.count; i++) {
		const char *known = names.items[i];

		suggest_offer_as(&nearest, i < words ? known : strchr(known, ':') + 1, known);
	}
	return suggest_hint(&nearest, err, "`perf2json list` shows the events of this machine");
}
