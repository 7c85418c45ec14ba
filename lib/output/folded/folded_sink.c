/*
 * --format folded: a line "VARIANT;TIME;EVENT;THREAD;OUTERMOST;...;INNERMOST TOTAL" for each
 * distinct stack. Only a matrix has VARIANT, only --interval has TIME, and only a run with several
 * events has EVENT. It gives what the jq module's folded does, so a change here is a change there.
 */
#include "lib/output/folded/names.h"
#include "lib/output/folded/stack_tree.h"

#define RECENT_FRAMES 8192

/* The node of a word, kept because the next sample often has the same word under the same node. */
struct recent_word {
	char *text;
	struct stack *stack;
};

struct folded_sink {
	struct summing summing;
	struct stack_tree stacks; /* the outermost name of each is that of its event */
	bool shows_events;
	struct buffer text; /* of the name that is being made */

	struct recent_word event, thread;
	struct {
		u64 serial;
		const struct stack_name *name;
		struct stack *stack; /* the frame's last node, or null */
	} frames[RECENT_FRAMES];     /* by serial */
};

static const struct stack_name *take_name(struct folded_sink *folded)
{
	buffer_add(&folded->text, "", 1);
	buffer_clear(&folded->text);
	return stack_tree_name(&folded->stacks, folded->text.start);
}

/* Each of the add_*() functions returns null if @caller is null, or if there is no room. */
static struct stack *add_word(struct folded_sink *folded, const struct stack *caller,
			      const char *text, struct recent_word *recent)
{
	if (recent->text && recent->stack && recent->stack->caller == caller &&
	    !strcmp(recent->text, text))
		return recent->stack;
	free(recent->text);
	recent->text = mem_strdup(text);
	folded_add_word(&folded->text, text);
	return recent->stack = stack_tree_call(&folded->stacks, caller, take_name(folded));
}

static struct stack *add_mark(struct folded_sink *folded, const struct stack *caller,
			      const char *mark)
{
	return stack_tree_call(&folded->stacks, caller, stack_tree_name(&folded->stacks, mark));
}

static struct stack *add_frame(struct folded_sink *folded, const struct stack *caller,
			       const struct frame *frame)
{
	size_t slot = frame->serial % RECENT_FRAMES;

	if (!folded->frames[slot].name || folded->frames[slot].serial != frame->serial) {
		folded_add_frame(&folded->text, frame);
		folded->frames[slot].serial = frame->serial;
		folded->frames[slot].name = take_name(folded);
	} else if (folded->frames[slot].stack && folded->frames[slot].stack->caller == caller) {
		return folded->frames[slot].stack;
	}
	return folded->frames[slot].stack =
		       stack_tree_call(&folded->stacks, caller, folded->frames[slot].name);
}

static bool has_frames(const struct record *rec)
{
	return rec->shown & SAMPLE_FRAMES && rec->frame_count;
}

static bool has_stack(const struct record *rec)
{
	return has_frames(rec) || rec->shown & SAMPLE_SYMBOL;
}

/* Adds the thread and the frames of @rec. */
static struct stack *add_stack(struct folded_sink *folded, struct stack *stack,
			       const struct record *rec)
{
	if (rec->shown & SAMPLE_COMM && rec->comm && *rec->comm)
		stack = add_word(folded, stack, rec->comm, &folded->thread);
	if (rec->shown & SAMPLE_FRAMES && rec->frames_cut)
		stack = add_mark(folded, stack, "[cut]");
	if (!has_stack(rec))
		return add_mark(folded, stack, "[unknown]");
	if (!has_frames(rec))
		return add_frame(folded, stack, rec->symbol);
	for (size_t i = rec->frame_count; i--;)
		stack = add_frame(folded, stack, rec->frames[i]);
	return stack;
}

/*
 * The half of a pair that gives the stack, and the thread with it: the entry, unless only the exit
 * has a stack. The entry of a wait for a CPU is the waker's, so without a stack it tells nothing.
 */
static const struct record *half_to_fold(const struct record *rec)
{
	if (!(rec->shown & SAMPLE_ENTRY) || rec->shown & SAMPLE_UNPAIRED)
		return rec;
	if (has_stack(rec->entry))
		return rec->entry;
	return has_stack(rec) || !strcmp(rec->event ?: "", "runq") ? rec : rec->entry;
}

static void folded_record(struct stage *sink, struct record *rec)
{
	struct folded_sink *folded = (struct folded_sink *)sink;
	__int128 amount;

	summing_follow(&folded->summing, rec);
	if (rec->type != PERF_RECORD_SAMPLE)
		return;
	if (weight_get(&folded->summing.weight, rec, &amount) != WEIGHED) {
		stage_leave_out(sink, rec, LEFT_OUT_NO_WEIGHT);
		return;
	}

	const char *event = rec->event ?: "[unknown]";

	folded->shows_events |= folded->event.text && strcmp(folded->event.text, event);

	struct stack *stack = add_word(folded, &folded->stacks.root, event, &folded->event);

	stack = add_stack(folded, stack, half_to_fold(rec));
	if (!stack) {
		summing_refuse(&folded->summing, rec);
		return;
	}
	stack->is_sampled = true;
	stack->total += amount;
}

static void add_number(struct buffer *out, struct value number, char after)
{
	json_write_value(out, &number, &(struct json_style){ 0 });
	out->pos[-1] = after;
}

/* The frames that begin every line of the interval that ends at @time. */
static void describe_labels(const struct stage *sink, u64 time, struct buffer *out)
{
	if (sink->options->variant) {
		AUTO_FREE char *variant = json_dumps(sink->options->variant, JSON_COMPACT);

		folded_add_word(out, variant);
		buffer_literal(out, ";");
	}
	if (sink->options->interval)
		add_number(out, value_of_time(time, sink->style.origin), ';');
}

static void print_stacks(struct summing *summing, u64 time)
{
	struct folded_sink *folded = (struct folded_sink *)summing;
	struct buffer *w = &summing->stage.output->w;
	AUTO_BUFFER struct buffer labels = { 0 };
	struct numeral numeral;
	size_t count;
	AUTO_FREE const struct stack **stacks = stack_tree_list(&folded->stacks, &count);

	describe_labels(&summing->stage, time, &labels);
	for (size_t i = 0; i < count; i++) {
		if (labels.start)
			buffer_add(w, labels.start, buffer_size(&labels));
		stack_write(stacks[i], !folded->shows_events, w);
		buffer_literal(w, " ");
		add_number(w, summing_value(stacks[i]->total, &numeral), '\n');
		output_line_done(summing->stage.output);
	}
	if (folded->stacks.name_count)
		memset(folded->frames, 0, sizeof(folded->frames));
	folded->event.stack = folded->thread.stack = NULL;
	stack_tree_clear(&folded->stacks);
}

/* How many names the "event" of the samples that have a weight can have. */
static size_t count_events(struct folded_sink *folded, const struct catalog *catalog)
{
	const struct options *options = folded->summing.stage.options;
	struct selector *weight = folded->summing.weight.selector;
	size_t count = options->pairs_runq + options->pairs_offcpu;

	for (size_t i = 0; i < catalog->count; i++) {
		const struct source *source = catalog->sources[i];

		count += source_is_listed(source) && attr_samples(&source->attr) &&
			 !source->only_enters && (!weight || selector_fits(weight, source));
	}
	return count;
}

static struct error *folded_check(struct stage *sink, const struct run_info *run)
{
	struct folded_sink *folded = (struct folded_sink *)sink;

	if (!catalog_has_addresses(run->catalog))
		error_hint(warnings_add(sink->warnings,
					"no event samples an address, so there will be no stacks"),
			   "record with -g, or with CALLCHAIN in sample_type");
	sink_warn_of_tags(sink);
	folded->shows_events = count_events(folded, run->catalog) > 1;
	return weight_check(&folded->summing.weight, run, sink->warnings);
}

static void folded_begin(struct stage *sink, const struct run_info *run)
{
	summing_begin((struct summing *)sink, run, "stacks");
}

static struct error *folded_end(struct stage *sink)
{
	summing_end((struct summing *)sink, "stack", "add --interval, or sample fewer frames");
	return NULL;
}

static void folded_free(struct stage *sink)
{
	struct folded_sink *folded = (struct folded_sink *)sink;

	weight_free(&folded->summing.weight);
	stack_tree_clear(&folded->stacks);
	buffer_free(&folded->text);
	free(folded->event.text);
	free(folded->thread.text);
	free(folded);
}

struct stage *folded_sink_new(const struct stage *base)
{
	static const struct stage_ops ops = { .check = folded_check,
					      .begin = folded_begin,
					      .record = folded_record,
					      .tick = summing_tick,
					      .end = folded_end,
					      .free = folded_free };
	struct folded_sink *folded = mem_alloc(sizeof(*folded));
	struct summing *summing = &folded->summing;

	*summing = (struct summing){ *base, .print = print_stacks };
	weight_init(&summing->weight, base->options->weight);
	summing->stage.ops = &ops;
	summing->stage.needs =
		SAMPLE_COMM | SAMPLE_SYMBOL | SAMPLE_FRAMES | weight_needs(&summing->weight);
	folded->stacks.room = &summing->room;
	return &summing->stage;
}
