#include "lib/check/version.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/types.h"

enum {
	BELOW = 1,
	SAME = 2,
	ABOVE = 4
};

/* Moves *@text past an operator. Returns the mask of BELOW, SAME and ABOVE it allows, or 0. */
static int take_operator(const char **text)
{
	static const struct {
		const char *sign;
		int orders;
	} operators[] = {
		{ ">=", ABOVE | SAME }, { "<=", BELOW | SAME }, { "!=", BELOW | ABOVE },
		{ "==", SAME },		{ ">", ABOVE },		{ "<", BELOW },
		{ "=", SAME },
	};

	for (size_t i = 0; i < ARRAY_SIZE(operators); i++) {
		size_t length = strlen(operators[i].sign);

		if (!strncmp(*text, operators[i].sign, length)) {
			*text += length + strspn(*text + length, " ");
			return operators[i].orders;
		}
	}
	return 0;
}

static bool take_number(const char **text, long *number)
{
	char *end;

	if (!isdigit((u8)(*text)[**text == '-']))
		return false;
	*number = strtol(*text, &end, 10);
	*text = end;
	return true;
}

static bool take_dot(const char **text)
{
	if (**text != '.')
		return false;
	++*text;
	return true;
}

/* Moves *@text past a version. Returns how @version compares with it, or 0 if there is none. */
static int take_bound(const char **text, const char *version)
{
	int order = SAME;

	do {
		long bound, part = 0;

		if (!take_number(text, &bound))
			return 0;
		if (!take_number(&version, &part) || !take_dot(&version))
			version = "";
		if (order == SAME && part != bound)
			order = part < bound ? BELOW : ABOVE;
	} while (take_dot(text));
	return order;
}

/* Returns false if @range is malformed. */
static bool evaluate(const char *range, const char *version, bool *matches)
{
	*matches = true;
	range += strspn(range, " ");
	do {
		int allowed = take_operator(&range), order = take_bound(&range, version);

		if (!allowed || !order)
			return false;
		*matches = *matches && (allowed & order);
		range += strspn(range, " ,");
	} while (*range);
	return true;
}

bool version_range_is_valid(const char *range)
{
	bool matches;

	return evaluate(range, "0", &matches);
}

bool version_matches(const char *version, const char *range)
{
	bool matches;

	return evaluate(range, version, &matches) && matches;
}
