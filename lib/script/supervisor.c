#include "lib/script/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "lib/host/signals.h"
#include "lib/script/transcript.h"

/*
 * Each end of a pipe is set to send the runner's process group SIGKILL when the other closes.
 * So its children die with perf2json too, and need make no call of their own for that.
 */
static bool tether(struct supervisor *runner)
{
	bool failed = pipe2(runner->tether, O_CLOEXEC);

	for (size_t i = 0; !failed && i < ARRAY_SIZE(runner->tether); i++)
		failed = fcntl(runner->tether[i], F_SETOWN, -runner->pid) ||
			 fcntl(runner->tether[i], F_SETSIG, SIGKILL) ||
			 fcntl(runner->tether[i], F_SETFL, O_ASYNC);
	return !failed;
}

static bool make_channel(struct supervisor *runner)
{
	size_t log_size = setup_log_size(&runner->setup);
	struct channel *channel = mmap(NULL, sizeof(*channel) + log_size, PROT_READ | PROT_WRITE,
				       MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (channel == MAP_FAILED)
		return false;
	channel->log_size = log_size;
	channel->step = NO_STEP;
	runner->setup.channel = channel;
	runner->channel_size = sizeof(*channel) + log_size;
	return true;
}

static struct error *cannot_start(void)
{
	return error_hint(error_errno(ERROR_SYSTEM, errno, "cannot start the script's runner"),
			  "raise ulimit -u, -n or -v");
}

struct error *supervisor_start(struct supervisor *runner, struct session *s)
{
	int ends[2], parent = getpid();

	if (!make_channel(runner) || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return cannot_start();

	int pid = fork();

	if (!pid) {
		signals_restore();
		runner->setup.socket = ends[1];
		error_free(setup_filters(&runner->setup, s, getpid()));
		runner_main(&runner->setup, parent);
	}

	struct error *err = pid < 0 ? cannot_start() : NULL;

	close(ends[1]);
	if (err) {
		close(ends[0]);
		return err;
	}
	setpgid(pid, pid);
	runner->pid = pid;
	runner->socket = ends[0];
	runner->tether[0] = runner->tether[1] = -1;
	return tether(runner) ? NULL : cannot_start();
}

static void add_entry(struct supervisor *runner, const struct log_entry *entry, const void *payload)
{
	static const char padding[8];

	buffer_add(&runner->entries, entry, sizeof(*entry));
	buffer_add(&runner->entries, payload, entry->size);
	buffer_add(&runner->entries, padding, log_padded(entry->size) - entry->size);
}

/* Takes signals until @count have been. Returns false if one of them is still being written. */
static bool take_signals(struct supervisor *runner, u64 count)
{
	struct channel *c = runner->setup.channel;

	for (; c->signals_taken < count; c->signals_taken++) {
		struct caught_signal *caught = &c->signals[c->signals_taken % CHANNEL_SIGNALS];

		if (!caught->filled)
			return false;
		add_entry(runner, &(struct log_entry){ LOG_SIGNAL, .size = sizeof(*caught) },
			  caught);
		caught->filled = false;
	}
	return true;
}

static void take_entry(struct supervisor *runner, const struct log_entry *entry,
		       const char *payload)
{
	runner->is_ready |= entry->kind == LOG_READY;
	runner->wants_start |= entry->kind == LOG_START;
	runner->is_over |= entry->kind == LOG_OVER;
	runner->has_failed |= entry->kind == LOG_OVER && entry->code;
	runner->is_stopped |= entry->kind == LOG_STOPPED;
	if (entry->kind != LOG_RESULT || entry->step != NO_STEP) {
		add_entry(runner, entry, payload);
		return;
	}
	runner->first_failure = *entry;
	memcpy(&runner->first_evidence, payload, sizeof(runner->first_evidence));
}

static void copy_log(struct supervisor *runner)
{
	struct channel *c = runner->setup.channel;
	u64 taken = c->log_taken, size = c->log_written - taken, at = taken & (c->log_size - 1);
	u64 first = min_u64(size, c->log_size - at);

	buffer_add(&runner->unread, c->log + at, first);
	buffer_add(&runner->unread, c->log, size - first);
	c->log_taken = taken + size;
}

/* A signal that is queued while the log is empty comes before the next entry. */
bool supervisor_read(struct supervisor *runner)
{
	struct buffer *unread = &runner->unread;
	u64 signals = runner->setup.channel->signals_queued;
	size_t before = buffer_size(unread) + buffer_size(&runner->entries), at = 0;
	struct log_entry entry;
	siginfo_t end;

	copy_log(runner);
	for (; buffer_size(unread) - at >= sizeof(entry); at += sizeof(entry) + entry.size) {
		memcpy(&entry, unread->start + at, sizeof(entry));
		if (buffer_size(unread) - at - sizeof(entry) < entry.size)
			break;

		/* A child that was killed in its handler must not hold the rest up for ever. */
		if (!take_signals(runner, entry.signals) && !supervisor_has_ended(runner, &end))
			break;
		take_entry(runner, &entry, unread->start + at + sizeof(entry));
	}
	memmove(unread->start, unread->start + at, buffer_size(unread) - at);
	unread->pos -= at;
	if (!buffer_size(unread) && !runner->is_stopped)
		take_signals(runner, signals);
	return at || buffer_size(unread) + buffer_size(&runner->entries) != before;
}

void supervisor_tell(struct supervisor *runner, enum command_state state, int status)
{
	struct channel *c = runner->setup.channel;

	if (c->command_state == (int)state)
		return;
	c->command_status = status;
	c->command_state = state;
	send(runner->socket, "", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

void supervisor_interrupt(struct supervisor *runner)
{
	runner->setup.channel->stop = true;
	syscall(SYS_tgkill, runner->pid, runner->pid, SIGTERM);
	kill(runner->pid, SIGCONT);
}

/* It is left unreaped, so that its pid goes on naming its process group. */
bool supervisor_has_ended(const struct supervisor *runner, siginfo_t *end)
{
	end->si_pid = 0;
	return !waitid(P_PID, runner->pid, end, WEXITED | WNOHANG | WNOWAIT) && end->si_pid;
}

void supervisor_kill(const struct supervisor *runner)
{
	if (runner->pid)
		kill(-runner->pid, SIGKILL);
}

void supervisor_free(struct supervisor *runner)
{
	if (runner->pid) {
		supervisor_kill(runner);
		scope_close(&runner->tether[0]);
		scope_close(&runner->tether[1]);
		close(runner->socket);
		TEMP_FAILURE_RETRY(waitpid(runner->pid, NULL, 0));
	}
	if (runner->setup.channel)
		munmap(runner->setup.channel, runner->channel_size);
	buffer_free(&runner->unread);
	buffer_free(&runner->entries);
	setup_free(&runner->setup);
	*runner = (struct supervisor){ 0 };
}
