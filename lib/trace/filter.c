#include "lib/trace/filter.h"

#include <string.h>

/* The first quote or parenthesis that has no partner, or null. A filter has no escapes. */
static const char *find_unpaired(const char *text)
{
	const char *outermost = NULL;
	size_t depth = 0;

	for (const char *at = text; *at; at++) {
		if (*at == '"' || *at == '\'') {
			const char *end = strchr(at + 1, *at);

			if (!end)
				return at;
			at = end;
		} else if (*at == '(' && !depth++) {
			outermost = at;
		} else if (*at == ')' && !depth--) {
			return at;
		}
	}
	return depth ? outermost : NULL;
}

bool filter_is_balanced(const char *text)
{
	return !find_unpaired(text);
}
