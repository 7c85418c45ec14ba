#include "lib/record/frame.h"

#include "lib/json/schema.h"

/* clang-format off */
const char frame_schema[] = SCHEMA_OBJECT("'name', 'offset', 'dso'",
	"'name': " SCHEMA_STRING_OR_NULL ", 'name_hex': " SCHEMA_HEX ", 'offset': " SCHEMA_INT64 ", "
	"'dso': " SCHEMA_STRING_OR_NULL ", 'dso_hex': " SCHEMA_HEX ", "
	"'file': " SCHEMA_STRING_OR_NULL ", 'file_hex': " SCHEMA_HEX ", "
	"'line': {'type': ['integer', 'null']}, 'inlined': {'const': true}");
/* clang-format on */

void frame_describe(const struct frame *frame, const char *key, struct values *out)
{
	size_t object = values_open(out, key, VALUE_OBJECT);

	values_text(out, "name", frame->name)->hex_key = "name_hex";
	values_number(out, "offset", VALUE_U64, frame->offset);
	values_text(out, "dso", frame->dso)->hex_key = "dso_hex";
	if (frame->has_source) {
		values_text(out, "file", frame->file)->hex_key = "file_hex";
		values_number(out, "line", frame->line ? VALUE_UNSIGNED : VALUE_NULL, frame->line);
	}
	if (frame->inlined)
		values_number(out, "inlined", VALUE_BOOL, true);
	values_close(out, object);
}
