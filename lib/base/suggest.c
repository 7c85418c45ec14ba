#include "lib/base/suggest.h"

#include <ctype.h>
#include <string.h>

#define LONGEST 96

static bool alike(char a, char b)
{
	return tolower((u8)a) == tolower((u8)b) || (strchr("-_", a) && strchr("-_", b));
}

/* Edits from @a to @b, where swapping two neighbours is one edit. */
static size_t edit_distance(const char *a, size_t a_size, const char *b, size_t b_size)
{
	u8 cost[LONGEST + 1][LONGEST + 1];

	for (size_t i = 0; i <= a_size; i++) {
		for (size_t j = 0; j <= b_size; j++) {
			if (!i || !j) {
				cost[i][j] = i + j;
				continue;
			}

			u64 best = cost[i - 1][j - 1] + !alike(a[i - 1], b[j - 1]);

			best = min_u64(best, min_u64(cost[i - 1][j], cost[i][j - 1]) + 1);
			if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) &&
			    alike(a[i - 2], b[j - 1]))
				best = min_u64(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[a_size][b_size];
}

void suggest_offer_as(struct suggestion *s, const char *spelling, const char *name)
{
	size_t typed = strlen(s->typed), size = strlen(spelling);

	if (typed > LONGEST || size > LONGEST)
		return;

	size_t allowed = 1 + typed / 3, gap = max_u64(typed, size) - min_u64(typed, size);
	bool is_part = typed >= 4 && strcasestr(spelling, s->typed);

	/* The distance is at least the gap between the lengths, which rules most names out. */
	if ((gap > allowed && !is_part) || (s->best && gap >= s->distance))
		return;

	size_t distance = edit_distance(s->typed, typed, spelling, size);
	bool near = distance <= allowed || is_part;

	if (near && distance < max_u64(typed, size) && (!s->best || distance < s->distance)) {
		s->best = name;
		s->distance = distance;
	}
}

void suggest_offer(struct suggestion *s, const char *name)
{
	suggest_offer_as(s, name, name);
}

struct error *suggest_hint(const struct suggestion *s, struct error *err, const char *otherwise)
{
	if (s->best)
		return error_hint(err, "did you mean \"%s\"?", s->best);
	return error_hint(err, "%s", otherwise);
}
