#include "lib/event/terms.h"

#include <string.h>

#include "lib/abi/fields.h"
#include "lib/base/suggest.h"
#include "lib/event/defaults.h"
#include "lib/event/event_name.h"

struct term {
	const char *name;
	/* @value is null if the term has no "=". */
	struct error *(*apply)(const struct term *term, const char *value, struct event *event);
	const char *field; /* the attr field to set; for refuse(), the hint */
	bool inverts;
};

void terms_set_rate(struct event *event, u64 rate, bool is_frequency)
{
	struct attr *attr = &event->attr;

	if (!attr->sample_type)
		defaults_sample_each(event, PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD);
	attr->sample_period = rate;
	attr->flags = (attr->flags & ~ATTR_FREQ) | (is_frequency ? ATTR_FREQ : 0);
	event->asked.rate = true;

	/* With a frequency the kernel varies the period, so each sample must carry its own. */
	if (is_frequency)
		attr->sample_type |= PERF_SAMPLE_PERIOD;
}

static struct error *read_number(const struct term *term, const char *value, u64 max, u64 *number)
{
	*number = 1;
	if (value && (!number_parse(value, number) || *number > max))
		return error_new(ERROR_REQUEST, "term \"%s\" needs a number%s, not \"%s\"",
				 term->name, max == 1 ? ", 0 or 1" : "", value);
	return NULL;
}

static struct error *apply_rate(const struct term *term, const char *value, struct event *event)
{
	u64 rate;
	struct error *err = read_number(term, value, ~0ULL, &rate);

	if (!err && rate)
		terms_set_rate(event, rate, *term->name == 'f');
	if (!err && !rate) {
		defaults_count_only(event);
		event->asked.rate = true;
	}
	return err;
}

static struct error *apply_field(const struct term *term, const char *value, struct event *event)
{
	const struct attr_field *field = attr_field_find(term->field);
	u64 number;
	struct error *err = read_number(term, value, low_bits(field->width), &number);

	if (err)
		return err;
	attr_field_set(field, &event->attr, term->inverts ? !number : number);
	attr_field_set(field, &event->written, ~0ULL);
	return NULL;
}

static struct error *apply_config(const struct term *term, const char *value, struct event *event)
{
	if (event->tracepoint || event->probe_text)
		return error_hint(error_new(ERROR_REQUEST, "the name has set \"config\" already"),
				  "leave the term out, or write TYPE:CONFIG in numbers");
	event_forget_pmus(event);
	return apply_field(term, value, event);
}

char *terms_unquote(char *text)
{
	size_t length = strlen(text);

	if (length < 2 || *text != '\'' || text[length - 1] != '\'')
		return text;
	text[length - 1] = '\0';
	return text + 1;
}

static struct error *apply_name(const struct term *term, const char *value, struct event *event)
{
	AUTO_FREE char *copy = mem_strdup(value ?: "");
	const char *label = terms_unquote(copy);

	if (!*label)
		return error_new(ERROR_REQUEST, "term \"%s\" needs a label", term->name);
	free(event->name);
	event->name = mem_strdup(label);
	return NULL;
}

static struct error *apply_time(const struct term *term, const char *value, struct event *event)
{
	u64 wanted;
	struct error *err = read_number(term, value, 1, &wanted);

	if (!wanted)
		event->attr.sample_type &= ~PERF_SAMPLE_TIME;
	return err;
}

static struct error *apply_graph(const struct term *term, const char *value, struct event *event)
{
	struct call_graph *graph = &event->asked.call_graph;
	struct error *err = *term->name == 'c' ? call_graph_parse(value ?: "", graph)
					       : call_graph_parse_size(value ?: "", graph);

	return error_context(err, "term \"%s\"", term->name);
}

/* The kernel's name for a kind of branch, where perf has a shorter one. */
static const char *branch_name(const char *word)
{
	static const char *const names[][2] = {
		{ "u", "USER" },
		{ "k", "KERNEL" },
		{ "any_ret", "ANY_RETURN" },
		{ "ind_jmp", "IND_JUMP" },
		{ "save_type", "TYPE_SAVE" },
		{ "stack", "CALL_STACK" },
		{ "priv", "PRIV_SAVE" },
		{ "counter", "COUNTERS" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcasecmp(word, names[i][0]))
			return names[i][1];
	return word;
}

static struct error *apply_branches(const struct term *term, const char *value, struct event *event)
{
	u64 bit;

	if (value && !strcmp(value, "no"))
		return NULL;
	if (!value || !names_value(&branch_sample_names, branch_name(value), &bit))
		return error_hint(error_new(ERROR_REQUEST, "term \"%s\" has no value \"%s\"",
					    term->name, value ?: ""),
				  "use any, any_call, any_ret, ind_call, cond, stack, u or k");
	event->attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
	event->attr.branch_sample_type |= bit;
	return NULL;
}

static struct error *apply_aux_sample(const struct term *term, const char *value,
				      struct event *event)
{
	event->attr.sample_type |= PERF_SAMPLE_AUX;
	return apply_field(&(struct term){ term->name, .field = "aux_sample_size" }, value, event);
}

/* For a term that only perf's own bookkeeping reads. */
static struct error *ignore(const struct term *term, const char *value, struct event *event)
{
	(void)term;
	(void)value;
	(void)event;
	return NULL;
}

static struct error *refuse(const struct term *term, const char *value, struct event *event)
{
	(void)value;
	(void)event;
	return error_hint(
		error_new(ERROR_REQUEST, "perf2json lacks perf's term \"%s\"", term->name), "%s",
		term->field);
}

static const struct term common_terms[] = {
	{ "period", apply_rate },
	{ "freq", apply_rate },
	{ "name", apply_name },
	{ "metric-id", ignore },
	{ "time", apply_time },
	{ "call-graph", apply_graph },
	{ "stack-size", apply_graph },
	{ "branch_type", apply_branches },
	{ "max-stack", apply_field, "sample_max_stack" },
	{ "inherit", apply_field, "inherit" },
	{ "no-inherit", apply_field, "inherit", .inverts = true },
	{ "overwrite", apply_field, "write_backward" },
	{ "no-overwrite", apply_field, "write_backward", .inverts = true },
	{ "aux-output", apply_field, "aux_output" },
	{ "config", apply_config, "config" },
	{ "config1", apply_field, "config1" },
	{ "config2", apply_field, "config2" },
	{ "config3", apply_field, "config3" },
	{ "config4", apply_field, "config4" },
	{ "nr", refuse, "-n N stops the run after N samples" },
	{ "aux-sample-size", apply_aux_sample },
	{ "percore", refuse, "--per cpu gives a count for each CPU" },
};

static const struct term *find_term(const char *text)
{
	size_t length = strcspn(text, "= ,/");

	for (size_t i = 0; i < ARRAY_SIZE(common_terms); i++)
		if (!strncmp(common_terms[i].name, text, length) && !common_terms[i].name[length])
			return &common_terms[i];
	return NULL;
}

bool terms_is_common(const char *term)
{
	return find_term(term);
}

void terms_split(const char *text, struct strings *terms)
{
	while (*text) {
		size_t length = 0;

		for (bool quoted = false; text[length] && (quoted || text[length] != ','); length++)
			quoted ^= text[length] == '\'';

		AUTO_FREE char *term = mem_strndup(text, length);

		if (*text_trim(term))
			strings_add(terms, mem_strdup(text_trim(term)));
		text += length + !!text[length];
	}
}

static struct error *unknown_term(const char *text)
{
	AUTO_FREE char *name = mem_strndup(text, strcspn(text, "="));
	struct suggestion nearest = { .typed = name };

	for (size_t i = 0; i < ARRAY_SIZE(common_terms); i++)
		suggest_offer(&nearest, common_terms[i].name);
	return suggest_hint(&nearest, error_new(ERROR_REQUEST, "there is no term \"%s\"", name),
			    "the usual ones are period=N, freq=N, name=LABEL and call-graph=fp");
}

struct error *terms_apply(struct event *event, const struct strings *terms)
{
	struct error *err = NULL;

	for (size_t i = 0; !err && i < terms->count; i++) {
		const struct term *term = find_term(terms->items[i]);
		const char *equals = strchr(terms->items[i], '=');

		if (!term)
			return unknown_term(terms->items[i]);
		err = term->apply(term, equals ? equals + 1 + strspn(equals + 1, " ") : NULL,
				  event);
	}
	return err;
}
