/* Ranges against a model that keeps every address, and the rules of a symbol table. */
#include "lib/symbols/ranges.h"
#include "lib/elf/demangle.h"
#include "lib/symbols/symtab.h"
#include "tests/unit/unit.h"

#define SPACE 200

static void test_ranges(void)
{
	struct range_owner owners[5] = { 0 }, *model[SPACE] = { 0 };
	struct ranges set = { 0 }, copy = { 0 };
	u64 offsets[SPACE] = { 0 }, seed = 1;

	for (int round = 0; round < 5000; round++) {
		u64 start = unit_random(&seed) % SPACE, pick = unit_random(&seed) % 6;
		struct range range = { start, min_u64(start + unit_random(&seed) % 30, SPACE),
				       unit_random(&seed) % 1000, pick < 5 ? &owners[pick] : NULL };
		size_t users = 0;

		ranges_put(&set, range);
		for (u64 at = range.start; at < range.end; at++) {
			model[at] = range.owner;
			offsets[at] = range.offset + at - start;
		}
		ranges_copy(&copy, &set);
		for (u64 at = 0; at < SPACE; at++) {
			const struct range *found = ranges_find(&copy, at);

			CHECK((found ? found->owner : NULL) == model[at]);
			CHECK(!found || range_offset(found, at) == offsets[at]);
		}
		ranges_clear(&copy);
		for (size_t i = 0; i < ARRAY_SIZE(owners); i++)
			users += owners[i].users;
		CHECK_EQUAL(users, set.count);
	}
	ranges_clear(&set);
}

static const char *name_at(const struct symtab *table, u64 position)
{
	const struct symbol *symbol = symtab_find(table, position);

	return symbol ? symtab_name(table, symbol) : "-";
}

static void test_symtab(void)
{
	static const struct {
		const char *name;
		u64 start, end;
		u16 rank;
	} symbols[] = {
		{ "after", 60, 70 },
		{ "bare", 50, 100, SYMBOL_UNSIZED },
		{ "alias", 10, 30, 2 },
		{ "function", 10, 30, 1 },
		{ "label", 15, 100, SYMBOL_UNSIZED },
		{ "entry", 20, 25 },
	};
	struct symtab table = { 0 };

	CHECK_TEXT(name_at(&table, 0), "-");
	for (size_t i = 0; i < ARRAY_SIZE(symbols); i++)
		symtab_add(&table,
			   (struct symbol){ symbols[i].start, symbols[i].end,
					    .rank = symbols[i].rank },
			   bytes_of(symbols[i].name));
	symtab_finish(&table);
	for (u64 at = 0; at < 110; at++) {
		const char *expected = "-";

		if (at >= 10 && at < 30)
			expected = "function";
		if (at >= 50 && at < 70)
			expected = at < 60 ? "bare" : "after";
		CHECK_TEXT(name_at(&table, at), expected);
	}
	symtab_free(&table);
}

static void check_demangled(const char *name, const char *expected)
{
	AUTO_FREE char *readable = symbol_demangle(name);

	CHECK_TEXT(readable ? readable : "-", expected);
}

static void test_demangling(void)
{
	AUTO_FREE char *huge = mem_strdup("_Z1fI1pIiiE");

	check_demangled("main", "-");
	check_demangled("_Zebra", "-");
	check_demangled("_ZN4shop4CartIiE3addERKi", "shop::Cart<int>::add");
	check_demangled("_ZN4shop4cart3add17h0123456789abcdefE", "shop::cart::add");
	check_demangled("_RNvNtCs1234_4shop4cart3add", "shop::cart::add");

	/* Each argument is a pair of the one before, so the text would take gigabytes. */
	for (const char *digit = "123456789ABCDEFGHIJKLMNOPQRSTUV"; *digit; digit++)
		mem_append(&huge, "S0_IS%c_S%c_E", *digit, *digit);
	mem_append(&huge, "Evv");
	check_demangled(huge, "-");
}

int main(void)
{
	test_ranges();
	test_symtab();
	test_demangling();
	return 0;
}
