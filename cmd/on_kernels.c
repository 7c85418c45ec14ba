#include "cmd/on_kernels.h"

#include <errno.h>
#include <libgen.h>
#include <sys/stat.h>

#include "lib/base/file.h"
#include "lib/check/programs.h"
#include "lib/check/suite.h"
#include "lib/guest/relay.h"
#include "lib/json/jsondoc.h"
#include "lib/output/console.h"
#include "lib/request/arguments.h"
#include "request.h"

struct trip {
	struct invocation *call;
	struct options *options;
	unsigned int subcommand;
	struct guests guests;
	struct errand errand;
	struct relay relay;
	struct strings added; /* options for the guest, which override the user's */
	struct output standard_output, standard_error;
};

static struct error *refuse(const char *message, const char *hint)
{
	return error_hint(error_new(ERROR_REQUEST, "%s", message), "%s", hint);
}

/* Whether the guest can have the existing file or directory @path at that same path. */
static bool can_mirror(struct trip *trip, const char *path)
{
	AUTO_FREE char *real = initramfs_mirror(&trip->errand.archive, path);

	return real;
}

/* Gives the guest @contents in a file of its own, and returns that file's path. */
static char *add_stand_in(struct trip *trip, const char *contents, size_t size)
{
	char *path = mem_printf(GUEST_HOME "/stand-in-%llu", trip->errand.archive.size);

	initramfs_add(&trip->errand.archive, path, S_IFREG | 0644, contents, size);
	return path;
}

static void add_option(struct trip *trip, const char *flag, char *argument)
{
	strings_add(&trip->added, mem_strdup(flag));
	strings_add(&trip->added, argument);
}

/*
 * Takes the options that a request sets, such as "output", and the files that the request names.
 * Errors are ignored here, since the guest reports them.
 */
static void learn_from_request(struct trip *trip, const char *text, size_t size)
{
	AUTO_JSON json_t *values = NULL;
	AUTO_FREE char *home = trip->options->file ? mem_strdup(trip->options->file) : NULL;
	const char *name;
	json_t *value;

	error_free(jsondoc_parse((struct bytes){ (const u8 *)text, size }, &values));
	json_object_foreach(json_array_get(values, 0), name, value)
		if (options_find_key(name))
			error_free(options_set_key(trip->options, options_find_key(name), value));
	needs_add_request(&trip->errand.needs, values, home ? dirname(home) : NULL);
}

static struct error *pack_request(struct trip *trip)
{
	struct options *options = trip->options;
	bool from_stdin =
		options->file ? !strcmp(options->file, "-") : !options_name_events(options);
	AUTO_FREE char *text = NULL;
	struct error *err = NULL;
	size_t size = 0;

	if (from_stdin && !options->file && isatty(STDIN_FILENO))
		return request_load(options);
	if (from_stdin)
		err = file_read_fd(STDIN_FILENO, "the request", JSONDOC_MAX_SIZE, &text, &size);
	else if (options->file)
		err = file_read(AT_FDCWD, options->file, JSONDOC_MAX_SIZE, &text, &size);
	if (err)
		err->kind = ERROR_REQUEST;
	if (err || !text)
		return err;
	if (from_stdin)
		errand_set_input(&trip->errand, (struct bytes){ (u8 *)text, size });
	else if (!can_mirror(trip, options->file))
		add_option(trip, "-f", add_stand_in(trip, text, size));
	learn_from_request(trip, text, size);
	return options_spare_input(options, from_stdin ? "-" : options->file, "request");
}

static struct error *pack_run(struct trip *trip)
{
	struct options *options = trip->options;
	struct needs *needs = &trip->errand.needs;
	struct error *err = pack_request(trip);

	if (err)
		return err;
	error_free(options_settle(options));
	if (options->explain) {
		free(TAKE(options->output));
		options->format = FORMAT_JSON;
		options->text = false;
	}
	for (size_t i = 0; i < options->target.pids.count; i++)
		if (options->target.pids.items[i] > 0)
			return refuse("a guest has none of this machine's processes",
				      "give a command in place of --pid");
	if (options->target.tids.count)
		return refuse("a guest has none of this machine's threads",
			      "give a command in place of --tid");
	needs->wants_debug_files |= options->symbols;
	needs_add_command(needs, &options->command);
	for (size_t i = 0; i < options->events.count; i++)
		needs_add_probed(needs, options->events.items[i],
				 options->command.count ? options->command.items[0] : NULL);
	trip->errand.reads_stdin = options->command.count && !isatty(STDIN_FILENO);
	return NULL;
}

/*
 * A check that the guest cannot have at its own path, such as a pipe, is copied to a file whose
 * path replaces it in @words.
 */
static struct error *pack_check(struct trip *trip, const char *operand, struct strings *words)
{
	AUTO_FREE char *text = NULL;
	size_t size = 0;

	if (access(operand, R_OK) || can_mirror(trip, operand))
		return needs_add_checks(&trip->errand.needs, operand);

	struct error *err = file_read(AT_FDCWD, operand, JSONDOC_MAX_SIZE, &text, &size);
	AUTO_JSON json_t *checks = NULL;

	if (err)
		return err;
	error_free(jsondoc_parse((struct bytes){ (u8 *)text, size }, &checks));
	needs_add_request(&trip->errand.needs, checks, NULL);
	for (size_t i = 0; i < words->count; i++) {
		if (strcmp(words->items[i], operand))
			continue;
		free(words->items[i]);
		words->items[i] = add_stand_in(trip, text, size);
	}
	return NULL;
}

/* The guest's `check` finds the jq module beside perf2json. */
static struct error *pack_jq(struct trip *trip)
{
	AUTO(programs_free) struct programs programs = { 0 };
	struct error *err = programs_find(&programs);

	needs_add_word(&trip->errand.needs, "jq");
	if (err || !programs.jq_module || trip->options->guest.root)
		return err;

	AUTO_FREE char *path = mem_printf("%s/" JQ_MODULE_NAME, dirname(programs.self));
	AUTO_FREE char *text = NULL;
	size_t size = 0;

	err = file_read(AT_FDCWD, programs.jq_module, JSONDOC_MAX_SIZE, &text, &size);
	initramfs_add(&trip->errand.archive, path, S_IFREG | 0644, text, size);
	return err;
}

static struct error *pack_operands(struct trip *trip, struct strings *words)
{
	const struct strings *operands = &trip->call->operands;
	struct error *err = trip->subcommand == FOR_CHECK ? pack_jq(trip) : NULL;

	for (size_t i = 0; !err && i < operands->count; i++) {
		if (trip->subcommand == FOR_CHECK)
			err = pack_check(trip, operands->items[i], words);
		else
			needs_add_probed(&trip->errand.needs, operands->items[i], NULL);
	}
	if (!err && trip->options->tracefs)
		err = needs_add_path(&trip->errand.needs, trip->options->tracefs);
	return err;
}

/*
 * The guest writes to the path of -o too, or else, if it cannot have that directory, under
 * GUEST_HOME.
 */
static void pack_output_file(struct trip *trip)
{
	const struct output *output = trip->call->output;
	AUTO_FREE char *copy = mem_strdup(output->path);
	AUTO_FREE char *directory = initramfs_mirror(&trip->errand.archive, dirname(copy));
	const char *name =
		strrchr(output->path, '/') ? strrchr(output->path, '/') + 1 : output->path;
	AUTO_FREE char *path = mem_printf(
		"%s/%s", !directory || !directory[1] ? GUEST_HOME "/out" : directory, name);

	errand_set_output(&trip->errand, path,
			  format_has(trip->options->format, FORMAT_IS_RECORDING) &&
				  output_can_rewrite(output));
	if (!directory || !directory[1])
		add_option(trip, "-o", TAKE(path));
}

static struct error *choose_form(const struct trip *trip, enum relay_form *form)
{
	const struct options *options = trip->options;
	bool is_text = options->text || options->format == FORMAT_TEXT;
	bool is_json = !is_text && options->format == FORMAT_JSON;

	if (trip->guests.count > 1 && (options->ktap || options->bisect))
		return refuse("--bisect and --ktap are about one kernel", "give --kernel once");
	if (trip->guests.count > 1 && !is_text && !is_json)
		return refuse("only JSON and text can say which kernel a line is from",
			      "give --kernel once, or leave out --format");
	if (options->append && options->format == FORMAT_CSV)
		return refuse("a guest cannot see whether the CSV file has its header already",
			      "leave out --append, and write to a new file");
	*form = trip->subcommand == FOR_CHECK			  ? RELAY_TAP
		: format_has(options->format, FORMAT_IS_DOCUMENT) ? RELAY_BYTES
		: is_json					  ? RELAY_JSON
								  : RELAY_TEXT;
	return NULL;
}

static struct error *open_outputs(struct trip *trip)
{
	struct relay *relay = &trip->relay;
	enum relay_form form = RELAY_BYTES;
	struct error *err = choose_form(trip, &form) ?: invocation_output(trip->call);

	if (err)
		return err;

	struct output *output = trip->call->output;
	enum guest_stream records = output->path ? GUEST_FILE : GUEST_STDOUT;

	/* With -o, the records go to that file, and stdout carries the traced command's output. */
	if (output->path) {
		err = output_open(&trip->standard_output, NULL, false);
		relay->outputs[GUEST_STDOUT] = &trip->standard_output;
		pack_output_file(trip);
	}
	trip->standard_error = (struct output){ .fd = STDERR_FILENO };
	relay->outputs[GUEST_STDERR] = &trip->standard_error;
	relay->forms[GUEST_STDERR] = trip->guests.count > 1 ? RELAY_TEXT : RELAY_BYTES;
	relay->outputs[records] = output;
	relay->forms[records] = form;
	relay->guests = &trip->guests;
	return err;
}

static int status_of(const struct trip *trip, const struct guest *guest)
{
	switch (guest->end) {
	case GUEST_EXITED:
		return guest->status;
	case GUEST_INTERRUPTED:
		return 128 + SIGINT;
	case GUEST_BROKEN:
		return trip->subcommand == FOR_CHECK ? ERROR_DATA : ERROR_SYSTEM;
	case GUEST_UNTESTED:
		return trip->options->bisect ? BISECT_SKIP : ERROR_SYSTEM;
	default:
		return trip->options->bisect ? BISECT_STOP : ERROR_SYSTEM;
	}
}

static struct error *travel(struct trip *trip)
{
	struct invocation *call = trip->call;
	struct error *err =
		invocation_signals(call, true)
			?: guests_run(&trip->guests, &trip->errand, relay_print, &trip->relay);

	if (err)
		return err;
	relay_finish(&trip->relay);
	output_flush(call->output);
	for (size_t i = 0; i < trip->guests.count; i++) {
		const struct guest *guest = &trip->guests.items[i];

		if (guest->failure)
			console_report(guest->failure);
		if (!call->status)
			call->status = status_of(trip, guest);
	}

	/* A run that prints nothing still empties the file of -o, as it does without --kernel. */
	if (!call->status)
		output_begin(call->output);
	return trip->relay.outputs[GUEST_FILE] ? output_close(&trip->standard_output) : NULL;
}

static void trip_free(struct trip *trip)
{
	guests_free(&trip->guests);
	errand_free(&trip->errand);
	relay_free(&trip->relay);
	strings_free(&trip->added);
	buffer_free(&trip->standard_error.w);
	free(trip->standard_error.ends);
}

struct error *cmd_on_kernels(struct invocation *call, unsigned int subcommand, char **words,
			     size_t name_count)
{
	AUTO(trip_free) struct trip trip = { call, &call->options, subcommand };
	AUTO_STRINGS struct strings forwarded = { 0 };
	struct error *err = guests_open(&trip.guests, &call->options.guest.kernels)
				    ?: errand_begin(&trip.errand, &call->options.guest);

	if (!err && subcommand & FOR_RUN)
		err = pack_run(&trip);
	if (!err)
		err = open_outputs(&trip);
	if (err)
		return err;
	for (size_t i = 0; i < name_count; i++)
		strings_add(&forwarded, mem_strdup(words[i]));
	arguments_for_guest(subcommand, words + name_count, &trip.added, &forwarded);
	err = pack_operands(&trip, &forwarded) ?: errand_finish(&trip.errand, &forwarded);
	return err ?: travel(&trip);
}
