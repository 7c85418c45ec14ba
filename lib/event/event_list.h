/* The argument of -e, which may list several events and put them in groups: "a,{b,c}:u". */
#pragma once

#include "lib/base/error.h"

struct listed_event {
	char *name;
	size_t group;	 /* counts the groups of the list from 1; 0 outside any */
	char *modifiers; /* of its group, or null */
};

struct event_list {
	struct listed_event *items;
	size_t count;
};

struct error *event_list_parse(const char *text, struct event_list *list);
void event_list_free(struct event_list *list);
