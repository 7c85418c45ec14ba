#include "lib/syscall/signals.h"

#include <signal.h>
#include <sys/wait.h>

#include "lib/record/copy.h"
#include "lib/record/payload_field.h"
#include "lib/syscall/call_line.h"

struct signals {
	struct stage stage;
	struct argument_names *names; /* null if the architecture has none */
	struct call_line line;
	bool is_wanted, has_kprobe;
	int command_pid;
	const int *command_signal;
	struct record *fatal; /* a copy of the delivery that may have ended the command, or null */
};

/* Rows that add lines up count only calls, as strace -c does, unless --by names a signal field. */
static bool wants_signals(const struct options *options)
{
	for (size_t i = 0; i < options->by.count; i++)
		if (strstr(options->by.items[i], "signal") ||
		    strstr(options->by.items[i], "killed"))
			return true;
	return !options_add_up(options);
}

static bool is_exit_kprobe(const struct source *source)
{
	return source->format && trace_format_field(source->format, TEXT_FIELD_WAIT_STATUS);
}

static bool is_delivery(const struct source *source)
{
	return source->format && !strcmp(source->format->system, "signal") &&
	       !strcmp(source->format->name, "signal_deliver");
}

static void signals_begin(struct stage *stage, const struct run_info *run)
{
	struct signals *signals = (struct signals *)stage;

	signals->names = argument_names_new("signal_deliver", 0, run->catalog->arch);
	signals->is_wanted = wants_signals(stage->options);
	signals->command_pid = run->command_pid;
	for (size_t i = 0; i < run->catalog->count; i++)
		signals->has_kprobe |= is_exit_kprobe(run->catalog->sources[i]);
}

/* A killed thread's @signal is 0 if it is not known. */
static void pass_line(struct signals *signals, const struct record *rec, int signal, bool is_killed)
{
	struct record line = *rec;

	call_line_describe_signal(&signals->line, signals->names, signal, is_killed);
	call_line_pass(&signals->line, &signals->stage, &line, is_killed ? "killed" : "signal");
}

/*
 * Prints a "killed" line for ->fatal if that delivery did end the command. @signal is the signal
 * that killed the command, or 0 if the command lived on or was not waited for.
 */
static void settle_fatal(struct signals *signals, int signal)
{
	AUTO_FREE struct record *rec = TAKE(signals->fatal);

	if (rec && (signal || payload_field_number(rec, "sig") == SIGKILL))
		pass_line(signals, rec, signal, true);
}

static void take_delivery(struct signals *signals, const struct record *rec)
{
	const int signal = (int)payload_field_number(rec, "sig");
	const bool may_end_command = !signals->has_kprobe && signals->command_pid &&
				     rec->sample.tid == signals->command_pid &&
				     payload_field_number(rec, "sa_handler") == (uintptr_t)SIG_DFL;

	if (may_end_command) {
		settle_fatal(signals, 0);
		signals->fatal = record_copy(rec, 0);
		signals->fatal->sample_count = signal == SIGKILL;
	}
	if (signal != SIGKILL)
		pass_line(signals, rec, signal, false);
	else if (signals->has_kprobe)
		stage_leave_out(&signals->stage, rec, LEFT_OUT_UNSELECTED);
	else if (!may_end_command)
		pass_line(signals, rec, 0, true);
}

/* The signal that killed the thread, if @rec is from the kprobe on do_exit. Otherwise 0. */
static int killer_of(const struct record *rec)
{
	return WTERMSIG((int)payload_field_number(rec, TEXT_FIELD_WAIT_STATUS));
}

static void signals_record(struct stage *stage, struct record *rec)
{
	struct signals *signals = (struct signals *)stage;
	const bool is_read = signals->is_wanted && rec->payload_fits;

	/* A later system call shows that the command has survived the signal in ->fatal. */
	if (signals->fatal && rec->type == PERF_RECORD_SAMPLE && rec->members &&
	    rec->sample.tid == signals->command_pid &&
	    rec->sample.time > signals->fatal->sample.time)
		settle_fatal(signals, 0);
	if (rec->type != PERF_RECORD_SAMPLE || rec->error || rec->members)
		stage_pass(stage, rec);
	else if (is_read && is_delivery(rec->source))
		take_delivery(signals, rec);
	else if (is_read && killer_of(rec))
		pass_line(signals, rec, killer_of(rec), true);
	else
		stage_leave_out(stage, rec, LEFT_OUT_UNSELECTED);
}

static void signals_release(struct stage *stage)
{
	struct signals *signals = (struct signals *)stage;

	settle_fatal(signals, *signals->command_signal);
}

static void signals_free(struct stage *stage)
{
	struct signals *signals = (struct signals *)stage;

	argument_names_free(signals->names);
	call_line_free(&signals->line);
	free(signals->fatal);
	free(signals);
}

struct stage *signals_stage_new(struct stage *next, const int *command_signal)
{
	static const struct stage_ops ops = { .begin = signals_begin,
					      .record = signals_record,
					      .release = signals_release,
					      .free = signals_free };
	struct signals *signals = mem_alloc(sizeof(*signals));

	signals->stage = stage_before(next, &ops);
	signals->command_signal = command_signal;
	return &signals->stage;
}
