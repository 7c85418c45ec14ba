/* "Did you mean": offer every valid name, and the nearest one is kept. */
#pragma once

#include "lib/base/error.h"

struct suggestion {
	const char *typed;
	const char *best; /* null until a name is near enough; points into the caller's names */
	size_t distance;
};

void suggest_offer(struct suggestion *s, const char *name);

/* Compares with @spelling, such as a constant's short form, but suggests @name. */
void suggest_offer_as(struct suggestion *s, const char *spelling, const char *name);

/* Makes the best name the hint of @err, or else @otherwise. */
struct error *suggest_hint(const struct suggestion *s, struct error *err, const char *otherwise);
