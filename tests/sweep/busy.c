/*
 * A little of everything, to fire many tracepoints: files in the current
 * directory, loopback sockets of its own, memory, timers, forks and signals.
 * It prints the port that its IPv4 TCP listener was given.
 */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#define MUST(call) must(call, #call)

static int must(long result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return (int)result;
}

static void use_files(void)
{
	char block[1 << 16] = "\xff not text";
	struct flock lock = { .l_type = F_WRLCK };

	MUST(mkdir("busy.d", 0700));

	int fd = MUST(open("busy.d/new", O_WRONLY | O_CREAT, 0600));

	MUST(write(fd, block, sizeof(block)));
	MUST(fsync(fd));
	MUST(flock(fd, LOCK_EX));
	MUST(fcntl(fd, F_SETLK, &lock));
	posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	fsetxattr(fd, "user.busy", "1", 1, 0);
	close(fd);

	MUST(rename("busy.d/new", "busy.d/\xff\033[0m"));
	MUST(symlink("\xff\033[0m", "busy.d/link"));
	fd = MUST(open("busy.d/link", O_RDWR));
	MUST(read(fd, block, sizeof(block)));
	MUST(ftruncate(fd, 1));
	close(fd);

	MUST(unlink("busy.d/link"));
	MUST(unlink("busy.d/\xff\033[0m"));
	if (open("busy.d/missing", O_RDONLY) >= 0)
		errx(1, "busy.d/missing exists");
	MUST(rmdir("busy.d"));
}

static void exchange(int from, int to)
{
	struct epoll_event event = { .events = EPOLLIN };
	int epoll = MUST(epoll_create1(0));
	char byte;

	MUST(epoll_ctl(epoll, EPOLL_CTL_ADD, to, &event));
	MUST(write(from, "x", 1));
	MUST(epoll_wait(epoll, &event, 1, -1));
	MUST(read(to, &byte, 1));
	close(epoll);
	close(from);
	close(to);
}

/* Returns the port that it used, or 0 if there is no loopback address of this family. */
static int use_socket(int family, int type)
{
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	} address = { .v6.sin6_family = family };
	socklen_t size = sizeof(address);
	int server = socket(family, type, 0), client = socket(family, type, 0);

	if (family == AF_INET)
		address.v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	else
		address.v6.sin6_addr = in6addr_loopback;
	if (server < 0 || bind(server, &address.any, size))
		return 0;
	MUST(getsockname(server, &address.any, &size));
	if (type == SOCK_STREAM)
		MUST(listen(server, 1));
	MUST(connect(client, &address.any, size));
	exchange(client, type == SOCK_STREAM ? MUST(accept(server, NULL, NULL)) : dup(server));
	close(server);
	return ntohs(address.v4.sin_port);
}

static void use_memory(void)
{
	const size_t size = 8 << 20;
	char *area = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (area == MAP_FAILED)
		err(1, "mmap");
	madvise(area, size / 2, MADV_HUGEPAGE);
	memset(area, 1, size / 2 + (1 << 16));
	MUST(mprotect(area, 1 << 16, PROT_READ));
	MUST(madvise(area, size, MADV_DONTNEED));
	MUST(munmap(area, size));
}

static void on_signal(int number)
{
	(void)number;
}

static void use_tasks(void)
{
	struct itimerval ticks = { { 0, 1000 }, { 0, 1000 } }, never = { 0 };

	MUST(sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_signal }, NULL));
	MUST(setitimer(ITIMER_REAL, &ticks, NULL));
	pause();
	MUST(setitimer(ITIMER_REAL, &never, NULL));

	for (int i = 0; i < 4; i++) {
		int child = MUST(fork());

		if (!child) {
			prctl(PR_SET_NAME, "busy \xfe\n");
			if (i % 2)
				execlp("true", "true", NULL);
			pause();
			_exit(0);
		}
		poll(NULL, 0, 5);
		if (i % 2 == 0)
			MUST(kill(child, SIGTERM));
		MUST(waitpid(child, NULL, 0));
	}
}

int main(void)
{
	int pair[2];

	use_files();
	printf("%d\n", use_socket(AF_INET, SOCK_STREAM));
	use_socket(AF_INET, SOCK_DGRAM);
	use_socket(AF_INET6, SOCK_STREAM);
	use_socket(AF_INET6, SOCK_DGRAM);
	MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
	exchange(pair[0], pair[1]);
	use_memory();
	use_tasks();
	return 0;
}
