#include "lib/pair/call_frame.h"

#include "lib/abi/arch.h"
#include "lib/trace/field.h"

struct goroutine {
	u64 address, stack_top; /* both are 0 for a sample that is not from Go code */
};

/* A probe in Go code has PROBE_FIELD_GOROUTINE and PROBE_FIELD_STACK_TOP as its last two fields. */
static struct goroutine goroutine_of(const struct record *rec)
{
	const struct trace_format *format = rec->source->format;
	const struct trace_field *last =
		format && format->field_count > 2 ? &format->fields[format->field_count - 1] : NULL;

	if (!last || strcmp(last->name, PROBE_FIELD_STACK_TOP) != 0 ||
	    !(rec->sample.fields & PERF_SAMPLE_RAW) ||
	    max_u64(last->offset, last[-1].offset) + 8 > rec->sample.raw.size)
		return (struct goroutine){ 0 };
	return (struct goroutine){ load_u64(rec->sample.raw.data + last[-1].offset),
				   load_u64(rec->sample.raw.data + last->offset) };
}

u64 call_frame_caller(const struct record *rec)
{
	u64 goroutine = goroutine_of(rec).address;

	return goroutine ? idmap_mix(idmap_mix(0, rec->sample.pid), goroutine) | BIT(62)
			 : call_frame_task(rec);
}

u64 call_frame_task(const struct record *rec)
{
	if (rec->sample.tid > 0)
		return rec->sample.tid;

	const struct trace_field *field =
		rec->payload_fits ? trace_format_field(rec->source->format, "common_pid") : NULL;
	u32 global = field && field_is_scalar(field) && field->place == FIELD_FIXED
			     ? field_load(field, rec->sample.raw.data + field->offset)
			     : 0;

	if (global)
		return BIT(32) | global;
	return BIT(33) | (rec->sample.fields & PERF_SAMPLE_CPU ? rec->sample.cpu : 0);
}

bool call_frame_is_sampled(const struct source *source)
{
	const struct arch *arch = source->catalog->arch;

	return arch && HAS_SAMPLED(&source->attr, REGS_USER) &&
	       source->attr.sample_regs_user & arch->stack_reg;
}

u64 call_frame_stack(const struct record *rec, bool is_exit)
{
	const struct arch *arch = rec->source->catalog->arch;
	const struct sample_regs *regs = &rec->sample.regs_user;
	u64 earlier_regs = rec->attr->sample_regs_user & (arch->stack_reg - 1);

	if (!call_frame_is_user(rec) || regs->abi != PERF_SAMPLE_REGS_ABI_64)
		return 0;
	return load_u64(regs->values.data + 8 * __builtin_popcountll(earlier_regs)) -
	       (is_exit ? arch->pushed_by_call : 0) - goroutine_of(rec).stack_top;
}
