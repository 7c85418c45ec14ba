#include "lib/probe/code.h"

#include <string.h>

#include "lib/base/idmap.h"
#include "lib/elf/plt.h"
#include "lib/elf/search.h"
#include "lib/unwind/cfi.h"

/* A larger routine is not decoded. */
#define ROUTINE_SIZE_MAX (16 << 20)

/* How .eh_frame_hdr starts when its table is pairs of 32-bit offsets, as every linker makes it. */
#define EH_FRAME_HDR_START "\x01\x1b\x03\x3b"

struct cold_part {
	u64 start;
	size_t namesakes; /* how many functions have the name that the part's name starts with */
};

struct code {
	const struct binary *binary;
	struct cfi *cfi;
	struct routine *named; /* sorted by address */
	size_t named_count;
	struct idmap unnamed;	 /* the routines that have been found in .eh_frame, by address */
	struct idmap cold_parts; /* by the hash of the function's name */
	struct idmap stubs;	 /* the names of PLT stubs, by address; filled when first needed */
};

static u64 name_key(const char *name, size_t length)
{
	return idmap_key((struct bytes){ (const u8 *)name, length });
}

static void add_symbol(const struct binary_symbol *symbol, void *context)
{
	struct code *code = context;

	if (symbol->code && symbol->size)
		*MEM_PUSH(code->named, code->named_count) =
			(struct routine){ symbol->address, symbol->address + symbol->size,
					  mem_strdup(symbol->name) };
}

static int compare_routines(const void *left, const void *right)
{
	const struct routine *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return a->end != b->end ? (a->end < b->end ? -1 : 1) : strcmp(a->name, b->name);
}

static void index_cold_parts(struct code *code)
{
	const struct routine *end = code->named + code->named_count;

	for (const struct routine *part = code->named; part < end; part++) {
		if (!symbol_is_fragment(part->name))
			continue;

		u64 key = name_key(part->name, strstr(part->name, ".cold") - part->name);

		free(idmap_put(
			&code->cold_parts, key,
			mem_dup(&(struct cold_part){ part->start }, sizeof(struct cold_part))));
	}
	for (const struct routine *at = code->named; code->cold_parts.count && at < end; at++) {
		struct cold_part *part =
			idmap_get(&code->cold_parts, name_key(at->name, strlen(at->name)));

		if (part && (at == code->named || compare_routines(at, at - 1)))
			part->namesakes++;
	}
}

struct code *code_open(const struct binary *binary, int pid)
{
	struct code *code = mem_alloc(sizeof(*code));

	code->binary = binary;
	code->cfi = cfi_open(binary, NULL);
	error_free(binary_symbols(binary, pid, add_symbol, code));
	if (code->named_count) {
		qsort(code->named, code->named_count, sizeof(*code->named), compare_routines);
		index_cold_parts(code);
	}
	return code;
}

static void free_unnamed(void *routine)
{
	free(((struct routine *)routine)->instructions.items);
	free(routine);
}

void code_close(struct code *code)
{
	if (!code)
		return;
	for (size_t i = 0; i < code->named_count; i++) {
		free(code->named[i].name);
		free(code->named[i].instructions.items);
	}
	free(code->named);
	idmap_clear(&code->unnamed, free_unnamed);
	idmap_clear(&code->cold_parts, free);
	idmap_clear(&code->stubs, free);
	cfi_close(code->cfi);
	free(code);
}

const struct binary *code_binary(const struct code *code)
{
	return code->binary;
}

static bool read_at(const struct code *code, u64 address, void *data, size_t size)
{
	u64 offset;

	return binary_offset(code->binary, address, &offset) &&
	       pread(code->binary->fd, data, size, (off_t)offset) == (ssize_t)size;
}

u64 code_word_at(const struct code *code, u64 address)
{
	u64 word;

	return read_at(code, address, &word, sizeof(word)) ? word : 0;
}

bool code_decode(const struct code *code, u64 address, u64 size, struct instructions *out)
{
	AUTO_FREE u8 *bytes = size && size <= ROUTINE_SIZE_MAX ? mem_alloc(size) : NULL;

	return bytes && read_at(code, address, bytes, size) &&
	       instructions_decode(code->binary->header.e_machine, (struct bytes){ bytes, size },
				   address, out);
}

bool code_may_jump_to(const struct code *code, const struct routine *routine, u64 target)
{
	u16 machine = code->binary->header.e_machine;
	u64 size = routine->end - routine->start;

	if (routine->is_sound || (machine != EM_X86_64 && machine != EM_386))
		return instructions_jump_to(&routine->instructions, target);

	AUTO_FREE u8 *bytes = size <= ROUTINE_SIZE_MAX ? mem_alloc(size) : NULL;

	return !bytes || !read_at(code, routine->start, bytes, size) ||
	       instructions_may_jump_to((struct bytes){ bytes, size }, routine->start, target);
}

/* The index of the first named routine that starts after @address. */
static size_t named_after(const struct code *code, u64 address)
{
	size_t low = 0, high = code->named_count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (code->named[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void add_stub(const struct binary_symbol *stub, void *stubs)
{
	free(idmap_put(stubs, stub->address, mem_strdup(stub->name)));
}

const char *code_function_name(struct code *code, u64 address)
{
	size_t after = named_after(code, address);

	if (after && code->named[after - 1].start == address)
		return symbol_is_fragment(code->named[after - 1].name)
			       ? NULL
			       : code->named[after - 1].name;
	if (!code->stubs.count)
		binary_stubs(code->binary, add_stub, &code->stubs);
	return idmap_get(&code->stubs, address);
}

/* An entry of .eh_frame has its length and its CIE, then its relative start, and its size. */
static struct routine read_entry(const struct code *code, u64 entry)
{
	u64 range = code_word_at(code, entry + 8), start = entry + 8 + (s32)range;

	return (struct routine){ start, start + (range >> 32) };
}

/*
 * The address of the entry of .eh_frame that covers @address, or 0. It is found by the table in
 * .eh_frame_hdr, since libdw gives the range of one row, and not of an entry.
 */
static u64 find_entry(const struct code *code, u64 address)
{
	GElf_Shdr header;
	struct bytes table = binary_section_bytes(code->binary, ".eh_frame_hdr", &header);

	if (table.size < 20 || memcmp(table.data, EH_FRAME_HDR_START, 4) != 0)
		return 0;

	const u8 *row = table.data + 12;

	for (size_t left = (table.size - 12) / 8; left > 1; left -= left / 2)
		if (header.sh_addr + (s32)load_u32(row + 8 * (left / 2)) <= address)
			row += 8 * (left / 2);

	u64 entry = header.sh_addr + (s32)load_u32(row + 4);
	struct routine range = read_entry(code, entry);

	if (range.start != header.sh_addr + (s32)load_u32(row))
		return 0;
	return address >= range.start && address < range.end ? entry : 0;
}

static struct routine *find_unnamed(struct code *code, u64 address)
{
	u64 entry = find_entry(code, address);

	if (!entry)
		return NULL;

	struct routine range = read_entry(code, entry);

	if (!idmap_get(&code->unnamed, range.start))
		idmap_put(&code->unnamed, range.start, mem_dup(&range, sizeof(range)));
	return idmap_get(&code->unnamed, range.start);
}

const struct routine *code_next_in_eh_frame(struct code *code, const struct routine *routine)
{
	u64 entry = find_entry(code, routine->start);
	u64 next = entry + 4 + (u32)code_word_at(code, entry), start = read_entry(code, next).start;

	return entry && find_entry(code, start) == next ? code_routine_at(code, start) : NULL;
}

/* Data among the instructions would put the decoder out of step with the jumps. */
static bool jumps_meet_instructions(const struct instructions *list)
{
	for (const struct instruction *at = list->items; at < list->items + list->count; at++) {
		const struct instruction *met =
			instruction_is_jump(at) ? instructions_find(list, at->target) : NULL;

		if (met && at->target - met->address > met->is_locked)
			return false;
	}
	return true;
}

const struct routine *code_routine_at(struct code *code, u64 address)
{
	size_t after = named_after(code, address);
	struct routine *routine = after && address < code->named[after - 1].end
					  ? &code->named[after - 1]
					  : find_unnamed(code, address);

	if (routine && !routine->is_decoded) {
		routine->is_decoded = true;
		routine->is_sound = code_decode(code, routine->start, routine->end - routine->start,
						&routine->instructions) &&
				    jumps_meet_instructions(&routine->instructions);
	}
	return routine;
}

const struct routine *code_cold_part(struct code *code, const struct routine *function,
				     bool *is_ambiguous)
{
	/* Any of the function's names may be the one that the part is named after. */
	for (size_t i = named_after(code, function->start);
	     i-- && code->named[i].start == function->start;) {
		const char *name = code->named[i].name;
		const struct cold_part *part =
			idmap_get(&code->cold_parts, name_key(name, strlen(name)));

		if (part) {
			*is_ambiguous = part->namesakes > 1;
			return code_routine_at(code, part->start);
		}
	}
	return NULL;
}

enum frame_presence code_frame_at(const struct code *code, u64 address)
{
	AUTO_FREE struct frame_rules *rules = cfi_rules(code->cfi, address);
	u16 machine = code->binary->header.e_machine;

	if (!rules || rules->cfa.op_count)
		return FRAME_IS_UNKNOWN;
	return rules->cfa.base == frame_abi_of(machine)->sp &&
			       rules->cfa.offset <= (machine == EM_X86_64 ? 8 : 0)
		       ? FRAME_IS_ABSENT
		       : FRAME_IS_PRESENT;
}
