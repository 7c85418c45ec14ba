#include "lib/where/lines.h"

#include "lib/pair/rules.h"
#include "lib/request/calls.h"
#include "lib/request/pairs.h"
#include "lib/select/binding.h"

void lines_free(struct lines *lines)
{
	free(lines->items);
}

static bool has_samples(const struct source *source)
{
	return source_is_listed(source) && attr_samples(&source->attr);
}

static struct line *add_line(struct lines *lines, const struct source *own,
			     const struct source *entry)
{
	struct line *line = MEM_PUSH(lines->items, lines->count);

	*line = (struct line){ *own, entry };
	return line;
}

static void add_pair(struct lines *lines, const struct source *entry, const struct source *exit)
{
	add_line(lines, exit, entry);
	add_line(lines, entry, entry);
}

static void add_calls(struct lines *lines, const struct catalog *catalog)
{
	AUTO_FREE const struct source **entries = mem_array(catalog->count, sizeof(*entries));
	AUTO_JSON json_t *places = json_object();

	for (int is_exit = 0; is_exit < 2; is_exit++) {
		for (size_t i = 0; i < catalog->count; i++) {
			const struct source *source = catalog->sources[i];

			if (!has_samples(source))
				continue;

			struct call_half half =
				call_half_of(source->name, source->format, source->probe_place,
					     source->on_return);
			size_t call = call_half_index(places, half, i);

			if (!is_exit && !half.is_exit)
				entries[call] = entries[call] ?: source;
			else if (is_exit && half.is_exit && entries[call])
				add_pair(lines, entries[call], source);
		}
	}
}

static void add_custom(struct lines *lines, const struct catalog *catalog,
		       const struct custom_pair *custom)
{
	for (size_t from = 0; from < catalog->count; from++)
		if (pair_rules_names(catalog->sources[from], custom->from))
			for (size_t to = 0; to < catalog->count; to++)
				if (pair_rules_names(catalog->sources[to], custom->to))
					add_pair(lines, catalog->sources[from],
						 catalog->sources[to]);
}

/* Under `trace`, each system call has a line of its own kind, which includes the pair's fields. */
static void add_traced_calls(struct lines *lines, const struct source *source)
{
	const json_t *schema;
	size_t index;

	json_array_foreach(json_object_get(source->member_schema, "anyOf"), index, schema)
		add_line(lines, source, NULL)->own.member_schema = schema;
}

void lines_find(struct lines *lines, const struct options *options, const struct catalog *catalog,
		bool pairs_calls)
{
	const struct source *switches = NULL;
	struct custom_pair custom;

	for (size_t i = 0; i < catalog->count; i++) {
		const struct source *source = catalog->sources[i];

		if (has_samples(source) && source->member_schema)
			add_traced_calls(lines, source);
		else if (has_samples(source))
			add_line(lines, source, NULL);
		if (pair_rules_names(source, "sched:sched_switch"))
			switches = source;
	}
	for (size_t i = 0; switches && i < catalog->count; i++)
		if (catalog->sources[i]->serves_waits)
			add_pair(lines, catalog->sources[i], switches);
	if (pairs_calls && options->mode != MODE_TRACE)
		add_calls(lines, catalog);
	for (size_t i = 0; i < json_array_size(options->pair); i++)
		if (pairs_read_custom(json_array_get(options->pair, i), &custom))
			add_custom(lines, catalog, &custom);
}

static bool is_in_samples(const struct selector *selector, const struct source *source)
{
	enum selector_type type = selector_type_in(selector, source);

	return type != SELECTOR_ABSENT && type != SELECTOR_MEMBER;
}

bool line_has(const struct line *line, const struct selector *selector)
{
	const u64 of_pairs = SAMPLE_ENTRY | SAMPLE_DURATION | SAMPLE_UNPAIRED | SAMPLE_UNFINISHED;
	const struct sample_field *field = selector_bind(selector, &line->own).sample;

	if (line->own.member_schema)
		return is_in_samples(selector, &line->own);
	if (selector->inner)
		return line->entry && is_in_samples(selector->inner, line->entry);
	if (field && field->bit & of_pairs)
		return line->entry;
	return is_in_samples(selector, &line->own) ||
	       (line->entry && is_in_samples(selector, line->entry));
}
