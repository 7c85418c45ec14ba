#include "lib/probe/instruction.h"

#include <elf.h>

#include "lib/base/mem.h"

#ifndef WITHOUT_LIBZYDIS

#include <Zydis/Zydis.h>

/* What the preceding instructions have left in a register, on the way to an indirect jump. */
struct content {
	enum {
		HOLDS_UNKNOWN,
		HOLDS_ADDRESS,	    /* ->address itself */
		HOLDS_TABLE_ENTRY,  /* an element of the table of addresses at ->address */
		HOLDS_TABLE_OFFSET, /* an element of a table of 32-bit offsets */
		HOLDS_CASE,	    /* such an offset plus the table's ->address */
	} kind;
	u64 address;
};

struct x86 {
	ZydisDecodedInstruction decoded;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	struct content registers[16], other_register;
};

static struct content *content_of(struct x86 *x86, ZydisRegister reg)
{
	reg = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
	if (reg >= ZYDIS_REGISTER_RAX && reg <= ZYDIS_REGISTER_R15)
		return &x86->registers[reg - ZYDIS_REGISTER_RAX];
	x86->other_register = (struct content){ 0 };
	return &x86->other_register;
}

static struct content read_operand(struct x86 *x86, const ZydisDecodedOperand *operand)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
		return *content_of(x86, operand->reg.value);
	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || !operand->mem.index)
		return (struct content){ 0 };

	struct content base = *content_of(x86, operand->mem.base);

	if (operand->mem.scale == 4 && x86->decoded.mnemonic == ZYDIS_MNEMONIC_MOVSXD)
		return (struct content){ HOLDS_TABLE_OFFSET,
					 base.kind == HOLDS_ADDRESS ? base.address : 0 };
	if (operand->mem.scale == 8 && (!operand->mem.base || base.kind == HOLDS_ADDRESS))
		return (struct content){ HOLDS_TABLE_ENTRY,
					 base.address + operand->mem.disp.value };
	return (struct content){ 0 };
}

static void track_registers(struct x86 *x86, u64 next)
{
	const ZydisDecodedOperand *to = &x86->operands[0], *from = &x86->operands[1];
	ZydisMnemonic mnemonic = x86->decoded.mnemonic;
	struct content result = { 0 };

	if (!x86->decoded.operand_count || to->type != ZYDIS_OPERAND_TYPE_REGISTER ||
	    !(to->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
		return;
	if (mnemonic == ZYDIS_MNEMONIC_LEA && from->mem.base == ZYDIS_REGISTER_RIP)
		result = (struct content){ HOLDS_ADDRESS, next + from->mem.disp.value };
	else if (mnemonic == ZYDIS_MNEMONIC_MOV || mnemonic == ZYDIS_MNEMONIC_MOVSXD)
		result = read_operand(x86, from);
	else if (mnemonic == ZYDIS_MNEMONIC_ADD && read_operand(x86, to).kind == HOLDS_TABLE_OFFSET)
		result = (struct content){ HOLDS_CASE, read_operand(x86, to).address };
	else if (mnemonic == ZYDIS_MNEMONIC_ADD &&
		 read_operand(x86, from).kind == HOLDS_TABLE_OFFSET)
		result = (struct content){ HOLDS_CASE, read_operand(x86, from).address };
	*content_of(x86, to->reg.value) = result;
}

static enum flow x86_flow(struct x86 *x86, u64 *target)
{
	const ZydisDecodedInstruction *decoded = &x86->decoded;
	struct content content;

	switch (decoded->meta.category) {
	case ZYDIS_CATEGORY_CALL:
		return FLOW_CALL;
	case ZYDIS_CATEGORY_COND_BR:
		return *target ? FLOW_BRANCH : FLOW_NEXT;
	case ZYDIS_CATEGORY_UNCOND_BR:
		if (decoded->mnemonic != ZYDIS_MNEMONIC_JMP)
			return FLOW_NEXT; /* xabort */
		if (*target)
			return FLOW_JUMP;
		content = read_operand(x86, x86->operands);
		if (content.kind == HOLDS_TABLE_ENTRY || content.kind == HOLDS_CASE)
			*target = content.address;
		return content.kind == HOLDS_CASE ? FLOW_SWITCH : FLOW_INDIRECT;
	case ZYDIS_CATEGORY_RET:
		return decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_NEAR ? FLOW_RETURN
									   : FLOW_STRANGE;
	default:
		break;
	}
	if (decoded->mnemonic == ZYDIS_MNEMONIC_UD2 || decoded->mnemonic == ZYDIS_MNEMONIC_INT3 ||
	    decoded->mnemonic == ZYDIS_MNEMONIC_HLT)
		return FLOW_TRAP;
	return decoded->mnemonic == ZYDIS_MNEMONIC_NOP ? FLOW_NOP : FLOW_NEXT;
}

/* The kernel refuses a uprobe on the prefix lock, and on those for es, cs, ss and ds. */
static bool has_refused_prefix(const ZydisDecodedInstruction *decoded)
{
	for (u8 i = 0; i < decoded->raw.prefix_count; i++)
		if (strchr("\xf0\x26\x2e\x36\x3e", decoded->raw.prefixes[i].value))
			return true;
	return false;
}

/* Code for one floating-point number also uses whole registers, to copy them and to mask bits. */
static bool is_x86_vector(const struct x86 *x86)
{
	ZydisInstructionCategory category = x86->decoded.meta.category;

	for (u8 i = 0; i < x86->decoded.operand_count_visible; i++) {
		const ZydisDecodedOperand *operand = &x86->operands[i];

		if (category == ZYDIS_CATEGORY_DATAXFER
			    ? operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->size > 64
			    : operand->element_count > 1 && category != ZYDIS_CATEGORY_LOGICAL_FP &&
				      category != ZYDIS_CATEGORY_LOGICAL)
			return true;
	}
	return false;
}

static void describe_x86(struct x86 *x86, struct instruction *out)
{
	const ZydisDecodedInstruction *decoded = &x86->decoded;

	out->size = decoded->length;
	if (decoded->raw.imm[0].is_relative)
		out->target = out->address + out->size + decoded->raw.imm[0].value.s;
	out->flow = x86_flow(x86, &out->target);
	if (out->flow == FLOW_RETURN)
		out->popped = decoded->stack_width / 8 + decoded->raw.imm[0].value.u;
	out->is_locked = decoded->attributes & ZYDIS_ATTRIB_HAS_LOCK;
	out->is_vector = is_x86_vector(x86);
	out->is_awkward = has_refused_prefix(decoded) || out->flow == FLOW_TRAP ||
			  decoded->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY;
	track_registers(x86, out->address + out->size);
}

static bool decode_x86(bool is_64_bit, struct bytes code, u64 address, struct instructions *out)
{
	struct x86 x86 = { 0 };
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder,
			 is_64_bit ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
			 is_64_bit ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	for (size_t at = 0; at < code.size; at += x86.decoded.length) {
		if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code.data + at, code.size - at,
						       &x86.decoded, x86.operands)))
			return false;

		struct instruction *instruction = MEM_PUSH(out->items, out->count);

		instruction->address = address + at;
		describe_x86(&x86, instruction);
	}
	return true;
}

#endif

/* The signed field of @bits bits that starts at bit @low of @word, as a distance in bytes. */
static u64 arm64_distance(u32 word, unsigned int low, unsigned int bits)
{
	return 4 * (u64)((s64)((u64)word << (64 - low - bits)) >> (64 - bits));
}

/* A switch ends in "adr BASE, LABEL; add TO, BASE, OFFSET; br TO", where the br is at @at. */
static bool is_arm64_switch(struct bytes code, size_t at)
{
	u32 wanted = load_u32(code.data + at) >> 5 & 31;
	bool has_sum = false;

	for (size_t back = 4; back <= at && back <= 32; back += 4) {
		u32 word = load_u32(code.data + at - back);

		if ((word & 31) != wanted)
			continue;
		if (has_sum || word >> 24 != 0x8b)
			return has_sum && (word & 0x9f000000) == 0x10000000;
		has_sum = true;
		wanted = word >> 5 & 31;
	}
	return false;
}

static void describe_arm64(struct bytes code, size_t at, struct instruction *out)
{
	u32 word = load_u32(code.data + at);

	if ((word & 0x7c000000) == 0x14000000) { /* b, bl */
		out->flow = word >> 31 ? FLOW_CALL : FLOW_JUMP;
		out->target = out->address + arm64_distance(word, 0, 26);
	} else if (word >> 24 == 0x54 || (word & 0x7e000000) == 0x34000000) { /* b.cond, cbz */
		out->flow = FLOW_BRANCH;
		out->target = out->address + arm64_distance(word, 5, 19);
	} else if ((word & 0x7e000000) == 0x36000000) { /* tbz */
		out->flow = FLOW_BRANCH;
		out->target = out->address + arm64_distance(word, 5, 14);
	} else if (word == 0xd65f03c0) { /* ret */
		out->flow = FLOW_RETURN;
	} else if ((word & 0xfffffc1f) == 0xd61f0000) { /* br */
		out->flow = is_arm64_switch(code, at) ? FLOW_SWITCH : FLOW_INDIRECT;
	} else if ((word & 0xfe000000) == 0xd6000000) { /* blr, or a branch that authenticates */
		out->flow = (word >> 21 & 7) == 1 ? FLOW_CALL : FLOW_STRANGE;
	} else if ((word & 0xffe0001f) == 0xd4200000 || !(word >> 16)) { /* brk, udf */
		out->flow = FLOW_TRAP;
	} else if (word == 0xd503201f) {
		out->flow = FLOW_NOP;
	}

	/* SIMD arithmetic, SIMD structures, SVE, and loads and stores of 128 bits. */
	out->is_vector = (word & 0x9e000000) == 0x0e000000 || (word & 0xbe000000) == 0x0c000000 ||
			 (word & 0x1e000000) == 0x04000000 || (word & 0xfe800000) == 0x3c800000 ||
			 (word & 0xfe000000) == 0xac000000;

	/* A single step would break an exclusive load or store. */
	out->is_awkward = out->flow == FLOW_TRAP || (word & 0x3f000000) == 0x08000000;
}

bool instructions_can_decode(u16 machine)
{
#ifndef WITHOUT_LIBZYDIS
	if (machine == EM_X86_64 || machine == EM_386)
		return true;
#endif
	return machine == EM_AARCH64;
}

bool instructions_decode(u16 machine, struct bytes code, u64 address, struct instructions *out)
{
#ifndef WITHOUT_LIBZYDIS
	if (machine == EM_X86_64 || machine == EM_386)
		return decode_x86(machine == EM_X86_64, code, address, out);
#endif
	for (size_t at = 0; machine == EM_AARCH64 && at + 4 <= code.size; at += 4) {
		struct instruction *instruction = MEM_PUSH(out->items, out->count);

		*instruction = (struct instruction){ .address = address + at, .size = 4 };
		describe_arm64(code, at, instruction);
	}
	return 4 * out->count == code.size;
}

static int compare_with_instruction(const void *key, const void *element)
{
	const struct instruction *instruction = element;
	u64 address = *(const u64 *)key;

	return address < instruction->address ? -1
					      : address >= instruction->address + instruction->size;
}

const struct instruction *instructions_find(const struct instructions *list, u64 address)
{
	return list->count ? bsearch(&address, list->items, list->count, sizeof(*list->items),
				     compare_with_instruction)
			   : NULL;
}

bool instructions_jump_to(const struct instructions *list, u64 address)
{
	for (size_t i = 0; i < list->count; i++)
		if (instruction_is_jump(&list->items[i]) && list->items[i].target == address)
			return true;
	return false;
}

void instructions_walk(const struct instructions *list, const struct instruction *from,
		       bool (*visit)(const struct instruction *at, void *context), void *context)
{
	AUTO_FREE bool *is_seen = mem_alloc(list->count);
	AUTO_FREE size_t *pending = mem_alloc((list->count + 1) * sizeof(*pending));
	size_t pending_count = 1;

	pending[0] = from - list->items;
	while (pending_count) {
		for (size_t i = pending[--pending_count]; i < list->count && !is_seen[i]; i++) {
			const struct instruction *at = &list->items[i], *target;

			is_seen[i] = true;
			if (!visit(at, context))
				break;
			if (instruction_is_jump(at) &&
			    (target = instructions_find(list, at->target)))
				pending[pending_count++] = target - list->items;
			if (!instruction_goes_on(at))
				break;
		}
	}
}

bool instructions_may_jump_to(struct bytes code, u64 address, u64 target)
{
	for (size_t at = 0; at + 2 <= code.size; at++) {
		const u8 *opcode = code.data + at;
		bool is_short = *opcode == 0xeb || *opcode >> 4 == 7 || (*opcode & 0xfc) == 0xe0;
		bool is_near = *opcode == 0xe9 || (at && opcode[-1] == 0x0f && *opcode >> 4 == 8);

		if (is_short && address + at + 2 + (signed char)opcode[1] == target)
			return true;
		if (is_near && at + 5 <= code.size &&
		    address + at + 5 + (s32)load_u32(opcode + 1) == target)
			return true;
	}
	return false;
}
