#include "lib/script/supervisor.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "lib/host/signals.h"
#include "lib/script/runner_memory.h"
#include "lib/script/transcript.h"

/*
 * The channel's address if the script has an exec step. The new program maps the channel at the
 * same address, so this is one that a new program leaves free.
 */
#define ADDRESS_FOR_EXEC ((void *)0x240000000000)

static bool make_channel(struct runner_setup *setup)
{
	size_t log_size = setup_log_size(setup);
	size_t size = sizeof(*setup->channel) + log_size + runner_tables_size(setup);
	bool has_exec = setup->script->has[STEP_exec];

	if (has_exec && ((setup->channel_fd = memfd_create("channel", MFD_CLOEXEC)) < 0 ||
			 ftruncate(setup->channel_fd, (off_t)size)))
		return false;

	struct channel *channel = mmap(
		has_exec ? ADDRESS_FOR_EXEC : NULL, size, PROT_READ | PROT_WRITE,
		MAP_SHARED | (has_exec ? 0 : MAP_ANONYMOUS), has_exec ? setup->channel_fd : -1, 0);

	if (channel == MAP_FAILED)
		return false;
	channel->log_size = log_size;
	channel->step = NO_STEP;
	setup->channel = channel;
	setup->channel_size = size;
	return true;
}

static struct error *cannot_start(void)
{
	return error_hint(error_errno(ERROR_SYSTEM, errno, "cannot start the script's runner"),
			  "raise ulimit -u, -n or -v");
}

struct error *supervisor_start(struct supervisor *runner, struct session *s)
{
	int ends[2];

	if (!make_channel(&runner->setup) ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return cannot_start();

	/*
	 * The runner's whole process group dies with perf2json, so the runner's children need no
	 * prctl() of their own for that, which events would see.
	 */
	int pid = child_fork(&runner->child, CHILD_GROUP_DIES);

	if (!pid) {
		signals_restore();
		runner->setup.socket = ends[1];
		error_free(setup_filters(&runner->setup, s, getpid()));
		runner_main(&runner->setup);
	}

	struct error *err = pid < 0 ? cannot_start() : NULL;

	close(ends[1]);
	if (err) {
		close(ends[0]);
		return err;
	}
	runner->socket = ends[0];
	return NULL;
}

static void add_entry(struct supervisor *runner, const struct log_entry *entry, const void *payload)
{
	static const char padding[8];

	buffer_add(&runner->entries, entry, sizeof(*entry));
	buffer_add(&runner->entries, payload, entry->size);
	buffer_add(&runner->entries, padding, log_padded(entry->size) - entry->size);
}

/*
 * Moves caught signals from the channel to ->entries, until @count have been moved in all.
 * Returns false if a signal handler is still writing the next one.
 */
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

/* A signal caught after the last log entry was written is added at once, ahead of later entries. */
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

		/* A task killed in its signal handler never finishes writing, so stop waiting. */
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
	syscall(SYS_tgkill, runner->child.pid, runner->child.pid, SIGTERM);
	child_signal(&runner->child, SIGCONT);
}

bool supervisor_has_ended(const struct supervisor *runner, siginfo_t *end)
{
	return child_has_ended(&runner->child, end);
}

void supervisor_kill(const struct supervisor *runner)
{
	child_kill(&runner->child);
}

void supervisor_free(struct supervisor *runner)
{
	if (runner->child.pid)
		close(runner->socket);
	child_free(&runner->child);
	if (runner->setup.channel)
		munmap(runner->setup.channel, runner->setup.channel_size);
	buffer_free(&runner->unread);
	buffer_free(&runner->entries);
	setup_free(&runner->setup);
	*runner = (struct supervisor){ 0 };
}
