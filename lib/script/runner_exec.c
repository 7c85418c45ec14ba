#include "lib/script/runner_exec.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>

#include "lib/base/buffer.h"
#include "lib/base/cursor.h"
#include "lib/base/file.h"
#include "lib/script/runner_aux.h"
#include "lib/script/runner_lock.h"
#include "lib/script/runner_maps.h"
#include "lib/script/runner_memory.h"
#include "lib/script/runner_open.h"
#include "lib/script/runner_rings.h"
#include "lib/script/runner_signals.h"
#include "lib/script/runner_steps.h"
#include "lib/script/runner_tasks.h"

#define RESUME_OPTION "--resume-script"

struct resume_point {
	struct runner_setup setup;
	size_t task;
	s32 step;
	u64 round;
};

/* The same transfer functions write the setup before the exec, and read it back afterwards. */
struct transfer {
	bool is_reading;
	struct buffer out;
	struct cursor in;
};

/* Transfers the @size bytes at *@pointer, unless that is null. Reading sets *@pointer to a copy. */
static void transfer(struct transfer *t, void *pointer, size_t size)
{
	void **data = pointer;

	if (*data && t->is_reading)
		*data = mem_dup(cursor_bytes(&t->in, size).data, size);
	else if (*data)
		buffer_add(&t->out, *data, size);
}

static void transfer_text(struct transfer *t, void *pointer)
{
	const char *text = *(const char **)pointer;

	if (text)
		transfer(t, pointer, strlen(t->is_reading ? (const char *)t->in.pos : text) + 1);
}

/*
 * The step's pointers that are not transferred here dangle after the exec. That is safe, since the
 * runner only compares them with null.
 */
static void transfer_step(struct transfer *t, struct step *step)
{
	if (step->until && t->is_reading) {
		step->until = json_loads((const char *)cursor_string(&t->in).data, 0, NULL);
	} else if (step->until) {
		AUTO_FREE char *text = json_dumps(step->until, 0);

		buffer_add(&t->out, text, strlen(text) + 1);
	}
	transfer_text(t, &step->text);
	transfer(t, &step->change, sizeof(*step->change));
	transfer(t, &step->writes, step->write_count * sizeof(*step->writes));
	transfer(t, &step->words.items, (step->words.count + 1) * sizeof(*step->words.items));
	for (size_t i = 0; i < step->words.count; i++)
		transfer_text(t, &step->words.items[i]);
	if (t->is_reading && step->actions) {
		step->actions = mem_array(step->words.count + 1, sizeof(*step->actions));
		workload_parse(step->words.items, step->actions);
	}
}

static void transfer_setup(struct transfer *t, struct runner_setup *setup)
{
	transfer(t, &setup->script, sizeof(*setup->script));

	struct script *script = (struct script *)setup->script;

	transfer(t, &script->steps, script->count * sizeof(*script->steps));
	transfer(t, &script->events, setup->event_count * sizeof(*script->events));
	transfer(t, &setup->steps, script->count * sizeof(*setup->steps));
	transfer(t, &setup->events, setup->event_count * sizeof(*setup->events));
	transfer(t, &setup->places, setup->fd_count * sizeof(*setup->places));
	transfer_text(t, &setup->workload_path);
	transfer_text(t, &setup->own_path);
	for (size_t i = 0; i < script->count; i++) {
		transfer_step(t, &script->steps[i]);
		transfer_text(t, &setup->steps[i].filter);
	}
	for (size_t i = 0; i < setup->event_count; i++) {
		transfer_text(t, &setup->events[i].probe_text);
		transfer_text(t, &setup->events[i].filter);
	}
}

/* Returns a memfd that is ready to be read, or -1 with errno set. */
static int save(const struct runner *r)
{
	struct resume_point point = { r->setup, r->task, r->step, r->round };
	struct transfer t = { 0 };
	int fd = memfd_create("script", 0);

	buffer_add(&t.out, &point, sizeof(point));
	transfer_setup(&t, &point.setup);
	if (fd >= 0 &&
	    pwrite(fd, t.out.start, buffer_size(&t.out), 0) != (ssize_t)buffer_size(&t.out)) {
		scope_close(&fd);
		errno = ENOSPC;
	}
	buffer_free(&t.out);
	return fd;
}

/*
 * The lock is held across the exec, so that no other thread is killed while holding it. Signals
 * stay blocked until the new program has installed its handlers.
 */
void call_exec(struct runner *r, const struct step *step UNUSED, struct runner_fd *fd UNUSED)
{
	AUTO_CLOSE int saved = save(r);
	sigset_t all, before;
	char number[16];

	if (!runner_returned(r, saved))
		return;
	snprintf(number, sizeof(number), "%d", saved);
	runner_stop_aux(r, NULL);
	runner_drain(r, NULL);
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);
	fcntl(r->gate_fd, F_SETFD, FD_CLOEXEC);
	runner_returned(r,
			execl(r->setup.own_path, r->setup.own_path, RESUME_OPTION, number, NULL));
	fcntl(r->gate_fd, F_SETFD, 0);
	sigprocmask(SIG_SETMASK, &before, NULL);
}

static bool load(int fd, struct resume_point *point)
{
	AUTO_FREE char *data = NULL;
	size_t size = 0;
	AUTO_ERROR struct error *err = file_read_fd(fd, "the script", INT32_MAX, &data, &size);

	close(fd);
	if (err || size < sizeof(*point))
		return false;
	memcpy(point, data, sizeof(*point));

	struct bytes rest = { (u8 *)data + sizeof(*point), size - sizeof(*point) };
	struct runner_setup *setup = &point->setup;

	transfer_setup(&(struct transfer){ true, .in = cursor_over(rest) }, setup);
	return mmap(setup->channel, setup->channel_size, PROT_READ | PROT_WRITE,
		    MAP_SHARED | MAP_FIXED_NOREPLACE, setup->channel_fd, 0) == setup->channel;
}

void runner_exec_main(int argc, char **argv)
{
	static struct resume_point point;

	if (argc != 3 || strcmp(argv[1], RESUME_OPTION))
		return;

	struct runner *r =
		load((int)strtol(argv[2], NULL, 10), &point) ? runner_new(&point.setup) : NULL;

	if (!r)
		_exit(ERROR_SYSTEM);

	const struct step *step = &r->setup.script->steps[point.step];

	r = runner_for_task(r, point.task, point.task);
	runner_catch_signals(r);
	runner_fault_in(r, __builtin_frame_address(0));
	runner_begin_call(r, step, NULL, point.round);
	runner_forget_threads(r, r->process);
	runner_forget_mappings(r, r->process, true);
	runner_forget_fds(r, r->process, true);
	runner_end_call(r, step);
	if (r->task == THE_RUNNER)
		runner_run(r, step->end);
	runner_unlock(r);
	runner_serve(r);
}
