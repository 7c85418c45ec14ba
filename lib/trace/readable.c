#include "lib/trace/readable.h"

#include "lib/trace/field.h"

struct readable_plan {
	const struct trace_format *format;
};

struct readable_plan *readable_plan_new(const struct trace_format *format, const struct arch *arch)
{
	struct readable_plan *plan = mem_alloc(sizeof(*plan));

	(void)arch;
	plan->format = format;
	return plan;
}

void readable_plan_free(struct readable_plan *plan)
{
	free(plan);
}

void readable_emit(const struct readable_plan *plan, struct bytes payload,
		   const struct kernel_lookup *kernel, struct jsonw *w)
{
	jsonw_open(w, '{');
	for (size_t i = 0; kernel && i < plan->format->field_count; i++) {
		const struct trace_field *field = &plan->format->fields[i];
		struct bytes value;
		const char *name;
		u64 offset;

		if (field->kind != FIELD_ADDRESS || !field_locate(field, payload, &value))
			continue;
		name = kernel->find(kernel->context, field_load(field, value.data), &offset);
		if (name) {
			jsonw_name(w, field->name);
			jsonw_string(w, name);
		}
	}
	jsonw_close(w, '}');
}
