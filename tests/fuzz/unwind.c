/*
 * Any bytes as a function's unwind instructions, a sample's registers and its
 * stack. The instructions go through libdw, and the rules are then applied again
 * and again, as if the function had called itself.
 *
 * The input is a byte for the processor, a byte for the size of the instructions,
 * those, 16 bits for each register, and the stack.
 */
#include <sys/mman.h>

#include "lib/unwind/cfi.h"

#define CODE_START 0x1000
#define STACK_START 0x7000
#define STEPS_MAX 64

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* NOLINTBEGIN(bugprone-reserved-identifier) */
const char *__asan_default_options(void);

/* libdw makes room for as many registers as an instruction names, and copes if it cannot. */
const char *__asan_default_options(void)
{
	return "allocator_may_return_null=1:max_allocation_size_mb=64";
}
/* NOLINTEND(bugprone-reserved-identifier) */

struct eh_frame {
	u32 cie_size, cie_id;
	u8 version, augmentation[3], code_align, data_align, return_reg, no_data;
	u32 fde_size, cie_distance;
	u64 start, size;
	u8 fde_no_data, instructions[255];
};

struct image {
	Elf64_Ehdr header;
	Elf64_Shdr sections[3];
	char names[16];
	struct eh_frame eh_frame;
};

static int make_file(const struct frame_abi *abi, bool signal, struct bytes instructions)
{
	const u32 fde_at = offsetof(struct eh_frame, fde_size);
	struct image image = {
		.header = { { 0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
			    ET_DYN,
			    abi->machine,
			    EV_CURRENT,
			    .e_shoff = offsetof(struct image, sections),
			    .e_shentsize = sizeof(Elf64_Shdr),
			    .e_shnum = 3,
			    .e_shstrndx = 1 },
		.sections[1] = { 0, SHT_STRTAB, .sh_offset = offsetof(struct image, names),
				 sizeof(image.names) },
		.sections[2] = { 1, SHT_PROGBITS, .sh_offset = offsetof(struct image, eh_frame),
				 sizeof(image.eh_frame) },
		.names = "\0.eh_frame",
		.eh_frame = { .cie_size = fde_at - 4,
			      .version = 1,
			      .augmentation = { 'z', signal ? 'S' : 'B' },
			      .code_align = 1,
			      .data_align = 0x78, /* -8 */
			      .return_reg = abi->frame_pointer->return_reg,
			      .fde_size = sizeof(struct eh_frame) - fde_at - 4,
			      .cie_distance = fde_at + 4,
			      .start = CODE_START,
			      .size = 16 },
	};
	int fd = memfd_create("input", 0);

	if (instructions.size)
		memcpy(image.eh_frame.instructions, instructions.data, instructions.size);
	if (write(fd, &image, sizeof(image)) != sizeof(image))
		abort();
	return fd;
}

/* A signal's frame may lead to another stack, and so may a rule for the stack pointer, as in
 * longjmp(). */
static bool may_switch_stacks(const struct frame_abi *abi, const struct frame_rules *rules)
{
	for (size_t i = 0; i < rules->count; i++)
		if (rules->rules[i].reg == abi->sp)
			return true;
	return rules->signal;
}

/* A shortcut must lead where the whole step does, and a step leads up the stack. */
static bool step(struct frame_state *state, const struct frame_rules *rules)
{
	const struct frame_abi *abi = state->abi;
	struct frame_state quick = *state;
	bool has_shortcut = frame_take_shortcut(&quick, frame_shortcut_of(abi, rules));
	u64 sp = state->regs[abi->sp];
	bool moved = frame_unwind(state, rules) == FRAME_CALLER;

	if (moved &&
	    (!frame_pc(state) || (!may_switch_stacks(abi, rules) && state->regs[abi->sp] < sp)))
		abort();
	if (has_shortcut && (!moved || quick.known & ~state->known))
		abort();
	for (unsigned int reg = 0; has_shortcut && reg <= abi->pc; reg++)
		if (quick.known & BIT(reg) && quick.regs[reg] != state->regs[reg])
			abort();
	return moved;
}

static void walk(const struct frame_abi *abi, const struct frame_rules *rules, struct cursor *c)
{
	u64 values[FRAME_REGS];
	struct frame_state state;

	for (size_t i = 0; i < FRAME_REGS; i++)
		values[i] = STACK_START + cursor_u16(c);
	if (!frame_start(&state, abi, FRAME_ALL_REGS, ~0ULL,
			 (struct bytes){ (u8 *)values, sizeof(values) },
			 cursor_bytes(c, cursor_left(c))))
		abort();
	for (int i = 0; i < STEPS_MAX && step(&state, rules); i++)
		if (frame_pc(&state) & 1 && !step(&state, abi->frame_pointer))
			break;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	if (size < 2)
		return 0;

	const struct frame_abi *abi = frame_abi_of(data[0] & 1 ? EM_AARCH64 : EM_X86_64);
	struct cursor c = cursor_over((struct bytes){ data + 2, size - 2 });
	AUTO_CLOSE int fd = make_file(abi, data[0] & 2, cursor_bytes(&c, data[1]));
	AUTO_BINARY struct binary *binary = NULL;

	if (binary_open("input", fd, &binary))
		abort();

	struct cfi *cfi = cfi_open(binary, NULL);
	AUTO_FREE struct frame_rules *rules = cfi_rules(cfi, CODE_START + 8);

	cfi_close(cfi);
	if (rules)
		walk(abi, rules, &c);
	return 0;
}
