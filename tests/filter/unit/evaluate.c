/* Filters that perf2json evaluates itself, on one hit. */
#include "lib/filter/evaluate.h"

#include "tests/unit/filter_case.h"

static const char *const true_filters[] = {
	"pid == -5 && pid < 0 && pid >= -5 && pid != 5 && pid == 0xfffffffb",
	"dfd == -100 && dfd == AT_FDCWD && dfd < 0 && dfd & 0x100000000",
	"flags & O_RDONLY && flags & O_CREAT|O_EXCL && flags == O_CREAT",
	"pid == 1 || dfd < 0 && !(on == 1 || cpu != 3)",
	"name == 'abc' && name ~ '*c' && name ~ '[^b]?c' && name ~ '!b*'",
	"comm == 'perf2json-workload' && comm ~ 'perf2json-worklo*'",
	"cpu & 1 && cpu & CPUS{0,2-3} && kind > -1 && kind != 65536",
	"why == $PID && daddr == 0x0100007f",
};

static const char *const false_filters[] = {
	"dfd > 2",
	"pid > -5",
	"flags & O_WRONLY",
	"!(pid < 0 || on == 1)",
	"pid < 0 && on == 1",
	"name == 'ab'",
	"name ~ 'a?'",
	"kind < 0",
	"why != $PID",
	"cpu == CPUS{0-2}",
};

static const char *const not_evaluated[] = {
	"filename.ustring == 'a'",
	"site == vfs_read",
	"mask & CPUS{1}",
	"nothing == 1",
	"pid ==",
	"list == 1",
};

static bool holds(const char *text, const struct filter_scope *scope, const struct filter_hit *hit)
{
	struct filter_evaluator *evaluator = filter_evaluator_new(text, scope);

	if (!evaluator)
		FAIL("cannot evaluate: %s", text);

	bool outcome = filter_evaluate(evaluator, hit);

	filter_evaluator_free(evaluator);
	return outcome;
}

int main(void)
{
	AUTO_TRACE_FORMAT struct trace_format *format = filter_case_format();
	struct filter_scope scope = { format, &(struct numbers){ (int[]){ 7, 9 }, 2 } };
	u8 payload[104] = { [48] = 'a', 'b', 'c', [56] = 127, 0, 0, 1 };
	struct filter_hit hit = { { payload, sizeof(payload) }, 3, "perf2json-workl" };

	memcpy(payload + 4, &(s32){ -5 }, 4);
	memcpy(payload + 8, &(u64){ 0x1234ffffff9c }, 8);
	memcpy(payload + 24, &(u64){ 0100 }, 8);
	memcpy(payload + 40, &(s32){ 9 }, 4);
	for (size_t i = 0; i < ARRAY_SIZE(true_filters); i++)
		if (!holds(true_filters[i], &scope, &hit))
			FAIL("false: %s", true_filters[i]);
	for (size_t i = 0; i < ARRAY_SIZE(false_filters); i++)
		if (holds(false_filters[i], &scope, &hit))
			FAIL("true: %s", false_filters[i]);
	for (size_t i = 0; i < ARRAY_SIZE(not_evaluated); i++)
		CHECK(!filter_evaluator_new(not_evaluated[i], &scope));
	return 0;
}
