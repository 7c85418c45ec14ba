/* The letters after an event's name or a group, as in "cycles:upp". */
#pragma once

#include "lib/event/event.h"

#define EVENT_MODIFIERS "ukhpPGHIDeSWb"

/* Applies letters such as "upp" on top of those that @event has. @modifiers may be null. */
struct error *modifiers_apply(struct event *event, const char *modifiers);

/* Whether every character of @text is one of EVENT_MODIFIERS. */
bool modifiers_are_valid(const char *text);

/* Whether the modifiers applied to @event include @letter. */
bool modifiers_have(const struct event *event, char letter);
