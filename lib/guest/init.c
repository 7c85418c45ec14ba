#include "lib/guest/init.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <termios.h>

#include "lib/base/file.h"
#include "lib/guest/channel.h"
#include "lib/output/console.h"
#include "lib/process/child.h"

#define LIST_LIMIT (64 << 20)
#define CHUNK_SIZE (256 << 10)

/* A flag of finit_module(), from Linux 5.17 on. */
#define MODULE_IS_COMPRESSED 4

struct init {
	struct channel channel;
	struct child command;
	int streams[GUEST_STREAMS]; /* to read from; -1 once closed */
	bool file_is_regular;	    /* so streams[GUEST_FILE] is read only at the end */
	int input;		    /* the pipe to the command's stdin, or -1 */
	struct buffer unwritten;    /* input that has not gone into that pipe */
	size_t written;
};

static struct error *read_list(const char *path, struct strings *list)
{
	AUTO_FREE char *text = NULL;
	size_t size = 0;
	struct error *err = file_read(AT_FDCWD, path, LIST_LIMIT, &text, &size);

	for (size_t at = 0; at < size; at += strlen(text + at) + 1)
		strings_add(list, mem_strdup(text + at));
	return err;
}

static struct error *open_channel(struct channel *channel)
{
	const char *port = getenv(INIT_PORT_VARIABLE) ?: "";
	struct termios mode;

	channel->in = channel->out = open(port, O_RDWR | O_NOCTTY | O_CLOEXEC);
	if (channel->in < 0 || tcgetattr(channel->in, &mode))
		return error_errno(ERROR_SYSTEM, errno, "cannot open the serial port %s", port);
	cfmakeraw(&mode);
	cfsetspeed(&mode, B115200);
	tcsetattr(channel->in, TCSANOW, &mode);
	return NULL;
}

static struct error *load_module(const char *path, const char *parameters)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	const char *ending = strrchr(path, '.') ?: "";
	bool is_compressed =
		!strcmp(ending, ".xz") || !strcmp(ending, ".gz") || !strcmp(ending, ".zst");

	in_guest_announce(path);
	if (!syscall(SYS_finit_module, fd, parameters, is_compressed ? MODULE_IS_COMPRESSED : 0))
		return NULL;
	return error_hint(
		error_errno(ERROR_SYSTEM, errno, "cannot load the module %s", path),
		"build it for this kernel, and give --module for those that it needs first%s",
		is_compressed ? "; not every kernel can unpack a module" : "");
}

static struct error *load_modules(void)
{
	AUTO_STRINGS struct strings list = { 0 };
	struct error *err = read_list(ERRAND_MODULES, &list);

	for (size_t i = 0; !err && i + 1 < list.count; i += 2)
		err = load_module(list.items[i], list.items[i + 1]);
	return err;
}

/* Makes a pipe whose end number @ours does not block. Sets *@theirs to the other end. */
static int open_pipe(int ours, int *theirs)
{
	int ends[2] = { -1, -1 };

	if (!pipe2(ends, O_CLOEXEC))
		fcntl(ends[ours], F_SETFL, O_NONBLOCK);
	*theirs = ends[!ours];
	return ends[ours];
}

static _Noreturn void be_command(const int *fds, char **words, char **environment)
{
	AUTO_FREE char *program = realpath(GUEST_INIT, NULL);
	sigset_t none;

	setsid();
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		dup2(fds[fd], fd);
	signal(SIGPIPE, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	if (program && words)
		execve(program, words, environment ?: (char *[]){ NULL });
	perror(GUEST_INIT);
	_exit(ERROR_CANNOT_RUN);
}

static struct error *start_command(struct init *init)
{
	AUTO_STRINGS struct strings words = { 0 }, environment = { 0 };
	struct error *err =
		read_list(ERRAND_WORDS, &words) ?: read_list(ERRAND_ENVIRONMENT, &environment);
	int fds[3] = { open(ERRAND_INPUT, O_RDONLY | O_CLOEXEC) };
	AUTO_FREE char *line = strings_join(&words, " ");
	struct stat status;

	if (err)
		return err;
	init->input = fds[0] < 0 ? open_pipe(1, &fds[0]) : -1;
	init->streams[GUEST_STDOUT] = open_pipe(0, &fds[1]);
	init->streams[GUEST_STDERR] = open_pipe(0, &fds[2]);

	/* With O_RDWR, a FIFO does not read as ended before the command has opened it. */
	init->streams[GUEST_FILE] = open(ERRAND_OUTPUT, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	init->file_is_regular = !stat(ERRAND_OUTPUT, &status) && S_ISREG(status.st_mode);
	in_guest_announce(line);

	int pid = child_fork(&init->command, CHILD_IS_TOLD);

	if (!pid)
		be_command(fds, words.items, environment.items);
	err = pid < 0 ? error_errno(ERROR_SYSTEM, errno, "cannot fork") : NULL;
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		close(fds[i]);
	if (init->input >= 0)
		channel_send(&init->channel, MESSAGE_WANTS_INPUT, NULL, 0);
	return err;
}

/* Sends one chunk of @stream. Returns false if there is none now. */
static bool send_chunk(struct init *init, enum guest_stream stream)
{
	static char chunk[CHUNK_SIZE];
	ssize_t size = read(init->streams[stream], chunk, sizeof(chunk));

	if (size > 0)
		channel_send(&init->channel, (enum message_kind)stream, chunk, size);
	if (!size)
		scope_close(&init->streams[stream]);
	return size > 0;
}

static void write_input(struct init *init)
{
	ssize_t size = write(init->input, init->unwritten.start + init->written,
			     buffer_size(&init->unwritten) - init->written);

	if (size < 0 && errno != EAGAIN)
		scope_close(&init->input);
	if (size > 0)
		init->written += size;
	if (init->written < buffer_size(&init->unwritten))
		return;
	buffer_clear(&init->unwritten);
	init->written = 0;
	channel_send(&init->channel, MESSAGE_WANTS_INPUT, NULL, 0);
}

static void obey(struct init *init, const struct message *message)
{
	if (message->kind == MESSAGE_PING)
		channel_send(&init->channel, MESSAGE_ALIVE, NULL, 0);
	else if (message->kind == MESSAGE_SIGNAL)
		child_signal(&init->command, message->body.data[0]);
	else if (message->kind == MESSAGE_CLOSE && message->body.data[0] < GUEST_STREAMS)
		scope_close(&init->streams[message->body.data[0]]);
	else if (message->kind == MESSAGE_INPUT && message->body.size)
		buffer_add(&init->unwritten, message->body.data, message->body.size);
	else if (message->kind == MESSAGE_INPUT)
		scope_close(&init->input);
}

/* Waits, with SIGCHLD let through, until there is something to pass on, and passes it on. */
static void serve(struct init *init)
{
	struct pollfd fds[] = {
		[GUEST_STDOUT] = { init->streams[GUEST_STDOUT], POLLIN },
		[GUEST_STDERR] = { init->streams[GUEST_STDERR], POLLIN },
		[GUEST_FILE] = { init->file_is_regular ? -1 : init->streams[GUEST_FILE], POLLIN },
		{ buffer_size(&init->unwritten) ? init->input : -1, POLLOUT },
		{ init->channel.in, POLLIN },
	};
	const struct pollfd *input = &fds[GUEST_STREAMS], *port = input + 1;
	struct message message;
	sigset_t none;

	sigemptyset(&none);
	if (ppoll(fds, ARRAY_SIZE(fds), NULL, &none) < 0)
		return;
	for (int stream = 0; stream < GUEST_STREAMS; stream++)
		if (fds[stream].revents)
			send_chunk(init, stream);
	if (input->revents)
		write_input(init);
	if (port->revents)
		channel_receive(&init->channel);
	while (channel_take(&init->channel, &message))
		obey(init, &message);
}

/* Reaps whatever has ended, orphans included. Returns whether the command was among them. */
static bool reap(const struct init *init, u8 *exit_status)
{
	int status;

	for (int pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
		*exit_status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
		if (pid == init->command.pid)
			return true;
	}
	return false;
}

static void on_child(int signal)
{
	(void)signal;
}

static struct error *run_errand(struct init *init, u8 *status)
{
	sigset_t child;

	signal(SIGPIPE, SIG_IGN);
	signal(SIGCHLD, on_child);
	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child, NULL);
	if (chdir(ERRAND_DIRECTORY))
		return error_errno(ERROR_SYSTEM, errno, "cannot enter the command's directory");

	struct error *err = load_modules() ?: start_command(init);

	if (err)
		return err;
	while (!reap(init, status))
		serve(init);

	/* End leftover processes now, so that a warning or hang in closing their events is seen. */
	kill(-1, SIGKILL);
	while (wait(NULL) > 0)
		;
	for (int stream = 0; stream < GUEST_STREAMS; stream++)
		while (send_chunk(init, stream))
			;
	return NULL;
}

void init_main(int argc, char **argv)
{
	struct init init = { 0 };
	struct utsname names;
	u8 status = 0;

	if (!argc || strcmp(argv[0], GUEST_INIT) || getpid() != 1)
		return;

	/*
	 * If the channel cannot be opened, report to the console. Exiting then panics the kernel.
	 */
	struct error *err = in_guest_mount() ?: open_channel(&init.channel);

	if (err) {
		console_report(err);
		tcdrain(STDERR_FILENO);
		_exit(ERROR_SYSTEM);
	}
	uname(&names);
	channel_send(&init.channel, MESSAGE_BOOTED, names.release, strlen(names.release));
	err = run_errand(&init, &status);
	if (err) {
		AUTO_BUFFER struct buffer body = { 0 };

		buffer_printf(&body, "%s%c%s", err->message, 0, err->hint ?: "");
		channel_send(&init.channel, MESSAGE_FAILED, body.start, buffer_size(&body));
		error_free(err);
	} else {
		channel_send(&init.channel, MESSAGE_EXITED, &status, sizeof(status));
	}
	in_guest_announce(INIT_LAST_ANNOUNCEMENT);
	for (;;)
		pause();
}
