/* A decoder and a sink whose output stays in memory, for tests of records made by hand. */
#pragma once

#include "decode.h"
#include "lib/output/sink.h"
#include "tests/unit/unit.h"

/* Set ->options and add the sources, then call sink_case_begin(). Zeroed, it prints plain JSON. */
struct sink_case {
	struct options options;
	struct catalog catalog;
	struct output output;
	struct warnings warnings;
	struct ledger ledger;
	struct decoder *decoder;
	struct stage *sink;
	struct record rec; /* the last one */
};

static inline void sink_case_begin(struct sink_case *c, const struct kernel_lookup *kernel)
{
	c->catalog.arch = c->catalog.arch ?: arch_find("x86_64");
	c->output.fd = memfd_create("lines", MFD_CLOEXEC);
	c->decoder = decoder_new(&(struct decode_options){
		.catalog = &c->catalog,
		.raw_fields = c->options.raw != RAW_BYTES,
		.raw_bytes = c->options.raw != RAW_FIELDS,
		.names = c->options.names,
		.kernel = kernel ? *kernel : (struct kernel_lookup){ 0 },
	});
	c->sink = sink_new(&c->options, &c->output, &c->warnings, &c->ledger);
	chain_begin(c->sink, &(struct run_info){ .catalog = &c->catalog });
}

/* What has been written since the last call, less its last newline. It lasts until the next. */
static inline const char *sink_case_text(struct sink_case *c)
{
	struct buffer *w = &c->output.w;

	output_flush(&c->output);

	ssize_t size = lseek(c->output.fd, 0, SEEK_CUR);

	CHECK(pread(c->output.fd, buffer_reserve(w, size), size, 0) == size);
	w->pos += size;
	lseek(c->output.fd, 0, SEEK_SET);
	return unit_text(w);
}

static inline void sink_case_decode(struct sink_case *c, const struct source *source,
				    const u8 *data)
{
	decoder_decode(c->decoder, source, data, false, &c->rec);
	decoder_add_names(c->decoder, &c->rec);
}

static inline const char *sink_case_print(struct sink_case *c)
{
	chain_record(c->sink, &c->rec);
	return sink_case_text(c);
}

/* Adds a source whose samples are a payload and nothing else. */
static inline struct source *sink_case_tracepoint(struct sink_case *c,
						  const struct trace_format *format)
{
	struct source *source =
		catalog_add(&c->catalog, "a:b", &(struct attr){ .sample_type = PERF_SAMPLE_RAW });

	source->format = format;
	return source;
}

/* Prints a sample of the first source, which is such a one. It ends at an inaccessible page. */
static inline const char *sink_case_payload(struct sink_case *c, struct bytes payload)
{
	AUTO_BUFFER struct buffer wire = { 0 };
	u32 size = min_u64(payload.size, 60000);

	buffer_add(&wire, &(struct record_header){ PERF_RECORD_SAMPLE, 0, 12 + size }, 8);
	buffer_add(&wire, &size, 4);
	if (size)
		buffer_add(&wire, payload.data, size);
	sink_case_decode(c, c->catalog.sources[0], unit_guarded(wire.start, buffer_size(&wire)));
	return sink_case_print(c);
}

/* The member @key of a line's "sample", which must be strict JSON. */
static inline json_t *sink_case_member(const char *line, const char *key)
{
	AUTO_JSON json_t *json = json_loads(
		line, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL);

	CHECK(json_is_object(json_object_get(json, "sample")));
	return json_incref(json_object_get(json_object_get(json, "sample"), key));
}

/* The text of the flat object under @key. The caller frees it. */
static inline char *sink_case_object(const char *line, const char *key)
{
	AUTO_FREE char *label = mem_printf("\"%s\":{", key);
	const char *start = strstr(line, label);
	json_error_t end;

	CHECK(start);
	start += strlen(label) - 1;
	json_decref(json_loads(start, JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, &end));
	return mem_strndup(start, end.position);
}

static inline void sink_case_free(struct sink_case *c)
{
	chain_free(c->sink);
	decoder_free(c->decoder);
	catalog_free(&c->catalog);
	warnings_free(&c->warnings);
	buffer_free(&c->output.w);
	free(c->output.ends);
	close(c->output.fd);
}

#define AUTO_SINK_CASE AUTO(sink_case_free)
