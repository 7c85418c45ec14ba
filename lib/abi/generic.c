#include "lib/abi/generic.h"

#include <string.h>

static const struct {
	u32 type, config;
	const char *name, *alias;
} events[] = {
	{ PERF_TYPE_HARDWARE, 0, "cycles", "cpu-cycles" },
	{ PERF_TYPE_HARDWARE, 1, "instructions" },
	{ PERF_TYPE_HARDWARE, 2, "cache-references" },
	{ PERF_TYPE_HARDWARE, 3, "cache-misses" },
	{ PERF_TYPE_HARDWARE, 4, "branches", "branch-instructions" },
	{ PERF_TYPE_HARDWARE, 5, "branch-misses" },
	{ PERF_TYPE_HARDWARE, 6, "bus-cycles" },
	{ PERF_TYPE_HARDWARE, 7, "stalled-cycles-frontend", "idle-cycles-frontend" },
	{ PERF_TYPE_HARDWARE, 8, "stalled-cycles-backend", "idle-cycles-backend" },
	{ PERF_TYPE_HARDWARE, 9, "ref-cycles" },
	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, "cpu-clock" },
	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, "task-clock" },
	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, "page-faults", "faults" },
	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, "context-switches", "cs" },
	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS, "cpu-migrations", "migrations" },
	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN, "minor-faults" },
	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ, "major-faults" },
	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_ALIGNMENT_FAULTS, "alignment-faults" },
	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_EMULATION_FAULTS, "emulation-faults" },
	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, "dummy" },
	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_BPF_OUTPUT, "bpf-output" },
	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CGROUP_SWITCHES, "cgroup-switches" },
};

/* A cache event's config holds a cache, an operation and whether it missed, a byte each. */
static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
				      "iTLB",	   "branch",	"node" };
static const char *const outcomes[][2] = {
	{ "loads", "load-misses" },
	{ "stores", "store-misses" },
	{ "prefetches", "prefetch-misses" },
};

#define CACHE_EVENTS (ARRAY_SIZE(caches) * ARRAY_SIZE(outcomes) * 2)

static u64 cache_config(size_t number)
{
	return number / 6 | number / 2 % 3 << 8 | number % 2 << 16;
}

static char *cache_name(size_t number)
{
	return mem_printf("%s-%s", caches[number / 6], outcomes[number / 2 % 3][number % 2]);
}

/* If *@text starts with one of @words, a list such as "load|loads", skips it and returns true. */
static bool take_word(const char **text, const char *words)
{
	for (size_t length; (length = strcspn(words, "|")); words += length + !!words[length]) {
		if (strncasecmp(*text, words, length))
			continue;

		const char *end = *text + length;

		if (!*end || (*end == '-' && end[1])) {
			*text = end + !!*end;
			return true;
		}
	}
	return false;
}

/*
 * Skips a word that is in one of @lists, and returns that list's index, or @count if none has it.
 */
static u64 take_choice(const char **text, const char *const *lists, size_t count)
{
	size_t i = 0;

	while (i < count && !take_word(text, lists[i]))
		i++;
	return i;
}

/* perf takes a cache, then an operation and a result in either order, each of them optional. */
static bool parse_cache(const char *name, u64 *config)
{
	static const char *const kinds[] = { "L1-dcache|L1-data|l1-d|l1d",
					     "L1-icache|L1-instruction|l1-i|l1i",
					     "LLC|L2",
					     "dTLB|d-tlb|Data-TLB",
					     "iTLB|i-tlb|Instruction-TLB",
					     "branch|branches|bpu|btb|bpc",
					     "node" };
	static const char *const operations[] = {
		"load|loads|read", "store|stores|write",
		"prefetch|prefetches|speculative-read|speculative-load"
	};
	static const char *const results[] = { "refs|reference|ops|access", "miss|misses" };
	u64 kind = take_choice(&name, kinds, ARRAY_SIZE(kinds));
	u64 operation = take_choice(&name, operations, ARRAY_SIZE(operations));
	u64 result = take_choice(&name, results, ARRAY_SIZE(results));

	if (operation == ARRAY_SIZE(operations))
		operation = take_choice(&name, operations, ARRAY_SIZE(operations));
	*config =
		kind | operation % ARRAY_SIZE(operations) << 8 | result % ARRAY_SIZE(results) << 16;
	return kind < ARRAY_SIZE(kinds) && !*name;
}

static bool found(struct attr *attr, u32 type, u64 config)
{
	attr->type = type;
	attr->config = config;
	return true;
}

bool generic_find(const char *name, struct attr *attr)
{
	const char *code = *name != 'r' ? "" : strncmp(name, "r0x", 3) ? name + 1 : name + 3;
	size_t digits = strspn(code, "0123456789abcdefABCDEF");
	u64 config;

	if (digits && digits <= 16 && !code[digits])
		return found(attr, PERF_TYPE_RAW, strtoull(code, NULL, 16));
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		if (!strcasecmp(name, events[i].name) ||
		    (events[i].alias && !strcasecmp(name, events[i].alias)))
			return found(attr, events[i].type, events[i].config);
	return parse_cache(name, &config) && found(attr, PERF_TYPE_HW_CACHE, config);
}

void generic_list(struct strings *names, bool aliases)
{
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		strings_add(names, mem_strdup(events[i].name));
		if (aliases && events[i].alias)
			strings_add(names, mem_strdup(events[i].alias));
	}
	for (size_t i = 0; i < CACHE_EVENTS; i++)
		strings_add(names, cache_name(i));
}

char *generic_name(const struct attr *attr, const char *pmu)
{
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		if (attr->type == events[i].type && attr->config == events[i].config)
			return mem_strdup(events[i].name);
	for (size_t i = 0; attr->type == PERF_TYPE_HW_CACHE && i < CACHE_EVENTS; i++)
		if (attr->config == cache_config(i))
			return cache_name(i);
	if (attr->type == PERF_TYPE_RAW)
		return mem_printf("r%llx", attr->config);
	if (attr->type == PERF_TYPE_BREAKPOINT)
		return mem_printf("mem:0x%llx/%llu:%s%s%s", attr->config1, attr->config2,
				  attr->bp_type & HW_BREAKPOINT_R ? "r" : "",
				  attr->bp_type & HW_BREAKPOINT_W ? "w" : "",
				  attr->bp_type & HW_BREAKPOINT_X ? "x" : "");
	if (pmu)
		return mem_printf("%s/config=0x%llx/", pmu, attr->config);
	return mem_printf("type-%u/config=0x%llx/", attr->type, attr->config);
}
