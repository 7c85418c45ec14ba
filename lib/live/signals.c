#include "lib/live/signals.h"

#include <errno.h>
#include <signal.h>
#include <sys/signalfd.h>

#include "lib/base/clock.h"

/* timeout(1) and some shells deliver one request to stop as two signals. */
#define ECHO_TIME (50 * NS_PER_MS)

struct error *signals_take(struct signals *signals)
{
	static const int taken[] = { SIGINT, SIGTERM, SIGUSR2, SIGCHLD };
	struct sigaction hangup;
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(taken); i++)
		sigaddset(&set, taken[i]);
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&set, SIGHUP);
	sigprocmask(SIG_BLOCK, &set, NULL);
	signals->fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	return signals->fd < 0 ? error_errno(ERROR_SYSTEM, errno, "cannot set up signals") : NULL;
}

/* Abandoning is given a second to work, since quitting may leave half a line. */
static void raise_urgency(struct signals *signals)
{
	u64 now = clock_now(), pause = signals->urgency == URGENCY_STOP ? ECHO_TIME : NS_PER_SECOND;

	if (signals->urgency == URGENCY_QUIT ||
	    (signals->urgency && now - signals->raised_at < pause))
		return;
	signals->urgency++;
	signals->raised_at = now;
}

bool signals_read(struct signals *signals)
{
	struct signalfd_siginfo signal;
	bool dump = false;

	while (read(signals->fd, &signal, sizeof(signal)) > 0) {
		if (signal.ssi_signo == SIGUSR2)
			dump = true;
		else if (signal.ssi_signo != SIGCHLD)
			raise_urgency(signals);
	}
	return dump;
}
