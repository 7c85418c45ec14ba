/*
 * Three PMUs with no hardware behind them, for tests in a guest. README.md describes them.
 *
 * All that they see is a "hit": a call of lseek() on fd -1, whose offset is the hit's number. The
 * workload's `calls N` makes the hits 0 to N-1, so every count, sample and byte is known in
 * advance. A hit is handled with interrupts off, as the core's calls are, so per-CPU state needs no
 * lock.
 */
#pragma once

#include <linux/perf_event.h>

/* Functions of the core that are not exported to modules. */
struct core_calls {
	typeof(perf_event_overflow) *overflow;
	typeof(perf_output_copy_aux) *copy_aux;
	typeof(perf_event_itrace_started) *itrace_started;
	typeof(perf_sched_cb_inc) *sched_cb_inc;
	typeof(perf_sched_cb_dec) *sched_cb_dec;
};

extern struct core_calls core;
extern struct pmu counters_pmu, trace_pmu, uncore_pmu;

void counters_hit(u64 number, struct pt_regs *regs);
void trace_hit(u64 number);
void uncore_hit(void);

/* Reports an overflow, with no optional field if @bare. Returns true if the event must stop. */
bool sample_overflow(struct perf_event *event, u64 period, u64 number, bool bare,
		     struct pt_regs *regs);

/* Adds one word to this CPU's trace, for an event with aux_output. */
void trace_add_word(u64 word);

#define MOCK_FILE(variable, name, text) \
	static struct perf_pmu_events_attr variable = { \
		.attr = __ATTR(name, 0444, perf_event_sysfs_show, NULL), .event_str = (text) \
	}

/* A file in the PMU's folder format/ or events/. */
#define MOCK_TERM(name, bits) MOCK_FILE(term_##name, name, bits)
#define MOCK_EVENT(name, terms) MOCK_FILE(event_##name, name, terms)
