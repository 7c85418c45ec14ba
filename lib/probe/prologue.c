#include "lib/probe/prologue.h"

#ifndef WITHOUT_LIBZYDIS

#include <Zydis/Zydis.h>
#include <string.h>

#include "lib/base/number.h"

#define CODE_MAX 2048
#define STORES_MAX 2048

/* DWARF's numbers for x86-64. A stack pointer that has been rounded down counts as a new register.
 */
#define SP 7
#define XMM0 17
#define REGISTERS 33
#define ALIGNED_SP 255

#define VALUE_BYTES_MAX 16
#define RETURN_ADDRESS_SIZE 8

/* What a register or an operand holds. */
struct content {
	struct origin bytes[VALUE_BYTES_MAX];
};

/* One byte that the function has written to the stack. */
struct store {
	struct origin address, value;
};

struct prologue {
	struct content registers[REGISTERS];
	struct store stores[STORES_MAX];
	size_t store_count;
	size_t stores_done; /* how many of ->stores come before the moment */
	u64 kept;	    /* a bit for each register that has its first value at the end */
	bool is_whole_function;
};

static bool is_stack(struct origin address)
{
	return address.kind == ORIGIN_MEMORY && (address.reg == SP || address.reg == ALIGNED_SP);
}

static struct content content_from(struct origin first, size_t size)
{
	struct content content = { 0 };

	for (size_t i = 0; first.kind && i < size; i++)
		content.bytes[i] = origin_plus(first, i);
	return content;
}

/* The origin of the first byte of @content, if its eight bytes belong together. */
static struct origin word_of(const struct content *content)
{
	for (size_t i = 1; i < 8; i++)
		if (!origin_equal(content->bytes[i], origin_plus(content->bytes[0], i)))
			return (struct origin){ ORIGIN_UNKNOWN };
	return content->bytes[0];
}

static struct content sum(const struct content *content, u64 addend)
{
	struct origin word = word_of(content);

	word.base = (s64)((u64)word.base + addend);
	return content_from(word, word.kind == ORIGIN_REGISTER ? 8 : 0);
}

struct origin prologue_register(const struct prologue *prologue, u64 reg, u64 byte)
{
	if (reg >= REGISTERS || byte >= VALUE_BYTES_MAX)
		return (struct origin){ ORIGIN_UNKNOWN };
	return prologue->registers[reg].bytes[byte];
}

struct origin prologue_memory(const struct prologue *prologue, struct origin pointer, s64 offset)
{
	const struct origin address = origin_through(pointer, offset), unknown = { ORIGIN_UNKNOWN };
	bool is_callers = address.reg == SP && address.offset >= RETURN_ADDRESS_SIZE;

	if (!is_stack(address))
		return address;
	for (size_t i = prologue->stores_done; i--;)
		if (origin_equal(prologue->stores[i].address, address))
			return prologue->stores[i].value;

	/* A later store to the caller's frame may assign to a parameter, or save one there. */
	for (size_t i = prologue->stores_done; i < prologue->store_count; i++)
		if (origin_equal(prologue->stores[i].address, address))
			return is_callers ? unknown : prologue->stores[i].value;
	return is_callers ? address : unknown;
}

/* Null for a register that holds no parameter, such as the flags. */
static struct content *register_of(struct prologue *state, ZydisRegister name)
{
	static const u8 dwarf_numbers[] = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);

	if (whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15)
		return &state->registers[dwarf_numbers[whole - ZYDIS_REGISTER_RAX]];
	if (whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM15)
		return &state->registers[XMM0 + whole - ZYDIS_REGISTER_ZMM0];
	return NULL;
}

static bool is_high_byte(ZydisRegister name)
{
	return name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH;
}

/* What the base register of the memory @operand holds; null if the address has other parts. */
static const struct content *base_of(struct prologue *state, const ZydisDecodedOperand *operand)
{
	if (operand->mem.index || operand->mem.segment == ZYDIS_REGISTER_FS ||
	    operand->mem.segment == ZYDIS_REGISTER_GS ||
	    ZydisRegisterGetClass(operand->mem.base) != ZYDIS_REGCLASS_GPR64)
		return NULL;
	return register_of(state, operand->mem.base);
}

static struct content load(struct prologue *state, const ZydisDecodedOperand *operand)
{
	size_t size = min_u64(operand->size / 8, VALUE_BYTES_MAX);
	struct content content = { 0 };
	const struct content *from;

	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
	    (from = register_of(state, operand->reg.value)))
		memcpy(content.bytes, from->bytes + is_high_byte(operand->reg.value),
		       size * sizeof(*content.bytes));
	else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && (from = base_of(state, operand)))
		for (size_t i = 0; i < size; i++)
			content.bytes[i] = prologue_memory(state, word_of(from),
							   operand->mem.disp.value + (s64)i);
	return content;
}

/* False if the address is not known, so that the store may have filled any slot. */
static bool store_at(struct prologue *state, struct origin address, const struct content *content,
		     size_t size)
{
	if (!is_stack(address))
		return address.kind;
	if (size > STORES_MAX - state->store_count)
		return false;
	for (size_t i = 0; i < size; i++)
		state->stores[state->store_count++] = (struct store){
			origin_plus(address, i),
			i < VALUE_BYTES_MAX ? content->bytes[i] : (struct origin){ ORIGIN_UNKNOWN },
		};
	state->stores_done = state->store_count;
	return true;
}

static bool store(struct prologue *state, const ZydisDecodedOperand *operand,
		  struct content content)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
		struct content *to = register_of(state, operand->reg.value);

		if (to)
			*to = is_high_byte(operand->reg.value) ? (struct content){ 0 } : content;
		return true;
	}
	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.base == ZYDIS_REGISTER_RIP)
		return true;

	const struct content *base = base_of(state, operand);

	return base && store_at(state, origin_through(word_of(base), operand->mem.disp.value),
				&content, operand->size / 8);
}

static bool is_move(const ZydisDecodedInstruction *instruction)
{
	static const ZydisMnemonic moves[] = {
		ZYDIS_MNEMONIC_MOV,	ZYDIS_MNEMONIC_MOVZX,	ZYDIS_MNEMONIC_MOVSX,
		ZYDIS_MNEMONIC_MOVSXD,	ZYDIS_MNEMONIC_MOVD,	ZYDIS_MNEMONIC_MOVQ,
		ZYDIS_MNEMONIC_MOVSS,	ZYDIS_MNEMONIC_MOVSD,	ZYDIS_MNEMONIC_MOVLPD,
		ZYDIS_MNEMONIC_MOVLPS,	ZYDIS_MNEMONIC_MOVAPS,	ZYDIS_MNEMONIC_MOVUPS,
		ZYDIS_MNEMONIC_MOVDQA,	ZYDIS_MNEMONIC_MOVDQU,	ZYDIS_MNEMONIC_VMOVAPS,
		ZYDIS_MNEMONIC_VMOVUPS, ZYDIS_MNEMONIC_VMOVDQA, ZYDIS_MNEMONIC_VMOVDQU,
	};

	for (size_t i = 0; i < ARRAY_SIZE(moves); i++)
		if (instruction->mnemonic == moves[i])
			return instruction->operand_count_visible == 2;
	return false;
}

/* What an instruction with a constant second operand leaves in its first, the register @to. */
static struct content compute(struct prologue *state, ZydisMnemonic mnemonic,
			      const ZydisDecodedOperand *to, u64 number)
{
	struct content old = load(state, to), new = { 0 };
	bool is_sp = to->reg.value == ZYDIS_REGISTER_RSP;

	if (mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB)
		return sum(&old, mnemonic == ZYDIS_MNEMONIC_ADD ? number : -number);
	if (mnemonic == ZYDIS_MNEMONIC_AND && is_sp && word_of(&old).reg == SP)
		return content_from((struct origin){ ORIGIN_REGISTER, ALIGNED_SP }, 8);

	/* LLVM clears the upper seven bits of a bool before it stores the bool. */
	if (mnemonic == ZYDIS_MNEMONIC_AND && number == 1 && to->size == 8)
		return old;
	if (mnemonic == ZYDIS_MNEMONIC_SHR && number < 64 && !(number % 8))
		memcpy(new.bytes, old.bytes + number / 8, 8 * sizeof(*new.bytes));
	return new;
}

/* False if the effect of @instruction on the stack or on the flow of control is not known. */
static bool execute(struct prologue *state, const ZydisDecodedInstruction *instruction,
		    const ZydisDecodedOperand *operands)
{
	const ZydisDecodedOperand *to = &operands[0], *from = &operands[1];
	struct content *sp = &state->registers[SP];

	if (instruction->meta.branch_type || instruction->meta.category == ZYDIS_CATEGORY_STRINGOP)
		return false;
	if (instruction->mnemonic == ZYDIS_MNEMONIC_PUSH && instruction->operand_width == 64) {
		struct content pushed = load(state, to);

		*sp = sum(sp, -8ULL);
		return store_at(state, origin_through(word_of(sp), 0), &pushed, 8);
	}
	if (is_move(instruction))
		return store(state, to, load(state, from));
	if (instruction->mnemonic == ZYDIS_MNEMONIC_LEA && to->size == 64 && base_of(state, from))
		return store(state, to, sum(base_of(state, from), from->mem.disp.value));
	if (instruction->operand_count_visible == 2 && to->type == ZYDIS_OPERAND_TYPE_REGISTER &&
	    to->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
	    from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return store(state, to,
			     compute(state, instruction->mnemonic, to, from->imm.value.u));
	for (size_t i = 0; i < instruction->operand_count; i++)
		if (operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
		    !store(state, &operands[i], (struct content){ 0 }))
			return false;
	return true;
}

struct prologue *prologue_follow(const struct binary *binary, u64 entry, u64 moment)
{
	AUTO_FREE struct prologue *state = mem_alloc(sizeof(*state));
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction instruction;
	struct content at_moment[REGISTERS];
	size_t stores_done = SIZE_MAX;
	ZydisDecoder decoder;
	u8 code[CODE_MAX];
	u64 offset;

	if (binary->header.e_machine != EM_X86_64 || !binary_offset(binary, entry, &offset))
		return NULL;

	ssize_t size = pread(binary->fd, code, sizeof(code), (off_t)offset);

	for (u8 reg = 0; reg < REGISTERS; reg++)
		state->registers[reg] =
			reg < XMM0 ? content_from((struct origin){ ORIGIN_REGISTER, reg }, 8)
				   : content_from((struct origin){ ORIGIN_FLOAT, reg }, 16);
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	for (ssize_t at = 0; at < size; at += instruction.length) {
		if (entry + at == moment) {
			memcpy(at_moment, state->registers, sizeof(at_moment));
			stores_done = state->store_count;
		}
		if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code + at, size - at, &instruction,
						       operands)))
			break;
		state->is_whole_function = instruction.mnemonic == ZYDIS_MNEMONIC_RET;
		if (!execute(state, &instruction, operands))
			break;
	}
	if (stores_done == SIZE_MAX)
		return NULL;
	for (u8 reg = 0; reg < XMM0; reg++)
		if (origin_equal(word_of(&state->registers[reg]),
				 (struct origin){ ORIGIN_REGISTER, reg }))
			state->kept |= BIT(reg);
	memcpy(state->registers, at_moment, sizeof(at_moment));
	state->stores_done = stores_done;
	return TAKE(state);
}

bool prologue_is_whole_function(const struct prologue *prologue)
{
	return prologue->is_whole_function;
}

bool prologue_keeps(const struct prologue *prologue, u64 reg)
{
	return reg < XMM0 && prologue->kept & BIT(reg);
}

#else

#pragma GCC diagnostic ignored "-Wunused-parameter"

struct prologue *prologue_follow(const struct binary *binary, u64 entry, u64 moment)
{
	return NULL;
}

bool prologue_is_whole_function(const struct prologue *prologue)
{
	return false;
}

bool prologue_keeps(const struct prologue *prologue, u64 reg)
{
	return false;
}

struct origin prologue_register(const struct prologue *prologue, u64 reg, u64 byte)
{
	return (struct origin){ ORIGIN_UNKNOWN };
}

struct origin prologue_memory(const struct prologue *prologue, struct origin pointer, s64 offset)
{
	return (struct origin){ ORIGIN_UNKNOWN };
}

#endif
