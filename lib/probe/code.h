/*
 * A file's code, as routines. A routine is the range of one symbol, or in a stripped file of one
 * entry of .eh_frame: a function, or a .cold part of a function. All addresses are as linked.
 */
#pragma once

#include "lib/elf/binary.h"
#include "lib/probe/instruction.h"

struct routine {
	u64 start, end;
	char *name; /* null if only .eh_frame has the routine */
	struct instructions instructions;
	bool is_decoded;
	bool is_sound; /* every byte is an instruction, and every jump within meets one's start */
};

struct code;

/* @binary must outlast the result. @pid is as for binary_symbols(). */
struct code *code_open(const struct binary *binary, int pid);
void code_close(struct code *code);

const struct binary *code_binary(const struct code *code);

/* The routine that @address is in, with its instructions; or null. */
const struct routine *code_routine_at(struct code *code, u64 address);

/* The name of the function, or of the PLT stub, that starts at @address; or null. */
const char *code_function_name(struct code *code, u64 address);

/*
 * The .cold part that has the name of @function, or null. Sets *@is_ambiguous if several functions
 * have that name, so that the part may be another's.
 */
const struct routine *code_cold_part(struct code *code, const struct routine *function,
				     bool *is_ambiguous);

/* Decodes the @size bytes at @address, as instructions_decode() does. */
bool code_decode(const struct code *code, u64 address, u64 size, struct instructions *out);

/* Whether @routine jumps to @target. For x86 code that is not sound, whether its bytes could. */
bool code_may_jump_to(const struct code *code, const struct routine *routine, u64 target);

/*
 * The routine whose entry in .eh_frame comes just after the entry of @routine, or null. gcc puts
 * the entry of a function's .cold part there.
 */
const struct routine *code_next_in_eh_frame(struct code *code, const struct routine *routine);

/* The 64-bit word that the file has at @address, or 0. */
u64 code_word_at(const struct code *code, u64 address);

/* What the unwind tables say of the stack, just before an instruction runs. */
enum frame_presence {
	FRAME_IS_UNKNOWN,
	FRAME_IS_ABSENT, /* the stack is as it was when the function was called */
	FRAME_IS_PRESENT,
};

enum frame_presence code_frame_at(const struct code *code, u64 address);
