/* What perf2json needs of system calls that old kernel headers lack. */
#pragma once

#include <sys/syscall.h>

#include "lib/base/types.h"

/* Calls added since Linux 5.1 have one number on all the machines that perf2json knows. */
#ifndef SYS_pidfd_send_signal
#define SYS_pidfd_send_signal 424
#endif
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif
#ifndef SYS_close_range
#define SYS_close_range 436
#endif

/* The command of bpf() that sets an element of a map, and its argument. */
#define BPF_COMMAND_UPDATE_ELEMENT 2

struct bpf_element_update {
	u32 map_fd, unused;
	u64 key, value; /* addresses */
	u64 flags;
};
