#include "lib/diff/diff.h"

#include "lib/diff/answers.h"
#include "lib/diff/layouts.h"
#include "lib/json/jsondoc.h"
#include "lib/output/console.h"
#include "lib/request/check_file.h"
#include "lib/request/conflicts.h"
#include "lib/request/matrix.h"

struct diff {
	struct side sides[SIDES];
	struct strings events; /* borrows the operands */
	const struct options *options;
	json_t *differences;
};

static struct error *refuse(const char *message, const char *hint)
{
	return error_hint(error_new(ERROR_REQUEST, "%s", message), "%s", hint);
}

static bool matrix_sets_steps(json_t *matrix)
{
	const char *pointer;
	json_t *value;
	size_t i;

	json_array_foreach(matrix, i, value)
		if (matrix_sets_steps(value))
			return true;
	json_object_foreach(matrix, pointer, value)
		if (matrix_pointer_enters(pointer, "steps"))
			return true;
	return false;
}

/* Takes out the keys that shape the output, since diff reads the lines itself. */
static struct error *read_request(const char *path, json_t **request)
{
	static const char *const output_keys[] = { "output",	"append",     "format", "text",
						   "fields",	"by",	      "weight", "top",
						   "histogram", "percentiles" };
	const char *file = strcmp(path, "-") ? path : NULL;
	struct error *err = jsondoc_read(file, request);
	json_t *document = json_array_get(*request, 0);

	if (err)
		return err;
	if (json_object_get(document, "user") || json_object_get(document, "setup"))
		return refuse("diff cannot apply a check's \"user\" or \"setup\"",
			      "run `perf2json check` with --kernel for each kernel");
	if (json_object_get(document, "title"))
		check_file_find_command(document, file);
	for (size_t i = 0; i < ARRAY_SIZE(output_keys); i++)
		json_object_del(document, output_keys[i]);
	return NULL;
}

static struct error *ask_for_answers(struct diff *diff)
{
	AUTO_JSON json_t *request = NULL;
	AUTO_STRINGS struct strings words = { 0 };

	for (const struct side *side = diff->sides; side < diff->sides + SIDES; side++)
		if (side->kind == SIDE_TRACEFS)
			return refuse("a saved tracefs cannot answer a request",
				      "name a kernel, running, or the saved lines of explain");

	struct error *err = read_request(diff->options->file, &request);
	const json_t *document = json_array_get(request, 0);
	bool is_script = json_object_get(document, "steps") ||
			 matrix_sets_steps(json_object_get(document, "matrix"));

	strings_add(&words, mem_strdup(is_script ? "--meta" : "explain"));
	strings_add(&words, mem_strdup("--quiet"));
	return err
		       ?: sides_ask(diff->sides, &(struct question){ words, request, true },
				    &diff->options->guest);
}

static struct error *compare_answers(struct diff *diff)
{
	if (diff->events.count || diff->options->fields.count)
		return refuse(
			"events and --fields select layouts, but answers are being compared",
			"leave them out, or compare layouts with neither -f nor explain's lines");

	struct error *err = diff->options->file ? ask_for_answers(diff) : NULL;

	return err ?: answers_compare(diff->sides, diff->differences);
}

/* Every tracepoint is described, since describe would refuse a name that one side lacks. */
static struct error *compare_layouts(struct diff *diff)
{
	struct question question = { { (char *[]){ "describe", "--brief", "*:*" }, 3 } };

	return sides_ask(diff->sides, &question, &diff->options->guest)
		       ?: layouts_compare(diff->sides, &diff->events, &diff->options->fields,
					  diff->differences);
}

/* Two saved sides need no request, since their lines show what they are. */
static bool wants_answers(const struct diff *diff)
{
	const struct side *old = &diff->sides[0];

	return diff->options->file ||
	       (old->kind == SIDE_SAVED && diff->sides[1].kind == SIDE_SAVED &&
		(side_starts_with_key(old, "events") || side_starts_with_key(old, "type")));
}

static void print_differences(const struct diff *diff, struct output *out,
			      void (*write_text)(struct textw *tw, const json_t *difference))
{
	struct textw tw = { &out->w, console_wants_colour(out->fd) };
	const json_t *difference;
	size_t i;

	json_array_foreach(diff->differences, i, difference) {
		if (diff->options->text) {
			write_text(&tw, difference);
			textw_end_line(&tw);
		} else {
			jsonw_line(&out->w, difference);
		}
		output_line_done(out);
	}
}

static void diff_free(struct diff *diff)
{
	side_free(&diff->sides[0]);
	side_free(&diff->sides[1]);
	json_decref(diff->differences);
}

struct error *diff_run(const struct strings *operands, const struct options *options,
		       struct output *out, bool *differs)
{
	if (operands->count < SIDES)
		return refuse("diff needs two sides",
			      "usage: perf2json diff OLD NEW [EVENT...]; a side is a kernel, "
			      "running, a saved tracefs, or the lines of describe or explain");

	AUTO(diff_free)
	struct diff diff = {
		.events = { operands->items + SIDES, operands->count - SIDES },
		.options = options,
		.differences = json_array(),
	};
	struct error *err = side_open(&diff.sides[0], operands->items[0])
				    ?: side_open(&diff.sides[1], operands->items[1]);

	if (!err && diff.sides[0].kind != SIDE_KERNEL && diff.sides[1].kind != SIDE_KERNEL)
		err = conflicts_without_guest(options,
					      "leave it out: neither side is a kernel to boot");
	if (err)
		return err;

	bool answers = wants_answers(&diff);

	err = answers ? compare_answers(&diff) : compare_layouts(&diff);
	if (err)
		return err;
	print_differences(&diff, out, answers ? answers_write_text : layouts_write_text);
	*differs = json_array_size(diff.differences);
	return NULL;
}
