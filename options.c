#include "options.h"

#include <sys/stat.h>

#include "lib/json/jsonw.h"
#include "lib/request/values.h"

#define AT(member) offsetof(struct options, member)
#define FLAG(...) .flag = { __VA_ARGS__ }
#define FOR_STREAMS (FOR_RUN | FOR_DECODE)

static struct error *add_event(const char *argument, void *field)
{
	strings_add(field, mem_strdup(argument));
	return NULL;
}

/* A matrix is expanded, and taken out, before its variants are parsed. */
static struct error *refuse_matrix(const json_t *value, void *field)
{
	(void)value;
	(void)field;
	return error_new(ERROR_REQUEST, "a matrix cannot be used here");
}

#define MATRIX_VALUES "{'type': 'array', 'minItems': 1}"

/* clang-format off */
const struct key option_keys[] = {
	{ "file", value_text, AT(file), NULL,
	  "Read the request from a file; the command then keeps stdin.",
	  FLAG(FOR_RUN, 'f', "FILE") },
	{ "event", value_list, AT(events), NULL,
	  "Add an event by name; repeatable. Stdin is not read.",
	  FLAG(FOR_RUN, 'e', "EVENT", .parse = add_event) },
	{ "command", value_command, AT(command),
	  "'type': 'array', 'minItems': 1, 'items': {'type': ['string', 'integer']}",
	  "A program and its arguments, run without a shell." },
	{ "matrix", refuse_matrix, 0,
	  "'type': ['object', 'array'], 'additionalProperties': " MATRIX_VALUES ","
	  "'items': {'type': 'object', 'additionalProperties': " MATRIX_VALUES "}",
	  "Run every combination of these values; each key is a JSON Pointer into the request." },

	{ "pid", VALUE_IDS(AT(target.pids)),
	  "Watch every thread of these processes; -1 is everything.", FLAG(FOR_RUN, 'p', "LIST") },
	{ "tid", VALUE_IDS(AT(target.tids)),
	  "Watch these threads.", FLAG(FOR_RUN, 't', "LIST") },
	{ "cpu", VALUE_IDS(AT(target.cpus)),
	  "Watch only on these CPUs, such as 0-3,8.", FLAG(FOR_RUN, 'C', "LIST") },
	{ "cgroup", VALUE_LIST(AT(target.cgroups)),
	  "Watch the tasks of these cgroups.", FLAG(FOR_RUN, 'G', "LIST") },
	{ "all", VALUE_BIT(AT(target.all)),
	  "Watch everything, even when there is a command.", FLAG(FOR_RUN, 'a') },

	{ "count", VALUE_COUNT(AT(count)),
	  "Stop after exactly N samples.", FLAG(FOR_STREAMS, 'n', "N") },
	{ "duration", VALUE_TIME(AT(duration)),
	  "Stop after 500ms, 2s, 1m; a bare number is seconds.", FLAG(FOR_RUN, 'd', "TIME") },
	{ "delay", VALUE_DELAY(AT(delay)),
	  "Enable the events this much later; dummy events start at once.",
	  FLAG(FOR_RUN, 0, "TIME") },
	{ "interval", VALUE_TIME(AT(interval)),
	  "Also print counting events this often.", FLAG(FOR_RUN, 'I', "TIME") },
	{ "pages", VALUE_PAGES(AT(pages)),
	  "Data pages per ring; by default the most that fit, up to 8 MiB.",
	  FLAG(FOR_RUN, 'm', "N") },
	{ "buffer", VALUE_SIZE(AT(buffer)),
	  "Memory for records that a slow reader has not taken; 256M.", FLAG(FOR_RUN, 0, "SIZE") },

	{ "output", VALUE_TEXT(AT(output)),
	  "Write there; the command then keeps stdout.", FLAG(FOR_STREAMS, 'o', "FILE") },
	{ "append", VALUE_BIT(AT(append)),
	  "Add to the output file instead of replacing it.", FLAG(FOR_STREAMS) },
	{ "tags", value_tags, AT(tags), "'type': 'object'",
	  "Put \"tags\" on every line; repeatable.",
	  FLAG(FOR_STREAMS, 0, "KEY=VALUE", "tag", value_tag_argument) },
	{ "meta", VALUE_BIT(AT(meta)),
	  "Add the START, WARNING, ERROR and SUMMARY lines.", FLAG(FOR_STREAMS) },
	{ "raw", VALUE_CHOICE(AT(raw)),
	  "Print a payload as \"raw\", as \"data\", or as both.",
	  FLAG(FOR_STREAMS), .choices = "fields|bytes|both" },
	{ "names", VALUE_BIT(AT(names)),
	  "Add readable forms of payload fields, such as O_WRONLY.", FLAG(FOR_STREAMS) },
	{ "symbols", VALUE_BIT(AT(symbols)),
	  "Add the thread's name, and symbols for ip and callchain.", FLAG(FOR_STREAMS) },
	{ "unwind", VALUE_BIT(AT(unwind)),
	  "Find user frames by the unwind tables, with no need for frame pointers.",
	  FLAG(FOR_STREAMS) },
	{ "lines", VALUE_BIT(AT(lines)),
	  "Add source files and lines to symbols, and inlined functions to frames.",
	  FLAG(FOR_STREAMS) },
	{ "int64", VALUE_CHOICE(AT(int64)),
	  "Quote 64-bit integers, for jq 1.6 and JavaScript.",
	  FLAG(FOR_STREAMS), .choices = "number|string" },
	{ "time", VALUE_CHOICE(AT(time)),
	  "Count nanoseconds on the clock, or from the start.",
	  FLAG(FOR_STREAMS), .choices = "clock|relative" },
	{ "unordered", VALUE_BIT(AT(unordered)),
	  "Skip time ordering.", FLAG(FOR_STREAMS) },
	{ "exact", VALUE_BIT(AT(exact)),
	  "Add nothing: the attr byte for byte, and the kernel's own errno.", FLAG(FOR_RUN) },
	{ "strict", VALUE_BIT(AT(strict)),
	  "Exit 4 if anything was lost or undecodable.", FLAG(FOR_STREAMS) },
	{ "include_self", VALUE_BIT(AT(include_self)),
	  "Let CPU-wide syscall tracepoints report perf2json's own calls.", FLAG(FOR_RUN) },
	{ "tracefs", VALUE_TEXT(AT(tracefs)),
	  "Take ids and formats from DIR/events, such as a saved copy.",
	  FLAG(FOR_RUN | FOR_LIST | FOR_DESCRIBE | FOR_DOCTOR, 0, "DIR") },
	{ "text", VALUE_BIT(AT(text)),
	  "Print a view for people instead of JSON.",
	  FLAG(FOR_STREAMS | FOR_LIST | FOR_DESCRIBE | FOR_DOCTOR) },
	{ "quiet", VALUE_BIT(AT(quiet)),
	  "No warnings, status line or summary on stderr.", FLAG(FOR_ALL, 'q') },
	{ "help", key_bit, AT(help), NULL,
	  "Print the usage.", FLAG(FOR_ALL, 'h') },
	{ "version", key_bit, AT(version), NULL,
	  "Print the version.", FLAG(FOR_ALL, 'V') },
	{ NULL }
};
/* clang-format on */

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

void options_copy(struct options *to, const struct options *from)
{
	*to = *from;
	to->given = (struct numbers){ 0 };
	numbers_copy(&to->given, &from->given);
	json_incref(to->document);
	json_incref(to->variant);
	values_duplicate(option_keys, to);
}

void options_free(struct options *options)
{
	numbers_free(&options->given);
	json_decref(options->document);
	json_decref(options->variant);
	key_values_free(option_keys, options);
}

struct error *options_settle(struct options *options)
{
	options->symbols |= options->unwind || options->lines;
	return NULL;
}

const struct key *options_find_key(const char *name)
{
	return keys_find(option_keys, name);
}

/* pid, tid, cgroup and all are ways to say one thing, so any of them replaces all. */
static bool names_tasks(const struct key *key)
{
	return key->offset >= AT(target) && key->offset < AT(target) + sizeof(struct target) &&
	       key->offset != AT(target.cpus);
}

void options_note_given(struct options *options, const struct key *key)
{
	for (const struct key *other = option_keys; other->name; other++)
		if (other == key || (names_tasks(other) && names_tasks(key)))
			numbers_add(&options->given, (int)(other - option_keys));
	numbers_sort(&options->given);
}

struct error *options_set_key(struct options *options, const struct key *key, const json_t *value)
{
	AUTO(options_free) struct options overruled = { 0 };
	bool given = numbers_contain(&options->given, (int)(key - option_keys));

	return key_parse(key, value, given ? &overruled : options);
}

struct error *options_set_flag(struct options *options, const struct key *key, const char *argument)
{
	AUTO_JSON json_t *value = argument ? json_string_nocheck(argument) : json_true();
	AUTO_FREE char *name = key_flag_name(key);
	struct error *err = key->flag.parse
				    ? key->flag.parse(argument, (char *)options + key->offset)
				    : key_store(key, value, options);

	/* The tags of a request are merged with those of the command line. */
	if (key->offset != AT(tags))
		options_note_given(options, key);
	return error_context(err, "--%s", name);
}
