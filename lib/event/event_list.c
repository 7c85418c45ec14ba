#include "lib/event/event_list.h"

#include <ctype.h>
#include <string.h>

#include "lib/event/event_name.h"
#include "lib/event/modifiers.h"

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

/* Skips past the file in "uprobe:FILE:...", since a path may hold commas and braces. */
static const char *skip_file(const char *name)
{
	if (!starts_with(name, "uprobe:") && !starts_with(name, "uretprobe:") &&
	    !starts_with(name, "usdt:"))
		return name;
	return strchr(strchr(name, ':') + 1, ':') ?: name;
}

/* The slash that closes the terms after @slash, or null if it opens none, as in "mem:0x10/8". */
static const char *end_of_terms(const char *slash)
{
	const char *close = strchr(slash + 1, '/');

	if (!close)
		return NULL;

	const char *after = close + 1 + strspn(close + 1, ": " EVENT_MODIFIERS);

	return !*after || strchr(",}", *after) || memchr(slash, '=', close - slash) ? close : NULL;
}

/*
 * The length of the symbol after "operator" in a C++ name, such as "<<" or ",", which must not be
 * read as a bracket or a separator.
 */
static size_t operator_length(const char *symbol)
{
	if (*symbol == ',' && (!symbol[1] || strchr("(,}", symbol[1])))
		return 1;
	return min_u64(strspn(symbol, "<>=/"), 3);
}

/* The comma or brace that ends the event at @name, or else the end of the text. */
static const char *end_of_name(const char *name)
{
	bool is_probe = event_name_is_probe(name);
	const char *at = skip_file(name);
	int depth = 0;

	for (; *at; at++) {
		if (is_probe && starts_with(at, "operator"))
			at += strlen("operator") - 1 + operator_length(at + strlen("operator"));
		else if (starts_with(at, "->"))
			at++;
		else if (*at == '/' && !depth)
			at = end_of_terms(at) ?: at;
		else if (strchr(is_probe ? "<([{" : "<([", *at))
			depth++;
		else if (depth && strchr(">)]}", *at))
			depth--;
		else if (!depth && strchr(",{}", *at))
			break;
	}
	return at;
}

static const char *skip_spaces(const char *text)
{
	while (isspace((u8)*text))
		text++;
	return text;
}

static struct error *malformed(const char *cause)
{
	return error_hint(error_new(ERROR_REQUEST, "%s", cause),
			  "write a,b for several events, and '{a,b}' or '{a,b}:u' for a group");
}

static struct error *take_name(const char **at, size_t group, struct event_list *list)
{
	const char *start = skip_spaces(*at);

	*at = end_of_name(start);

	AUTO_FREE char *name = mem_strndup(start, *at - start);

	if (**at == '{')
		return malformed(group ? "a group cannot hold another"
				       : "a { stands inside a name");
	if (!*text_trim(name))
		return malformed("an event's name is empty");
	*MEM_PUSH(list->items, list->count) = (struct listed_event){ TAKE(name), group };
	return NULL;
}

/* *@at is at the opening brace. */
static struct error *take_group(const char **at, size_t group, struct event_list *list)
{
	size_t first = list->count;
	struct error *err;

	do {
		++*at;
		err = take_name(at, group, list);
	} while (!err && **at == ',');
	if (err)
		return err;
	if (**at != '}')
		return malformed("a group lacks its }");
	*at = skip_spaces(*at + 1);
	if (**at != ':')
		return NULL;

	size_t length = strcspn(++*at, ", \t\n");

	for (size_t i = first; i < list->count; i++)
		list->items[i].modifiers = mem_strndup(*at, length);
	*at = skip_spaces(*at + length);
	return NULL;
}

/* The opening brace if a group starts at @text, else null. perf allows a name before the brace. */
static const char *group_at(const char *text)
{
	text = skip_spaces(text);
	while (isalnum((u8)*text) || *text == '_')
		text++;
	return *text == '{' ? text : NULL;
}

struct error *event_list_parse(const char *text, struct event_list *list)
{
	size_t groups = 0;

	for (;; text++) {
		const char *brace = group_at(text);

		text = brace ?: text;

		struct error *err =
			brace ? take_group(&text, ++groups, list) : take_name(&text, 0, list);

		if (err || !*text)
			return err;
		if (*text != ',')
			return malformed(*text == '}' ? "a } closes no group"
						      : "a group is followed by neither : nor ,");
	}
}

void event_list_free(struct event_list *list)
{
	for (size_t i = 0; i < list->count; i++) {
		free(list->items[i].name);
		free(list->items[i].modifiers);
	}
	free(list->items);
	*list = (struct event_list){ 0 };
}
