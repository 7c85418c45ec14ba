/* Refusals of an attr that is wrong in itself, or that conflicts with its group. */
#include <errno.h>

#include "lib/abi/arch.h"
#include "lib/abi/fields.h"
#include "lib/diagnose/refusal.h"
#include "lib/diagnose/sample_size.h"

static struct error *size_is_wrong(const struct refusal *r)
{
	u32 size = r->attr->size, known = perf_attr_size();

	if (size && (size < ATTR_SIZE_MIN || size > r->limits->page_size))
		return refusal_because(
			"size", "leave size out",
			"size is %u, and must be from %d to %llu; this kernel's attr has "
			"%u bytes",
			size, ATTR_SIZE_MIN, r->limits->page_size, known);
	for (const struct attr_field *f = attr_fields; f < attr_fields + attr_field_count; f++)
		if (known && f->bit / 8U >= known && attr_field_in_view(f, r->attr) &&
		    attr_field_get(f, r->attr))
			return refusal_because(f->name, "remove it, or use a newer kernel",
					       "%s lies past the %u bytes of this kernel's attr",
					       f->name, known);
	if (r->p->leader == r->p)
		return NULL;
	return refusal_because("group read_format", "split the group",
			       "with %zu members, the group's counts no longer fit in a record",
			       r->p->position + 1);
}

static struct error *reserved_bits_are_set(const struct refusal *r)
{
	static const char *const reserved[][2] = {
		{ "__reserved_1", "flags" },
		{ "__reserved_2", "__reserved_2" },
		{ "__reserved_3", "aux_action" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(reserved); i++) {
		const struct attr_field *bits = attr_field_find(reserved[i][0]);
		const struct attr_field *word = attr_field_find(reserved[i][1]);
		u64 value = attr_field_get(bits, r->attr) << (bits->bit - word->bit);

		if (value && attr_field_in_size(bits, r->attr))
			return error_field(refusal_because(word->name, "clear them",
							   "the bits 0x%llx of %s are reserved",
							   value, word->name),
					   bits->name);
	}
	return NULL;
}

static struct error *mask_has_unknown_bits(const struct refusal *r)
{
	static const char *const masks[] = { "sample_type", "read_format", "branch_sample_type" };

	for (size_t i = 0; i < ARRAY_SIZE(masks) - !refusal_samples(r, PERF_SAMPLE_BRANCH_STACK);
	     i++) {
		const struct attr_field *field = attr_field_find(masks[i]);
		u64 unknown = attr_field_get(field, r->attr) & ~low_bits(field->names->count);

		if (unknown)
			return refusal_because(field->name, "clear them, or write the mask by name",
					       "the bits 0x%llx of %s mean nothing to this kernel",
					       unknown, field->name);
	}
	return NULL;
}

static struct error *no_branch_kind(const struct refusal *r)
{
	if (!refusal_samples(r, PERF_SAMPLE_BRANCH_STACK) ||
	    r->attr->branch_sample_type & ~(u64)BRANCH_PRIVILEGE_LEVELS)
		return NULL;
	return refusal_because("branch_sample_type sample_type",
			       "add \"branch_sample_type\": \"ANY\"",
			       "PERF_SAMPLE_BRANCH_STACK needs a kind of branch, and "
			       "branch_sample_type is 0x%llx",
			       r->attr->branch_sample_type);
}

static struct error *bad_register_mask(const struct refusal *r, const char *name, u64 bit)
{
	u64 mask = attr_field_get(attr_field_find(name), r->attr), refused = 0;
	AUTO_FREE char *fix = NULL;
	AUTO_FREE char *list = NULL;

	if (!refusal_samples(r, bit))
		return NULL;
	if (!mask || !attr_field_in_size(attr_field_find(name), r->attr)) {
		fix = mem_printf("name some registers in %s, and leave size out", name);
		return error_field(refusal_because(name, fix,
						   "%s is in sample_type, but %s is empty",
						   names_name(&sample_names, bit), name),
				   "sample_type");
	}

	/* Find the refused registers by opening a dummy event with one register at a time. */
	for (; mask; mask &= mask - 1) {
		unsigned int number = __builtin_ctzll(mask);
		const char *reg = arch_reg_name(arch_host(), number);
		struct perf_call call = perf_dummy_call();

		call.attr.sample_type = bit;
		call.attr.sample_regs_user = call.attr.sample_regs_intr = BIT(number);
		if (perf_try(&call) != r->code)
			continue;
		mem_append(&list, reg ? "%s%s" : "%s", refused ? ", " : "", reg);
		if (!reg)
			mem_append(&list, "bit %u", number);
		refused |= BIT(number);
	}
	if (!refused)
		return NULL;
	fix = mem_printf("remove that; 0x%llx has the general registers",
			 arch_host()->general_regs);
	return refusal_because(name, fix, "%s has %s, which this event cannot sample on %s", name,
			       list, arch_host()->name);
}

static struct error *bad_registers(const struct refusal *r)
{
	struct error *err = bad_register_mask(r, "sample_regs_user", PERF_SAMPLE_REGS_USER);

	return err ? err : bad_register_mask(r, "sample_regs_intr", PERF_SAMPLE_REGS_INTR);
}

static struct error *bad_stack_size(const struct refusal *r)
{
	u32 size = r->attr->sample_stack_user;

	if (!refusal_samples(r, PERF_SAMPLE_STACK_USER) || (size % 8 == 0 && size < 65535))
		return NULL;

	u64 room = sample_size_stack_room(sample_size_of(r->p, r->limits));
	AUTO_FREE char *fix = mem_printf("use %llu", min_u64((size + 7ULL) & ~7ULL, room));

	return refusal_because("sample_stack_user", fix,
			       "sample_stack_user is %u, and must be a multiple of 8 that leaves "
			       "room for the rest of the sample in 64 KiB",
			       size);
}

static struct error *two_weights(const struct refusal *r)
{
	if (!refusal_samples(r, PERF_SAMPLE_WEIGHT) ||
	    !refusal_samples(r, PERF_SAMPLE_WEIGHT_STRUCT))
		return NULL;
	return refusal_because(
		"sample_type", "keep only one of them",
		"PERF_SAMPLE_WEIGHT and PERF_SAMPLE_WEIGHT_STRUCT are two views of one word");
}

static struct error *flags_contradict(const struct refusal *r)
{
	if (refusal_has(r, ATTR_INHERIT_THREAD) && !refusal_has(r, ATTR_INHERIT))
		return refusal_because("inherit_thread inherit", "add \"inherit\": true",
				       "inherit_thread only narrows inherit, which is off");
	if (refusal_has(r, ATTR_REMOVE_ON_EXEC) && refusal_has(r, ATTR_ENABLE_ON_EXEC))
		return refusal_because(
			"remove_on_exec enable_on_exec", "remove enable_on_exec",
			"one exec cannot serve both remove_on_exec and enable_on_exec");
	if (refusal_has(r, ATTR_SIGTRAP) && !refusal_has(r, ATTR_REMOVE_ON_EXEC))
		return refusal_because(
			"sigtrap remove_on_exec", "add \"remove_on_exec\": true",
			"sigtrap needs remove_on_exec, so that no other program gets the signal");
	if (refusal_has(r, ATTR_SIGTRAP) && !target_is_task(r->p->event->target))
		return refusal_because("sigtrap", "give a command or a pid",
				       "sigtrap needs a task to signal, and the event is CPU-wide");
	return NULL;
}

static struct error *period_is_too_large(const struct refusal *r)
{
	u64 value = r->attr->sample_period;

	if (refusal_has(r, ATTR_FREQ) && value > (u64)r->limits->max_sample_rate)
		return refusal_because(
			"sample_freq",
			"lower it, or raise the sysctl kernel.perf_event_max_sample_rate",
			"sample_freq is %llu, and perf_event_max_sample_rate is %lld", value,
			r->limits->max_sample_rate);
	if (refusal_has(r, ATTR_FREQ) || !(value & BIT(63)))
		return NULL;
	return refusal_because(
		"sample_period", "use a period below 2^63",
		"sample_period 0x%llx has bit 63 set, so the kernel takes it as negative", value);
}

static struct error *stack_is_too_deep(const struct refusal *r)
{
	return refusal_because("sample_max_stack",
			       "lower it, or raise the sysctl kernel.perf_event_max_stack",
			       "sample_max_stack is %u, and perf_event_max_stack is %lld",
			       r->attr->sample_max_stack, r->limits->max_stack);
}

static struct error *inherited_read(const struct refusal *r)
{
	if (!refusal_has(r, ATTR_INHERIT) || !refusal_samples(r, PERF_SAMPLE_READ))
		return NULL;

	struct perf_call call = perf_dummy_call();

	call.attr.flags |= ATTR_INHERIT;
	call.attr.sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID;
	if (perf_try(&call))
		return refusal_because("inherit sample_type",
				       "write \"inherit\": false, or use a newer kernel",
				       "this kernel cannot combine inherit with PERF_SAMPLE_READ");
	if (refusal_samples(r, PERF_SAMPLE_TID))
		return NULL;
	return refusal_because(
		"sample_type inherit", "add PERF_SAMPLE_TID to sample_type",
		"with inherit, PERF_SAMPLE_READ gives each thread's own count, and so "
		"needs PERF_SAMPLE_TID");
}

static struct error *bad_aux_action(const struct refusal *r)
{
	static const char *const actions[] = { "aux_start_paused", "aux_pause", "aux_resume",
					       "aux_output", "aux_sample_size" };

	for (size_t i = 0; i < ARRAY_SIZE(actions); i++) {
		if (!attr_field_get(attr_field_find(actions[i]), r->attr))
			continue;
		if (i && r->p->leader != r->p && !refusal_cured(r, actions[i], 0))
			continue;

		struct error *err = refusal_because(
			actions[i],
			i ? "remove it, or put such an event first in the group" : "remove it",
			"%s needs a PMU with an AUX area, such as intel_pt, %s", actions[i],
			i ? "to lead the group" : "that can pause");

		return i < 3 ? error_field(err, "aux_action") : err;
	}
	return NULL;
}

static struct error *bad_clock(const struct refusal *r)
{
	const struct attr_field *field = attr_field_find("clockid");
	const char *name = names_name(&clock_names, (u32)r->attr->clockid);
	const char *fix = "use CLOCK_MONOTONIC or CLOCK_MONOTONIC_RAW";

	if (!refusal_has(r, ATTR_USE_CLOCKID))
		return NULL;
	if (!attr_field_in_size(field, r->attr))
		return !refusal_cured(r, "use_clockid", 0)
			       ? NULL
			       : refusal_because("size clockid",
						 "leave size out, or make it 96 or more",
						 "size %u cuts clockid off, so the kernel reads 0, "
						 "CLOCK_REALTIME, which this event cannot use",
						 r->attr->size);
	if (r->attr->clockid == 1 || !refusal_cured(r, "clockid", 1))
		return NULL;
	if (!name || r->attr->type == PERF_TYPE_SOFTWARE)
		return refusal_because("clockid", fix, "perf events cannot use clock %d here",
				       r->attr->clockid);
	return refusal_because("clockid", fix,
			       "%s is not safe to read wherever this event may fire, as in an NMI",
			       name);
}

static struct error *differs_from_leader(const struct refusal *r)
{
	const struct planned *leader = r->p->leader;
	u64 differences = leader->attr.flags ^ r->attr->flags;

	if (leader == r->p)
		return NULL;
	if (refusal_has(r, ATTR_PINNED | ATTR_EXCLUSIVE))
		return refusal_because(refusal_has(r, ATTR_PINNED) ? "pinned" : "exclusive",
				       "move it to the group's first event",
				       "only the leader of a group can be pinned or exclusive");
	if (differences & ATTR_INHERIT && target_is_task(leader->event->target))
		return refusal_because(
			"inherit",
			"give every member the same inherit; a named event has it by default",
			"inherit is %s here, but not in %s, which leads the group",
			refusal_has(r, ATTR_INHERIT) ? "on" : "off", event_title(leader->event));
	if (differences & ATTR_USE_CLOCKID || leader->attr.clockid != r->attr->clockid)
		return refusal_because("clockid", "give every member the same clockid",
				       "the clock differs from that of %s, which leads the group",
				       event_title(leader->event));
	return NULL;
}

const struct rule attr_rules[] = {
	{ E2BIG, size_is_wrong },
	{ EINVAL, reserved_bits_are_set },
	{ EINVAL, mask_has_unknown_bits },
	{ EINVAL, no_branch_kind },
	{ EINVAL, bad_registers },
	{ EOPNOTSUPP, bad_registers },
	{ EINVAL, bad_stack_size },
	{ EINVAL, two_weights },
	{ EINVAL, flags_contradict },
	{ EINVAL, period_is_too_large },
	{ EOVERFLOW, stack_is_too_deep },
	{ EINVAL, inherited_read },
	{ EINVAL, differs_from_leader },
	{ EINVAL, bad_clock },
	{ EINVAL, bad_aux_action },
	{ EOPNOTSUPP, bad_aux_action },
	{ 0 },
};
