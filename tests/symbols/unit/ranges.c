/* Ranges against a model that keeps every address, and the rules of a symbol table. */
#include "lib/symbols/ranges.h"
#include "lib/elf/demangle.h"
#include "lib/symbols/symtab.h"
#include "tests/unit/unit.h"

#define SPACE 200
#define OWNERS 5

struct modelled_set {
	struct ranges set;
	struct range_owner *owners[SPACE];
	u64 offsets[SPACE];
};

static void check_model(const struct modelled_set *model)
{
	size_t starts = 0;

	for (u64 at = 0; at < SPACE; at++) {
		const struct range *found = ranges_find(&model->set, at);

		CHECK((found ? found->owner : NULL) == model->owners[at]);
		CHECK(!found || range_offset(found, at) == model->offsets[at]);
		starts += found && found->start == at;
	}
	CHECK_EQUAL(model->set.count, starts);
}

/* The sets are copied over each other, and a change to one must never show in another. */
static void test_ranges(void)
{
	struct range_owner owners[OWNERS] = { 0 };
	struct modelled_set models[3] = { 0 };
	u64 seed = 1;

	for (int round = 0; round < 5000; round++) {
		struct modelled_set *model = &models[unit_random(&seed) % ARRAY_SIZE(models)];
		struct modelled_set *child = &models[unit_random(&seed) % ARRAY_SIZE(models)];
		u64 start = unit_random(&seed) % SPACE, pick = unit_random(&seed) % (OWNERS + 1);
		u64 size = unit_random(&seed) % (round % 50 ? 6 : 100);
		struct range range = { start, min_u64(start + size, SPACE),
				       unit_random(&seed) % 1000,
				       pick < OWNERS ? &owners[pick] : NULL };

		ranges_put(&model->set, range);
		for (u64 at = range.start; at < range.end; at++) {
			model->owners[at] = range.owner;
			model->offsets[at] = range.offset + at - start;
		}
		if (round % 7 == 0 && child != model) {
			ranges_clear(&child->set);
			*child = *model;
			child->set = (struct ranges){ 0 };
			ranges_copy(&child->set, &model->set);
		}
		for (size_t i = 0; i < ARRAY_SIZE(models); i++)
			check_model(&models[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(models); i++)
		ranges_clear(&models[i].set);
	for (size_t i = 0; i < OWNERS; i++)
		CHECK_EQUAL(owners[i].users, 0);
}

/*
 * An owner has a user for each node, which measures the work without a clock:
 * a child that maps something copies about one path through its parent's tree.
 * @stride sets the order of the parent's mappings.
 */
static void test_growth(u64 stride)
{
	const u64 mappings = 200000, forks = 10000;
	AUTO_FREE struct ranges *children = mem_array(forks, sizeof(*children));
	struct range_owner owner = { 0 };
	struct ranges parent = { 0 };
	u64 seed = 1;

	for (u64 i = 0; i < mappings; i++) {
		u64 start = 4 * (i * stride % mappings);

		ranges_put(&parent, (struct range){ start, start + 2, 0, &owner });
	}
	CHECK_EQUAL(owner.users, mappings);
	for (u64 i = 0; i < forks; i++) {
		u64 start = unit_random(&seed) % (4 * mappings), size = i % 2 ? 1 : mappings;

		ranges_copy(&children[i], &parent);
		ranges_put(&children[i], (struct range){ start, start + size, 0, &owner });
		CHECK(owner.users <= mappings + 80 * (i + 1));
	}
	CHECK_EQUAL(parent.count, mappings);
	ranges_clear(&parent);
	for (u64 i = 0; i < forks; i++)
		ranges_clear(&children[i]);
	CHECK_EQUAL(owner.users, 0);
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
	test_growth(1);
	test_growth(199999); /* descending, as mmap() goes */
	test_growth(123457);
	test_symtab();
	test_demangling();
	return 0;
}
