/* Formats and payloads written in a few lines, for the tests of lib/trace. */
#pragma once

#include "lib/trace/format.h"
#include "tests/unit/unit.h"

#define FIELD(declaration, offset, size, sign) \
	"\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:" #sign ";\n"
#define PRINT(text) "\nprint fmt: " text "\n"

/* The bytes of a string literal, against a guard page. */
#define PAYLOAD(literal) \
	((struct bytes){ unit_guarded(literal, sizeof(literal) - 1), sizeof(literal) - 1 })

/* @event is "system:name", and @body what follows the "format:" line. */
static inline struct trace_format *case_format(const char *event, const char *body,
					       const char *machine)
{
	const char *colon = strchr(event, ':');
	AUTO_FREE char *system = mem_strndup(event, colon - event);
	AUTO_FREE char *text = mem_printf("name: %s\nID: 7\nformat:\n%s", colon + 1, body);
	struct trace_format *format;

	CHECK_OK(trace_format_parse(system, text, arch_find(machine), &format));
	return format;
}

/* @text with ' for ", so that expected JSON needs no backslashes. The caller frees it. */
static inline char *case_json(const char *text)
{
	char *json = mem_strdup(text);

	for (char *quote = json; (quote = strchr(quote, '\''));)
		*quote = '"';
	return json;
}
