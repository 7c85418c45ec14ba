#include "options.h"

#include <sys/stat.h>

#include "lib/elf/debug_info.h"
#include "lib/filter/filter.h"
#include "lib/host/limits.h"
#include "lib/host/procfs.h"
#include "lib/json/jsonw.h"
#include "lib/request/conflicts.h"
#include "lib/request/key_values.h"
#include "lib/request/pairs.h"

#define AT(member) offsetof(struct options, member)
#define FLAG(...) .flag = { __VA_ARGS__ }
#define FOR_KERNELS (FOR_RUN | FOR_LIST | FOR_DESCRIBE | FOR_CHECK | FOR_DOCTOR)
#define FOR_GUESTS (FOR_KERNELS | FOR_DIFF)
#define FOR_STREAMS (FOR_RUN | FOR_DECODE)
#define FOR_SAMPLES (FOR_STREAMS & ~FOR_STAT) /* stat only counts */
#define FOR_EVENTS (FOR_RUN & ~FOR_TRACE)     /* trace chooses its own events */

static struct error *add_argument(const char *argument, void *field)
{
	strings_add(field, mem_strdup(argument));
	return NULL;
}

/* A second filter for the same events narrows the first, as in perf. */
static struct error *add_filter(const char *argument, void *field)
{
	struct options *options = (void *)((char *)field - AT(filters));
	struct strings *filters = field;

	if (!options->events.count)
		return error_hint(
			error_new(ERROR_REQUEST, "no -e comes before it"),
			"write -e EVENT --filter EXPR; in a request, \"filter\" is an event's key");
	if (!*argument)
		return error_new(ERROR_REQUEST, "the filter is empty");
	while (filters->count < options->events.count)
		strings_add(filters, mem_strdup(""));

	char **last = &filters->items[filters->count - 1];
	AUTO_FREE char *before = *last;

	*last = *before ? filter_join(before, argument) : mem_strdup(argument);
	return NULL;
}

/* A second --where narrows the first. */
static struct error *add_where(const char *argument, void *field)
{
	char **where = field;
	AUTO_FREE char *before = *where;

	*where = before ? filter_join(before, argument) : mem_strdup(argument);
	return NULL;
}

static struct error *parse_frequency(const json_t *value, void *field)
{
	struct limits limits;

	if (!json_is_string(value) || strcmp(json_string_value(value), "max"))
		return key_count(value, field);
	limits_read(PROCFS, &limits);
	*(u64 *)field = limits.max_sample_rate;
	return NULL;
}

static struct error *parse_call_graph(const json_t *value, void *field)
{
	if (!json_is_string(value))
		return json_expected(value, "\"fp\", \"dwarf\" or \"lbr\"");
	return call_graph_parse(json_string_value(value), field);
}

/* Unlike other bits, "inherit" tells false from absent. */
static struct error *parse_inherit(const json_t *value, void *field)
{
	struct options *options = (void *)((char *)field - AT(inherit));
	struct error *err = key_bit(value, field);

	options->target.inheritance = options->inherit ? INHERIT_YES : INHERIT_NO;
	return err;
}

static struct error *parse_no_inherit(const char *argument, void *field)
{
	(void)argument;
	return parse_inherit(json_false(), field);
}

/* "matrix" is removed before each variant is parsed, so any that reaches here is misplaced. */
static struct error *refuse_matrix(const json_t *value, void *field)
{
	(void)value;
	(void)field;
	return error_new(ERROR_REQUEST, "a matrix cannot be used here");
}

#define MATRIX_VALUES "{'type': 'array', 'minItems': 1}"

/* clang-format off */
const struct key option_keys[] = {
	{ "file", key_owned_text, AT(file), NULL,
	  "Read the request from a file; the command then keeps stdin.",
	  FLAG(FOR_EVENTS | FOR_DIFF, 'f', "FILE") },
	{ "input", key_owned_text, AT(input), NULL,
	  "Read this recording; - is stdin.", FLAG(FOR_DECODE | FOR_TRACE, 'i', "FILE") },
	{ "event", key_list, AT(events), NULL,
	  "Add events by name: a,b, or {a,b} for a group. Stdin is not read.",
	  FLAG(FOR_RUN, 'e', "EVENT", .parse = add_argument) },
	{ "filter", key_list, AT(filters), NULL,
	  "A kernel filter for the events of the -e before it.",
	  FLAG(FOR_EVENTS, 0, "EXPR", .parse = add_filter) },
	{ "freq", parse_frequency, AT(frequency),
	  "'anyOf': [{" SCHEMA_REF("integer") "}, {'const': 'max'}]",
	  "Sample each named event this many times a second.", FLAG(FOR_EVENTS & FOR_SAMPLES, 'F', "HZ") },
	{ "period", KEY_COUNT(AT(period)),
	  "Sample every Nth hit of each named event.", FLAG(FOR_EVENTS & FOR_SAMPLES, 'c', "N") },
	{ "callchain", KEY_BIT(AT(callchain)),
	  "Sample the stack of each named event, with --symbols.", FLAG(FOR_RUN & FOR_SAMPLES, 'g') },
	{ "call_graph", parse_call_graph, AT(call_graph), "'type': 'string'",
	  "The same, by that method; dwarf adds --unwind, and may have a ,SIZE.",
	  FLAG(FOR_RUN & FOR_SAMPLES, 0, "fp|dwarf|lbr") },
	{ "exact", KEY_BIT(AT(exact)),
	  "Add nothing: the attr byte for byte, and the kernel's own errno.", FLAG(FOR_EVENTS) },
	{ "inherit", parse_inherit, AT(inherit), SCHEMA_REF("bit"),
	  "Let every named event follow new threads and children; as a key, false lets none.",
	  FLAG(FOR_RUN) },
	{ "no_inherit", parse_inherit, AT(inherit), NULL,
	  "Let no named event follow new threads or children.",
	  FLAG(FOR_RUN, .parse = parse_no_inherit) },
	{ "include_self", KEY_BIT(AT(include_self)),
	  "Let CPU-wide syscall tracepoints report perf2json's own calls.", FLAG(FOR_RUN) },
	{ "tracefs", KEY_TEXT(AT(tracefs)),
	  "Take ids and formats from DIR/events, such as a saved copy.",
	  FLAG(FOR_RUN | FOR_LIST | FOR_DESCRIBE | FOR_DOCTOR, 0, "DIR") },
	{ "command", key_command, AT(command),
	  "'type': 'array', 'minItems': 1, 'items': {'type': ['string', 'integer']}",
	  "A program and its arguments, run without a shell." },
	{ "steps", key_json, AT(steps), "'type': 'array', 'items': {'$ref': '#/$defs/step'}",
	  "Make the request a script: the calls to make on its events, in order." },
	{ "matrix", refuse_matrix, 0,
	  "'type': ['object', 'array'], 'additionalProperties': " MATRIX_VALUES ","
	  "'items': {'type': 'object', 'additionalProperties': " MATRIX_VALUES "}",
	  "Run every combination of these values; each key is a JSON Pointer into the request." },

	{ "pid", KEY_IDS(AT(target.pids)),
	  "Watch every thread of these processes; -1 is everything.",
	  FLAG(FOR_RUN, 'p', "LIST", .parse = key_task_argument) },
	{ "children", KEY_BIT(AT(target.children)),
	  "Let --pid cover the descendants that its processes have already.", FLAG(FOR_RUN) },
	{ "tid", KEY_IDS(AT(target.tids)),
	  "Watch these threads.", FLAG(FOR_RUN, 't', "LIST", .parse = key_task_argument) },
	{ "cpu", KEY_IDS(AT(target.cpus)),
	  "Watch only on these CPUs, such as 0-3,8.", FLAG(FOR_RUN, 'C', "LIST") },
	{ "cgroup", KEY_LIST(AT(target.cgroups)),
	  "Watch the tasks of these cgroups.", FLAG(FOR_RUN, 'G', "LIST") },
	{ "all", KEY_BIT(AT(target.all)),
	  "Watch everything, even when there is a command.", FLAG(FOR_RUN, 'a') },

	{ "count", KEY_COUNT(AT(count)),
	  "Stop after exactly N samples.", FLAG(FOR_SAMPLES, 'n', "N") },
	{ "duration", KEY_TIME(AT(duration)),
	  "Stop after 500ms, 2s, 1m; a bare number is seconds.", FLAG(FOR_RUN, 'd', "TIME") },
	{ "delay", KEY_DELAY(AT(delay)),
	  "Enable the events this much later; dummy events start at once.",
	  FLAG(FOR_RUN, 0, "TIME") },
	{ "interval", KEY_TIME(AT(interval)),
	  "Also print counts, and rows or folded stacks, this often.", FLAG(FOR_STREAMS, 'I', "TIME") },
	{ "per", KEY_CHOICE(AT(per)),
	  "Print a count for each of these.", FLAG(FOR_EVENTS), .choices = "event|cpu|thread|cgroup" },
	{ "pages", KEY_PAGES(AT(pages)),
	  "Data pages per ring, or a size such as 512K; by default, what fits, up to 8M.",
	  FLAG(FOR_RUN & FOR_SAMPLES, 'm', "N", .parse = key_pages_argument) },
	{ "aux_pages", KEY_PAGES(AT(aux_pages)),
	  "The same for each AUX area, on a PMU that has one, such as intel_pt.",
	  FLAG(FOR_RUN & FOR_SAMPLES, 0, "N", .parse = key_pages_argument) },
	{ "buffer", KEY_SIZE(AT(buffer)),
	  "Memory for records that a slow reader has not taken, and for --before; 256M.",
	  FLAG(FOR_STREAMS, 0, "SIZE") },
	{ "latency", KEY_TIME(AT(latency)),
	  "How long a record may wait to be printed; 60ms. More means fewer wakeups.",
	  FLAG(FOR_RUN & FOR_SAMPLES, 0, "TIME") },
	{ "no_priority", KEY_BIT(AT(no_priority)),
	  "Never raise the priority of perf2json, at the risk of loss.", FLAG(FOR_RUN) },

	{ "output", KEY_TEXT(AT(output)),
	  "Write there; the command then keeps stdout.", FLAG(FOR_STREAMS, 'o', "FILE") },
	{ "append", KEY_BIT(AT(append)),
	  "Add to the output file instead of replacing it.", FLAG(FOR_STREAMS) },
	{ "format", KEY_CHOICE(AT(format)),
	  "The output's format; perf.data if -o names a .data file.",
	  FLAG(FOR_STREAMS), .choices = FORMAT_CHOICES },
	{ "text", KEY_BIT(AT(text)),
	  "Print a view for people instead of JSON.",
	  FLAG(FOR_STREAMS | FOR_LIST | FOR_DESCRIBE | FOR_DIFF | FOR_DOCTOR) },
	{ "brief", key_bit, AT(brief), NULL,
	  "Leave out print_fmt, and the names of values.", FLAG(FOR_DESCRIBE) },
	{ "tags", key_tags, AT(tags), "'type': 'object'",
	  "Put \"tags\" on every line; repeatable.",
	  FLAG(FOR_STREAMS, 0, "KEY=VALUE", "tag", key_tag_argument) },
	{ "meta", KEY_BIT(AT(meta)),
	  "Add the START, WARNING, ERROR and SUMMARY lines.", FLAG(FOR_STREAMS) },
	{ "raw", KEY_CHOICE(AT(raw)),
	  "Print a payload as \"raw\", as \"data\", or as both.",
	  FLAG(FOR_SAMPLES & ~FOR_TRACE), .choices = "fields|bytes|both" },
	{ "names", KEY_BIT(AT(names)),
	  "Add readable forms of payload fields, such as O_WRONLY.", FLAG(FOR_SAMPLES) },
	{ "symbols", KEY_BIT(AT(symbols)),
	  "Add the thread's name, and symbols for ip and callchain.", FLAG(FOR_SAMPLES) },
	{ "unwind", KEY_BIT(AT(unwind)),
	  "Find user frames by the unwind tables, with no need for frame pointers.",
	  FLAG(FOR_SAMPLES) },
	{ "lines", KEY_BIT(AT(lines)),
	  "Add source files and lines to symbols, and inlined functions to frames.",
	  FLAG(FOR_SAMPLES) },
	{ "int64", KEY_CHOICE(AT(int64)),
	  "Quote 64-bit integers, for jq 1.6 and JavaScript.",
	  FLAG(FOR_STREAMS), .choices = "number|string" },
	{ "time", KEY_CHOICE(AT(time)),
	  "Count nanoseconds on the clock, or from the start.",
	  FLAG(FOR_STREAMS), .choices = "clock|relative" },
	{ "unordered", KEY_BIT(AT(unordered)),
	  "Skip time ordering.", FLAG(FOR_SAMPLES & ~FOR_TRACE) },
	{ "strict", KEY_BIT(AT(strict)),
	  "Exit 4 if anything was lost or undecodable.", FLAG(FOR_STREAMS) },

	{ "where", KEY_TEXT(AT(where)),
	  "Keep the samples whose finished line passes this filter.",
	  FLAG(FOR_SAMPLES, 0, "EXPR", .parse = add_where) },
	{ "before", KEY_TIME(AT(before)),
	  "Also keep the samples this long before each one of --where.", FLAG(FOR_SAMPLES, 0, "TIME") },
	{ "after", KEY_TIME(AT(after)),
	  "Also keep the samples this long after each one of --where.", FLAG(FOR_SAMPLES, 0, "TIME") },
	{ "fields", KEY_LIST(AT(fields)),
	  "Print only these, as in time,pid,len=raw.count; diff compares only these.",
	  FLAG(FOR_STREAMS | FOR_DIFF, 0, "FIELDS") },
	{ "by", KEY_LIST(AT(by)),
	  "Print a count for each value of these fields, in place of the samples.",
	  FLAG(FOR_SAMPLES, 0, "FIELDS") },
	{ "weight", KEY_TEXT(AT(weight)),
	  "Add this field up, with its extremes and a histogram.", FLAG(FOR_SAMPLES, 0, "FIELD") },
	{ "top", KEY_COUNT(AT(top)),
	  "Print only the N largest rows, of each interval.", FLAG(FOR_SAMPLES, 0, "N") },
	{ "percentiles", key_json, AT(percentiles),
	  "'type': ['number', 'string', 'array'], 'items': {'type': ['number', 'string']}",
	  "Add these percentiles of the weight to each row, as in 50,99.9.",
	  FLAG(FOR_SAMPLES, 0, "LIST") },
	{ "histogram", KEY_BIT(AT(histogram)),
	  "With --text, draw the histogram of every row.", FLAG(FOR_SAMPLES) },
	{ "pair", pairs_parse_key, AT(pair),
	  "'type': ['boolean', 'string', 'object', 'array'], 'items': {}",
	  "Join each call's entry and exit; runq and offcpu give waits, and =FROM,TO[,FIELD...] any two events.",
	  pair_keys, FLAG(FOR_SAMPLES & ~FOR_TRACE, 0, "[=runq|offcpu]", .parse = pairs_parse_flag) },
	{ "min_duration", KEY_TIME(AT(min_duration)),
	  "Print only the pairs that took at least this long.", FLAG(FOR_SAMPLES, 0, "TIME") },

	{ "kernel", key_list, AT(guest.kernels), NULL,
	  "Run under QEMU, on this image, built tree or .deb; repeatable.",
	  FLAG(FOR_KERNELS, 0, "IMAGE", .parse = add_argument) },
	{ "copy", key_list, AT(guest.copies), NULL,
	  "One more file or directory for the guest.",
	  FLAG(FOR_GUESTS, 0, "PATH", .parse = add_argument) },
	{ "module", key_list, AT(guest.modules), NULL,
	  "A module for the guest to load first; parameters may follow FILE.",
	  FLAG(FOR_GUESTS, 0, "FILE", .parse = add_argument) },
	{ "boot", key_list, AT(guest.boot), NULL,
	  "More arguments for the guest's kernel.",
	  FLAG(FOR_GUESTS, 0, "TEXT", .parse = add_argument) },
	{ "qemu", key_list, AT(guest.qemu), NULL,
	  "More arguments for QEMU.", FLAG(FOR_GUESTS, 0, "TEXT", .parse = add_argument) },
	{ "root", key_owned_text, AT(guest.root), NULL,
	  "The guest's / and all its programs, as for another architecture.",
	  FLAG(FOR_GUESTS, 0, "DIR") },
	{ "guest_timeout", key_time, AT(guest.timeout), NULL,
	  "How long a guest may fail to answer before it counts as hung; 1m.",
	  FLAG(FOR_GUESTS, 0, "TIME") },

	{ "bisect", key_bit, AT(bisect), NULL,
	  "Exit with 0, 1, 125 or 128, as git bisect run asks.", FLAG(FOR_CHECK) },
	{ "ktap", key_bit, AT(ktap), NULL,
	  "Print KTAP, and exit with 4 if all is skipped, as a kselftest.", FLAG(FOR_CHECK) },

	{ "quiet", KEY_BIT(AT(quiet)),
	  "No warnings, status line or summary on stderr.", FLAG(FOR_ALL, 'q') },
	{ "help", key_bit, AT(help), NULL,
	  "Print the usage.", FLAG(FOR_ALL, 'h') },
	{ "version", key_bit, AT(version), NULL,
	  "Print the version.", FLAG(FOR_ALL, 'V') },
	{ NULL }
};
/* clang-format on */

const char *options_heading(const struct key *key)
{
	static const char *const headings[][2] = {
		{ "file", "Events" },
		{ "pid", "Target" },
		{ "count", "Time and memory" },
		{ "output", "Output" },
		{ "where", "Selection, rows and pairs" },
		{ "kernel", "Other kernels" },
		{ "bisect", "Checks" },
		{ "quiet", "General" },
	};

	for (;; key--)
		for (size_t i = 0; i < ARRAY_SIZE(headings); i++)
			if (!strcmp(key->name, headings[i][0]))
				return headings[i][1];
}

bool options_is_for_guests(const struct key *key)
{
	return key->offset >= AT(guest) && key->offset < AT(guest) + sizeof(struct guest_options);
}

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
	options->meta = false; /* --meta would write the ERROR line over the input */
	return error_hint(error_new(ERROR_REQUEST, "the output is the %s itself", what),
			  "write to another file");
}

void options_copy(struct options *to, const struct options *from)
{
	*to = *from;
	to->typed = to->given = (struct numbers){ 0 };
	numbers_copy(&to->typed, &from->typed);
	numbers_copy(&to->given, &from->given);
	json_incref(to->document);
	json_incref(to->variant);
	key_values_duplicate(option_keys, to);
}

void options_free(struct options *options)
{
	numbers_free(&options->typed);
	numbers_free(&options->given);
	json_decref(options->document);
	json_decref(options->variant);
	key_values_free(option_keys, options);
}

bool options_name_events(const struct options *options)
{
	return options->file || options->events.count || options->mode ||
	       pairs_bring_events(options->pair);
}

/* As in perf, stat keeps the counts of several cgroups apart, unless --per says otherwise. */
static void choose_per(struct options *options)
{
	if (options->mode == MODE_STAT && options->target.cgroups.count > 1 &&
	    !format_has(options->format, FORMAT_IS_RECORDING) &&
	    !numbers_contain(&options->given, (int)(options_find_key("per") - option_keys)) &&
	    !json_object_get(json_array_get(options->document, 0), "per"))
		options->per = PER_CGROUP;
}

struct error *options_settle(struct options *options)
{
	if (options->callchain && !options->call_graph.mode)
		options->call_graph.mode = CALL_GRAPH_FP;
	options->callchain = options->call_graph.mode >= CALL_GRAPH_FP;
	options->unwind |= options->call_graph.mode == CALL_GRAPH_DWARF;
	options->symbols |= options->callchain || options->unwind || options->lines;
	options->exact |= !!options->steps;
	if (options->mode == MODE_TRACE)
		options->pairs_calls = options->symbols = options->names = true;

	struct error *err = conflicts_find_flags(options) ?: formats_settle(options);

	if (!err && (options->unwind || options->lines))
		err = libdw_require(options->unwind ? "--unwind" : "--lines");
	choose_per(options);
	return err ?: conflicts_find(options);
}

const struct key *options_find_key(const char *name)
{
	return keys_find(option_keys, name);
}

const struct key *options_find_flag(const char *typed)
{
	for (const struct key *key = option_keys; key->name; key++) {
		AUTO_FREE char *name = key_flag_name(key);

		if (key->flag.subcommands &&
		    (typed[1] == '-' ? !strcmp(typed + 2, name) : typed[1] == key->flag.letter))
			return key;
	}
	return NULL;
}

bool options_has_flag(const struct options *options, const char *name)
{
	for (size_t i = 0; i < options->typed.count; i++)
		if (!strcmp(option_keys[options->typed.items[i]].name, name))
			return true;
	return false;
}

/* pid, tid, cgroup and all each say whom to watch, so one such flag overrides all four keys. */
static bool names_tasks(const struct key *key)
{
	return key->offset >= AT(target) && key->offset < AT(target) + sizeof(struct target) &&
	       key->offset != AT(target.cpus) && key->offset != AT(target.children);
}

static bool sets_rate(const struct key *key)
{
	return key->offset == AT(frequency) || key->offset == AT(period);
}

static bool sets_format(const struct key *key)
{
	return key->offset == AT(format) || key->offset == AT(text);
}

void options_note_given(struct options *options, const struct key *key)
{
	for (const struct key *other = option_keys; other->name; other++)
		if (other == key ||
		    (other->parse == parse_inherit && key->parse == parse_inherit) ||
		    (names_tasks(other) && names_tasks(key)) ||
		    (sets_rate(other) && sets_rate(key)) ||
		    (sets_format(other) && sets_format(key)))
			numbers_add(&options->given, (int)(other - option_keys));
	numbers_sort(&options->given);
}

struct error *options_set_key(struct options *options, const struct key *key, const json_t *value)
{
	AUTO(options_free) struct options overruled = { 0 };
	bool given = numbers_contain(&options->given, (int)(key - option_keys));

	options->names_format |= key->offset == AT(format);
	return key_parse(key, value, given ? &overruled : options);
}

struct error *options_set_flag(struct options *options, const struct key *key, const char *argument)
{
	AUTO_JSON json_t *value = argument ? json_string_nocheck(argument) : json_true();
	AUTO_FREE char *name = key_flag_name(key);
	struct error *err = key->flag.parse
				    ? key->flag.parse(argument, (char *)options + key->offset)
				    : key_store(key, value, options);

	options->names_format |= key->offset == AT(format);
	numbers_add(&options->typed, (int)(key - option_keys));
	numbers_sort(&options->typed);

	/* The tags of a request are merged with those of the command line. */
	if (key->offset != AT(tags))
		options_note_given(options, key);
	return error_context(err, "--%s", name);
}
