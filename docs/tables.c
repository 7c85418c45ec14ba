/*
 * Fills the reference and the man page from the source tables. It copies a page
 * from stdin to stdout, and replaces the lines between "BEGIN TABLE name" and
 * "END TABLE", both in comments of the page's language, with that table.
 */
#include <stdio.h>
#include <string.h>

#include "lib/abi/arch.h"
#include "lib/abi/fields.h"
#include "lib/abi/generic.h"
#include "lib/record/sample_fields.h"
#include "request.h"

/* Adds @word as code to a list with commas. */
static void list_add(char **list, const char *word)
{
	mem_append(list, "%s`%s`", *list ? ", " : "", word);
}

static void print_escaped(const char *text, const char *special)
{
	for (; text && *text; text++)
		printf("%s%c", strchr(special, *text) ? "\\" : "", *text);
}

static void print_cells(const char *const *cells, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		printf("| ");
		print_escaped(cells[i], "|");
		printf("%s", cells[i] && *cells[i] ? " " : "");
	}
	printf("|\n");
}

static void print_head(const char *const *cells, size_t count)
{
	print_cells(cells, count);
	for (size_t i = 0; i < count; i++)
		printf("|---");
	printf("|\n");
}

#define CELLS(...) (const char *[]){ __VA_ARGS__ }, ARRAY_SIZE(((const char *[]){ __VA_ARGS__ }))
#define HEAD(...) print_head(CELLS(__VA_ARGS__))
#define ROW(...) print_cells(CELLS(__VA_ARGS__))

static char *subcommands_of(const struct key *key)
{
	static const struct name subcommands[] = {
		{ "list", FOR_LIST },	  { "describe", FOR_DESCRIBE }, { "decode", FOR_DECODE },
		{ "check", FOR_CHECK },	  { "doctor", FOR_DOCTOR },	{ "diff", FOR_DIFF },
		{ "schema", FOR_SCHEMA },
	};
	const bool no_stat = !(key->flag.subcommands & FOR_STAT);
	const bool no_trace = !(key->flag.subcommands & FOR_TRACE);
	char *list = NULL;

	if (!key->flag.subcommands)
		return mem_strdup("run");
	if (key->flag.subcommands == FOR_ALL)
		return mem_strdup("all");
	if (key->flag.subcommands & FOR_REQUEST)
		list = mem_strdup("run");
	else if (!no_trace)
		list = mem_strdup("trace");
	for (size_t i = 0; i < ARRAY_SIZE(subcommands); i++)
		if (key->flag.subcommands & subcommands[i].value)
			mem_append(&list, "%s%s", list ? ", " : "", subcommands[i].name);
	if ((key->flag.subcommands & FOR_REQUEST) && (no_stat || no_trace))
		mem_append(&list, "; not %s%s%s", no_stat ? "stat" : "",
			   no_stat && no_trace ? " or " : "", no_trace ? "trace" : "");
	return list;
}

static void table_options(void)
{
	HEAD("Option", "Request key", "For", "Meaning");
	for (const struct key *key = option_keys; key->name; key++) {
		const char *argument = key_flag_argument(key) ?: "";
		AUTO_FREE char *flag_name = key_flag_name(key);
		AUTO_FREE char *flag = NULL;
		AUTO_FREE char *name = NULL;
		AUTO_FREE char *subcommands = subcommands_of(key);

		if (key->flag.letter)
			mem_append(&flag, "`-%c`, ", key->flag.letter);
		if (key->flag.subcommands)
			mem_append(&flag, "`--%s%s%s`", flag_name,
				   *argument && *argument != '[' ? " " : "", argument);
		if (key->schema)
			list_add(&name, key->name);
		ROW(flag, name, subcommands, key->doc);
	}
}

static void table_man_options(void)
{
	for (const struct key *key = option_keys; key->name; key++) {
		const char *argument = key_flag_argument(key);
		AUTO_FREE char *flag_name = key_flag_name(key);
		AUTO_FREE char *subcommands = subcommands_of(key);

		if (!key->flag.subcommands)
			continue;
		printf(".TP\n");
		if (key->flag.letter)
			printf("\\fB\\-%c\\fR, ", key->flag.letter);
		printf("\\fB\\-\\-");
		print_escaped(flag_name, "-");
		printf("\\fR");
		if (argument)
			printf("%s\\f%c%s\\fR", *argument == '[' ? "" : " ",
			       key->choices ? 'B' : 'I', argument);
		printf("\n");
		print_escaped(key->doc, "-");
		printf("\n");
		if (key->flag.subcommands != FOR_RUN && key->flag.subcommands != FOR_ALL)
			printf("(%s)\n", subcommands);
	}
}

static void table_event_keys(void)
{
	HEAD("Key", "Meaning");
	for (const struct key *key = event_keys; key->name; key++) {
		AUTO_FREE char *name = mem_printf("`%s`", key->name);

		ROW(name, key->doc);
	}
}

static void table_man_event_keys(void)
{
	for (const struct key *key = event_keys; key->name; key++)
		printf(".TP\n.B %s\n%s\n", key->name, key->doc);
}

static char *place_of(const struct attr_field *field)
{
	unsigned int word = field->bit / 64 * 8, bit = field->bit % 64;

	if (field->bit % 8 == 0 && field->width >= 16 && field->width % 16 == 0)
		return mem_printf("%u", field->bit / 8);
	/* Bit fields are counted within the word that names them all. */
	for (size_t i = 0; i < attr_field_count; i++) {
		const struct attr_field *whole = &attr_fields[i];

		if (whole->view == VIEW_NEVER && whole->bit <= field->bit &&
		    field->bit < whole->bit + whole->width) {
			word = whole->bit / 8;
			bit = field->bit - whole->bit;
		}
	}
	return mem_printf("%u, bit %u", word, bit);
}

static char *value_of(const struct attr_field *field)
{
	if (field->kind == ATTR_BIT)
		return mem_strdup("bit");
	if (field->kind == ATTR_STRING)
		return mem_strdup("string");
	if (field->kind == ATTR_REGS)
		return mem_strdup("mask of registers");
	if (field->names)
		return mem_printf("%s`%s*`", field->kind == ATTR_MASK ? "mask of " : "",
				  field->names->prefix);
	return mem_printf("%u bits", field->width);
}

static char *meaning_of(const struct attr_field *field)
{
	const struct attr implied = { .flags = field->implies };
	char *meaning = mem_strdup(field->doc);

	for (size_t i = 0; i < attr_field_count; i++)
		if (attr_fields[i].kind == ATTR_BIT && attr_field_get(&attr_fields[i], &implied))
			mem_append(&meaning, " Implies `%s`.", attr_fields[i].name);
	return meaning;
}

static void table_attr(void)
{
	HEAD("Field", "Offset", "Value", "Since", "Meaning");
	for (size_t i = 0; i < attr_field_count; i++) {
		const struct attr_field *field = &attr_fields[i];
		AUTO_FREE char *name = mem_printf("`%s`", field->name);
		AUTO_FREE char *place = place_of(field);
		AUTO_FREE char *value = value_of(field);
		AUTO_FREE char *meaning = meaning_of(field);

		ROW(name, place, value, field->since, meaning);
	}
}

static void row_constants(const char *use, const struct names *names, bool is_mask)
{
	AUTO_FREE char *prefix = mem_printf("`%s`", names->prefix);
	AUTO_FREE char *list = NULL;

	for (size_t i = 0; i < names->count; i++) {
		const struct name *item = &names->items[i];

		list_add(&list, item->name + strlen(names->prefix));
		mem_append(&list, is_mask ? " %#llx" : " %lld", item->value);
	}
	ROW(use, prefix, list);
}

static void table_constants(void)
{
	HEAD("Used in", "Prefix", "Names and values");
	for (size_t i = 0; i < attr_field_count; i++) {
		const struct attr_field *field = &attr_fields[i];
		AUTO_FREE char *name = mem_printf("`%s`", field->name);

		if (field->names)
			row_constants(name, field->names, field->kind == ATTR_MASK);
		if (field->kind == ATTR_CONFIG) {
			row_constants(name, &hardware_names, false);
			row_constants(name, &software_names, false);
		}
	}
	row_constants("a line's `misc`", &cpu_mode_names, false);
	row_constants("a `callchain`", &context_names, false);
	row_constants("the `abi` of registers", &regs_abi_names, false);
}

static void table_registers(void)
{
	static const char *const machines[] = { "x86_64", "i686", "aarch64", "arm", "riscv64" };

	HEAD("Machine", "Registers, from bit 0");
	for (size_t m = 0; m < ARRAY_SIZE(machines); m++) {
		const struct arch *arch = arch_find(machines[m]);
		AUTO_FREE char *list = NULL;

		for (unsigned int i = 0; i < arch->reg_count; i++) {
			if (!arch_reg_name(arch, i))
				continue;
			list_add(&list, arch_reg_name(arch, i));
			if (i && !arch_reg_name(arch, i - 1))
				mem_append(&list, " (bit %u)", i);
		}
		ROW(arch->name, list);
	}
}

static void table_events(void)
{
	AUTO_STRINGS struct strings names = { 0 };

	generic_list(&names, true);
	HEAD("Type", "Events");
	for (size_t i = 0; i < type_names.count; i++) {
		const struct name *type = &type_names.items[i];
		AUTO_FREE char *label = mem_printf("`%s`", type->name);
		AUTO_FREE char *list = NULL;

		for (char **name = names.items; *name; name++) {
			struct attr attr = { 0 };

			generic_find(*name, &attr);

			AUTO_FREE char *usual = generic_name(&attr, NULL);

			if (attr.type == type->value && !strcmp(usual, *name))
				list_add(&list, *name);
			else if (attr.type == type->value)
				mem_append(&list, " (or `%s`)", *name);
		}
		if (list)
			ROW(label, list);
	}
}

static char *members_of(const struct record_body *body)
{
	char *list = NULL;

	for (const struct member *member = body->members; member->name; member++) {
		if (member->kind == MEMBER_COUNTS)
			mem_append(&list, ", and the keys of a sample's `read`");
		else
			list_add(&list, member->name);
		if (member->when != WHEN_ALWAYS && member->when != member[1].when)
			mem_append(&list, member->when == WHEN_INODE ? " (these without a build id)"
								     : " (these with one)");
	}
	return list;
}

static void table_records(void)
{
	HEAD("Type", "Keys of `record`", "Its own `misc_flags`", "Meaning");
	for (size_t i = 0; i < record_names.count; i++) {
		const struct name *type = &record_names.items[i];
		AUTO_FREE char *name = mem_printf("`%s`", type->name + strlen(record_names.prefix));
		AUTO_FREE char *members = members_of(&record_bodies[type->value]);
		AUTO_FREE char *flags = NULL;

		/* No record has type 0, so a flag that it has belongs to all. */
		for (unsigned int bit = 0; bit < 16; bit++)
			if (names_misc_flag(type->value, bit) && !names_misc_flag(0, bit))
				list_add(&flags, names_misc_flag(type->value, bit) +
							 strlen(cpu_mode_names.prefix));
		ROW(name, members, flags, record_bodies[type->value].doc);
	}
}

static void table_sample(void)
{
	HEAD("Key", "Bit of `sample_type`", "Meaning");
	for (const struct sample_field *field = sample_fields; field->key; field++) {
		const char *name = names_name(&sample_names, field->bit);
		AUTO_FREE char *key = mem_printf("`%s`", field->key);
		AUTO_FREE char *bit = NULL;

		if (name)
			list_add(&bit, name + strlen(sample_names.prefix));
		ROW(key, bit, field->doc);
	}
}

static void rows_parts(const char *word, const struct part *parts)
{
	static const char *const kinds[] = { [PART_NUMBER] = "a number",
					     [PART_BIT] = "true or false",
					     [PART_CHOICE] = "one of ",
					     [PART_NAME] = "absent, or one of ",
					     [PART_FLAGS] = "a list of " };

	for (const struct part *part = parts; part->name; part++) {
		AUTO_FREE char *key = mem_printf("`%s.%s`", word, part->name);
		AUTO_FREE char *bits = mem_printf("%u", part->shift);
		AUTO_FREE char *names = NULL;

		if (part->width > 1)
			mem_append(&bits, "-%u", part->shift + part->width - 1);
		for (size_t i = 0; i < ARRAY_SIZE(part->names); i++)
			if (part->names[i])
				list_add(&names, part->names[i]);

		AUTO_FREE char *value = mem_printf("%s%s", kinds[part->kind], names ? names : "");

		ROW(key, bits, value);
	}
}

static void table_parts(void)
{
	HEAD("Key", "Bits", "Value");
	rows_parts("branch_stack[]", branch_parts);
	rows_parts("data_src", data_src_parts);
	rows_parts("weight_struct", weight_parts);
}

static bool print_table(const char *name)
{
	static const struct {
		const char *name;
		void (*print)(void);
	} tables[] = {
		{ "options", table_options },	    { "man-options", table_man_options },
		{ "event-keys", table_event_keys }, { "attr", table_attr },
		{ "constants", table_constants },   { "registers", table_registers },
		{ "events", table_events },	    { "records", table_records },
		{ "parts", table_parts },	    { "man-event-keys", table_man_event_keys },
		{ "sample", table_sample },
	};

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		if (!strcmp(tables[i].name, name)) {
			tables[i].print();
			return true;
		}
	}
	return false;
}

int main(void)
{
	AUTO_FREE char *line = NULL;
	bool in_table = false;
	char name[32];
	size_t size = 0;

	while (getline(&line, &size, stdin) > 0) {
		in_table = in_table && !strstr(line, " END TABLE");
		if (in_table)
			continue;
		fputs(line, stdout);
		in_table = sscanf(line, "%*s BEGIN TABLE %31s", name) == 1;
		if (in_table && !print_table(name)) {
			fprintf(stderr, "docs-tables: there is no table \"%s\"\n", name);
			return 1;
		}
	}
	if (in_table)
		fprintf(stderr, "docs-tables: table \"%s\" has no END TABLE\n", name);
	return in_table || fflush(stdout) || ferror(stdout);
}
