/* TEMP_FAILURE_RETRY(call) repeats a call that a signal interrupts. glibc has it, and musl does
 * not. */
#pragma once

#include <errno.h>
#include <unistd.h>

#ifndef TEMP_FAILURE_RETRY
#define TEMP_FAILURE_RETRY(call) \
	({ \
		long result_; \
		while ((result_ = (call)) == -1 && errno == EINTR) \
			; \
		result_; \
	})
#endif
