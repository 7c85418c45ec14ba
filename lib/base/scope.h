/*
 * Scope guards: a variable declared with one is released on every way out of
 * its block. Always initialise it, and use TAKE() to pass ownership on.
 */
#pragma once

#include <stdlib.h>
#include <unistd.h>

#define AUTO(release) __attribute__((cleanup(release)))
#define AUTO_FREE AUTO(scope_free)
#define AUTO_CLOSE AUTO(scope_close)

#define TAKE(pointer) \
	({ \
		__typeof__(pointer) taken_ = (pointer); \
		(pointer) = NULL; \
		taken_; \
	})

static inline void scope_free(void *variable)
{
	free(*(void **)variable);
}

/* Closes *@fd unless it is negative, and leaves -1 there. */
static inline void scope_close(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}
