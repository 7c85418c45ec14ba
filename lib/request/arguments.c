#include "lib/request/arguments.h"

#include <string.h>

#include "lib/request/key_values.h"
#include "lib/request/perf_flags.h"
#include "lib/request/units.h"

struct reader {
	struct options *options;
	unsigned int subcommand;
	char **argv;	    /* at the word that is being read */
	bool is_for_guests; /* the last option is one of struct guest_options */
};

/* The flag that @typed, without its dashes, most likely stands for; the caller frees it. */
static char *nearest_flag(const struct reader *r, const char *typed)
{
	struct suggestion nearest = { .typed = typed };
	AUTO_STRINGS struct strings names = { 0 };
	char *longer = NULL;

	for (const struct key *key = option_keys; key->name; key++)
		if (key->flag.subcommands & r->subcommand)
			strings_add(&names, key_flag_name(key));

	/* perf and strace take the start of a flag for the flag, so that is no typing error. */
	for (size_t i = 0; *typed && i < names.count; i++)
		if (!strncmp(names.items[i], typed, strlen(typed)))
			mem_append(&longer, "%s%s", longer ? " or --" : "", names.items[i]);
	if (longer)
		return longer;
	for (size_t i = 0; i < names.count; i++)
		suggest_offer(&nearest, names.items[i]);
	return nearest.best ? mem_strdup(nearest.best) : NULL;
}

static struct error *unknown_flag(const struct reader *r, const char *typed)
{
	struct error *err = error_new(ERROR_REQUEST, "unknown option %s", typed);
	AUTO_FREE char *nearest = nearest_flag(r, typed + 2);
	AUTO_FREE char *as_choice = mem_printf("|%s|", typed + 2);
	AUTO_FREE char *formats = mem_printf("|%s|", FORMAT_CHOICES);

	if (!strcmp(typed, "--json") && options_find_key("text")->flag.subcommands & r->subcommand)
		return error_hint(err, "leave it out: the output is JSON already");
	if (strstr(formats, as_choice) &&
	    options_find_key("format")->flag.subcommands & r->subcommand)
		return error_hint(err, "use --format %s", typed + 2);
	if (nearest && !strcmp(nearest, "symbols"))
		return error_hint(err, "did you mean --symbols? For a count of each symbol, use "
				       "--by symbol.name");
	if (nearest)
		return error_hint(err, "did you mean --%s?", nearest);
	return error_hint(err, "--help lists the options");
}

static struct error *foreign_flag(const struct reader *r, const struct key *key, const char *typed)
{
	struct error *err = error_new(ERROR_REQUEST, "this subcommand has no use for %s", typed);

	if (r->subcommand & FOR_RUN && key->flag.subcommands & FOR_DECODE &&
	    !(key->flag.subcommands & FOR_REQUEST))
		return error_hint(err, "`perf2json decode` reads a recording");
	if (r->subcommand == FOR_STAT && key->flag.subcommands & FOR_RECORD)
		return error_hint(err,
				  "stat counts, and that option shapes or selects only samples; "
				  "use `perf2json record`, or split the counts with --per");
	if (r->subcommand == FOR_TRACE && key->flag.subcommands & FOR_REQUEST)
		return error_hint(err, "trace chooses its own events; leave out the word trace to "
				       "choose them yourself");
	return error_hint(err, "its --help lists the options that it takes");
}

/* @typed is "--flag" or "-f". */
static struct error *find_flag(const struct reader *r, const char *typed, const struct key **found)
{
	const struct key *key = options_find_flag(typed);

	if (key && key->flag.subcommands & r->subcommand) {
		*found = key;
		return NULL;
	}

	struct error *err = key ? foreign_flag(r, key, typed) : unknown_flag(r, typed);
	const char *advice = perf_flags_advice(typed, r->subcommand);

	return advice ? error_hint(err, "%s", advice) : err;
}

struct error *arguments_check_dashes(const char *word)
{
	AUTO_FREE char *longer = mem_printf("-%.*s", (int)strcspn(word, "="), word);

	if (word[1] == '-' || !options_find_flag(longer))
		return NULL;
	return error_hint(error_new(ERROR_REQUEST, "%s has only one dash", longer + 1), "write %s",
			  longer);
}

bool arguments_is_value(const char *word)
{
	return word && strcmp(word, "--") && (strncmp(word, "--", 2) || !options_find_flag(word));
}

static bool is_digits(const char *word)
{
	return word && *word && !word[strspn(word, "0123456789")];
}

/* An old perf took these after -g. */
static bool is_unwinding_method(const char *word)
{
	return word && (!strcmp(word, "dwarf") || !strcmp(word, "lbr"));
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
		err = argument ? units_check_flag(key, typed, argument, r->options->mode) : NULL;
		if (err)
			return err;
		err = options_set_flag(r->options, key, argument);
	}

	if (!err && key->flag.letter == 'g' && is_unwinding_method(r->argv[1]))
		return error_hint(error_new(ERROR_REQUEST, "%s takes no value", typed),
				  "write --call-graph %s, or put -- before a command of that name",
				  r->argv[1]);

	/* The shell splits an unquoted $(pidof NAME) into words. */
	while (!err && key->flag.parse == key_task_argument && is_digits(r->argv[1]))
		err = options_set_flag(r->options, key, *++r->argv);

	const char *advice =
		err && r->options->mode ? perf_flags_advice(typed, r->subcommand) : NULL;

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
	struct error *err = arguments_check_dashes(word);

	if (err)
		return err;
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
		if (!argument && arguments_is_value(r->argv[1]) &&
		    (needed || is_kind_of_pair(key, r->argv[1])))
			argument = *++r->argv;
		err = set_flag(r, key, typed, argument);
	} while (!err && *letter);
	return err;
}

/* A YAML file is taken too, so that the error can say what it is. A command may have such a name.
 */
static bool is_request_file(const struct reader *r)
{
	const char *dot = strrchr(*r->argv, '.');

	if (r->options->file || !dot)
		return false;
	return !strcasecmp(dot, ".json") ||
	       (!options_name_events(r->options) &&
		(!strcasecmp(dot, ".jsonc") || !strcasecmp(dot, ".yaml") ||
		 !strcasecmp(dot, ".yml")));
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
		else if (!(subcommand & FOR_RUN))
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
		strings_add(dashes && subcommand & FOR_RUN ? &options->command : operands,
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
		else if (subcommand & FOR_RUN && is_request_file(&r))
			scratch.file = mem_strdup(*r.argv);
		else if (subcommand & FOR_RUN)
			break;
		if (!r.is_for_guests)
			copy_words(words, start, r.argv + 1 - start);
	}
	copy_words(words, added->items, added->count);
	while (*r.argv)
		copy_words(words, r.argv++, 1);
}
