#include "lib/filter/syntax_fault.h"

#include <ctype.h>
#include <string.h>

#include "lib/trace/c_type.h"

#define SYNTAX "write FIELD OP VALUE, with == != < <= > >= & or ~, joined by && and ||"
#define ONE_FIELD "write the field's name alone, without raw. or args-> before it"
#define NO_ARITHMETIC "a filter does no arithmetic", "compare the field itself, or select with jq"
#define TEST_OF_BITS \
	"& is a test by itself, which holds if any of those bits is set", \
		"write FIELD & BITS, or !(FIELD & BITS); for all of several bits, join a test of " \
		"each with &&"

/* A row matches if the parser stopped with ->fault at the text ->typed. The first match wins. */
struct mistake {
	enum filter_fault fault;
	const char *typed, *cause, *fix;
};

static const struct mistake mistakes[] = {
	{ FILTER_UNPAIRED, "(", "it has a ( too many", "pair them up" },
	{ FILTER_UNPAIRED, ")", "it has a ) too many", "pair them up" },
	{ FILTER_UNPAIRED, "", "it has a quote that never closes",
	  "close it; there are no escapes, so put a \" inside '...' and a ' inside \"...\"" },

	{ FILTER_TOO_DEEP, "", "its parentheses nest too deeply", "remove some" },

	{ FILTER_WANTS_FIELD, ".", "a field's name must come here", ONE_FIELD },
	{ FILTER_WANTS_FIELD, "/", "a filter has no slashes around it", "remove them" },
	{ FILTER_WANTS_FIELD, "\"", "a field's name must come here, without quotes",
	  "remove quotes around a name or around the whole filter, and put a value on the right" },
	{ FILTER_WANTS_FIELD, "'", "a field's name must come here, without quotes",
	  "remove quotes around a name or around the whole filter, and put a value on the right" },
	{ FILTER_WANTS_FIELD, "", "a field's name must come here", SYNTAX },

	{ FILTER_WANTS_OP, "=~", "=~ is no operator",
	  "write ~, which takes a glob such as \"lib*.so\"" },
	{ FILTER_WANTS_OP, "!~", "!~ is no operator", "write !(FIELD ~ GLOB)" },
	{ FILTER_WANTS_OP, "=>", "=> is no operator", "write >=" },
	{ FILTER_WANTS_OP, "=<", "=< is no operator", "write <=" },
	{ FILTER_WANTS_OP, "=", "= is no operator", "write ==; a test is FIELD OP VALUE" },
	{ FILTER_WANTS_OP, "in", "a filter has no lists",
	  "write a test for each value, joined by ||" },
	{ FILTER_WANTS_OP, "like", "like is no operator",
	  "write ~, which takes a glob such as \"lib*.so\"" },
	{ FILTER_WANTS_OP, "[", "a filter cannot take an element of an array",
	  "select with jq; for a system call's arguments, use syscalls:sys_enter_NAME" },
	{ FILTER_WANTS_OP, "->", "a filter cannot follow a pointer", ONE_FIELD },
	{ FILTER_WANTS_OP, ".", "only .ustring or .function can follow a field", ONE_FIELD },
	{ FILTER_WANTS_OP, "(", "a filter has no functions",
	  "for a string in user memory write FIELD.ustring, and for a part of one, ~ \"*part*\"" },
	{ FILTER_WANTS_OP, "%", NO_ARITHMETIC },
	{ FILTER_WANTS_OP, "+", NO_ARITHMETIC },
	{ FILTER_WANTS_OP, "-", NO_ARITHMETIC },
	{ FILTER_WANTS_OP, "*", NO_ARITHMETIC },
	{ FILTER_WANTS_OP, "/", NO_ARITHMETIC },

	{ FILTER_WANTS_VALUE, "=", "the operator has an = too many",
	  "write one of == != < <= > >= & ~" },
	{ FILTER_WANTS_VALUE, ">", "<> and >> are no operators",
	  "write != for the one, and & with a mask for the other" },
	{ FILTER_WANTS_VALUE, "<", NO_ARITHMETIC },
	{ FILTER_WANTS_VALUE, "~", "a filter has no complement", "write the mask as a number" },
	{ FILTER_WANTS_VALUE, "CPUS", "the list of CPUs never closes", "write CPUS{0-3,8}" },
	{ FILTER_WANTS_VALUE, "", "a value must come here", "write a number, or text in quotes" },

	{ FILTER_WANTS_JOINT, "and", "and is no operator", "write &&" },
	{ FILTER_WANTS_JOINT, "or", "or is no operator", "write ||" },
	{ FILTER_WANTS_JOINT, "&", "one & does not join tests", "write &&" },
	{ FILTER_WANTS_JOINT, "|", "one | does not join tests", "write ||" },
	{ FILTER_WANTS_JOINT, ",", "a filter has no lists",
	  "write a whole test for each value, joined by || or &&" },
	{ FILTER_WANTS_JOINT, "+", NO_ARITHMETIC },
	{ FILTER_WANTS_JOINT, "-", NO_ARITHMETIC },
	{ FILTER_WANTS_JOINT, "*", NO_ARITHMETIC },
	{ FILTER_WANTS_JOINT, "<<", NO_ARITHMETIC },
	{ FILTER_WANTS_JOINT, "", "&& or || must come here", SYNTAX },
};

#define NO_PREFIX "write the field as --fields takes it, as in pid or symbol.name"
#define NO_FUNCTIONS "for a part of a text, write ~ \"*part*\""

/* Mistakes that only --where can have. They are tried before the general mistakes[]. */
static const struct mistake path_mistakes[] = {
	{ FILTER_WANTS_FIELD, ".", "a field's name must come here, without a dot", NO_PREFIX },
	{ FILTER_WANTS_OP, "[", "a path has no brackets",
	  "write frames.0.name for one element, or frames.*.name for any" },
	{ FILTER_WANTS_OP, "->", "a path has dots between its keys", NO_PREFIX },
	{ FILTER_WANTS_OP, ".", "a key, a number or * must follow the dot", NO_PREFIX },
	{ FILTER_WANTS_OP, "(", "a filter has no functions", NO_FUNCTIONS },
};

/* If @typed is a word such as "and", it must be the whole word at @at, in either case. */
static bool starts_with(const char *at, const char *typed)
{
	size_t length = strlen(typed);

	return !strncasecmp(at, typed, length) &&
	       (!isalpha((u8)*typed) || c_word_length(at) == length);
}

static struct error *fault_of(const char *cause, const char *fix)
{
	return error_hint(FILTER_FAULT("%s", cause), "%s", fix);
}

/* The mistakes that can be recognised only from the text before the fault. */
static struct error *explain_by_context(const struct filter *filter)
{
	const struct filter_test *last = filter->count ? &filter->tests[filter->count - 1] : NULL;
	const char *at = filter->fault_at, *test = filter->fault_test;

	if (filter->fault == FILTER_WANTS_FIELD && !*at)
		return fault_of("a test must follow", "add one, or remove what comes before");
	if (filter->fault == FILTER_WANTS_FIELD &&
	    (isdigit((u8)*at) || *at == '-' || starts_with(at, "$PID")))
		return fault_of("a test starts with a field, not with a value",
				"write FIELD OP VALUE in each test, as in fd == 1 || fd == 2");
	if (filter->fault == FILTER_WANTS_OP && starts_with(test, "not"))
		return fault_of("not is no operator", "write !");
	if (filter->fault == FILTER_WANTS_OP && (!*at || strchr(")&|", *at)))
		return error_hint(FILTER_FAULT("a field alone is no test"), "write %.*s != 0",
				  (int)strcspn(test, FILTER_SPACES ")&|"), test);
	if (filter->fault != FILTER_WANTS_JOINT || !last)
		return NULL;
	if (last->op == FILTER_ANY_BIT && strchr("=!<>", *at))
		return fault_of(TEST_OF_BITS);
	if (last->literal == FILTER_QUOTED && last->end[-2] == '\\')
		return fault_of("a backslash does not escape a quote",
				"put a \" inside '...' and a ' inside \"...\"");
	return NULL;
}

static struct error *explain_by_table(const struct filter *filter, const struct mistake *table,
				      size_t count)
{
	for (const struct mistake *mistake = table; mistake < table + count; mistake++)
		if (mistake->fault == filter->fault &&
		    starts_with(filter->fault_at, mistake->typed))
			return fault_of(mistake->cause, mistake->fix);
	return NULL;
}

struct error *filter_explain_syntax(const struct filter *filter)
{
	struct error *err = explain_by_context(filter);

	if (!err && filter->has_paths)
		err = explain_by_table(filter, path_mistakes, ARRAY_SIZE(path_mistakes));
	if (!err)
		err = explain_by_table(filter, mistakes, ARRAY_SIZE(mistakes));
	return err ?: fault_of("an operator must come here", SYNTAX);
}
