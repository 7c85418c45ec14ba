#include "lib/diff/reasons.h"

#include "lib/base/number.h"
#include "lib/json/jsonw.h"

/* In place of a reason's number, for a variant on which the sides agree. */
#define BOTH_TAKE (-1)
#define BOTH_REFUSE (-2)

/* A term is one key with one value. Terms and reasons are numbered, so as to compare quickly. */
struct term {
	json_t *member;		 /* an object with only that key */
	struct numbers variants; /* the indexes of those that have the term, in order */
};

struct row {
	struct numbers terms; /* in the order of the variant's keys */
	int reason;
	bool is_counted;
};

struct table {
	struct row *rows; /* one for each variant */
	struct numbers every_row;
	struct term *terms;
	size_t term_count;
};

/* Numbers the distinct values from 0, and returns the number of @value. @numbers is the table. */
static int number_of(json_t *numbers, const json_t *value)
{
	AUTO_FREE char *text = json_dumps(value, JSON_COMPACT | JSON_SORT_KEYS);

	if (!json_object_get(numbers, text))
		json_object_set_new(numbers, text,
				    json_integer((json_int_t)json_object_size(numbers)));
	return (int)json_integer_value(json_object_get(numbers, text));
}

/* Adds each leaf of @value to @flat by its JSON Pointer, since only one member may matter. */
static void flatten(json_t *flat, const char *pointer, json_t *value)
{
	const char *key;
	json_t *member;

	if (!json_object_size(value))
		json_object_set(flat, pointer, value);
	json_object_foreach(value, key, member) {
		AUTO_FREE char *inner = mem_printf("%s/", pointer);

		for (const char *c = key; *c; c++)
			mem_append(&inner, *c == '~' ? "~0" : *c == '/' ? "~1" : "%c", *c);
		flatten(flat, inner, member);
	}
}

static void add_terms(struct table *table, json_t *term_numbers, int index, json_t *variant)
{
	AUTO_JSON json_t *flat = json_object();
	const char *key;
	json_t *value;

	json_object_foreach(variant, key, value)
		flatten(flat, key, value);
	json_object_foreach(flat, key, value) {
		AUTO_JSON json_t *member = json_pack("{sO}", key, value);
		int number = number_of(term_numbers, member);

		if ((size_t)number == table->term_count)
			MEM_PUSH(table->terms, table->term_count)->member = json_incref(member);
		numbers_add(&table->terms[number].variants, index);
		numbers_add(&table->rows[index].terms, number);
	}
}

/* The variants that have the rarest of @terms. No other variant can have all of @terms. */
static const struct numbers *candidates(const struct table *table, const struct numbers *terms)
{
	const struct numbers *fewest = &table->every_row;

	for (size_t i = 0; i < terms->count; i++)
		if (table->terms[terms->items[i]].variants.count < fewest->count)
			fewest = &table->terms[terms->items[i]].variants;
	return fewest;
}

static bool has_terms(const struct table *table, int index, const struct numbers *terms)
{
	for (size_t i = 0; i < terms->count; i++)
		if (!numbers_contain(&table->terms[terms->items[i]].variants, index))
			return false;
	return true;
}

/*
 * Whether most variants that have @terms have @reason, and none is BOTH_TAKE. Most is enough, since
 * a variant may have a second fault that hides or changes @reason, and a few such exceptions must
 * not split a group.
 */
static bool terms_explain(const struct table *table, const struct numbers *terms, int reason)
{
	const struct numbers *rows = candidates(table, terms);
	size_t members = 0, exceptions = 0;

	for (size_t i = 0; i < rows->count && 2 * exceptions < rows->count; i++) {
		int own = table->rows[rows->items[i]].reason;

		if (!has_terms(table, rows->items[i], terms))
			continue;
		if (own == BOTH_TAKE)
			return false;
		members += own == reason;
		exceptions += own != reason;
	}
	return members > exceptions;
}

static int compare_rarity(const void *a, const void *b, void *terms)
{
	int first = *(const int *)a, second = *(const int *)b;
	size_t first_count = ((const struct term *)terms)[first].variants.count;
	size_t second_count = ((const struct term *)terms)[second].variants.count;

	return first_count != second_count ? (first_count > second_count ? 1 : -1) : first - second;
}

/*
 * Sets @kept to the terms that explain the reason of @row. Each term in turn is dropped if the rest
 * still explain the reason. The rarest is tried first, so that the kept terms cover many variants.
 */
static void find_group(const struct table *table, const struct row *row, struct numbers *kept)
{
	AUTO(numbers_free) struct numbers order = { 0 };

	numbers_copy(&order, &row->terms);
	if (order.count)
		qsort_r(order.items, order.count, sizeof(int), compare_rarity, table->terms);
	for (size_t i = 0; i < order.count; i++) {
		AUTO(numbers_free) struct numbers without = { 0 };

		numbers_copy(&without, kept);
		for (size_t k = i + 1; k < order.count; k++)
			numbers_add(&without, order.items[k]);
		if (table->terms[order.items[i]].variants.count < table->every_row.count &&
		    !terms_explain(table, &without, row->reason))
			numbers_add(kept, order.items[i]);
	}
	numbers_sort(kept);
}

static json_t *group_line(struct table *table, const struct row *first, json_t *reason)
{
	AUTO(numbers_free) struct numbers terms = { 0 };
	json_t *variant = json_object();
	json_int_t count = 0;

	find_group(table, first, &terms);

	const struct numbers *rows = candidates(table, &terms);

	for (size_t i = 0; i < rows->count; i++) {
		struct row *row = &table->rows[rows->items[i]];

		if (row->is_counted || row->reason != first->reason ||
		    !has_terms(table, rows->items[i], &terms))
			continue;
		row->is_counted = true;
		count++;
	}
	for (size_t i = 0; i < first->terms.count; i++)
		if (numbers_contain(&terms, first->terms.items[i]))
			json_object_update(variant, table->terms[first->terms.items[i]].member);

	json_t *line = json_pack("{so sI}", "variant", variant, "variants", count);

	json_object_update(line, reason);
	return line;
}

static void table_free(struct table *table)
{
	for (size_t i = 0; i < table->every_row.count; i++)
		numbers_free(&table->rows[i].terms);
	for (size_t i = 0; i < table->term_count; i++) {
		json_decref(table->terms[i].member);
		numbers_free(&table->terms[i].variants);
	}
	numbers_free(&table->every_row);
	free(table->rows);
	free(table->terms);
}

void reasons_group(const json_t *variants, const json_t *reasons, json_t *differences)
{
	AUTO(table_free) struct table table = { 0 };
	AUTO_JSON json_t *term_numbers = json_object();
	AUTO_JSON json_t *reason_numbers = json_object();
	json_t *reason;
	size_t i;

	table.terms = mem_grow(NULL, 0, sizeof(*table.terms));
	table.rows = mem_array(json_array_size(reasons), sizeof(*table.rows));
	json_array_foreach(reasons, i, reason) {
		numbers_add(&table.every_row, (int)i);
		table.rows[i].reason = json_is_object(reason) ? number_of(reason_numbers, reason)
				       : json_is_true(reason) ? BOTH_TAKE
							      : BOTH_REFUSE;
		add_terms(&table, term_numbers, (int)i, json_array_get(variants, i));
	}
	json_array_foreach(reasons, i, reason)
		if (table.rows[i].reason >= 0 && !table.rows[i].is_counted)
			json_array_append_new(differences,
					      group_line(&table, &table.rows[i], reason));
}
