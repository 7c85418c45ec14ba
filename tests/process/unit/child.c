/* Each tie between a child and its parent, and a family whose pids have gone to strangers. */
#include <poll.h>
#include <sys/wait.h>

#include "lib/process/child.h"
#include "lib/process/family.h"
#include "tests/unit/unit.h"

static _Noreturn void wait_for_ever(void)
{
	for (;;)
		pause();
}

/* Says on @fd that it is ready, and under CHILD_IS_TOLD that it got SIGTERM. */
static _Noreturn void be_tied_child(enum child_tie tie, int fd)
{
	sigset_t all;

	alarm(30); /* so that a failure leaves nothing behind */
	if (tie == CHILD_GROUP_DIES && fork())
		wait_for_ever();
	alarm(30);
	CHECK(write(fd, "r", 1) == 1);
	if (tie != CHILD_IS_TOLD)
		wait_for_ever();
	sigfillset(&all);
	_exit(sigwaitinfo(&all, NULL) == SIGTERM && write(fd, "t", 1) == 1);
}

/* The pipe reaches its end only once every process below the killed parent has gone. */
static void check_tie(enum child_tie tie)
{
	struct child parent = { 0 }, child = { 0 };
	int ends[2];
	char byte;

	CHECK(!pipe(ends));
	if (!child_fork(&parent, CHILD_DIES)) {
		if (!child_fork(&child, tie))
			be_tied_child(tie, ends[1]);
		wait_for_ever();
	}
	close(ends[1]);
	CHECK(read(ends[0], &byte, 1) == 1);
	child_free(&parent);
	CHECK(poll(&(struct pollfd){ ends[0], POLLIN }, 1, 20000) == 1);
	if (tie == CHILD_IS_TOLD)
		CHECK(read(ends[0], &byte, 1) == 1 && byte == 't');
	CHECK(!read(ends[0], &byte, 1));
	close(ends[0]);
}

/* To a family, a member with another start time is a stranger who has been given the pid. */
static void check_stranger_is_spared(void)
{
	AUTO(family_free) struct family family = { 0 };
	AUTO(child_free) struct child child = { 0 };

	if (!child_fork(&child, CHILD_DIES))
		wait_for_ever();
	CHECK(family_add(&family, child.pid) && family_find_alive(&family));
	family.members[0].start_time--;
	CHECK(!family_find_alive(&family));
	family_kill(&family);
	family.members[0].start_time++;
	family_signal(&family, SIGUSR1);
	CHECK_EQUAL(WTERMSIG(child_wait(&child, 0)), SIGUSR1);
	CHECK(!child_signal(&child, 0));
}

int main(void)
{
	check_tie(CHILD_DIES);
	check_tie(CHILD_GROUP_DIES);
	check_tie(CHILD_IS_TOLD);
	check_stranger_is_spared();
	return 0;
}
