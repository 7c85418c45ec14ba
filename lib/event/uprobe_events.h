/*
 * From the sites of a uprobe's name to events. The copies of a function share one event, unless
 * their arguments differ in type, as when one copy has an argument optimised out.
 */
#pragma once

#include "lib/event/event.h"
#include "lib/probe/return_safety.h"

/* What all the sites of one name in one file have in common. */
struct uprobe_file {
	struct probe_sites sites;
	struct go_code go;
	bool on_return;
	char *harm;	    /* from return_harm_to_programs() */
	size_t first_event; /* the index of the first event for this file */
	struct warnings *warnings;
};

void uprobe_file_free(struct uprobe_file *file);

/*
 * Removes the sites that have no return to probe. Fails if none is left. @place is what the user
 * wrote after the file.
 */
struct error *uprobe_keep_returns(struct uprobe_file *file, const char *place);

/* Refuses a function whose calls cannot each be counted once. A glob skips the function. */
struct error *uprobe_keep_countable(struct uprobe_file *file);

/*
 * Gives the last of @events, which has been made for @site, its points. Then joins that event to an
 * earlier one of the same function, if it can. Drops the event if it is a glob's return probe that
 * could do harm, and fails if it is a name's.
 */
struct error *uprobe_finish_event(struct uprobe_file *file, const struct probe_site *site,
				  struct events *events);
