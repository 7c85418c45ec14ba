#include "lib/pair/call_frame.h"

#include "lib/abi/arch.h"
#include "lib/trace/field.h"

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
	       (is_exit ? arch->pushed_by_call : 0);
}
