#include "lib/elf/go_table.h"

#include "lib/base/cursor.h"

/* The first word of the table, by the release of Go that changed its form. */
#define MAGIC_1_16 0xfffffffa
#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

#define FLAG_TOP_FRAME BIT(0)
#define FLAG_WRITES_SP BIT(1)

static struct bytes bytes_from(struct bytes bytes, u64 offset)
{
	struct cursor c = cursor_over(bytes);

	cursor_bytes(&c, offset);
	return cursor_bytes(&c, cursor_left(&c));
}

static u64 take_address(const struct go_table *table, struct cursor *c)
{
	return table->address_size == 8 ? cursor_u64(c) : cursor_u32(c);
}

/* The index has two words for each function: its address, and the place of its details. */
static struct cursor index_entry(const struct go_table *table, u64 index)
{
	return cursor_over(bytes_from(table->functions, index * 2 * table->address_size));
}

static u64 start_of(const struct go_table *table, u64 index)
{
	struct cursor entry = index_entry(table, index);

	return table->text_start + take_address(table, &entry);
}

bool go_function_by_index(const struct go_table *table, u64 index, struct go_function *function)
{
	if (index >= table->count)
		return false;

	struct cursor entry = index_entry(table, index);
	u64 start = take_address(table, &entry);
	struct bytes details = bytes_from(table->functions, take_address(table, &entry));
	struct cursor c = cursor_over(details);
	bool agrees = take_address(table, &c) == start;
	struct cursor name = cursor_over(bytes_from(table->names, cursor_u32(&c)));
	u8 flags = table->flags_at < details.size ? details.data[table->flags_at] : 0;

	cursor_bytes(&c, 4 + 4); /* the size of the arguments, and the place of deferred calls */
	*function = (struct go_function){
		.name = (const char *)cursor_string(&name).data,
		.start = table->text_start + start,
		.end = start_of(table, index + 1),
		.is_top_frame = flags & FLAG_TOP_FRAME,
		.switches_stack = flags & FLAG_WRITES_SP,
		.frame_sizes_at = cursor_u32(&c),
	};
	return agrees && !c.overrun && !name.overrun && function->start < function->end;
}

bool go_function_at(const struct go_table *table, u64 address, struct go_function *function)
{
	u64 index = 0;

	for (u64 left = table->count; left > 1; left -= left / 2)
		if (start_of(table, index + left / 2) <= address)
			index += left / 2;
	return go_function_by_index(table, index, function) && address >= function->start &&
	       address < function->end;
}

/*
 * The sizes are a list of pairs: a change of size, with its sign in the lowest bit, and the number
 * of instructions that have the new size. The size starts at -1, and a change of 0 ends the list.
 */
s32 go_frame_size(const struct go_table *table, const struct go_function *function, u64 address)
{
	struct cursor c = cursor_over(bytes_from(table->frame_sizes, function->frame_sizes_at));
	u64 reached = function->start;
	u32 size = -1;

	for (u32 change; function->frame_sizes_at && (change = cursor_leb128(&c, 32));) {
		size += change & 1 ? ~(change >> 1) : change >> 1;
		reached += (u64)(u32)cursor_leb128(&c, 32) * table->instruction_size;
		if (address < reached)
			return (s32)size;
	}
	return -1;
}

static struct go_table parse_table(struct bytes bytes)
{
	struct cursor c = cursor_over(bytes);
	u32 magic = cursor_u32(&c);
	u16 padding = cursor_u16(&c);
	struct go_table table = { .instruction_size = cursor_u8(&c) };

	if ((magic != MAGIC_1_16 && magic != MAGIC_1_18 && magic != MAGIC_1_20) || padding ||
	    cursor_u8(&c) != 8)
		return table;

	u64 count = cursor_u64(&c);

	cursor_u64(&c); /* the number of source files */
	table.address_size = magic == MAGIC_1_16 ? 8 : 4;
	table.flags_at = magic == MAGIC_1_18 ? 37 : 41;
	table.text_start = magic == MAGIC_1_16 ? 0 : cursor_u64(&c);
	table.names = bytes_from(bytes, cursor_u64(&c));
	cursor_array(&c, 2, 8); /* the places of the units and of the source files */
	table.frame_sizes = bytes_from(bytes, cursor_u64(&c));
	table.functions = bytes_from(bytes, cursor_u64(&c));
	if (!c.overrun && count < table.functions.size / 2 / table.address_size)
		table.count = count;
	return table;
}

/* A C linker merges the table of a position-independent program into .data.rel.ro. */
static struct go_table find_table(const struct binary *binary)
{
	static const char *const homes[] = { ".gopclntab", ".data.rel.ro.gopclntab",
					     ".data.rel.ro" };
	struct go_function first;
	GElf_Shdr header;

	for (size_t i = 0; i < ARRAY_SIZE(homes); i++) {
		struct bytes home = binary_section_bytes(binary, homes[i], &header);

		for (size_t at = 0; at < home.size; at += 8) {
			struct go_table table = parse_table(bytes_from(home, at));

			if (go_function_by_index(&table, 0, &first))
				return table;
		}
	}
	return (struct go_table){ 0 };
}

struct go_table go_table_of(const struct binary *binary)
{
	GElf_Shdr text;

	if (!binary_has_section(binary, ".go.buildinfo") || !binary_section(binary, ".text", &text))
		return (struct go_table){ 0 };

	struct go_table table = find_table(binary);
	struct go_function entry;

	if (table.text_start || table.address_size == 8)
		return table;

	/*
	 * The linker has left ->text_start for the loader to fill in. Guess the start of .text, and
	 * accept the guess only if it puts the runtime's _rt0_ function at the program's entry
	 * point.
	 */
	table.text_start = text.sh_addr;
	if (go_function_at(&table, binary->header.e_entry, &entry) &&
	    entry.start == binary->header.e_entry && !strncmp(entry.name, "_rt0_", strlen("_rt0_")))
		return table;
	return (struct go_table){ 0 };
}
