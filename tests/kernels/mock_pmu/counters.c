/*
 * The PMU "mock": four counters on each CPU. As with hardware, a count reaches its event only when
 * it overflows or the core reads or stops it, and nothing is counted while the PMU is disabled. A
 * call that the core must not make draws a warning, which fails the guest.
 */
#include <linux/module.h>

#include "mock.h"

#define COUNTERS 4

#define CONFIG_EVENT GENMASK_ULL(7, 0)
#define CONFIG_ALONE BIT_ULL(8)
#define CONFIG_BARE BIT_ULL(9)
#define CONFIG_ALL GENMASK_ULL(9, 0)

enum {
	EVENT_HITS,
	EVENT_ODD,
	EVENT_SWITCHES,
	EVENT_MAPPINGS,
	EVENT_COUNT
};

struct bank {
	struct perf_event *events[COUNTERS];
	u64 unread[COUNTERS];
	bool is_disabled;
	unsigned int transaction; /* PERF_PMU_TXN_*, or 0 */
};

static DEFINE_PER_CPU(struct bank, banks);

static unsigned int kind_of(const struct perf_event *event)
{
	return event->attr.config & CONFIG_EVENT;
}

static int check_period(struct perf_event *event, u64 period)
{
	return !event->attr.freq && period < event->attr.config1 ? -EINVAL : 0;
}

static int counters_needed(struct perf_event *event)
{
	struct perf_event *leader = event->group_leader, *member;
	int count = 1;

	if (leader == event)
		return count;
	count += leader->pmu == &counters_pmu;
	for_each_sibling_event(member, leader) count += member->pmu == &counters_pmu;
	return count;
}

static int counter_init(struct perf_event *event)
{
	if (event->attr.type != counters_pmu.type)
		return -ENOENT;
	if (event->attr.config & ~CONFIG_ALL || kind_of(event) >= EVENT_COUNT ||
	    counters_needed(event) > COUNTERS)
		return -EINVAL;
	if (!is_sampling_event(event))
		return 0;
	if (kind_of(event) != EVENT_HITS && kind_of(event) != EVENT_ODD)
		return -EOPNOTSUPP;
	return check_period(event, event->attr.sample_period);
}

static void counter_read(struct perf_event *event)
{
	struct bank *bank = this_cpu_ptr(&banks);

	if (WARN_ON_ONCE(bank->events[event->hw.idx] != event))
		return;
	local64_add(bank->unread[event->hw.idx], &event->count);
	bank->unread[event->hw.idx] = 0;
}

static void begin_period_if_spent(struct hw_perf_event *hw)
{
	if (local64_read(&hw->period_left) > 0)
		return;
	hw->last_period = hw->sample_period;
	local64_set(&hw->period_left, hw->sample_period);
}

static void counter_start(struct perf_event *event, int flags)
{
	WARN_ON_ONCE(!(event->hw.state & PERF_HES_STOPPED));
	begin_period_if_spent(&event->hw);
	event->hw.state = 0;
	perf_event_update_userpage(event);
}

static void counter_stop(struct perf_event *event, int flags)
{
	event->hw.state |= PERF_HES_STOPPED;
	if (flags & PERF_EF_UPDATE)
		counter_read(event);
}

static int counter_add(struct perf_event *event, int flags)
{
	struct bank *bank = this_cpu_ptr(&banks);
	int index = 0;

	WARN_ON_ONCE(!bank->is_disabled || bank->transaction != PERF_PMU_TXN_ADD);
	while (index < COUNTERS && bank->events[index])
		index++;
	if (index == COUNTERS)
		return -EAGAIN;
	bank->events[index] = event;
	event->hw.idx = index;
	event->hw.state = PERF_HES_STOPPED;
	if (kind_of(event) == EVENT_SWITCHES)
		core.sched_cb_inc(&counters_pmu);
	if (event->attr.aux_output)
		perf_report_aux_output_id(event, index);
	if (flags & PERF_EF_START)
		counter_start(event, PERF_EF_RELOAD);
	return 0;
}

static void counter_del(struct perf_event *event, int flags)
{
	struct bank *bank = this_cpu_ptr(&banks);

	WARN_ON_ONCE(!bank->is_disabled);
	counter_stop(event, PERF_EF_UPDATE);
	bank->events[event->hw.idx] = NULL;
	if (kind_of(event) == EVENT_SWITCHES)
		core.sched_cb_dec(&counters_pmu);
	perf_event_update_userpage(event);
}

static void bank_disable(struct pmu *pmu)
{
	WARN_ON_ONCE(this_cpu_xchg(banks.is_disabled, true));
}

static void bank_enable(struct pmu *pmu)
{
	WARN_ON_ONCE(!this_cpu_xchg(banks.is_disabled, false));
}

static void begin_transaction(struct pmu *pmu, unsigned int kind)
{
	WARN_ON_ONCE(this_cpu_xchg(banks.transaction, kind));
}

static void end_transaction(struct pmu *pmu)
{
	WARN_ON_ONCE(!this_cpu_xchg(banks.transaction, 0));
}

/* Two events with `alone` are refused only here, so a group can fail after all its adds. */
static int commit_transaction(struct pmu *pmu)
{
	struct bank *bank = this_cpu_ptr(&banks);
	int alone = 0;

	for (int i = 0; i < COUNTERS; i++)
		alone += bank->events[i] && bank->events[i]->attr.config & CONFIG_ALONE;
	if (alone > 1)
		return -EAGAIN;
	end_transaction(pmu);
	return 0;
}

static bool is_counting(const struct perf_event *event)
{
	return event && !event->hw.state && !event->attr.exclude_user;
}

static bool counts_hit(const struct perf_event *event, u64 number)
{
	return is_counting(event) &&
	       (kind_of(event) == EVENT_HITS || (kind_of(event) == EVENT_ODD && number % 2));
}

static void overflow(struct perf_event *event, u64 number, struct pt_regs *regs)
{
	u64 period = event->hw.last_period;

	counter_read(event);
	begin_period_if_spent(&event->hw);
	if (event->attr.aux_output)
		trace_add_word(BIT_ULL(63) | number);
	else if (sample_overflow(event, period, number, event->attr.config & CONFIG_BARE, regs))
		counter_stop(event, 0);
}

/* All count before any overflows, so that a sample's group has equal counts. */
void counters_hit(u64 number, struct pt_regs *regs)
{
	struct bank *bank = this_cpu_ptr(&banks);

	if (WARN_ON_ONCE(bank->is_disabled || bank->transaction))
		return;
	for (int i = 0; i < COUNTERS; i++)
		bank->unread[i] += counts_hit(bank->events[i], number);
	for (int i = 0; i < COUNTERS; i++) {
		struct perf_event *event = bank->events[i];

		if (counts_hit(event, number) && is_sampling_event(event) &&
		    local64_sub_return(1, &event->hw.period_left) <= 0)
			overflow(event, number, regs);
	}
}

static void on_switch(struct perf_event_pmu_context *context, struct task_struct *task, bool is_in)
{
	struct bank *bank = this_cpu_ptr(&banks);

	for (int i = 0; i < COUNTERS; i++)
		if (is_in && is_counting(bank->events[i]) &&
		    kind_of(bank->events[i]) == EVENT_SWITCHES)
			bank->unread[i]++;
}

static void on_map(struct perf_event *event, struct mm_struct *mm)
{
	if (kind_of(event) == EVENT_MAPPINGS)
		local64_inc(&event->count);
}

static void on_unmap(struct perf_event *event, struct mm_struct *mm)
{
	if (kind_of(event) == EVENT_MAPPINGS)
		local64_dec(&event->count);
}

static int page_index(struct perf_event *event)
{
	return event->hw.idx + 1;
}

static int can_write_to(struct perf_event *leader)
{
	return leader->pmu == &trace_pmu;
}

MOCK_TERM(event, "config:0-7");
MOCK_TERM(alone, "config:8");
MOCK_TERM(bare, "config:9");
MOCK_TERM(least, "config1:0-63");
MOCK_EVENT(hits, "event=0");
MOCK_EVENT(odd, "event=1");
MOCK_EVENT(switches, "event=2");
MOCK_EVENT(mappings, "event=3");

static struct attribute *terms[] = { &term_event.attr.attr, &term_alone.attr.attr,
				     &term_bare.attr.attr, &term_least.attr.attr, NULL };
static struct attribute *events[] = { &event_hits.attr.attr, &event_odd.attr.attr,
				      &event_switches.attr.attr, &event_mappings.attr.attr, NULL };
static const struct attribute_group format_folder = { .name = "format", .attrs = terms };
static const struct attribute_group events_folder = { .name = "events", .attrs = events };
static const struct attribute_group *folders[] = { &format_folder, &events_folder, NULL };

struct pmu counters_pmu = {
	.module = THIS_MODULE,
	.attr_groups = folders,
	.task_ctx_nr = perf_hw_context,
	.capabilities = PERF_PMU_CAP_AUX_OUTPUT,
	.event_init = counter_init,
	.add = counter_add,
	.del = counter_del,
	.start = counter_start,
	.stop = counter_stop,
	.read = counter_read,
	.pmu_disable = bank_disable,
	.pmu_enable = bank_enable,
	.start_txn = begin_transaction,
	.commit_txn = commit_transaction,
	.cancel_txn = end_transaction,
	.sched_task = on_switch,
	.event_mapped = on_map,
	.event_unmapped = on_unmap,
	.event_idx = page_index,
	.check_period = check_period,
	.aux_output_match = can_write_to,
};
