#include "lib/capture/pacer.h"

#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/host/priority.h"

/* A thread that runs for more than 1/SHARE of a WINDOW loses its priority for DEMOTION ns. */
#define WINDOW (20 * NS_PER_MS)
#define SHARE 3
#define DEMOTION NS_PER_SECOND

/* A ring of RESTFUL_RING_SIZE does not fill during a REST. A smaller ring gets a shorter rest. */
#define REST (NS_PER_MS / 2)
#define RESTFUL_RING_SIZE (512 << 10)
#define SHORTEST_REST (REST / 16)
#define DEMOTED_REST (4 * REST)

static void start_window(struct pacer *pacer, u64 now)
{
	pacer->window_start = now;
	pacer->window_cpu_time = clock_read(CLOCK_THREAD_CPUTIME_ID);
}

void pacer_start(struct pacer *pacer, u64 ring_size, bool may_raise)
{
	*pacer = (struct pacer){ ring_size, .is_prompt = may_raise && priority_make_prompt() };
	pacer->was_prompt = pacer->is_prompt;
	start_window(pacer, clock_now());
}

static void end_window(struct pacer *pacer, u64 now)
{
	u64 elapsed = now - pacer->window_start, before = pacer->window_cpu_time;

	start_window(pacer, now);
	if (pacer->window_cpu_time - before > elapsed / SHARE) {
		pacer->demoted_until = now + DEMOTION;
		pacer_stop(pacer);
	} else if (pacer->demoted_until && now >= pacer->demoted_until) {
		pacer->demoted_until = 0;
		pacer->is_prompt = pacer->was_prompt && priority_make_prompt();
	}
}

/* No rest is needed after a turn that drained much, or that followed a sleep of REST or more. */
static u64 choose_rest(const struct pacer *pacer, u64 woken_at, size_t size)
{
	if (size >= max_u64(pacer->ring_size / 16, 1024))
		return 0;
	if (pacer->demoted_until)
		return DEMOTED_REST;
	if (woken_at - pacer->turn_ended >= REST)
		return 0;
	return REST * min_u64(pacer->ring_size, RESTFUL_RING_SIZE) / RESTFUL_RING_SIZE;
}

void pacer_turn(struct pacer *pacer, u64 woken_at, size_t size)
{
	if (woken_at - pacer->window_start >= WINDOW)
		end_window(pacer, woken_at);

	u64 rest = choose_rest(pacer, woken_at, size);

	if (rest >= SHORTEST_REST)
		usleep(rest / 1000);
	pacer->turn_ended = clock_now();
}

void pacer_stop(struct pacer *pacer)
{
	if (pacer->is_prompt)
		priority_make_ordinary();
	pacer->is_prompt = false;
}
