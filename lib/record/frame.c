#include "lib/record/frame.h"

#include "lib/json/schema.h"

/* clang-format off */
const char frame_schema[] = SCHEMA_OBJECT("'name', 'offset', 'dso'",
	"'name': " SCHEMA_STRING_OR_NULL ", 'name_hex': " SCHEMA_HEX ", 'offset': " SCHEMA_INT64 ", "
	"'dso': " SCHEMA_STRING_OR_NULL ", 'dso_hex': " SCHEMA_HEX);
/* clang-format on */

void frame_describe(const struct frame *frame, const char *key, struct values *out)
{
	size_t object = values_open(out, key, VALUE_OBJECT);

	values_text(out, "name", frame->name)->hex_key = "name_hex";
	values_number(out, "offset", VALUE_U64, frame->offset);
	values_text(out, "dso", frame->dso)->hex_key = "dso_hex";
	values_close(out, object);
}
