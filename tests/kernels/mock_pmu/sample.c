/* The fields of a sample that only a PMU can give. Each is made from the hit's number. */
#include "mock.h"

#define BRANCHES 3

/* The workload's `poke` maps this page. */
#define DATA_PAGE 0x230000000000

struct branches {
	u64 stack[(sizeof(struct perf_branch_stack) + BRANCHES * sizeof(struct perf_branch_entry)) /
		  sizeof(u64)];
	u64 counters[BRANCHES];
};

static void add_branches(struct perf_sample_data *data, struct perf_event *event, u64 number,
			 struct branches *room)
{
	struct perf_branch_stack *stack = (struct perf_branch_stack *)room->stack;

	stack->nr = BRANCHES;
	stack->hw_idx = number;
	for (int i = 0; i < BRANCHES; i++) {
		stack->entries[i] = (struct perf_branch_entry){
			.from = 0x1000 * (i + 1) + number,
			.to = 0x10000 * (i + 1) + number,
			.mispred = i == 1,
			.predicted = i != 1,
			.cycles = 10 + i,
			.type = PERF_BR_COND + i,
		};
		room->counters[i] = 100 + i;
	}
	perf_sample_save_brstack(data, event, stack,
				 branch_sample_counters(event) ? room->counters : NULL);
}

static void add_memory_access(struct perf_sample_data *data, u64 number)
{
	data->addr = DATA_PAGE + number;
	data->data_src.val = PERF_MEM_S(OP, LOAD) | PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVL, L2) |
			     PERF_MEM_S(SNOOP, NONE) | PERF_MEM_S(TLB, MISS);
	data->weight.var1_dw = 1000 + number;
	data->weight.var2_w = 2;
	data->weight.var3_w = 3;
	data->txn = PERF_TXN_TRANSACTION | PERF_TXN_CONFLICT | number << PERF_TXN_ABORT_SHIFT;
	data->sample_flags |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT_TYPE |
			      PERF_SAMPLE_TRANSACTION;
}

bool sample_overflow(struct perf_event *event, u64 period, u64 number, bool bare,
		     struct pt_regs *regs)
{
	/* The RAW data has two fragments, of 6 bytes in all, which the perf core must pad. */
	__be16 low_bits = cpu_to_be16(number);
	struct perf_raw_frag second = { .data = &low_bits, .size = sizeof(low_bits) };
	struct perf_raw_record raw = { .frag = { .next = &second, .data = "mock", .size = 4 } };
	struct perf_sample_data data;
	struct branches branches;

	/* A field that the core forgets to fill in must not be zero by luck. */
	memset(&data, 0x5a, sizeof(data));
	perf_sample_data_init(&data, 0, period);
	if (!bare) {
		add_memory_access(&data, number);
		perf_sample_save_raw_data(&data, event, &raw);
		if (has_branch_stack(event))
			add_branches(&data, event, number, &branches);
	}
	return core.overflow(event, &data, regs);
}
