/*
 * Prints what the guests print, as it comes. Lines are printed whole, so a guest that crashes
 * leaves no half line. With several guests, each line is labelled with its kernel's release.
 */
#pragma once

#include "lib/guest/guest.h"
#include "lib/output/output.h"

enum relay_form {
	RELAY_BYTES, /* passed on unchanged */
	RELAY_TEXT,  /* labelled with "RELEASE: " */
	RELAY_JSON,  /* labelled with the key "kernel" */
	RELAY_TAP,   /* several guests' test points are numbered as one stream, guest after guest */
};

struct relay {
	struct guests *guests;
	struct output *outputs[GUEST_STREAMS]; /* null for a stream that is not used */
	enum relay_form forms[GUEST_STREAMS];

	/* Private. */
	struct strings labels;
	unsigned int points;
};

/* The @progress of guests_run(). @context is a struct relay. */
void relay_print(void *context);

/* Ends a TAP stream, with a failure for each guest that has failed. */
void relay_finish(struct relay *relay);

void relay_free(struct relay *relay);
