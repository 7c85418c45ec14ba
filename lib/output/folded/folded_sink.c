/*
 * --format folded: a line "THREAD;OUTERMOST;...;INNERMOST TOTAL" for each distinct stack, at
 * the end. It gives what the jq module's folded does, so a change here is a change there too.
 */
#include "lib/base/utf8.h"
#include "lib/output/folded/stack_tree.h"
#include "lib/output/sink.h"
#include "lib/output/table/histogram.h"
#include "lib/record/frame.h"
#include "lib/select/selector.h"

#define RECENT_FRAMES 8192

struct folded_sink {
	struct stage sink;
	struct selector *weight; /* null if samples are counted */
	struct stack_tree stacks;
	struct stack *root; /* named after the variant of a matrix, or null */
	struct buffer text; /* of the name that is being made */

	/* Caches: the names of recent frames by serial, and the tree node of the last ->comm. */
	struct {
		u64 serial;
		const struct stack_name *name;
	} recent[RECENT_FRAMES];
	char *comm;
	struct stack *thread;
};

/* Adds @text, replacing ';', blanks and control characters, which would break the line. */
static void add_clean(struct buffer *out, struct bytes text, char for_space)
{
	for (size_t at = 0; at < text.size;) {
		u32 code;
		size_t length = utf8_read(text.data + at, text.size - at, &code);

		if (!length)
			buffer_literal(out, UTF8_REPLACEMENT);
		else if (code == ';')
			buffer_literal(out, ":");
		else if (code == ' ')
			buffer_add(out, &for_space, 1);
		else if (utf8_steers_terminal(code))
			buffer_literal(out, "_");
		else
			buffer_add(out, text.data + at, length);
		at += length ?: 1;
	}
}

static const struct stack_name *take_name(struct folded_sink *folded)
{
	buffer_add(&folded->text, "", 1);
	buffer_clear(&folded->text);
	return stack_tree_name(&folded->stacks, folded->text.start);
}

/* A frame without a symbol is named after its file, in one pair of brackets. */
static const struct stack_name *make_frame_name(struct folded_sink *folded,
						const struct frame *frame)
{
	if (frame->name) {
		add_clean(&folded->text, bytes_of(frame->name), ' ');
		return take_name(folded);
	}

	const char *slash = strrchr(frame->dso, '/');
	struct bytes file = bytes_of(slash ? slash + 1 : frame->dso);

	if (*file.data == '[')
		file = (struct bytes){ file.data + 1, file.size - min_u64(file.size, 2) };
	buffer_literal(&folded->text, "[");
	add_clean(&folded->text, file, ' ');
	buffer_literal(&folded->text, "]");
	return take_name(folded);
}

static struct stack *add_frame(struct folded_sink *folded, const struct stack *caller,
			       const struct frame *frame)
{
	size_t slot = frame->serial % RECENT_FRAMES;

	if (!folded->recent[slot].name || folded->recent[slot].serial != frame->serial) {
		folded->recent[slot].serial = frame->serial;
		folded->recent[slot].name = make_frame_name(folded, frame);
	}
	return stack_tree_call(&folded->stacks, caller, folded->recent[slot].name);
}

/* The tree node for the thread name of @rec, under which its frames go. */
static struct stack *thread_of(struct folded_sink *folded, const struct record *rec)
{
	if (!(rec->shown & SAMPLE_COMM) || !rec->comm || !*rec->comm)
		return folded->root;
	if (!folded->comm || strcmp(folded->comm, rec->comm)) {
		free(folded->comm);
		folded->comm = mem_strdup(rec->comm);
		add_clean(&folded->text, bytes_of(rec->comm), '_');
		folded->thread = stack_tree_call(&folded->stacks, folded->root, take_name(folded));
	}
	return folded->thread;
}

/* The stack of @rec under @thread, or null if it has sampled no address. */
static struct stack *stack_of(struct folded_sink *folded, struct stack *thread,
			      const struct record *rec)
{
	if (!(rec->shown & SAMPLE_FRAMES) || !rec->frame_count)
		return rec->shown & SAMPLE_SYMBOL ? add_frame(folded, thread, rec->symbol) : NULL;

	struct stack *stack = thread;

	for (size_t i = rec->frame_count; i--;)
		stack = add_frame(folded, stack, rec->frames[i]);
	return stack;
}

static void folded_record(struct stage *sink, struct record *rec)
{
	struct folded_sink *folded = (struct folded_sink *)sink;
	static const struct value one = { VALUE_U64, .number = 1 };

	if (rec->type != PERF_RECORD_SAMPLE)
		return;

	const struct value *weight = folded->weight ? selector_get(folded->weight, rec) : &one;

	if (!value_is_integer(weight)) {
		stage_leave_out(sink, rec, LEFT_OUT_NO_WEIGHT);
		return;
	}

	/* A pair takes the stack of its entry, if the entry has one. */
	struct stack *thread = thread_of(folded, rec);
	struct stack *stack =
		rec->shown & SAMPLE_ENTRY ? stack_of(folded, thread, rec->entry) : NULL;

	if (!stack)
		stack = stack_of(folded, thread, rec);
	if (!stack)
		stack = stack_tree_call(&folded->stacks, thread,
					stack_tree_name(&folded->stacks, "[unknown]"));
	stack->is_sampled = true;
	stack->total += value_is_negative(weight) ? (__int128)(s64)weight->number : weight->number;
}

static struct error *folded_check(struct stage *sink, const struct run_info *run)
{
	struct folded_sink *folded = (struct folded_sink *)sink;

	if (!catalog_has_addresses(run->catalog))
		error_hint(warnings_add(sink->warnings,
					"no event samples an address, so there will be no stacks"),
			   "record with -g, or with CALLCHAIN in sample_type");
	sink_warn_of_tags(sink);
	if (!folded->weight)
		return NULL;
	return error_context(selector_check(folded->weight, run, true, sink->warnings), "--weight");
}

/* The variants of a matrix share the output, so each variant's name is its outermost frame. */
static void folded_begin(struct stage *sink, const struct run_info *run)
{
	struct folded_sink *folded = (struct folded_sink *)sink;

	(void)run;
	if (!sink->options->variant)
		return;

	AUTO_FREE char *variant = json_dumps(sink->options->variant, JSON_COMPACT);

	add_clean(&folded->text, bytes_of(variant), '_');
	folded->root = stack_tree_call(&folded->stacks, NULL, take_name(folded));
}

static struct error *folded_end(struct stage *sink)
{
	size_t count;
	AUTO_FREE struct stack_line *lines =
		stack_tree_list(&((struct folded_sink *)sink)->stacks, &count);

	for (size_t i = 0; i < count; i++) {
		struct value total = histogram_value(lines[i].total);

		buffer_printf(&sink->output->w,
			      value_is_negative(&total) ? "%s %lld\n" : "%s %llu\n", lines[i].names,
			      total.number);
		output_line_done(sink->output);
		free(lines[i].names);
	}
	return NULL;
}

static void folded_free(struct stage *sink)
{
	struct folded_sink *folded = (struct folded_sink *)sink;

	selector_free(folded->weight);
	stack_tree_free(&folded->stacks);
	buffer_free(&folded->text);
	free(folded->comm);
	free(folded);
}

struct stage *folded_sink_new(const struct stage *base)
{
	static const struct stage_ops ops = { .check = folded_check,
					      .begin = folded_begin,
					      .record = folded_record,
					      .end = folded_end,
					      .free = folded_free };
	struct folded_sink *folded = mem_alloc(sizeof(*folded));

	folded->sink = *base;
	folded->sink.ops = &ops;
	folded->weight = base->options->weight ? selector_new(base->options->weight) : NULL;
	folded->sink.needs = SAMPLE_COMM | SAMPLE_SYMBOL | SAMPLE_FRAMES |
			     (folded->weight ? selector_needs(folded->weight) : 0);
	return &folded->sink;
}
