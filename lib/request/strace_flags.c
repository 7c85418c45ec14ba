#include "lib/request/strace_flags.h"

#include <string.h>

#include "lib/request/arguments.h"

#define AS_WHERE(test) "use --where '" test "'"

const struct strace_flag strace_flags[] = {
	{ " -f --follow-forks -t --absolute-timestamps -T --syscall-times -w --summary-wall-clock "
	  "--seccomp-bpf " },
	{ " -c --summary-only ",
	  { "--by=syscall", "--weight=duration" },
	  "Add up the calls and their time." },
	{ " -k --stack-traces ", { "--call-graph=dwarf" }, "Add each call's stack." },
	{ " -A --output-append-mode ", { "--append" } },
	{ " -z --successful-only ",
	  { "--where=errno == null && ret != null" },
	  "Only the calls that succeed." },
	{ " -Z --failed-only --failure ",
	  { "--where=errno != null" },
	  "Only the calls that fail." },
	{ " -r --relative-timestamps ",
	  .advice = "use --time relative, which counts from the start" },
	{ " -s --string-limit ",
	  .advice = "leave it out: paths are as long as the kernel gives them, and no buffer is "
		    "read; for the summary of perf trace -s, use -c" },
	{ " -S --summary --summary-sort-by ", .advice = "use -c, whose rows are sorted by time" },
	{ " -P --trace-path ", .advice = AS_WHERE("names.filename == \"PATH\"") },
	{ " -y --decode-fds ",
	  .advice = "an fd stays a number; -e %file,%net shows where it came from" },
	{ " -v --no-abbrev -x --strings-in-hex ",
	  .advice = "leave it out: no structure or buffer is read" },
	{ " -X --const-print-style ",
	  .advice = "\"args\" has the numbers, and \"names\" the names" },
	{ " -u --user ", .advice = "start the command with setpriv or runuser" },
	{ " -E --env ", .advice = "start the command with env" },
	{ " --inject --fault ",
	  .advice = "perf2json only watches calls; use strace to change them" },
	{ " --trace ", .advice = "use -e" },
	{ " --attach ", .advice = "use -p" },
	{ " --filter ", .advice = AS_WHERE("args.fd == 1") },
	{ NULL }
};

const struct strace_flag *strace_flags_find(const char *typed)
{
	AUTO_FREE char *word = mem_printf(" %s ", typed);

	for (const struct strace_flag *flag = strace_flags; flag->names; flag++)
		if (strstr(flag->names, word))
			return flag;
	return NULL;
}

static bool needs_argument(const char *typed)
{
	const struct key *key = options_find_flag(typed);

	return key && key_flag_argument(key) && *key_flag_argument(key) != '[';
}

struct translation {
	char **argv; /* at the word that is being read */
	struct strings *words;
};

/*
 * Translates the flag @typed. @attached is the rest of its word, or null. Sets *@took_it if that
 * was the flag's argument.
 */
static struct error *translate_flag(struct translation *t, const char *typed, const char *attached,
				    bool *took_it)
{
	const struct strace_flag *flag = strace_flags_find(typed);

	if (flag && flag->advice)
		return error_hint(error_new(ERROR_REQUEST, "trace has no option %s", typed), "%s",
				  flag->advice);
	if (flag) {
		for (const char *const *word = flag->words; *word; word++)
			strings_add(t->words, mem_strdup(*word));
		return NULL;
	}
	*took_it = needs_argument(typed);
	if (typed[1] == '-')
		strings_add(t->words, mem_strdup(*t->argv));
	else
		strings_add(t->words,
			    mem_printf("%s%s", typed, *took_it && attached ? attached : ""));
	if (*took_it && !attached && arguments_is_value(t->argv[1]))
		strings_add(t->words, mem_strdup(*++t->argv));
	return NULL;
}

static struct error *translate_word(struct translation *t)
{
	const char *word = *t->argv, *equals = strchr(word, '=');
	struct error *err = arguments_check_dashes(word);
	bool took_rest = false;

	if (word[1] == '-') {
		AUTO_FREE char *typed = mem_strndup(word, strcspn(word, "="));

		return translate_flag(t, typed, equals ? equals + 1 : NULL, &took_rest);
	}
	for (const char *letter = word + 1; *letter && !err && !took_rest; letter++)
		err = translate_flag(t, (char[]){ '-', *letter, '\0' },
				     letter[1] ? letter + 1 : NULL, &took_rest);
	return err;
}

static bool is_flag(const char *word)
{
	return word && word[0] == '-' && word[1] && strcmp(word, "--");
}

/* The shell splits the argument of an unquoted -p $(pidof NAME) into words. */
static bool is_number(const char *word)
{
	return word && *word && !word[strspn(word, "0123456789")];
}

struct error *strace_flags_translate(char **argv, size_t name_count, struct strings *words)
{
	struct translation t = { argv, words };

	while (t.argv < argv + name_count)
		strings_add(words, mem_strdup(*t.argv++));
	for (; is_flag(*t.argv) || is_number(*t.argv); t.argv++) {
		struct error *err = NULL;

		if (is_flag(*t.argv))
			err = translate_word(&t);
		else
			strings_add(words, mem_strdup(*t.argv));
		if (err)
			return err;
	}

	/* After "--", a command whose name ends in .json is not taken for a request. */
	if (*t.argv && strcmp(*t.argv, "--"))
		strings_add(words, mem_strdup("--"));
	while (*t.argv)
		strings_add(words, mem_strdup(*t.argv++));
	return NULL;
}
