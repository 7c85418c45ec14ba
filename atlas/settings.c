#include "atlas/settings.h"

#include <string.h>

#include "lib/abi/arch.h"

static void add(struct settings *list, struct setting setting)
{
	*MEM_PUSH(list->items, list->count) = setting;
}

/* The bits of branch_sample_type are not paired, since only a CPU's own PMU reads them. */
static void add_constants(struct settings *list, const struct attr_field *field,
			  const struct names *names)
{
	bool is_paired = names == &sample_names || names == &read_format_names;

	for (const struct name *c = names->items; c < names->items + names->count; c++)
		add(list, (struct setting){ c->name, field, c->value, is_paired });
}

/* A simple value for @field that is not zero, and that any kernel with the field accepts. */
static u64 plain_value(const struct attr_field *field)
{
	if (field->kind == ATTR_REGS)
		return arch_host()->general_regs;
	if (field->names == &branch_sample_names)
		return BIT(3);
	return strcmp(field->name, "sample_stack_user") ? 1 : sizeof(u64);
}

struct settings settings_list(void)
{
	struct settings list = { 0 };

	for (const struct attr_field *f = attr_fields; f < attr_fields + attr_field_count; f++) {
		const struct names *names = f->kind == ATTR_CONFIG ? &software_names : f->names;

		if (f->kind == ATTR_TYPE || f->view == VIEW_NEVER)
			continue;
		if (!names || names == &clock_names || names == &branch_sample_names)
			add(&list, (struct setting){ f->name, f, plain_value(f), true });
		if (names)
			add_constants(&list, f, names);
	}
	return list;
}

static bool is_set_of_bits(const struct attr_field *field)
{
	return field->kind == ATTR_MASK && field->view != VIEW_BREAKPOINT;
}

/*
 * Whether setting @field would change which event @attr names. A probe's target is in config1 and
 * config2, and a breakpoint's in bp_addr.
 */
static bool would_replace_event(const struct attr_field *field, const struct attr *attr)
{
	if (field->kind == ATTR_CONFIG)
		return attr->type != PERF_TYPE_SOFTWARE;
	if (field->view == VIEW_NOT_BREAKPOINT)
		return attr->config1 || attr->config2;
	return !strcmp(field->name, "bp_addr");
}

static void apply(const struct setting *setting, struct attr *attr)
{
	const struct attr_field *field = setting->field;
	u64 kept = is_set_of_bits(field) ? attr_field_get(field, attr) : 0;

	attr_field_set(field, attr, kept | setting->value);
	attr->flags |= field->implies;

	/* The kernel checks branch_sample_type only with PERF_SAMPLE_BRANCH_STACK. */
	if (field->names == &branch_sample_names && !setting->is_paired)
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
}

bool settings_apply(const struct setting *first, const struct setting *second, struct attr *attr)
{
	if (would_replace_event(first->field, attr) || would_replace_event(second->field, attr))
		return false;
	apply(first, attr);
	apply(second, attr);
	return attr_field_in_view(first->field, attr) && attr_field_in_view(second->field, attr);
}
