#include "lib/probe/witness.h"

#include <string.h>

#include "lib/probe/fetch.h"
#include "lib/probe/kernel.h"
#include "lib/probe/type.h"
#include "lib/trace/field.h"

/* The fetch of a word of memory that has the @size bytes at @offset from @value. */
static char *word_around(struct probe_value value, s64 offset, u32 size)
{
	s64 first = value.offset + offset, start = first + size - 8;

	/* The memory next to the value is likelier to be readable on the side of the pointer. */
	if (start < 0)
		start = first < 0 ? first : 0;

	/* A word that is out of step with the data is no pointer. */
	if (size > 1 && !(start % 8))
		start += start > 0 ? -1 : 1;
	if (value.in_memory) {
		value.offset = start < INT32_MAX ? start : INT32_MAX;
		return fetch_spell(&value);
	}

	int prefix = (int)strspn(value.text, "@+");

	return mem_printf("%.*s0x%llx", prefix, value.text,
			  strtoull(value.text + prefix, NULL, 16) + start);
}

/* The string must not be readable, as it would take the room of the user's. So it is far away. */
static char *witness_of(const struct probe_value *value, s64 offset, u32 size)
{
	AUTO_FREE char *word = word_around(*value, offset, size);

	return mem_printf("%+d(%s):ustring", INT32_MAX, word);
}

void witness_note(const struct probe_value *value, u32 size, u64 count, struct probe_arg *arg)
{
	bool is_address = !strncmp(value->text, "@0x", 3) || !strncmp(value->text, "@+0x", 4);
	bool is_on_stack = !value->is_reference && !strcmp(value->text, "%sp");

	if (value->in_memory ? value->is_readable || is_on_stack : !is_address)
		return;

	/* Linux 5.10 reports a bad pointer on the way just as it reports the string's own. */
	if (probe_kernel_is_before("6.1"))
		return;
	arg->witnesses[0] = witness_of(value, 0, size);
	if (count > 1)
		arg->witnesses[1] = witness_of(value, (s64)(size * (count - 1)), size);
}

void witness_add_all(struct probe *probe)
{
	struct probe_arg *args = NULL;
	size_t count = 0;

	for (size_t i = 0; i < probe->arg_count; i++) {
		struct probe_arg *arg = &probe->args[i];

		for (size_t n = 0; n < ARRAY_SIZE(arg->witnesses) && arg->witnesses[n]; n++)
			probe_type_witness(MEM_PUSH(args, count),
					   mem_printf(FIELD_WITNESS_PREFIX "%zu%c", i, "ab"[n]),
					   TAKE(arg->witnesses[n]), arg->written);
	}
	if (!count)
		return;
	probe_type_witness(MEM_PUSH(args, count), mem_strdup(FIELD_WITNESS_PREFIX),
			   mem_strdup("$comm:string"), NULL);
	for (size_t i = 0; i < probe->arg_count; i++)
		*MEM_PUSH(args, count) = probe->args[i];
	free(probe->args);
	probe->args = args;
	probe->arg_count = count;
}
