/* The words of a command line, read by the table of options. */
#include <string.h>

#include "options.h"

/* @word is "--flag", "--flag=VALUE" or, with @letter, anything. */
static struct error *find_flag(const char *word, char letter, unsigned int subcommand,
			       const struct key **found)
{
	AUTO_FREE char *typed =
		letter ? mem_printf("-%c", letter) : mem_strndup(word, strcspn(word, "="));
	struct suggestion nearest = { .typed = typed + 2 };
	AUTO_STRINGS struct strings names = { 0 };

	for (const struct key *key = option_keys; key->name; key++) {
		if (!key->flag.subcommands)
			continue;
		strings_add(&names, key_flag_name(key));

		const char *name = names.items[names.count - 1];

		if (letter ? letter != key->flag.letter : strcmp(typed + 2, name)) {
			suggest_offer(&nearest, name);
		} else if (key->flag.subcommands & subcommand) {
			*found = key;
			return NULL;
		} else {
			return error_hint(error_new(ERROR_REQUEST,
						    "this subcommand has no use for %s", typed),
					  "its --help lists the options that it takes");
		}
	}

	struct error *err = error_new(ERROR_REQUEST, "unknown option %s", typed);

	if (nearest.best)
		return error_hint(err, "did you mean --%s?", nearest.best);
	return error_hint(err, "`perf2json --help` lists the options");
}

/* Takes the option at **@argv, or the cluster of letters there, and its argument. */
static struct error *parse_option(struct options *options, unsigned int subcommand, char ***argv)
{
	const char *word = **argv, *letter = word[1] == '-' ? "" : word + 1;
	const struct key *key = option_keys;
	struct error *err;

	do {
		err = find_flag(word, *letter, subcommand, &key);
		if (err)
			return err;

		const char *argument = *letter ? NULL : strchr(word, '=');
		const char *wanted = key_flag_argument(key);
		bool needed = wanted && *wanted != '[';

		if (argument)
			argument++;
		if (*letter && *++letter && needed) {
			argument = letter;
			letter = "";
		}
		if (needed && !argument && (*argv)[1])
			argument = *++*argv;
		if (needed && !argument) {
			AUTO_FREE char *name = key_flag_name(key);

			return error_new(ERROR_REQUEST, "--%s needs a value: %s", name, wanted);
		}
		err = options_set_flag(options, key, argument);
	} while (!err && *letter);
	return err;
}

struct error *options_parse_args(struct options *options, unsigned int subcommand, char **argv,
				 struct strings *operands)
{
	struct error *first = NULL;

	/* Reading on after an error lets a later --meta or -o say where to report it. */
	for (; *argv && strcmp(*argv, "--"); argv++) {
		struct error *err = NULL;

		if (**argv == '-' && (*argv)[1])
			err = parse_option(options, subcommand, &argv);
		else if (subcommand != FOR_RUN)
			strings_add(operands, mem_strdup(*argv));
		else
			break;
		if (first)
			error_free(err);
		else
			first = err;
	}
	if (subcommand == FOR_RUN && *argv && strcmp(*argv, "--")) {
		strings_add(operands, mem_strdup(*argv));
		return first;
	}
	for (argv += !!*argv; *argv; argv++)
		strings_add(subcommand == FOR_RUN ? &options->command : operands,
			    mem_strdup(*argv));
	if (options->command.count)
		options_note_given(options, options_find_key("command"));
	return first;
}
