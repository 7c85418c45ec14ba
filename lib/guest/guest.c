#include "lib/guest/guest.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>

#include "lib/base/clock.h"
#include "lib/base/retry.h"
#include "lib/host/signals.h"

#define DEFAULT_TIMEOUT (60 * NS_PER_SECOND)

/* A guest sends nothing while it boots, so a boot may last this many times --guest-timeout. */
#define BOOT_TIMEOUTS 3

#define PINGS_PER_TIMEOUT 4
#define TICK_MS 250
#define INPUT_CHUNK (16 << 10)

/* QEMU writes one byte at a time. A pause of this many microseconds lets the bytes gather. */
#define GATHER_TIME 2000

static bool has_booted(const struct guest *guest)
{
	return guest->release && guest->log.running;
}

static void end(struct guest *guest, enum guest_end how)
{
	guest->end = how;
	qemu_stop(&guest->qemu);
}

/* Takes ownership of @err, and adds the kernel's name and its console. */
static void fail(struct guest *guest, enum guest_end how, struct error *err)
{
	AUTO_FREE char *console = kernel_log_quote(&guest->log);

	if (*console)
		mem_append(&err->hint, "\nfrom its console:%s", console);
	error_free(guest->failure);
	guest->failure = error_context(err, "%s", guest->release ?: guest->path);
	end(guest, how);
}

/* @what is a verb, such as "hung". @hint may be null. */
static void break_down(struct guest *guest, const char *what, const char *hint)
{
	bool booted = has_booted(guest);
	struct error *err = booted ? error_new(ERROR_SYSTEM, "the kernel %s while it ran `%s`",
					       what, guest->log.blamed ?: guest->log.running)
				   : error_new(ERROR_SYSTEM, "the kernel %s while it booted", what);

	if (hint)
		error_hint(err, "%s", hint);
	if (!booted)
		mem_append(&err->hint, "\n--boot loglevel=7 shows more, and kernels.md lists the "
				       "options that a kernel needs");
	fail(guest, booted ? GUEST_BROKEN : GUEST_UNTESTED, err);
}

static void take_message(struct guest *guest, const struct message *message)
{
	const char *text = (const char *)message->body.data;

	if (message->kind < (enum message_kind)GUEST_STREAMS) {
		buffer_add(&guest->streams[message->kind], text, message->body.size);
		guest->stall = 0;
	} else if (message->kind == MESSAGE_BOOTED && !guest->release) {
		guest->release = mem_strdup(text);
	} else if (message->kind == MESSAGE_WANTS_INPUT) {
		guest->wants_input = true;
	} else if (message->kind == MESSAGE_EXITED) {
		guest->status = message->body.data[0];
		guest->has_status = true;
	} else if (message->kind == MESSAGE_FAILED && !guest->failure) {
		guest->failure = error_new(ERROR_SYSTEM, "%s", text);
		if (strlen(text) + 1 < message->body.size)
			error_hint(guest->failure, "%s", text + strlen(text) + 1);
	}
}

/* Returns false once QEMU has closed the channel. */
static bool read_channel(struct guest *guest)
{
	bool is_open = channel_receive(&guest->channel);
	struct message message;

	guest->silence = guest->since_ping = 0;
	while (channel_take(&guest->channel, &message))
		take_message(guest, &message);
	return is_open;
}

static bool read_console(struct guest *guest)
{
	u8 bytes[16 << 10];
	ssize_t size = TEMP_FAILURE_RETRY(read(guest->qemu.console, bytes, sizeof(bytes)));

	kernel_log_add(&guest->log, (struct bytes){ bytes, size > 0 ? size : 0 });
	return size > 0;
}

/* A panic reboots the machine, at which QEMU exits with status 0. */
static void note_qemu_gone(struct guest *guest)
{
	int status = child_wait(&guest->qemu.child, 0);

	fcntl(guest->qemu.console, F_SETFL, O_NONBLOCK);
	while (read_console(guest))
		;
	if (status)
		fail(guest, GUEST_NOT_STARTED,
		     WIFEXITED(status)
			     ? error_new(ERROR_SYSTEM, "QEMU failed")
			     : error_new(ERROR_SYSTEM, "QEMU got signal %d", WTERMSIG(status)));
	else
		break_down(guest, "crashed", NULL);
}

/* Ends @guest if it has finished or failed, and asks a silent one whether it is alive. */
static void judge(struct guest *guest, u64 timeout)
{
	bool is_finished = guest->log.is_over && (guest->has_status || guest->failure);

	/* After a report of a stuck task, wait one ping interval for its stack to be printed. */
	bool is_stuck = guest->log.is_stuck && guest->since_ping > timeout / PINGS_PER_TIMEOUT;

	/* After a warning the command may never end, though process 1 still answers. */
	if (guest->log.blamed && (is_finished || guest->stall > timeout)) {
		break_down(guest, "warned", NULL);
	} else if (is_finished && guest->failure) {
		fail(guest, GUEST_UNTESTED, TAKE(guest->failure));
	} else if (is_finished) {
		end(guest, GUEST_EXITED);
	} else if (guest->channel.is_damaged) {
		break_down(guest, "damaged the data on its serial port", NULL);
	} else if (is_stuck) {
		break_down(guest, "hung", NULL);
	} else if (guest->silence > timeout * (guest->release ? 1 : BOOT_TIMEOUTS)) {
		break_down(guest, "hung", "if it is only slow, raise --guest-timeout");
	} else if (guest->release && guest->since_ping > timeout / PINGS_PER_TIMEOUT) {
		channel_send(&guest->channel, MESSAGE_PING, NULL, 0);
		guest->since_ping = 0;
	}
}

static void send_byte(struct guest *guest, enum message_kind kind, u8 byte)
{
	if (!guest->end && guest->release)
		channel_send(&guest->channel, kind, &byte, 1);
}

void guest_close_stream(struct guest *guest, enum guest_stream stream)
{
	send_byte(guest, MESSAGE_CLOSE, stream);
}

/* Passes perf2json's signals on. *@told is the stop level that has been passed on so far. */
static void pass_signals(struct guests *guests, enum stop_level *told)
{
	enum stop_level level = signals_stop_level();
	bool wants_dump = signals_dump_wanted();

	for (struct guest *guest = guests->items; guest < guests->items + guests->count; guest++) {
		if (wants_dump)
			send_byte(guest, MESSAGE_SIGNAL, SIGUSR2);
		if (guest->end || level == *told)
			continue;
		if (level == STOP_FLUSH && guest->release)
			send_byte(guest, MESSAGE_SIGNAL, SIGINT);
		else if (guest->log.blamed)
			break_down(guest, "warned", NULL);
		else
			end(guest, GUEST_INTERRUPTED);
	}
	*told = level;
}

/* Every guest gets all of stdin, so it is read at the pace of the slowest. */
static bool all_want_input(const struct guests *guests)
{
	for (size_t i = 0; i < guests->count; i++)
		if (!guests->items[i].end && !guests->items[i].wants_input)
			return false;
	return true;
}

static void pass_input(struct guests *guests)
{
	char chunk[INPUT_CHUNK];
	ssize_t size = TEMP_FAILURE_RETRY(read(STDIN_FILENO, chunk, sizeof(chunk)));

	if (size < 0 && errno == EAGAIN)
		return;
	for (struct guest *guest = guests->items; guest < guests->items + guests->count; guest++) {
		if (!guest->end)
			channel_send(&guest->channel, MESSAGE_INPUT, chunk, size > 0 ? size : 0);
		guest->wants_input = false;
	}
}

/*
 * Waits for at most a tick, and reads what has come. Returns whether any guest still runs. Only
 * time spent waiting counts as silence, so a slow reader or Ctrl-Z cannot make a guest seem hung.
 */
static bool tend(struct guests *guests, u64 timeout)
{
	struct pollfd fds[2 + 2 * GUESTS_MAX] = {
		{ signals_fd(), POLLIN },
		{ all_want_input(guests) ? STDIN_FILENO : -1, POLLIN },
	};
	struct pollfd *pair = fds + 2;
	u64 began = clock_now();
	bool any_runs = false;

	for (const struct guest *g = guests->items; g < guests->items + guests->count; g++) {
		*pair++ = (struct pollfd){ g->end ? -1 : g->qemu.from_port, POLLIN };
		*pair++ = (struct pollfd){ g->end ? -1 : g->qemu.console, POLLIN };
	}
	usleep(GATHER_TIME);
	poll(fds, pair - fds, TICK_MS);

	u64 waited = min_u64(clock_now() - began, TICK_MS * NS_PER_MS);

	if (fds[0].revents)
		signals_clear_fd();
	if (fds[1].revents)
		pass_input(guests);
	pair = fds + 2;
	for (struct guest *g = guests->items; g < guests->items + guests->count; g++, pair += 2) {
		g->silence += waited;
		g->since_ping += waited;
		g->stall += g->log.blamed ? waited : 0;
		if (pair[1].revents)
			read_console(g);
		if (pair[0].revents && !read_channel(g))
			note_qemu_gone(g);
		if (!g->end)
			judge(g, timeout);
		any_runs |= !g->end;
	}
	return any_runs;
}

static struct error *start(struct guest *guest, const struct errand *errand)
{
	if (!image_is_native(&guest->image) && !errand->options->root)
		return error_hint(
			error_new(ERROR_REQUEST, "%s cannot run this machine's programs",
				  guest->path),
			"give --root a directory with perf2json and the command, built for %s",
			guest->image.arch == IMAGE_X86 ? "x86-64" : "arm64");

	struct error *err = qemu_start(&guest->qemu, &guest->image, errand);

	guest->channel.in = guest->qemu.from_port;
	guest->channel.out = guest->qemu.to_port[1];
	return err;
}

struct error *guests_run(struct guests *guests, const struct errand *errand,
			 void (*progress)(void *context), void *context)
{
	enum stop_level told = STOP_NONE;
	struct error *err = NULL;

	for (size_t i = 0; !err && i < guests->count; i++)
		err = start(&guests->items[i], errand);
	for (bool any_runs = !err; any_runs;) {
		pass_signals(guests, &told);
		any_runs = tend(guests, errand->options->timeout ?: DEFAULT_TIMEOUT);
		if (progress)
			progress(context);
	}
	return err;
}

struct error *guests_open(struct guests *guests, const struct strings *paths)
{
	struct error *err = NULL;

	if (paths->count > GUESTS_MAX)
		return error_new(ERROR_REQUEST, "at most %d kernels can run side by side",
				 GUESTS_MAX);
	for (size_t i = 0; !err && i < paths->count; i++) {
		struct guest *guest = MEM_PUSH(guests->items, guests->count);

		guest->path = paths->items[i];
		guest->image.fd = -1;
		err = image_open(&guest->image, guest->path);
	}
	return err;
}

void guests_free(struct guests *guests)
{
	for (struct guest *guest = guests->items; guest < guests->items + guests->count; guest++) {
		qemu_stop(&guest->qemu);
		scope_close(&guest->image.fd);
		channel_free(&guest->channel);
		kernel_log_free(&guest->log);
		for (int stream = 0; stream < GUEST_STREAMS; stream++)
			buffer_free(&guest->streams[stream]);
		free(guest->release);
		error_free(guest->failure);
	}
	free(guests->items);
}
