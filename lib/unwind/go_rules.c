#include "lib/unwind/go_rules.h"

#define ARM64_LINK_REGISTER 30

/*
 * The runtime also marks its signal handler as a top frame, but that has the interrupted code for a
 * caller.
 */
static bool is_outermost(const struct go_function *function)
{
	return !strcmp(function->name, "runtime.goexit") ||
	       !strcmp(function->name, "runtime.mstart") ||
	       !strcmp(function->name, "runtime.rt0_go");
}

struct frame_rules *go_rules(const struct go_table *table, const struct go_function *function,
			     u16 machine, u64 address)
{
	const struct frame_abi *abi = frame_abi_of(machine);
	s32 size = go_frame_size(table, function, address);

	if (is_outermost(function))
		return frame_rules_copy(&(struct frame_rules){ .outermost = true });
	if (!abi || size < 0 || size > INT32_MAX - 8 || function->is_top_frame ||
	    function->switches_stack)
		return NULL;

	/*
	 * On x86-64 the call has pushed the return address above the frame. On arm64 a function
	 * with a frame saves the link register at the bottom of it.
	 */
	bool is_x86 = machine == EM_X86_64;
	struct frame_rule return_address = { .reg = is_x86 ? abi->pc : ARM64_LINK_REGISTER,
					     .base = FRAME_CFA,
					     .saved = true,
					     .offset = is_x86 ? -8 : -size };

	return frame_rules_copy(&(struct frame_rules){
		.cfa = { .base = abi->sp, .offset = is_x86 ? size + 8 : size },
		.rules = &return_address,
		.count = is_x86 || size,
		.return_reg = return_address.reg,
	});
}
