#include "lib/request/strace_flags.h"

#include <string.h>

#define AS_WHERE(test) "use --where '" test "'"

/* A flag that has neither ->words nor ->advice asks for what `trace` does anyway. */
static const struct strace_flag {
	const char *names;
	const char *words[3];
	const char *advice;
} flags[] = {
	{ " -f --follow-forks -t --absolute-timestamps -T --syscall-times -w --summary-wall-clock "
	  "--seccomp-bpf " },
	{ " -c --summary-only ", { "--by=syscall", "--weight=duration" } },
	{ " -k --stack-traces ", { "--call-graph=dwarf" } },
	{ " -A --output-append-mode ", { "--append" } },
	{ " -z --successful-only ", { "--where=errno == null && ret != null" } },
	{ " -Z --failed-only --failure ", { "--where=errno != null" } },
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
	{ " --file --pair --exact --freq -F --period --raw ",
	  .advice = "trace chooses its own events; leave out the word trace to choose them "
		    "yourself" },
};

const char strace_flags_help[] =
	"\nAs in strace, whose -f, -t and -T are always on:\n"
	"  -e, --event CALLS              Only these: openat, read*, !write, %file, %net...\n"
	"  -c, --summary-only             Add up the calls and their time.\n"
	"  -k, --stack-traces             Add each call's stack.\n"
	"  -z, --successful-only          Only the calls that succeed.\n"
	"  -Z, --failed-only              Only the calls that fail.\n"
	"  -i, --input FILE               Read a recording of raw_syscalls.\n";

static const struct strace_flag *find_strace_flag(const char *typed)
{
	AUTO_FREE char *word = mem_printf(" %s ", typed);

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		if (strstr(flags[i].names, word))
			return &flags[i];
	return NULL;
}

bool strace_flags_replace(const char *typed)
{
	return find_strace_flag(typed) || !strcmp(typed, "--event");
}

static bool needs_argument(const char *typed)
{
	for (const struct key *key = option_keys; key->name; key++) {
		AUTO_FREE char *name = key_flag_name(key);

		if (key->flag.subcommands &&
		    (typed[1] == '-' ? !strcmp(typed + 2, name) : typed[1] == key->flag.letter))
			return key_flag_argument(key) && *key_flag_argument(key) != '[';
	}
	return false;
}

struct translation {
	char **argv; /* at the word that is being read */
	struct strings *words;
	const char **recording;
};

/*
 * Translates the flag @typed. @attached is the rest of its word, or null. Sets *@took_it if that
 * was the flag's argument.
 */
static struct error *translate_flag(struct translation *t, const char *typed, const char *attached,
				    bool *took_it)
{
	const struct strace_flag *flag = find_strace_flag(typed);
	bool is_input = !strcmp(typed, "-i") || !strcmp(typed, "--input");

	if (flag && flag->advice)
		return error_hint(error_new(ERROR_REQUEST, "trace has no option %s", typed), "%s",
				  flag->advice);
	if (flag) {
		for (const char *const *word = flag->words; *word; word++)
			strings_add(t->words, mem_strdup(*word));
		return NULL;
	}
	*took_it = is_input || needs_argument(typed);

	const char *argument = !*took_it ? NULL : attached ?: t->argv[1] ? *++t->argv : NULL;

	if (is_input) {
		*t->recording = argument;
		return argument ? NULL : error_new(ERROR_REQUEST, "%s needs a value: FILE", typed);
	}
	strings_add(t->words, mem_strdup(typed[1] == '-' && !*took_it ? *t->argv : typed));
	if (argument)
		strings_add(t->words, mem_strdup(argument));
	return NULL;
}

static struct error *translate_word(struct translation *t)
{
	const char *word = *t->argv, *equals = strchr(word, '=');
	struct error *err = NULL;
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

struct error *strace_flags_translate(char **argv, size_t name_count, struct strings *words,
				     const char **recording)
{
	struct translation t = { argv, words, recording };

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
