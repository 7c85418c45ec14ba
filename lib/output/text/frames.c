#include "lib/output/text/frames.h"

#include <stdio.h>

#include "lib/output/text/value.h"
#include "lib/record/frame.h"

static void write_hex(struct textw *tw, enum style style, const char *before, u64 number)
{
	textw_end(tw,
		  put_short_hex(stpcpy(textw_begin(tw, style, PUT_NUMBER_MAX), before), number));
}

static void write_source(struct textw *tw, const char *file, u32 line)
{
	char number[sizeof(":4294967295")];

	snprintf(number, sizeof(number), ":%u", line);
	text_write_bare(tw, STYLE_FAINT, bytes_of(file));
	if (line)
		textw_puts(tw, STYLE_FAINT, number);
}

void text_write_ip(struct textw *tw, const struct record *rec)
{
	const struct frame *symbol = rec->shown & SAMPLE_SYMBOL ? rec->symbol : NULL;

	if (!(rec->shown & PERF_SAMPLE_IP))
		return;
	text_write_key(tw, "ip");
	if (symbol && symbol->name) {
		text_write_string(tw, STYLE_NAME, bytes_of(symbol->name));
		write_hex(tw, STYLE_NAME, "+", symbol->offset);
	} else {
		write_hex(tw, STYLE_PLAIN, "", rec->sample.ip);
	}
	if (symbol) {
		text_write_key(tw, "dso");
		text_write_string(tw, STYLE_PLAIN, bytes_of(symbol->dso));
	}
	if (symbol && symbol->file) {
		text_write_key(tw, "source");
		write_source(tw, symbol->file, symbol->line);
	}
}

static void write_frame(struct textw *tw, const struct frame *frame, bool is_first)
{
	if (is_first)
		text_write_key(tw, "callchain");
	else
		textw_puts(tw, STYLE_FAINT, " < ");
	if (frame->name)
		text_write_bare(tw, STYLE_NAME, bytes_of(frame->name));
	else
		write_hex(tw, STYLE_PLAIN, "", frame->address);
	if (frame->inlined)
		textw_puts(tw, STYLE_FAINT, " (inlined)");
	if (frame->file) {
		textw_puts(tw, STYLE_FAINT, " at ");
		write_source(tw, basename(frame->file), frame->line);
	}
}

void text_write_stack(struct textw *tw, const struct record *rec)
{
	const struct bytes *chain = &rec->sample.callchain;

	if (rec->shown & SAMPLE_FRAMES) {
		for (size_t i = 0; i < rec->frame_count; i++)
			write_frame(tw, rec->frames[i], !i);
		if (rec->frames_cut) {
			text_write_key(tw, "frames_cut");
			textw_puts(tw, STYLE_PLAIN, rec->frames_cut);
		}
	} else if (rec->shown & PERF_SAMPLE_CALLCHAIN) {
		for (size_t at = 0, count = 0; at < chain->size; at += 8) {
			struct frame bare = { .address = load_u64(chain->data + at) };

			if (bare.address < PERF_CONTEXT_MAX)
				write_frame(tw, &bare, !count++);
		}
	}
}
