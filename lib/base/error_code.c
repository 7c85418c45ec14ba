/* The names of errnos. Only glibc, from 2.32 on, has a function that gives them. */
#include "lib/base/error.h"

#include <errno.h>

#define E(name) [E##name] = "E" #name

/* clang-format off */
static const char *const names[] = {
	E(PERM), E(NOENT), E(SRCH), E(INTR), E(IO), E(NXIO), E(2BIG), E(NOEXEC), E(BADF), E(CHILD),
	E(AGAIN), E(NOMEM), E(ACCES), E(FAULT), E(NOTBLK), E(BUSY), E(EXIST), E(XDEV), E(NODEV),
	E(NOTDIR), E(ISDIR), E(INVAL), E(NFILE), E(MFILE), E(NOTTY), E(TXTBSY), E(FBIG), E(NOSPC),
	E(SPIPE), E(ROFS), E(MLINK), E(PIPE), E(DOM), E(RANGE), E(DEADLK), E(NAMETOOLONG), E(NOLCK),
	E(NOSYS), E(NOTEMPTY), E(LOOP), E(NOMSG), E(IDRM), E(CHRNG), E(L2NSYNC), E(L3HLT), E(L3RST),
	E(LNRNG), E(UNATCH), E(NOCSI), E(L2HLT), E(BADE), E(BADR), E(XFULL), E(NOANO), E(BADRQC),
	E(BADSLT), E(BFONT), E(NOSTR), E(NODATA), E(TIME), E(NOSR), E(NONET), E(NOPKG), E(REMOTE),
	E(NOLINK), E(ADV), E(SRMNT), E(COMM), E(PROTO), E(MULTIHOP), E(DOTDOT), E(BADMSG),
	E(OVERFLOW), E(NOTUNIQ), E(BADFD), E(REMCHG), E(LIBACC), E(LIBBAD), E(LIBSCN), E(LIBMAX),
	E(LIBEXEC), E(ILSEQ), E(RESTART), E(STRPIPE), E(USERS), E(NOTSOCK), E(DESTADDRREQ),
	E(MSGSIZE), E(PROTOTYPE), E(NOPROTOOPT), E(PROTONOSUPPORT), E(SOCKTNOSUPPORT), E(OPNOTSUPP),
	E(PFNOSUPPORT), E(AFNOSUPPORT), E(ADDRINUSE), E(ADDRNOTAVAIL), E(NETDOWN), E(NETUNREACH),
	E(NETRESET), E(CONNABORTED), E(CONNRESET), E(NOBUFS), E(ISCONN), E(NOTCONN), E(SHUTDOWN),
	E(TOOMANYREFS), E(TIMEDOUT), E(CONNREFUSED), E(HOSTDOWN), E(HOSTUNREACH), E(ALREADY),
	E(INPROGRESS), E(STALE), E(UCLEAN), E(NOTNAM), E(NAVAIL), E(ISNAM), E(REMOTEIO), E(DQUOT),
	E(NOMEDIUM), E(MEDIUMTYPE), E(CANCELED), E(NOKEY), E(KEYEXPIRED), E(KEYREVOKED),
	E(KEYREJECTED), E(OWNERDEAD), E(NOTRECOVERABLE), E(RFKILL), E(HWPOISON),

	/*
	 * The kernel's internal codes. ENOTSUPP leaks out of some PMU drivers, and a system call's
	 * exit tracepoint sees the others before the call is restarted.
	 */
	[512] = "ERESTARTSYS", "ERESTARTNOINTR", "ERESTARTNOHAND", "ENOIOCTLCMD",
	"ERESTART_RESTARTBLOCK", [524] = "ENOTSUPP",
};
/* clang-format on */

const char *error_code_find(int code)
{
	return (size_t)code < ARRAY_SIZE(names) ? names[code] : NULL;
}

const char *error_code_name(int code)
{
	return error_code_find(code) ?: "EUNKNOWN";
}
