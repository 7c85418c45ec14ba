#include "lib/syscall/calls.h"

#include "lib/pair/pairs.h"
#include "lib/record/compat.h"
#include "lib/syscall/call_line.h"
#include "lib/syscall/signals.h"
#include "lib/trace/field.h"

/* A tracepoint that the stage reads, and the fields that it needs. */
struct input {
	const struct source *source; /* null if the run lacks it */
	const struct trace_field *number, *value;
};

struct calls {
	struct stage stage;
	struct catalog *catalog;
	const struct stage *texts;
	struct input entry, exit;
	struct signatures signatures;
	struct compat_tasks compat;
	struct call_line line;
	json_t *schema;
};

static const struct trace_field *fixed_field(const struct trace_format *format, const char *name,
					     size_t count)
{
	const struct trace_field *field = trace_format_field(format, name);

	return field && field->place == FIELD_FIXED && field->size == count * field->width ? field
											   : NULL;
}

/* The field @value must hold @count numbers. */
static struct input find_input(const struct catalog *catalog, const char *system, const char *name,
			       const char *number, const char *value, size_t count)
{
	for (size_t i = 0; i < catalog->count; i++) {
		const struct source *source = catalog->sources[i];
		const struct trace_format *format = source->format;

		if (!format || !(source->asked.sample_type & PERF_SAMPLE_RAW) ||
		    strcmp(format->system, system) || strcmp(format->name, name))
			continue;

		struct input input = { source, fixed_field(format, number, 1),
				       fixed_field(format, value, count) };

		if (input.number && input.value)
			return input;
	}
	return (struct input){ 0 };
}

static u64 number_at(const struct record *rec, const struct trace_field *field, size_t index)
{
	return field_load(field, rec->sample.raw.data + field->offset + index * field->width);
}

static void warn_if_unnamed(struct calls *calls)
{
	if (!calls->signatures.tracefs)
		error_hint(warnings_add(calls->stage.warnings,
					"the arguments are called arg0 to arg5, for lack of the "
					"calls' format files"),
			   "run as root, on the architecture of the recording");
}

static struct error *calls_check(struct stage *stage, const struct run_info *run)
{
	struct calls *calls = (struct calls *)stage;
	const struct options *options = stage->options;
	const struct catalog *catalog = run->catalog;

	calls->entry =
		find_input(catalog, "raw_syscalls", "sys_enter", "id", "args", SYSCALL_ARGUMENTS);
	calls->exit = find_input(catalog, "raw_syscalls", "sys_exit", "id", "ret", 1);
	if (!calls->entry.source || !calls->exit.source)
		return error_hint(error_new(ERROR_REQUEST, "trace needs the payloads of "
							   "raw_syscalls:sys_enter and sys_exit"),
				  "record with -e 'raw_syscalls:*', or use perf2json decode");
	signatures_init(&calls->signatures, catalog->arch, options->tracefs);
	warn_if_unnamed(calls);

	struct error *err =
		call_set_parse(&calls->signatures.selected, &options->events, catalog->arch);
	bool selects = options->fields.count || options->where || options_add_up(options);

	calls->schema = selects && !err ? call_line_schema(&calls->signatures) : json_object();
	for (size_t i = 0; i < catalog->count; i++)
		calls->catalog->sources[i]->member_schema = calls->schema;
	return err;
}

/*
 * Passes the call on as a pair, since a Chrome trace draws its slice from the entry and the exit.
 */
static void pass_pair(struct calls *calls, const struct record *rec)
{
	struct record line = *rec, entry;

	line.members = calls->line.members.items;
	if (rec->shown & SAMPLE_ENTRY) {
		entry = *rec->entry;
		entry.members = line.members;
		line.entry = &entry;
	}
	stage_pass(&calls->stage, &line);
}

/* Passes the call on as one line, with the time, thread and stack of @entry if there is one. */
static void pass_call(struct calls *calls, const struct signature *signature,
		      const struct record *entry, const struct record *rec)
{
	struct record line = *(entry ?: rec);

	line.sample_count = rec->sample_count;
	line.sample.duration = rec->sample.duration;
	line.shown |= entry ? rec->shown & SAMPLE_DURATION : SAMPLE_UNPAIRED;
	if (signature->never_returns)
		line.shown &= ~(SAMPLE_UNPAIRED | SAMPLE_UNFINISHED | SAMPLE_DURATION);
	call_line_pass(&calls->line, &calls->stage, &line, signature->name);
}

/* Takes one call. Either @entry or @exit may be null, but not both. */
static void take_call(struct calls *calls, const struct record *entry, const struct record *exit)
{
	const struct record *first = entry ?: exit, *rec = exit ?: entry;
	const bool is_compat =
		calls->signatures.arch->long_size == 8 && compat_has(&calls->compat, first);
	const s32 number = (s32)number_at(first, (entry ? &calls->entry : &calls->exit)->number, 0);
	const struct signature *signature = signatures_get(&calls->signatures, number, is_compat);
	s64 result = exit ? (s64)number_at(exit, calls->exit.value, 0) : 0;
	u64 registers[SYSCALL_ARGUMENTS];

	/* A new task starts by returning from its parent's clone, which is no call of its own. */
	if (!signature->is_selected || (!entry && !result && signature->returns_twice)) {
		stage_leave_out(&calls->stage, rec, LEFT_OUT_UNSELECTED);
		return;
	}
	for (size_t i = 0; entry && i < SYSCALL_ARGUMENTS; i++)
		registers[i] = number_at(entry, calls->entry.value, i);

	/* The register of a 32-bit task may hold a negative result without its upper half. */
	if (is_compat && (!signature->returns_address || (u32)result > -4096U))
		result = (s32)result;
	call_line_describe(&calls->line,
			   &(struct traced_call){ signature, calls->texts, first->sample.tid,
						  is_compat ? -1 : number, entry ? registers : NULL,
						  exit ? &result : NULL });
	if (calls->stage.options->format == FORMAT_TRACE && entry && rec->shown & SAMPLE_DURATION &&
	    !signature->never_returns)
		pass_pair(calls, rec);
	else
		pass_call(calls, signature, entry, rec);
}

static void calls_own_record(struct stage *stage, struct record *rec)
{
	compat_observe(&((struct calls *)stage)->compat, rec);
}

static void calls_record(struct stage *stage, struct record *rec)
{
	struct calls *calls = (struct calls *)stage;
	const bool is_sample = !rec->error && rec->type == PERF_RECORD_SAMPLE;

	if (is_sample && rec->source == calls->exit.source) {
		bool is_pair =
			rec->shown & SAMPLE_ENTRY && rec->entry->source == calls->entry.source;

		take_call(calls, is_pair ? rec->entry : NULL, rec);
	} else if (is_sample && rec->source == calls->entry.source) {
		take_call(calls, rec, NULL);
	} else if (is_sample || rec->error || record_lost(rec)) {
		stage_pass(stage, rec);
	} else {
		calls_own_record(stage, rec);
		chain_own_record(stage->next, rec);
	}
}

static void calls_free(struct stage *stage)
{
	struct calls *calls = (struct calls *)stage;

	signatures_free(&calls->signatures);
	compat_free(&calls->compat);
	call_line_free(&calls->line);
	json_decref(calls->schema);
	free(calls);
}

struct stage *calls_stages_new(struct stage *next, struct catalog *catalog, struct stage **pairs,
			       const int *command_signal)
{
	static const struct stage_ops ops = { .check = calls_check,
					      .record = calls_record,
					      .own_record = calls_own_record,
					      .free = calls_free };
	struct calls *calls = mem_alloc(sizeof(*calls));

	calls->stage = stage_before(signals_stage_new(next, command_signal), &ops);
	calls->catalog = catalog;
	if (next->options->format != FORMAT_TRACE)
		calls->stage.needs &= ~SAMPLE_NAMES;
	*pairs = pairs_stage_new(&calls->stage);

	struct stage *texts = texts_stage_new(*pairs);

	calls->texts = texts;
	return texts;
}
