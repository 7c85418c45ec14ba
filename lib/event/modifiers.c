#include "lib/event/modifiers.h"

#include <string.h>

#define PRECISE_MAX 3

/*
 * If any of @letters is given, excludes the modes of the others. @flags has a bit for each letter.
 */
static void set_exclusions(struct event *event, const char *letters, const u64 *flags)
{
	const char *modifiers = event->asked.modifiers;

	for (size_t i = 0; letters[i] && strpbrk(modifiers, letters); i++) {
		if (strchr(modifiers, letters[i]))
			event->attr.flags &= ~flags[i];
		else
			event->attr.flags |= flags[i];
	}
}

static struct error *refuse(const char *modifiers)
{
	struct error *err =
		error_new(ERROR_REQUEST, "\"%s\" is not a list of modifiers", modifiers);

	if (!modifiers[strspn(modifiers, EVENT_MODIFIERS "R")] && strchr(modifiers, 'R'))
		return error_hint(err, "for the latencies that perf's R averages, sample the event "
				       "with :p, and add WEIGHT_STRUCT to its \"sample_type\"");
	return error_hint(err, "use u, k, h, G, H, I, D, e, S, W, P, and up to three p");
}

bool modifiers_are_valid(const char *text)
{
	return !text[strspn(text, EVENT_MODIFIERS)];
}

bool modifiers_have(const struct event *event, char letter)
{
	return event->asked.modifiers && strchr(event->asked.modifiers, letter);
}

struct error *modifiers_apply(struct event *event, const char *modifiers)
{
	const u64 levels[] = { ATTR_EXCLUDE_USER, ATTR_EXCLUDE_KERNEL, ATTR_EXCLUDE_HV };
	const u64 machines[] = { ATTR_EXCLUDE_GUEST, ATTR_EXCLUDE_HOST };
	u64 precise = (event->attr.flags & ATTR_PRECISE_IP) >> ATTR_PRECISE_SHIFT;

	if (!modifiers)
		return NULL;
	for (const char *letter = modifiers; *letter; letter++)
		precise += *letter == 'p';
	if (!modifiers_are_valid(modifiers) || precise > PRECISE_MAX)
		return refuse(modifiers);

	mem_append(&event->asked.modifiers, "%s", modifiers);
	set_exclusions(event, "ukh", levels);
	set_exclusions(event, "GH", machines);
	event->attr.flags = (event->attr.flags & ~ATTR_PRECISE_IP) | precise << ATTR_PRECISE_SHIFT |
			    (strchr(modifiers, 'I') ? ATTR_EXCLUDE_IDLE : 0) |
			    (strchr(modifiers, 'D') ? ATTR_PINNED : 0) |
			    (strchr(modifiers, 'e') ? ATTR_EXCLUSIVE : 0);

	/*
	 * Mark exclude_kernel as written, so that no default sets it after the user asked for :k.
	 */
	if (strchr(modifiers, 'k'))
		event->written.flags |= ATTR_EXCLUDE_KERNEL;
	return NULL;
}
