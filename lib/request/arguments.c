#include "lib/request/arguments.h"

#include <string.h>

#include "lib/request/key_values.h"
#include "lib/request/perf_flags.h"

struct reader {
	struct options *options;
	unsigned int subcommand;
	char **argv;	    /* at the word that is being read */
	bool is_for_guests; /* the last option is one of struct guest_options */
};

static struct error *unknown_flag(const struct reader *r, const char *typed)
{
	struct error *err = error_new(ERROR_REQUEST, "unknown option %s", typed);
	const char *advice =
		r->subcommand == FOR_RUN ? perf_flags_advice(typed, r->options->mode) : NULL;
	struct suggestion nearest = { .typed = typed + 2 };
	AUTO_STRINGS struct strings names = { 0 };

	if (advice)
		return error_hint(err, "%s", advice);
	for (const struct key *key = option_keys; key->name; key++)
		if (key->flag.subcommands)
			strings_add(&names, key_flag_name(key));
	for (size_t i = 0; i < names.count; i++)
		suggest_offer(&nearest, names.items[i]);
	if (nearest.best)
		return error_hint(err, "did you mean --%s?", nearest.best);
	return error_hint(err, "`perf2json --help` lists the options");
}

/* @typed is "--flag" or "-f". */
static struct error *find_flag(const struct reader *r, const char *typed, const struct key **found)
{
	for (const struct key *key = option_keys; key->name; key++) {
		AUTO_FREE char *name = key_flag_name(key);

		if (!key->flag.subcommands ||
		    (typed[1] == '-' ? strcmp(typed + 2, name) != 0 : typed[1] != key->flag.letter))
			continue;
		*found = key;
		if (key->flag.subcommands & r->subcommand)
			return NULL;
		return error_hint(
			error_new(ERROR_REQUEST, "this subcommand has no use for %s", typed),
			"its --help lists the options that it takes");
	}
	return unknown_flag(r, typed);
}

static bool is_digits(const char *word)
{
	return word && *word && !word[strspn(word, "0123456789")];
}

/*
 * A bare number in -I or --delay is seconds here and milliseconds in perf. After `record` or `stat`
 * the user could mean either, so demand a unit.
 */
static struct error *check_unit(const struct reader *r, const struct key *key, const char *argument)
{
	bool differs = !strcmp(key->name, "interval") ||
		       (!strcmp(key->name, "delay") && !strchr(argument, '.'));

	if (!r->options->mode || !differs || !strpbrk(argument, "123456789") ||
	    argument[strspn(argument, "0123456789. ")])
		return NULL;
	return error_hint(
		error_new(ERROR_REQUEST, "--%s needs a unit after record or stat", key->name),
		"write %sms, as perf would take it, or %ss", argument, argument);
}

static struct error *set_flag(struct reader *r, const struct key *key, const char *typed,
			      const char *argument)
{
	const char *wanted = key_flag_argument(key);
	struct error *err;

	if (!argument && wanted && *wanted != '[') {
		AUTO_FREE char *name = key_flag_name(key);

		err = error_new(ERROR_REQUEST, "--%s needs a value: %s", name, wanted);
	} else {
		err = argument ? check_unit(r, key, argument) : NULL;
		if (err)
			return err;
		err = options_set_flag(r->options, key, argument);
	}

	/* The shell splits an unquoted $(pidof NAME) into words. */
	while (!err && key->flag.parse == key_task_argument && is_digits(r->argv[1]))
		err = options_set_flag(r->options, key, *++r->argv);

	const char *advice =
		err && r->options->mode ? perf_flags_advice(typed, r->options->mode) : NULL;

	return advice ? error_hint(err, "%s", advice) : err;
}

/* --pair's argument is optional, so any word after it but "runq" or "offcpu" is the command. */
static bool is_kind_of_pair(const struct key *key, const char *word)
{
	return !strcmp(key->name, "pair") && (!strcmp(word, "runq") || !strcmp(word, "offcpu"));
}

/* Parses the current word, a long option or letters such as -ag, and the argument that follows. */
static struct error *parse_option(struct reader *r)
{
	const char *word = *r->argv, *letter = word[1] == '-' ? "" : word + 1;
	const struct key *key = option_keys;
	struct error *err;

	do {
		AUTO_FREE char *typed = *letter ? mem_printf("-%c", *letter)
						: mem_strndup(word, strcspn(word, "="));

		err = find_flag(r, typed, &key);
		if (err)
			return err;

		r->is_for_guests = options_is_for_guests(key);

		const char *argument = *letter ? NULL : strchr(word, '=');
		const char *wanted = key_flag_argument(key);
		bool needed = wanted && *wanted != '[';

		if (argument)
			argument++;
		if (*letter && *++letter && needed) {
			argument = letter;
			letter = "";
		}
		if (!argument && r->argv[1] && (needed || is_kind_of_pair(key, r->argv[1])))
			argument = *++r->argv;
		err = set_flag(r, key, typed, argument);
	} while (!err && *letter);
	return err;
}

static bool is_request_file(const struct reader *r)
{
	const char *dot = strrchr(*r->argv, '.');

	return !r->options->file && dot && !strcasecmp(dot, ".json");
}

struct error *arguments_parse(struct options *options, unsigned int subcommand, char **argv,
			      struct strings *operands)
{
	struct reader r = { options, subcommand, argv };
	struct error *first = NULL;

	/* Reading on after an error lets a later --meta or -o say where to report it. */
	for (; *r.argv && strcmp(*r.argv, "--"); r.argv++) {
		struct error *err = NULL;

		if (**r.argv == '-' && (*r.argv)[1])
			err = parse_option(&r);
		else if (subcommand != FOR_RUN)
			strings_add(operands, mem_strdup(*r.argv));
		else if (is_request_file(&r))
			options->file = mem_strdup(*r.argv);
		else
			break;
		if (first)
			error_free(err);
		else
			first = err;
	}

	bool dashes = *r.argv && !strcmp(*r.argv, "--");

	for (r.argv += dashes; *r.argv; r.argv++)
		strings_add(dashes && subcommand == FOR_RUN ? &options->command : operands,
			    mem_strdup(*r.argv));
	if (options->command.count)
		options_note_given(options, options_find_key("command"));
	return first;
}

static void copy_words(struct strings *words, char *const *from, size_t count)
{
	for (size_t i = 0; i < count; i++)
		strings_add(words, mem_strdup(from[i]));
}

void arguments_for_guest(unsigned int subcommand, char **argv, const struct strings *added,
			 struct strings *words)
{
	AUTO(options_free) struct options scratch = { 0 };
	struct reader r = { &scratch, subcommand, argv };

	for (; *r.argv && strcmp(*r.argv, "--"); r.argv++) {
		char **start = r.argv;

		r.is_for_guests = false;
		if (**r.argv == '-' && (*r.argv)[1])
			error_free(parse_option(&r));
		else if (subcommand == FOR_RUN && is_request_file(&r))
			scratch.file = mem_strdup(*r.argv);
		else if (subcommand == FOR_RUN)
			break;
		if (!r.is_for_guests)
			copy_words(words, start, r.argv + 1 - start);
	}
	copy_words(words, added->items, added->count);
	while (*r.argv)
		copy_words(words, r.argv++, 1);
}
