#include "lib/script/process.h"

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
static bool tether(struct process *process)
{
	bool failed = pipe2(process->tether, O_CLOEXEC);

	for (size_t i = 0; !failed && i < ARRAY_SIZE(process->tether); i++)
		failed = fcntl(process->tether[i], F_SETOWN, -process->pid) ||
			 fcntl(process->tether[i], F_SETSIG, SIGKILL) ||
			 fcntl(process->tether[i], F_SETFL, O_ASYNC);
	return !failed;
}

static bool make_channel(struct process *process)
{
	size_t log_size = setup_log_size(&process->setup);
	struct channel *channel = mmap(NULL, sizeof(*channel) + log_size, PROT_READ | PROT_WRITE,
				       MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (channel == MAP_FAILED)
		return false;
	channel->log_size = log_size;
	channel->step = NO_STEP;
	process->setup.channel = channel;
	process->channel_size = sizeof(*channel) + log_size;
	return true;
}

static struct error *cannot_start(void)
{
	return error_hint(error_errno(ERROR_SYSTEM, errno, "cannot start the script's runner"),
			  "raise ulimit -u, -n or -v");
}

struct error *process_start(struct process *process, struct session *s)
{
	int ends[2], parent = getpid();

	if (!make_channel(process) || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return cannot_start();

	int pid = fork();

	if (!pid) {
		signals_restore();
		process->setup.socket = ends[1];
		error_free(setup_filters(&process->setup, s, getpid()));
		runner_main(&process->setup, parent);
	}

	struct error *err = pid < 0 ? cannot_start() : NULL;

	close(ends[1]);
	if (err) {
		close(ends[0]);
		return err;
	}
	setpgid(pid, pid);
	process->pid = pid;
	process->socket = ends[0];
	process->tether[0] = process->tether[1] = -1;
	return tether(process) ? NULL : cannot_start();
}

static void add_entry(struct process *process, const struct log_entry *entry, const void *payload)
{
	static const char padding[8];

	buffer_add(&process->entries, entry, sizeof(*entry));
	buffer_add(&process->entries, payload, entry->size);
	buffer_add(&process->entries, padding, log_padded(entry->size) - entry->size);
}

/* Takes signals until @count have been. Returns false if one of them is still being written. */
static bool take_signals(struct process *process, u64 count)
{
	struct channel *c = process->setup.channel;

	for (; c->signals_taken < count; c->signals_taken++) {
		struct caught_signal *caught = &c->signals[c->signals_taken % CHANNEL_SIGNALS];

		if (!caught->filled)
			return false;
		add_entry(process, &(struct log_entry){ LOG_SIGNAL, .size = sizeof(*caught) },
			  caught);
		caught->filled = false;
	}
	return true;
}

static void take_entry(struct process *process, const struct log_entry *entry, const char *payload)
{
	process->is_ready |= entry->kind == LOG_READY;
	process->wants_start |= entry->kind == LOG_START;
	process->is_over |= entry->kind == LOG_OVER;
	process->has_failed |= entry->kind == LOG_OVER && entry->code;
	process->is_stopped |= entry->kind == LOG_STOPPED;
	if (entry->kind != LOG_RESULT || entry->step != NO_STEP) {
		add_entry(process, entry, payload);
		return;
	}
	process->first_failure = *entry;
	memcpy(&process->first_evidence, payload, sizeof(process->first_evidence));
}

static void copy_log(struct process *process)
{
	struct channel *c = process->setup.channel;
	u64 taken = c->log_taken, size = c->log_written - taken, at = taken & (c->log_size - 1);
	u64 first = min_u64(size, c->log_size - at);

	buffer_add(&process->unread, c->log + at, first);
	buffer_add(&process->unread, c->log, size - first);
	c->log_taken = taken + size;
}

/* A signal that is queued while the log is empty comes before the next entry. */
bool process_read(struct process *process)
{
	struct buffer *unread = &process->unread;
	u64 signals = process->setup.channel->signals_queued;
	size_t before = buffer_size(unread) + buffer_size(&process->entries), at = 0;
	struct log_entry entry;
	siginfo_t end;

	copy_log(process);
	for (; buffer_size(unread) - at >= sizeof(entry); at += sizeof(entry) + entry.size) {
		memcpy(&entry, unread->start + at, sizeof(entry));
		if (buffer_size(unread) - at - sizeof(entry) < entry.size)
			break;

		/* A child that was killed in its handler must not hold the rest up for ever. */
		if (!take_signals(process, entry.signals) && !process_has_ended(process, &end))
			break;
		take_entry(process, &entry, unread->start + at + sizeof(entry));
	}
	memmove(unread->start, unread->start + at, buffer_size(unread) - at);
	unread->pos -= at;
	if (!buffer_size(unread) && !process->is_stopped)
		take_signals(process, signals);
	return at || buffer_size(unread) + buffer_size(&process->entries) != before;
}

void process_tell(struct process *process, enum command_state state, int status)
{
	struct channel *c = process->setup.channel;

	if (c->command_state == (int)state)
		return;
	c->command_status = status;
	c->command_state = state;
	send(process->socket, "", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

void process_interrupt(struct process *process)
{
	process->setup.channel->stop = true;
	syscall(SYS_tgkill, process->pid, process->pid, SIGTERM);
	kill(process->pid, SIGCONT);
}

/* It is left unreaped, so that its pid goes on naming its process group. */
bool process_has_ended(const struct process *process, siginfo_t *end)
{
	end->si_pid = 0;
	return !waitid(P_PID, process->pid, end, WEXITED | WNOHANG | WNOWAIT) && end->si_pid;
}

void process_kill(const struct process *process)
{
	if (process->pid)
		kill(-process->pid, SIGKILL);
}

void process_free(struct process *process)
{
	if (process->pid) {
		process_kill(process);
		scope_close(&process->tether[0]);
		scope_close(&process->tether[1]);
		close(process->socket);
		TEMP_FAILURE_RETRY(waitpid(process->pid, NULL, 0));
	}
	if (process->setup.channel)
		munmap(process->setup.channel, process->channel_size);
	buffer_free(&process->unread);
	buffer_free(&process->entries);
	setup_free(&process->setup);
	*process = (struct process){ 0 };
}
