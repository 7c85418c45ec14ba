#include "lib/base/pattern.h"

#include <assert.h>
#include <fnmatch.h>
#include <string.h>

/* The first of the characters @ends in @text that is outside any further braces. */
static const char *find_unnested(const char *text, const char *ends)
{
	for (int depth = 0; depth || !strchr(ends, *text); text++) {
		assert(*text);
		depth += (*text == '{') - (*text == '}');
	}
	return text;
}

/* Adds the globs of @pattern. Unless @text is null, skips those whose start rules @text out. */
static void expand(const char *pattern, const char *text, struct strings *globs)
{
	const char *open = strchr(pattern, '{');

	if (text && strncmp(pattern, text, strcspn(pattern, "{*?[\\")))
		return;
	if (!open) {
		strings_add(globs, mem_strdup(pattern));
		return;
	}

	const char *close = find_unnested(open + 1, "}");

	for (const char *choice = open + 1, *end; choice <= close; choice = end + 1) {
		end = find_unnested(choice, ",}");

		AUTO_FREE char *chosen = mem_printf("%.*s%.*s%s", (int)(open - pattern), pattern,
						    (int)(end - choice), choice, close + 1);

		expand(chosen, text, globs);
	}
}

void pattern_expand(const char *pattern, struct strings *globs)
{
	expand(pattern, NULL, globs);
}

bool pattern_matches(const char *pattern, const char *text)
{
	AUTO_STRINGS struct strings globs = { 0 };

	expand(pattern, text, &globs);
	for (size_t i = 0; i < globs.count; i++)
		if (!fnmatch(globs.items[i], text, 0))
			return true;
	return false;
}
