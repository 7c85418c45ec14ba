#include "lib/syscall/texts.h"

#include <fnmatch.h>
#include <limits.h>
#include <sys/socket.h>

#include "lib/base/utf8.h"
#include "lib/record/payload_field.h"
#include "lib/trace/notation.h"

/* The most texts of one call: execve's path, its arguments, and one that shows if argv goes on. */
#define TEXTS_MAX (TEXT_ARGV_MAX + 2)

#define FROM_KPROBE (-1)

struct thread_texts {
	struct call_text items[TEXTS_MAX];
	size_t count;
	struct call_text *awaits_copy; /* the path that the kernel is copying now, or null */
};

enum role {
	ROLE_UNKNOWN_YET,
	ROLE_OTHER,
	ROLE_ENTRY,
	ROLE_EXIT,
	ROLE_TRACEPOINT,
	ROLE_STRING,
	ROLE_COPY,
	ROLE_SOCKET,
};

struct texts {
	struct stage stage;
	struct idmap threads;
	enum role *roles; /* by source */
	size_t role_count;
	u64 whole_from; /* the end of the last gap, in which texts may have been lost */
	struct buffer scratch;
};

static void thread_free(void *value)
{
	struct thread_texts *thread = value;

	for (size_t i = 0; thread && i < thread->count; i++)
		free((void *)thread->items[i].bytes.data);
	free(thread);
}

static void forget(struct texts *texts, s32 tid)
{
	if (idmap_get(&texts->threads, (u32)tid))
		thread_free(idmap_remove(&texts->threads, (u32)tid));
}

const struct call_text *texts_find(const struct stage *stage, s32 tid, s32 call,
				   enum text_kind kind, u64 key)
{
	const struct thread_texts *thread =
		idmap_get(&((const struct texts *)stage)->threads, (u32)tid);

	for (size_t i = 0; thread && i < thread->count; i++) {
		const struct call_text *text = &thread->items[i];

		if (text->kind == kind && text->key == key &&
		    (text->call == FROM_KPROBE || text->call == call))
			return text;
	}
	return NULL;
}

static void set_bytes(struct call_text *text, struct bytes bytes)
{
	text->bytes.size = bytes.size;
	text->bytes.data =
		bytes.data ? memcpy(mem_alloc(bytes.size + 1), bytes.data, bytes.size) : NULL;
}

static void keep(struct texts *texts, const struct record *rec, struct call_text text)
{
	struct thread_texts *thread = idmap_get(&texts->threads, (u32)rec->sample.tid);

	if (!thread)
		idmap_put(&texts->threads, (u32)rec->sample.tid,
			  thread = mem_alloc(sizeof(*thread)));
	thread->awaits_copy = NULL;
	if (thread->count == TEXTS_MAX || rec->sample.time <= texts->whole_from)
		return;
	set_bytes(&text, text.bytes);
	if (text.kind == TEXT_PATH && text.call == FROM_KPROBE)
		thread->awaits_copy = &thread->items[thread->count];
	thread->items[thread->count++] = text;
}

/*
 * Cuts @text to the part that can be trusted. A tracepoint ends a text that it has cut with "...".
 * It also turns control characters and the bytes 0x80 to 0x9f into dots. If such a dot has broken a
 * UTF-8 character, the text is cut before that character. Any other dot may or may not be real, so
 * it sets ->is_uncertain.
 */
static void keep_certain_part(struct call_text *text)
{
	const u8 *data = text->bytes.data;
	size_t size = text->bytes.size, good = 0;
	u32 code;

	if (size >= strlen("...") && !memcmp(data + size - 3, "...", 3))
		size -= strlen("...");
	for (size_t length; good < size && (length = utf8_read(data + good, size - good, &code));)
		good += length;
	text->is_cut = good < text->bytes.size;
	text->is_uncertain = good && memchr(data, '.', good);
	text->bytes.size = good;
}

/* The text of the argument NAME is in the field __NAME_val. */
static void take_tracepoint(struct texts *texts, const struct record *rec)
{
	const struct trace_format *format = rec->source->format;

	forget(texts, rec->sample.tid);
	for (size_t i = 0; i < format->field_count; i++) {
		const struct trace_field *field = &format->fields[i];
		struct bytes value;

		if (field->kind != FIELD_TEXT || fnmatch("__?*_val", field->name, 0) ||
		    !field_locate(field, rec->sample.raw, &value) || !value.size)
			continue;

		AUTO_FREE char *argument = mem_strndup(field->name + strlen("__"),
						       strlen(field->name) - strlen("___val"));
		struct call_text text = { TEXT_PATH, payload_field_number(rec, argument),
					  (s32)payload_field_number(rec, "__syscall_nr"),
					  .bytes = bytes_text(value) };

		keep_certain_part(&text);
		keep(texts, rec, text);
	}
}

/* A kprobe fetches up to PATH_MAX bytes, with the NUL. */
static void take_string(struct texts *texts, const struct record *rec)
{
	struct bytes value = payload_field_bytes(rec, TEXT_FIELD_TEXT);
	struct call_text text = { TEXT_PATH, payload_field_number(rec, TEXT_FIELD_ADDRESS),
				  FROM_KPROBE };

	if (value.size)
		text.bytes = bytes_text(value);
	text.is_cut = text.bytes.size >= PATH_MAX - 1;
	if (payload_field_bytes(rec, TEXT_FIELD_ARGV_INDEX).size) {
		text.kind = TEXT_ARGV;
		text.ends_argv = !text.key && !value.size;
		text.key = payload_field_number(rec, TEXT_FIELD_ARGV_INDEX);
	}
	keep(texts, rec, text);
}

/*
 * Takes the kernel's copy of a path from a kretprobe's sample. The call used that copy, and it can
 * be read even if the user's page was not in memory at the kprobe.
 */
static void take_copy(struct texts *texts, const struct record *rec)
{
	struct thread_texts *thread = idmap_get(&texts->threads, (u32)rec->sample.tid);
	struct call_text *text = thread ? TAKE(thread->awaits_copy) : NULL;
	struct bytes value = payload_field_bytes(rec, TEXT_FIELD_COPY);

	if (!text || !value.size)
		return;
	free((void *)text->bytes.data);
	set_bytes(text, bytes_text(value));
	text->is_cut = false;
}

/*
 * An abstract address starts with a NUL, which is shown as "@", and takes all of its bytes. A path
 * that starts with "@" would pass for one, so it is left out.
 */
static void write_unix_address(struct bytes path, struct buffer *out)
{
	if (path.size && !*path.data) {
		buffer_literal(out, "@");
		buffer_add(out, path.data + 1, path.size - 1);
	} else if (path.size && *path.data != '@') {
		buffer_add(out, path.data, bytes_text(path).size);
	}
}

static void take_socket(struct texts *texts, const struct record *rec)
{
	struct bytes address = payload_field_bytes(rec, TEXT_FIELD_SOCKET);
	struct buffer *out = &texts->scratch;

	address.size = min_u64(address.size, payload_field_number(rec, TEXT_FIELD_SOCKET_SIZE));
	buffer_clear(out);
	if (address.size >= sizeof(u16) && load_u16(address.data) == AF_UNIX)
		write_unix_address((struct bytes){ address.data + 2, address.size - 2 }, out);
	else
		notation_bytes("pISpc", address, out);
	if (buffer_size(out))
		keep(texts, rec,
		     (struct call_text){ TEXT_SOCKET, 0, FROM_KPROBE, .bytes = buffer_view(out) });
}

static enum role find_role(const struct trace_format *format)
{
	if (!format)
		return ROLE_OTHER;
	if (!strcmp(format->system, "raw_syscalls"))
		return strcmp(format->name, "sys_exit") ? ROLE_ENTRY : ROLE_EXIT;
	if (!strcmp(format->system, "syscalls") && !fnmatch("sys_enter_*", format->name, 0))
		return ROLE_TRACEPOINT;
	if (trace_format_field(format, TEXT_FIELD_TEXT))
		return ROLE_STRING;
	if (trace_format_field(format, TEXT_FIELD_COPY))
		return ROLE_COPY;
	return trace_format_field(format, TEXT_FIELD_SOCKET) ? ROLE_SOCKET : ROLE_OTHER;
}

static enum role role_of(struct texts *texts, const struct source *source)
{
	while (texts->role_count <= source->index)
		(void)MEM_PUSH(texts->roles, texts->role_count);
	if (!texts->roles[source->index])
		texts->roles[source->index] = find_role(source->format);
	return texts->roles[source->index];
}

/*
 * At raw_syscalls:sys_enter, forgets stale texts. A text from the call's own tracepoint is kept,
 * since that may fire first. A kprobe always fires later, so a text from a kprobe belongs to an
 * earlier call, which the kernel's filter left out.
 */
static void begin_call(struct texts *texts, s32 tid)
{
	const struct thread_texts *thread = idmap_get(&texts->threads, (u32)tid);

	if (thread && thread->count && thread->items->call == FROM_KPROBE)
		forget(texts, tid);
}

static void texts_own_record(struct stage *stage, struct record *rec)
{
	const struct value *tid = value_member(rec->members, "tid");

	if ((rec->type == PERF_RECORD_EXIT || rec->type == PERF_RECORD_FORK) && tid)
		forget((struct texts *)stage, (s32)tid->number);
}

static void texts_record(struct stage *stage, struct record *rec)
{
	struct texts *texts = (struct texts *)stage;
	const bool is_sample = rec->type == PERF_RECORD_SAMPLE && !rec->error && rec->payload_fits;
	const enum role role = is_sample ? role_of(texts, rec->source) : ROLE_OTHER;

	if (role < ROLE_TRACEPOINT)
		stage_pass(stage, rec);
	else
		stage_leave_out(stage, rec, LEFT_OUT_UNSELECTED);
	if (role == ROLE_ENTRY)
		begin_call(texts, rec->sample.tid);
	else if (role == ROLE_EXIT)
		forget(texts, rec->sample.tid);
	else if (role == ROLE_TRACEPOINT)
		take_tracepoint(texts, rec);
	else if (role == ROLE_STRING)
		take_string(texts, rec);
	else if (role == ROLE_COPY)
		take_copy(texts, rec);
	else if (role == ROLE_SOCKET)
		take_socket(texts, rec);
	else if (!is_sample)
		texts_own_record(stage, rec);
}

/*
 * Forgets all texts, except at the gap that ends the run: the unfinished calls still need theirs.
 */
static void texts_gap(struct stage *stage, const struct gap *gap)
{
	struct texts *texts = (struct texts *)stage;

	if (gap->to == GAP_FOR_EVER)
		return;
	idmap_clear(&texts->threads, thread_free);
	texts->whole_from = max_u64(texts->whole_from, gap->to);
}

static void texts_free(struct stage *stage)
{
	struct texts *texts = (struct texts *)stage;

	idmap_clear(&texts->threads, thread_free);
	buffer_free(&texts->scratch);
	free(texts->roles);
	free(texts);
}

struct stage *texts_stage_new(struct stage *next)
{
	static const struct stage_ops ops = { .record = texts_record,
					      .own_record = texts_own_record,
					      .gap = texts_gap,
					      .free = texts_free };
	struct texts *texts = mem_alloc(sizeof(*texts));

	texts->stage = stage_before(next, &ops);
	return &texts->stage;
}
