/* The attr table: against the system's header, and as a round trip through JSON. */
#include "attr_parse.h"
#include "lib/abi/fields.h"
#include "lib/host/pmu.h"
#include "tests/unit/unit.h"

static const struct name_sources sources = { .pmu_root = PMU_ROOT };

/* Property: an attr that is printed and parsed is the same attr. */
static void check_round_trip(const struct attr *attr)
{
	AUTO_JSON json_t *printed = attr_to_json(attr, arch_host());
	AUTO_FREE char *text = json_dumps(printed, 0);
	AUTO_JSON json_t *read = json_loads(text, JSON_DECODE_INT_AS_REAL, NULL); /* as jq would */
	struct event *event = event_new();

	CHECK_OK(attr_parse(read, &sources, event));
	if (memcmp(&event->attr, attr, sizeof(*attr)))
		FAIL("changed: %s", text);
	event_free(event);
}

static void test_round_trips(void)
{
	u64 seed = 4, words[ATTR_SIZE / 8];
	struct attr attr;

	for (int i = 0; i < 5000; i++) {
		for (size_t j = 0; j < ARRAY_SIZE(words); j++) {
			u64 shape = unit_random(&seed);

			words[j] = shape % 3 ? unit_random(&seed) >> shape / 3 % 64 : 0;
		}
		memcpy(&attr, words, sizeof(attr));
		attr.type %= i % 2 ? 8 : ~0U;
		check_round_trip(&attr);
	}
}

static void test_each_bit_has_one_row(void)
{
	static const struct attr views[] = {
		{ 0 }, { PERF_TYPE_BREAKPOINT, .flags = ATTR_FREQ | ATTR_WATERMARK }
	};

	for (size_t i = 0; i < ARRAY_SIZE(views); i++) {
		for (unsigned int bit = 0; bit < 8 * ATTR_SIZE; bit++) {
			int rows = 0;

			for (const struct attr_field *f = attr_fields;
			     f < attr_fields + attr_field_count; f++)
				rows += attr_field_in_view(f, &views[i]) && bit >= f->bit &&
					bit < (unsigned int)f->bit + f->width;
			CHECK_EQUAL(rows, 1);
		}
	}
}

/* Prints C that asserts each position and constant, for a compiler that has the kernel's header. */
static void print_claims(void)
{
	const struct names *const families[] = {
		&type_names,
		&hardware_names,
		&software_names,
		&sample_names,
		&read_format_names,
		&branch_sample_names,
		&breakpoint_type_names,
		&breakpoint_length_names,
		&record_names,
		&cpu_mode_names,
		&context_names,
		&regs_abi_names,
	};

	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		for (size_t j = 0; j < families[i]->count; j++)
			printf("CONSTANT(%s, %lluULL)\n", families[i]->items[j].name,
			       families[i]->items[j].value);
	for (const struct attr_field *f = attr_fields; f < attr_fields + attr_field_count; f++)
		if (*f->name != '_' && strcmp(f->name, "flags"))
			printf("FIELD(%s, %u, %u)\n", f->name, f->bit, f->width);
}

int main(int argc, char **argv)
{
	(void)argv;
	if (argc > 1) {
		print_claims();
		return 0;
	}
	test_round_trips();
	test_each_bit_has_one_row();
	return 0;
}
