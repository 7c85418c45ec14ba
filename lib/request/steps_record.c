#include "lib/request/steps_record.h"

#include "lib/abi/perf.h"
#include "lib/json/schema.h"
#include "lib/record/sample_values.h"

#define FIELD(name, kind) \
	{ \
#name, offsetof(struct mmap_page, name), kind, \
			sizeof(((struct mmap_page *)0)->name) \
	}
#define SMALL(name) FIELD(name, VALUE_UNSIGNED)
#define WORD(name) FIELD(name, VALUE_U64)
#define CAPABILITY(name, bit) \
	{ \
		name, offsetof(struct mmap_page, capabilities), VALUE_BOOL, 8, bit \
	}

/* clang-format off */
const struct page_field page_fields[] = {
	SMALL(version), SMALL(compat_version), SMALL(lock), SMALL(index),
	FIELD(offset, VALUE_S64), WORD(time_enabled), WORD(time_running), WORD(capabilities),
	CAPABILITY("cap_bit0", 0), CAPABILITY("cap_bit0_is_deprecated", 1),
	CAPABILITY("cap_user_rdpmc", 2), CAPABILITY("cap_user_time", 3),
	CAPABILITY("cap_user_time_zero", 4), CAPABILITY("cap_user_time_short", 5),
	SMALL(pmc_width), SMALL(time_shift), SMALL(time_mult), WORD(time_offset), WORD(time_zero),
	SMALL(size), WORD(time_cycles), WORD(time_mask),
	WORD(data_head), WORD(data_tail), WORD(data_offset), WORD(data_size),
	WORD(aux_head), WORD(aux_tail), WORD(aux_offset), WORD(aux_size),
	{ NULL }
};
/* clang-format on */

const char *const poll_bit_names[POLL_BITS] = { "POLLIN",  "POLLPRI", "POLLOUT",
						"POLLERR", "POLLHUP", "POLLNVAL" };

static json_t *page_schema(void)
{
	json_t *fields = json_object();

	for (const struct page_field *f = page_fields; f->name; f++) {
		const char *number = f->size == sizeof(u64) ? SCHEMA_INT64 : SCHEMA_INTEGER;

		json_object_set_new(
			fields, f->name,
			schema_literal(f->kind == VALUE_BOOL ? SCHEMA_BOOLEAN : number));
	}
	return schema_object(fields, NULL);
}

static json_t *revents_schema(void)
{
	json_t *names = json_array();

	for (size_t bit = 0; bit < POLL_BITS; bit++)
		json_array_append_new(names, json_string(poll_bit_names[bit]));
	return schema_array(json_pack("{so}", "enum", names));
}

/* clang-format off */
static const char common_members[] = "{"
	"'step': " SCHEMA_INTEGER ", 'do': " SCHEMA_STRING ", 'tid': " SCHEMA_INTEGER ", "
	"'inner': " SCHEMA_ARRAY(SCHEMA_INTEGER) ", 'round': " SCHEMA_INTEGER ", "
	"'in': " SCHEMA_STRING ", 'copy': " SCHEMA_INTEGER ", "
	"'cpu': " SCHEMA_INTEGER ", 'ret': " SCHEMA_INTEGER ", 'errno': " SCHEMA_STRING ", "
	"'message': " SCHEMA_STRING ", 'hint': " SCHEMA_STRING ", 'unmet': {'const': true}}";

static const struct {
	const char *name, *text;
	json_t *(*make)(void);
} added_members[] = {
	[ADDS_ATTR_SIZE] = { "attr_size", SCHEMA_INTEGER },
	[ADDS_ID] = { "id", SCHEMA_INT64 },
	[ADDS_READ] = { "read", SCHEMA_OBJECT("", SCHEMA_COUNTS) },
	[ADDS_PAGE] = { "page", .make = page_schema },
	[ADDS_VALUE] = { "value", SCHEMA_INT64 },
	[ADDS_REVENTS] = { "revents", .make = revents_schema },
	[ADDS_RECORDS] = { "records", SCHEMA_INTEGER },
	[ADDS_STATUS] = { "status", SCHEMA_INTEGER },
	[ADDS_IDS] = { "ids", SCHEMA_ARRAY(SCHEMA_INTEGER) },
	[ADDS_ROUNDS] = { "rounds", SCHEMA_INTEGER },
};
/* clang-format on */

json_t *step_record_schema(enum step_id id)
{
	json_t *members = schema_literal(common_members);

	for (size_t adds = ADDS_NOTHING + 1; adds < ARRAY_SIZE(added_members); adds++) {
		const char *text = added_members[adds].text;

		if (id == STEP_KIND_COUNT || step_kinds[id].adds == adds)
			json_object_set_new(members, added_members[adds].name,
					    text ? schema_literal(text)
						 : added_members[adds].make());
	}
	if (id == STEP_KIND_COUNT || id == STEP_repeat)
		json_object_set_new(members, "matched", schema_literal(SCHEMA_BOOLEAN));
	return schema_object(members, "['step', 'do', 'ret']");
}
