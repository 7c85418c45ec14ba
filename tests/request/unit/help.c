/* Each subcommand's --help lists exactly the flags that its parser takes. */
#include "cmd/help.h"
#include "lib/request/arguments.h"
#include "lib/request/strace_flags.h"
#include "tests/unit/unit.h"

/* Without its value, a flag that is taken may still be an error, but of another kind. */
static bool is_taken(const struct subcommand *s, char *flag)
{
	AUTO(options_free) struct options options = { .mode = s->mode };
	AUTO_STRINGS struct strings operands = { 0 }, translated = { 0 };
	char **words = (char *[]){ flag, NULL };
	AUTO_ERROR struct error *err = NULL;

	if (s->mode == MODE_TRACE) {
		err = strace_flags_translate(words, 0, &translated);
		if (err || !translated.count) /* refused, or asks for what is always on */
			return false;
		words = translated.items;
	}
	err = arguments_parse(&options, s->options, words, &operands);
	return !err || strstr(err->message, "needs a value");
}

static bool is_listed(const char *help, const char *flag)
{
	AUTO_FREE char *start = mem_printf(flag[1] == '-' ? " %s" : "\n  %s,", flag);

	for (const char *at = help; (at = strstr(at, start)); at++)
		if (flag[1] != '-' ||
		    (at[-(int)strlen("\n  -e,")] == '\n' && strchr(" [\n", at[strlen(start)])))
			return true;
	return false;
}

static bool compare(const struct subcommand *s, const char *help, char *flag)
{
	if (is_taken(s, flag) != is_listed(help, flag))
		FAIL("perf2json %s %s its %s", s->name,
		     is_listed(help, flag) ? "lists, but refuses" : "takes, but hides", flag);
	return is_listed(help, flag);
}

int main(void)
{
	for (const struct subcommand *s = subcommands; s->name; s++) {
		AUTO_BUFFER struct buffer text = { 0 };
		size_t listed = 0;

		help_write(&text, s);

		AUTO_FREE char *help = mem_strndup(text.start, buffer_size(&text));

		for (const struct key *key = option_keys; key->name; key++) {
			AUTO_FREE char *name = key_flag_name(key);
			AUTO_FREE char *flag = mem_printf("--%s", name);

			listed += compare(s, help, flag);
			if (key->flag.letter)
				compare(s, help, (char[]){ '-', key->flag.letter, '\0' });
		}
		CHECK(listed >= 3);
	}
	return 0;
}
