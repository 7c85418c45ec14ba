#include "lib/emit/emit.h"
#include "lib/record/layouts.h"
#include "lib/record/synthetic.h"

struct body {
	const struct emitter *e;
	const struct source *source;
	bool synthetic;
	struct cursor c;
	u64 last, before_last; /* the numbers that size an array */
};

static u64 remember(struct body *body, u64 number)
{
	body->before_last = body->last;
	return body->last = number;
}

static void emit_namespaces(struct buffer *w, struct bytes entries)
{
	jsonw_open(w, '[');
	for (size_t at = 0; at < entries.size; at += 16) {
		jsonw_open(w, '{');
		if (layout_namespace(at / 16)) {
			jsonw_key(w, "name");
			jsonw_string(w, layout_namespace(at / 16));
		}
		jsonw_key(w, "dev");
		jsonw_u64(w, load_u64(entries.data + at));
		jsonw_key(w, "inode");
		jsonw_u64(w, load_u64(entries.data + at + 8));
		jsonw_close(w, '}');
	}
	jsonw_close(w, ']');
}

/* A counting event's total always has its times, if the kernel was asked for them. */
static void emit_read(struct body *body)
{
	const u64 times = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	const struct source *source = body->source;
	const struct attr *attr =
		body->synthetic ? synthetic_attr(PERF_RECORD_READ) : &source->attr;
	struct counts counts = counts_open(&body->c, attr->read_format);

	emit_counts(body->e, source, &counts,
		    source->asked.read_format |
			    (body->synthetic ? source->attr.read_format & times : 0));
}

static void emit_value(struct body *body, enum member_kind kind)
{
	struct buffer *w = body->e->w;
	struct cursor *c = &body->c;
	struct bytes id;

	switch (kind) {
	case MEMBER_U16:
		return jsonw_u32(w, remember(body, cursor_u16(c)));
	case MEMBER_U32:
		return jsonw_u32(w, cursor_u32(c));
	case MEMBER_PID:
		return jsonw_s32(w, (s32)cursor_u32(c));
	case MEMBER_U64:
		return jsonw_u64(w, remember(body, cursor_u64(c)));
	case MEMBER_TIME:
		w->pos = put_time(buffer_reserve(w, PUT_NUMBER_MAX), body->e, cursor_u64(c));
		return;
	case MEMBER_ADDRESS:
		return jsonw_address(w, cursor_u64(c));
	case MEMBER_TAG:
		return jsonw_hex(w, cursor_bytes(c, 8));
	case MEMBER_ADDRESSES:
		return emit_callchain(w, cursor_array(c, body->last, 8));
	case MEMBER_NAMESPACES:
		return emit_namespaces(w, cursor_array(c, body->last, 16));
	case MEMBER_BUILD_ID_SIZE:
		return jsonw_u32(w, remember(body, cursor_u32(c) & 0xff));
	case MEMBER_BUILD_ID:
		id = cursor_bytes(c, BUILD_ID_MAX);
		return jsonw_hex(w, (struct bytes){ id.data, min_u64(id.size, body->last) });
	default:
		return jsonw_hex(w, cursor_bytes(c, body->before_last + body->last));
	}
}

static bool is_present(const struct member *member, const struct record *rec, bool synthetic)
{
	if (synthetic && rec->type == PERF_RECORD_READ)
		return member->kind == MEMBER_COUNTS;
	return member->when == WHEN_ALWAYS ||
	       (member->when == WHEN_BUILD_ID) == !!(rec->misc & PERF_RECORD_MISC_MMAP_BUILD_ID);
}

bool emit_body(const struct emitter *e, const struct source *source, const struct record *rec,
	       bool synthetic)
{
	struct body body = { e, source, synthetic, cursor_over(rec->body) };
	struct buffer *w = e->w;

	for (const struct member *m = record_layouts[rec->type].members; m->name; m++) {
		size_t before = buffer_size(w);

		if (!is_present(m, rec, synthetic))
			continue;
		if (m->kind == MEMBER_TEXT) {
			jsonw_text(w, m->name, cursor_string(&body.c));
		} else if (m->kind == MEMBER_COUNTS) {
			emit_read(&body);
		} else {
			jsonw_name(w, m->name);
			emit_value(&body, m->kind);
		}
		if (body.c.overrun) {
			w->pos = w->start + before;
			return false;
		}
	}
	return true;
}
