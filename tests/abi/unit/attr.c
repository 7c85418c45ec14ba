/* The attr table: against the system's header, and as a round trip through JSON. */
#include "attr_parse.h"
#include "lib/abi/fields.h"
#include "lib/host/pmu.h"
#include "lib/record/members.h"
#include "lib/request/attr_json.h"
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
	u64 seed = 4, words[ATTR_SIZE_MAX / 8];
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
		for (unsigned int bit = 0; bit < 8 * ATTR_SIZE_MAX; bit++) {
			int rows = 0;

			for (const struct attr_field *f = attr_fields;
			     f < attr_fields + attr_field_count; f++)
				rows += attr_field_in_view(f, &views[i]) && bit >= f->bit &&
					bit < (unsigned int)f->bit + f->width;
			CHECK_EQUAL(rows, 1);
		}
	}
}

/* The output gives the values of @parts without the prefixes that the header has. */
static void print_part_claims(const struct part *parts)
{
	static const char *const prefixes[][2] = {
		{ "type", "BR_" },
		{ "spec", "BR_" },
		{ "new_type_name", "BR_NEW_" },
		{ "priv", "BR_PRIV_" },
		{ "mem_op", "MEM_OP_" },
		{ "mem_lvl", "MEM_LVL_" },
		{ "mem_snoop", "MEM_SNOOP_" },
		{ "mem_lock", "MEM_LOCK_" },
		{ "mem_dtlb", "MEM_TLB_" },
		{ "mem_lvl_num", "MEM_LVLNUM_" },
		{ "mem_snoopx", "MEM_SNOOPX_" },
		{ "mem_blk", "MEM_BLK_" },
		{ "mem_hops_name", "MEM_" },
		{ "mem_region_name", "MEM_REGION_" },
	};

	for (const struct part *part = parts; part->name; part++)
		for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
			for (u64 n = 0; n < ARRAY_SIZE(part->names); n++)
				if (part->names[n] && !strcmp(part->name, prefixes[i][0]))
					printf("CONSTANT(PERF_%s%s, %lluULL)\n", prefixes[i][1],
					       part->names[n],
					       part->kind == PART_FLAGS ? BIT(n) : n);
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
		&attr_size_names,
		&cache_names,
		&cache_op_names,
		&cache_result_names,
		&transaction_names,
		&aux_flag_names,
		&bpf_event_names,
		&ksymbol_type_names,
		&ksymbol_flag_names,
	};

	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		for (size_t j = 0; j < families[i]->count; j++)
			printf("CONSTANT(%s, %lluULL)\n", families[i]->items[j].name,
			       families[i]->items[j].value);
	print_part_claims(branch_parts);
	print_part_claims(data_src_parts);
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
