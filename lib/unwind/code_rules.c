#include "lib/unwind/code_rules.h"

#include "lib/base/cursor.h"
#include "lib/unwind/arm64_return.h"

#define CODE_SIZE 64	   /* how much of a prologue is looked at */
#define ENTRY_CODE_SIZE 96 /* how far the code at an entry point reaches, if no symbol says */

#define LATE_PROLOGUE_MAX 1024

#define X86_SET_FRAME "\x48\x89\xe5" /* mov %rsp,%rbp */

#define ARM64_SIGRETURN 0xd4000001d2801168 /* mov x8, #139; svc #0 */

/* The return address is @pushed bytes above the stack pointer, and nothing else has changed. */
#define X86_LEAF(pushed) \
	{ \
		.cfa = { .base = 7, .offset = (pushed) + 8 }, .rules = &x86_return, .count = 1, \
		.return_reg = 16 \
	}

static const struct frame_rule x86_return = { 16, FRAME_CFA, true, .offset = -8 };
static const struct frame_rules x86_leaf[] = { X86_LEAF(0), X86_LEAF(8), X86_LEAF(16) };
static const struct frame_rules arm64_leaf = { .cfa = { .base = 31 }, .return_reg = 30 };
static const struct frame_rules outermost = { .outermost = true };

/* The kernel's signal frame has a siginfo, then a ucontext with the registers 184 bytes in. */
#define SIGNAL_SLOT(reg) \
	{ \
		reg, FRAME_CFA, true, .offset = 128 + 184 + 8 * (reg) \
	}

static const struct frame_rule arm64_signal_slots[] = {
	SIGNAL_SLOT(19), SIGNAL_SLOT(20), SIGNAL_SLOT(21), SIGNAL_SLOT(22), SIGNAL_SLOT(23),
	SIGNAL_SLOT(24), SIGNAL_SLOT(25), SIGNAL_SLOT(26), SIGNAL_SLOT(27), SIGNAL_SLOT(28),
	SIGNAL_SLOT(29), SIGNAL_SLOT(30), SIGNAL_SLOT(31), SIGNAL_SLOT(32),
};

static const struct frame_rules arm64_signal = {
	.cfa = { .base = 31 },
	.rules = arm64_signal_slots,
	.count = ARRAY_SIZE(arm64_signal_slots),
	.return_reg = 32,
	.signal = true,
};

/* The instructions at some address, with zeros for what cannot be read. */
struct code {
	u8 bytes[CODE_SIZE];
};

static struct code read_code(const struct binary *binary, u64 address)
{
	struct code code = { 0 };
	u64 offset;

	if (binary_offset(binary, address, &offset) &&
	    pread(binary->fd, code.bytes, sizeof(code.bytes), (off_t)offset) < 0)
		return (struct code){ 0 };
	return code;
}

static bool has_at(const struct code *code, size_t at, const char *bytes)
{
	return !memcmp(code->bytes + at, bytes, strlen(bytes));
}

/* Whether @address is in the section @name. Sets @at to its offset there. */
static bool is_in_section(const struct binary *binary, const char *name, u64 address, u64 *at)
{
	GElf_Shdr header;

	if (!binary_section(binary, name, &header))
		return false;
	*at = address - header.sh_addr;
	return *at < header.sh_size;
}

/* A lazy stub pushes a word and jumps to the header of the PLT, which pushes another. */
static const struct frame_rules *x86_stub(const struct binary *binary, u64 address)
{
	struct code here = read_code(binary, address);
	u64 at;

	if (is_in_section(binary, ".plt", address, &at)) {
		struct code header = read_code(binary, address - at);

		if (at < 16 && has_at(&header, 0, "\xff\x35"))
			return &x86_leaf[at ? 2 : 1];
		return &x86_leaf[has_at(&here, 0, "\xe9") || has_at(&here, 0, "\xf2\xe9")];
	}
	if (is_in_section(binary, ".plt.sec", address, &at) ||
	    is_in_section(binary, ".plt.got", address, &at) ||
	    is_in_section(binary, ".iplt", address, &at))
		return &x86_leaf[0];
	return NULL;
}

/* A function is entered at its start, but the part that gcc has split off as cold is jumped to. */
static bool is_first_instruction(const struct code_place *place)
{
	return !place->returned_to && place->address == place->function_start &&
	       !strstr(place->function, ".cold");
}

/* Whether @byte might belong to a push, or to "sub $N,%rsp". */
static bool may_move_stack(u8 byte)
{
	return (byte & 0xf8) == 0x50 || byte == 0xec || byte == 0x68 || byte == 0x6a;
}

/*
 * Finds "push %rbp" and then "mov %rsp,%rbp". A compiler may put other
 * instructions around them, but if one moves the stack, rbp is no frame pointer.
 */
static bool find_x86_prologue(const struct code *code, size_t *push_at, size_t *mov_at)
{
	*push_at = 0;
	while (*push_at < CODE_SIZE / 2 && !may_move_stack(code->bytes[*push_at]))
		++*push_at;
	if (code->bytes[*push_at] != 0x55)
		return false;
	for (*mov_at = *push_at + 1; *mov_at < CODE_SIZE - 3; ++*mov_at)
		if (has_at(code, *mov_at, X86_SET_FRAME) || may_move_stack(code->bytes[*mov_at]))
			break;
	return has_at(code, *mov_at, X86_SET_FRAME);
}

/* Hand-written code, such as V8's builtins, may set its frame up far from its start. */
static bool has_late_x86_prologue(const struct binary *binary, const struct code_place *place)
{
	static const char prologue[] = "\x55" X86_SET_FRAME;
	const size_t size = strlen(prologue);
	u64 reach = min_u64(place->address - place->function_start, LATE_PROLOGUE_MAX);

	for (u64 from = 0; from + size < reach; from += CODE_SIZE - size) {
		struct code code = read_code(binary, place->function_start + from);
		const u8 *found = memmem(code.bytes + 1, min_u64(CODE_SIZE, reach - from) - 1,
					 prologue, size);

		if (found)
			return !may_move_stack(found[-1]);
	}
	return false;
}

static const struct frame_rules *x86_rules(const struct binary *binary,
					   const struct code_place *place)
{
	const struct frame_rules *stub =
		place->returned_to ? NULL : x86_stub(binary, place->address);

	if (stub || !place->function)
		return stub;

	struct code start = read_code(binary, place->function_start);
	struct code here = read_code(binary, place->address);
	u64 at = place->address - place->function_start;
	size_t push_at, mov_at;

	if (is_first_instruction(place) || (!place->returned_to && has_at(&here, 0, "\xc3")))
		return &x86_leaf[0];

	/* In a short function, the prologue that is found may be the next one's. */
	if (!find_x86_prologue(&start, &push_at, &mov_at) || mov_at >= place->function_size)
		return has_late_x86_prologue(binary, place) ? frame_abi_of(EM_X86_64)->frame_pointer
							    : NULL;
	return at <= mov_at ? &x86_leaf[at > push_at] : frame_abi_of(EM_X86_64)->frame_pointer;
}

/* Whether "add x29, sp, #N", of which "mov x29, sp" is a case, comes before @place. */
static bool arm64_has_frame_pointer(const struct binary *binary, const struct code_place *place)
{
	struct code start = read_code(binary, place->function_start);

	for (u64 at = 0; at < min_u64(place->address - place->function_start, CODE_SIZE); at += 4)
		if ((load_u32(start.bytes + at) & 0xffc003ff) == 0x910003fd)
			return true;
	return false;
}

static struct frame_rules *arm64_rules(const struct binary *binary, const struct code_place *place)
{
	struct code here = read_code(binary, place->address);
	struct code before = read_code(binary, place->address - 4);
	u64 at;

	if (load_u64(here.bytes) == ARM64_SIGRETURN || load_u64(before.bytes) == ARM64_SIGRETURN)
		return frame_rules_copy(&arm64_signal);

	/* Past its header of 32 bytes, the PLT leaves the stack and the link register alone. */
	if (!place->returned_to && is_in_section(binary, ".plt", place->address, &at))
		return at >= 32 || !at ? frame_rules_copy(&arm64_leaf) : NULL;
	if (place->function && is_first_instruction(place))
		return frame_rules_copy(&arm64_leaf);

	/*
	 * If a call is a function's last instruction, its return address is in the next function.
	 */
	bool is_inside =
		place->function && place->address - place->function_start < place->function_size;
	struct frame_rules *rules = is_inside || !place->returned_to
					    ? arm64_rules_from_return(binary, place->address)
					    : NULL;

	if (rules || !place->function || !arm64_has_frame_pointer(binary, place))
		return rules;
	return frame_rules_copy(frame_abi_of(EM_AARCH64)->frame_pointer);
}

/* perf inject --jit makes a shared object of each compiled function, with nothing to link. */
static bool is_jitted(const struct binary *binary)
{
	GElf_Shdr header;

	return binary->header.e_type == ET_DYN && binary_section(binary, ".text", &header) &&
	       !binary_section(binary, ".dynamic", &header);
}

/*
 * Whether @place is in a file's start-up code, which has no caller. The dynamic loader's is _start
 * and, directly after it, _dl_start_user.
 */
static bool is_entry_code(const struct binary *binary, const struct code_place *place)
{
	u64 at = place->address - binary->header.e_entry;
	GElf_Shdr header;

	if (!binary->header.e_entry || at >= ENTRY_CODE_SIZE)
		return false;

	/* Older linkers give a library an entry point too, though it never runs as a program. */
	bool is_program =
		binary->header.e_type == ET_EXEC || binary_section(binary, ".interp", &header);

	if (!is_program && binary_section(binary, ".gnu.version_r", &header))
		return false;
	if (place->function)
		return place->function_start == binary->header.e_entry ||
		       !strcmp(place->function, "_dl_start_user");
	return !is_program;
}

struct frame_rules *code_rules(const struct binary *binary, const struct code_place *place)
{
	const struct frame_abi *abi = frame_abi_of(binary->header.e_machine);

	if (!abi || !binary_is_64_bit(binary))
		return NULL;
	if (is_jitted(binary))
		return frame_rules_copy(abi->frame_pointer);
	if (is_entry_code(binary, place))
		return frame_rules_copy(&outermost);
	if (binary->header.e_machine == EM_X86_64)
		return frame_rules_copy(x86_rules(binary, place));
	return arm64_rules(binary, place);
}
