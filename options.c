#include "options.h"

#include <limits.h>
#include <sys/stat.h>

#include "lib/base/suggest.h"
#include "lib/json/jsonw.h"

#define AT(member) offsetof(struct options, member)
#define FOR_STREAMS (FOR_RUN | FOR_DECODE)
#define PAGES_MAX (1 << 20)

/* clang-format off */
const struct option_row option_rows[] = {
	{ "file", 'f', NULL, "FILE", OPTION_PATH, AT(file), FOR_RUN,
	  "Read the request from a file; the command then keeps stdin." },
	{ "event", 'e', NULL, "EVENT", OPTION_EVENTS, AT(events), FOR_RUN,
	  "Add an event by name; repeatable. Stdin is not read." },
	{ NULL, 0, "command", NULL, OPTION_COMMAND, AT(command), FOR_RUN,
	  "A program and its arguments, run without a shell." },

	{ "pid", 'p', "pid", "LIST", OPTION_IDS, AT(target.pids), FOR_RUN,
	  "Watch every thread of these processes; -1 is everything." },
	{ "tid", 't', "tid", "LIST", OPTION_IDS, AT(target.tids), FOR_RUN,
	  "Watch these threads." },
	{ "cpu", 'C', "cpu", "LIST", OPTION_IDS, AT(target.cpus), FOR_RUN,
	  "Watch only on these CPUs, such as 0-3,8." },
	{ "cgroup", 'G', "cgroup", "LIST", OPTION_PATHS, AT(target.cgroups), FOR_RUN,
	  "Watch the tasks of these cgroups." },
	{ "all", 'a', "all", NULL, OPTION_FLAG, AT(target.all), FOR_RUN,
	  "Watch everything, even when there is a command." },

	{ "count", 'n', "count", "N", OPTION_COUNT, AT(count), FOR_STREAMS,
	  "Stop after exactly N samples." },
	{ "duration", 'd', "duration", "TIME", OPTION_TIME, AT(duration), FOR_RUN,
	  "Stop after 500ms, 2s, 1m; a bare number is seconds." },
	{ "delay", 0, "delay", "TIME", OPTION_DELAY, AT(delay), FOR_RUN,
	  "Enable the events this much later; dummy events start at once." },
	{ "interval", 'I', "interval", "TIME", OPTION_TIME, AT(interval), FOR_RUN,
	  "Also print counting events this often." },
	{ "pages", 'm', "pages", "N", OPTION_PAGES, AT(pages), FOR_RUN,
	  "Data pages per ring; by default the most that fit, up to 8 MiB." },
	{ "buffer", 0, "buffer", "SIZE", OPTION_SIZE, AT(buffer), FOR_RUN,
	  "Memory for records that a slow reader has not taken; 256M." },

	{ "output", 'o', "output", "FILE", OPTION_PATH, AT(output), FOR_STREAMS,
	  "Write there; the command then keeps stdout." },
	{ "append", 0, "append", NULL, OPTION_FLAG, AT(append), FOR_STREAMS,
	  "Add to the output file instead of replacing it." },
	{ "tag", 0, "tags", "KEY=VALUE", OPTION_TAGS, AT(tags), FOR_STREAMS,
	  "Put \"tags\" on every line; repeatable." },
	{ "meta", 0, "meta", NULL, OPTION_FLAG, AT(meta), FOR_STREAMS,
	  "Add the START, WARNING, ERROR and SUMMARY lines." },
	{ "raw", 0, "raw", "fields|bytes|both", OPTION_CHOICE, AT(raw), FOR_STREAMS,
	  "Print a payload as \"raw\", as \"data\", or as both." },
	{ "names", 0, "names", NULL, OPTION_FLAG, AT(names), FOR_STREAMS,
	  "Add readable forms of payload fields, such as O_WRONLY." },
	{ "symbols", 0, "symbols", NULL, OPTION_FLAG, AT(symbols), FOR_STREAMS,
	  "Add the thread's name, and symbols for ip and callchain." },
	{ "int64", 0, "int64", "number|string", OPTION_CHOICE, AT(int64), FOR_STREAMS,
	  "Quote 64-bit integers, for jq 1.6 and JavaScript." },
	{ "time", 0, "time", "clock|relative", OPTION_CHOICE, AT(time), FOR_STREAMS,
	  "Count nanoseconds on the clock, or from the start." },
	{ "unordered", 0, "unordered", NULL, OPTION_FLAG, AT(unordered), FOR_STREAMS,
	  "Skip time ordering." },
	{ "exact", 0, "exact", NULL, OPTION_FLAG, AT(exact), FOR_RUN,
	  "Add nothing: the attr byte for byte, and the kernel's own errno." },
	{ "strict", 0, "strict", NULL, OPTION_FLAG, AT(strict), FOR_STREAMS,
	  "Exit 4 if anything was lost or undecodable." },
	{ "include-self", 0, "include_self", NULL, OPTION_FLAG, AT(include_self), FOR_RUN,
	  "Let CPU-wide syscall tracepoints report perf2json's own calls." },
	{ "tracefs", 0, "tracefs", "DIR", OPTION_PATH, AT(tracefs),
	  FOR_RUN | FOR_LIST | FOR_DESCRIBE | FOR_DOCTOR,
	  "Take ids and formats from DIR/events, such as a saved copy." },
	{ "text", 0, "text", NULL, OPTION_FLAG, AT(text),
	  FOR_STREAMS | FOR_LIST | FOR_DESCRIBE | FOR_DOCTOR,
	  "Print a view for people instead of JSON." },
	{ "quiet", 'q', "quiet", NULL, OPTION_FLAG, AT(quiet), FOR_ALL,
	  "No warnings, status line or summary on stderr." },
	{ "help", 'h', NULL, NULL, OPTION_FLAG, AT(help), FOR_ALL, "Print the usage." },
	{ "version", 'V', NULL, NULL, OPTION_FLAG, AT(version), FOR_ALL, "Print the version." },
};
/* clang-format on */

const size_t option_row_count = ARRAY_SIZE(option_rows);
_Static_assert(ARRAY_SIZE(option_rows) <= 64, "options.given has a bit for each row");

void options_init(struct options *options)
{
	*options = (struct options){ .buffer = 256 << 20 };
}

static bool would_overwrite(const char *input, const char *output)
{
	struct stat from, to;

	if (strcmp(input, "-") ? stat(input, &from) : fstat(STDIN_FILENO, &from))
		return false;
	if (output && strcmp(output, "-") ? stat(output, &to) : fstat(STDOUT_FILENO, &to))
		return false;
	return S_ISREG(from.st_mode) && from.st_dev == to.st_dev && from.st_ino == to.st_ino;
}

struct error *options_spare_input(struct options *options, const char *input, const char *what)
{
	if (!would_overwrite(input, options->output))
		return NULL;
	options->meta = false; /* or the ERROR line would go there */
	return error_hint(error_new(ERROR_REQUEST, "the output is the %s itself", what),
			  "write to another file");
}

void options_free(struct options *options)
{
	free(options->file);
	free(options->output);
	free(options->tracefs);
	strings_free(&options->events);
	strings_free(&options->command);
	target_free(&options->target);
	json_decref(options->tags);
}

static struct error *set_text(char **text, const json_t *value)
{
	if (!json_string_length(value))
		return json_expected(value, "a string that is not empty");
	free(*text);
	*text = mem_strdup(json_string_value(value));
	return NULL;
}

static struct error *set_amount(enum option_kind kind, u64 *amount, const json_t *value)
{
	bool is_time = kind == OPTION_TIME || kind == OPTION_DELAY;
	struct error *err = is_time		  ? number_from_json_time(value, amount)
			    : kind == OPTION_SIZE ? number_from_json_size(value, amount)
						  : number_from_json(value, amount);

	if (err)
		return err;
	if (!*amount && kind != OPTION_DELAY)
		return json_expected(value, "more than 0");
	if (kind != OPTION_PAGES)
		return NULL;
	if (*amount > PAGES_MAX)
		return json_expected(value, "at most 1048576 pages");
	if (!(*amount & (*amount - 1)))
		return NULL;

	u64 lower = BIT(63 - __builtin_clzll(*amount));

	return error_hint(json_expected(value, "a power of two"), "try %llu or %llu", lower,
			  2 * lower);
}

static struct error *set_choice(const char *choices, int *choice, const json_t *value)
{
	AUTO_FREE char *copy = mem_strdup(choices);
	char *rest = copy;

	for (int i = 0; rest && json_is_string(value); i++) {
		if (!strcasecmp(strsep(&rest, "|"), json_string_value(value))) {
			*choice = i;
			return NULL;
		}
	}
	return json_expected(value, choices);
}

/* An array of strings. Numbers are taken too, as in ["sleep", 1]. */
static struct error *add_words(struct strings *words, const json_t *array)
{
	for (size_t i = 0; i < json_array_size(array); i++) {
		const json_t *word = json_array_get(array, i);

		if (json_is_string(word))
			strings_add(words, mem_strdup(json_string_value(word)));
		else if (json_is_integer(word))
			strings_add(words, mem_printf("%lld", json_integer_value(word)));
		else
			return error_in_index(json_expected(word, "a string"), i);
	}
	return words->count ? NULL : error_new(ERROR_REQUEST, "the list is empty");
}

static struct error *add_paths(struct strings *paths, const json_t *value)
{
	if (json_is_array(value))
		return add_words(paths, value);
	if (!json_string_length(value))
		return json_expected(value, "a path, or a list of paths");

	AUTO_FREE char *copy = mem_strdup(json_string_value(value));

	for (char *rest = copy; rest;)
		strings_add(paths, mem_strdup(strsep(&rest, ",")));
	return NULL;
}

static struct error *add_tag(json_t **tags, const char *text)
{
	AUTO_FREE char *copy = mem_strdup(text);
	char *value = copy, *key = strsep(&value, "=");

	if (!value || !*key)
		return error_new(ERROR_REQUEST, "expected KEY=VALUE, not \"%s\"", text);
	*tags = *tags ? *tags : json_object();
	if (json_object_set_new(*tags, key, json_string(value)))
		return error_new(ERROR_REQUEST, "a tag must be UTF-8");
	return NULL;
}

/* Tags that the command line has set keep their values. */
static struct error *merge_tags(json_t **tags, const json_t *value)
{
	if (!json_is_object(value))
		return json_expected(value, "an object");
	*tags = *tags ? *tags : json_object();
	json_object_update_missing(*tags, (json_t *)value);
	return NULL;
}

static struct error *set_value(struct options *options, const struct option_row *row,
			       const json_t *value)
{
	void *member = (char *)options + row->offset;

	switch (row->kind) {
	case OPTION_FLAG:
		return number_from_json_bit(value, member);
	case OPTION_PATH:
		return set_text(member, value);
	case OPTION_CHOICE:
		return set_choice(row->argument, member, value);
	case OPTION_IDS:
		return numbers_from_json(value, member);
	case OPTION_PATHS:
		return add_paths(member, value);
	case OPTION_TAGS:
		return merge_tags(member, value);
	case OPTION_EVENTS:
		strings_add(member, mem_strdup(json_string_value(value)));
		return NULL;
	case OPTION_COMMAND:
		if (json_is_array(value))
			return add_words(member, value);
		return error_hint(json_expected(value, "an array"),
				  "no shell splits it: write [\"ls\", \"-l\"], or [\"sh\", \"-c\", "
				  "\"...\"]");
	default:
		return set_amount(row->kind, member, value);
	}
}

const struct option_row *options_find_key(const char *key)
{
	for (size_t i = 0; i < option_row_count; i++)
		if (option_rows[i].key && !strcmp(option_rows[i].key, key))
			return &option_rows[i];
	return NULL;
}

/* pid, tid, cgroup and all are ways to say one thing, so any of them replaces all. */
static bool names_tasks(const struct option_row *row)
{
	return row->offset >= AT(target) && row->offset < AT(target) + sizeof(struct target) &&
	       row->offset != AT(target.cpus);
}

static void note_given(struct options *options, const struct option_row *given)
{
	for (const struct option_row *row = option_rows; row < option_rows + option_row_count;
	     row++)
		if (row == given || (names_tasks(row) && names_tasks(given)))
			options->given |= BIT(row - option_rows);
}

struct error *options_set_key(struct options *options, const struct option_row *row,
			      const json_t *value)
{
	AUTO(options_free) struct options overruled = { 0 };
	bool given = options->given & BIT(row - option_rows);

	return error_in_key(set_value(given ? &overruled : options, row, value), row->key);
}

static struct error *set_flag(struct options *options, const struct option_row *row,
			      const char *argument)
{
	AUTO_JSON json_t *value = argument ? json_string_nocheck(argument) : json_true();

	if (row->kind == OPTION_TAGS && argument)
		return error_context(add_tag(&options->tags, argument), "--tag");
	note_given(options, row);
	return error_context(set_value(options, row, value), "--%s", row->flag);
}

/* @word is "--flag", "--flag=VALUE" or, with @letter, anything. */
static struct error *find_flag(const char *word, char letter, unsigned int subcommand,
			       const struct option_row **found)
{
	AUTO_FREE char *typed =
		letter ? mem_printf("-%c", letter) : mem_strndup(word, strcspn(word, "="));
	struct suggestion nearest = { .typed = typed + 2 };

	for (const struct option_row *row = option_rows; row < option_rows + option_row_count;
	     row++) {
		if (!row->flag)
			continue;
		if (letter ? letter != row->letter : strcmp(typed + 2, row->flag)) {
			suggest_offer(&nearest, row->flag);
		} else if (row->subcommands & subcommand) {
			*found = row;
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
	const struct option_row *row = option_rows;
	struct error *err;

	do {
		err = find_flag(word, *letter, subcommand, &row);
		if (err)
			return err;

		const char *argument = *letter ? NULL : strchr(word, '=');

		if (argument)
			argument++;
		if (*letter && *++letter && row->argument) {
			argument = letter;
			letter = "";
		}
		if (row->argument && !argument && (*argv)[1])
			argument = *++*argv;
		if (row->argument && !argument)
			return error_new(ERROR_REQUEST, "--%s needs a value: %s", row->flag,
					 row->argument);
		err = set_flag(options, row, argument);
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
		note_given(options, options_find_key("command"));
	return first;
}
