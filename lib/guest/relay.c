#include "lib/guest/relay.h"

/* Two builds of one release are told apart by their paths. */
static char *label_of(const struct guests *guests, const struct guest *guest)
{
	if (!guest->release)
		return mem_strdup(guest->path);
	for (const struct guest *other = guests->items; other < guests->items + guests->count;
	     other++)
		if (other != guest && other->release && !strcmp(other->release, guest->release))
			return mem_printf("%s (%s)", guest->release, guest->path);
	return mem_strdup(guest->release);
}

/* Returns false while a guest is still booting, since its release may change the labels. */
static bool settle_labels(struct relay *relay)
{
	const struct guests *guests = relay->guests;

	for (size_t i = 0; i < guests->count; i++)
		if (!guests->items[i].release && !guests->items[i].end)
			return false;
	while (relay->labels.count < guests->count)
		strings_add(&relay->labels, label_of(guests, &guests->items[relay->labels.count]));
	return true;
}

/* If @line starts with @prefix, moves its start past that. */
static bool skip(struct bytes *line, const char *prefix)
{
	size_t length = strlen(prefix);

	if (line->size < length || memcmp(line->data, prefix, length))
		return false;
	*line = (struct bytes){ line->data + length, line->size - length };
	return true;
}

/* The line of `doctor` has its own "kernel", which the label replaces. */
static void put_json(struct buffer *w, const char *label, struct bytes line)
{
	const u8 *quote = skip(&line, "{\"kernel\":\"") ? memchr(line.data, '"', line.size) : NULL;

	if (quote)
		line = (struct bytes){ quote + 1, line.data + line.size - quote - 1 };
	if (quote || skip(&line, "{")) {
		buffer_literal(w, "{\"kernel\":");
		jsonw_string(w, label);
		if (quote || *line.data == '}')
			w->pos--; /* the comma that jsonw_string() puts after a value */
	}
	buffer_add(w, line.data, line.size);
}

static void put_tap(struct relay *relay, struct buffer *w, const char *label, struct bytes line)
{
	const char *verdict = skip(&line, "ok ") ? "ok" : skip(&line, "not ok ") ? "not ok" : NULL;

	if (verdict) {
		while (*line.data != '\n' && !skip(&line, " - "))
			line = (struct bytes){ line.data + 1, line.size - 1 };
		buffer_printf(w, "%s %u - %s: ", verdict, ++relay->points, label);
	} else if (skip(&line, "TAP version ") || skip(&line, "1..")) {
		return;
	}
	buffer_add(w, line.data, line.size);
}

/* @line ends with a newline. */
static void put_line(struct relay *relay, enum guest_stream stream, const char *label,
		     struct bytes line)
{
	struct buffer *w = &relay->outputs[stream]->w;

	if (relay->guests->count == 1) {
		buffer_add(w, line.data, line.size);
	} else if (relay->forms[stream] == RELAY_JSON) {
		put_json(w, label, line);
	} else if (relay->forms[stream] == RELAY_TAP) {
		put_tap(relay, w, label, line);
	} else {
		buffer_printf(w, "%s: ", label);
		buffer_add(w, line.data, line.size);
	}
	output_line_done(relay->outputs[stream]);
}

static void print_stream(struct relay *relay, size_t index, enum guest_stream stream)
{
	struct guest *guest = &relay->guests->items[index];
	struct buffer *pending = &guest->streams[stream];
	struct output *output = relay->outputs[stream];
	enum relay_form form = relay->forms[stream];

	if (!output || !buffer_size(pending))
		return;
	if (guest->end && form == RELAY_TEXT && pending->pos[-1] != '\n')
		buffer_literal(pending, "\n");

	char *rest = pending->start;

	if (form == RELAY_BYTES) {
		buffer_add(&output->w, rest, buffer_size(pending));
		rest = pending->pos;
	}
	for (char *end; (end = memchr(rest, '\n', pending->pos - rest)); rest = end + 1)
		put_line(relay, stream, relay->labels.items[index],
			 (struct bytes){ (u8 *)rest, end + 1 - rest });
	memmove(pending->start, rest, pending->pos - rest);
	pending->pos -= rest - pending->start;
	output_flush(output);
	if (output->ended)
		guest_close_stream(guest, stream);
}

static bool merges_tap(const struct relay *relay)
{
	return relay->forms[GUEST_STDOUT] == RELAY_TAP && relay->guests->count > 1;
}

void relay_print(void *context)
{
	struct relay *relay = context;
	bool is_first = !relay->labels.count, has_turn = true;

	if (!settle_labels(relay))
		return;
	if (is_first && merges_tap(relay))
		buffer_literal(&relay->outputs[GUEST_STDOUT]->w, "TAP version 13\n");
	for (size_t i = 0; i < relay->guests->count; i++) {
		for (int stream = 0; stream < GUEST_STREAMS; stream++)
			if (has_turn || relay->forms[stream] != RELAY_TAP)
				print_stream(relay, i, stream);
		has_turn &= relay->guests->items[i].end != GUEST_RUNS;
	}
}

void relay_finish(struct relay *relay)
{
	struct buffer *w = &relay->outputs[GUEST_STDOUT]->w;

	if (relay->forms[GUEST_STDOUT] != RELAY_TAP)
		return;
	for (size_t i = 0; i < relay->guests->count; i++) {
		const struct error *failure = relay->guests->items[i].failure;

		if (failure && merges_tap(relay))
			buffer_printf(w,
				      "not ok %u - %s: the guest runs to its end with no warning\n",
				      ++relay->points, relay->labels.items[i]);
		else if (failure)
			buffer_printf(w, "Bail out! %s\n", failure->message);
	}
	if (merges_tap(relay))
		buffer_printf(w, "1..%u\n", relay->points);
}

void relay_free(struct relay *relay)
{
	strings_free(&relay->labels);
}
