/* What the unit tests share. Each is a program that exits non-zero at its first failed check. */
#pragma once

#include <stdio.h>
#include <sys/mman.h>

#include "lib/base/error.h"
#include "lib/json/jsonw.h"

#define FAIL(...) \
	(fprintf(stderr, "%s:%d: ", __FILE__, __LINE__), fprintf(stderr, __VA_ARGS__), \
	 fputc('\n', stderr), exit(1))

#define CHECK(condition) ((condition) ? (void)0 : FAIL("false: %s", #condition))

#define CHECK_EQUAL(actual, expected) \
	do { \
		s64 actual_ = (s64)(actual), expected_ = (s64)(expected); \
		if (actual_ != expected_) \
			FAIL("%s is %lld, not %lld", #actual, actual_, expected_); \
	} while (0)

#define CHECK_TEXT(actual, expected) \
	do { \
		const char *actual_ = (actual), *expected_ = (expected); \
		if (!actual_ || strcmp(actual_, expected_)) \
			FAIL("%s\n  is:  %s\n  not: %s", #actual, actual_ ? actual_ : "null", \
			     expected_); \
	} while (0)

#define CHECK_OK(call) \
	do { \
		struct error *err_ = (call); \
		if (err_) \
			FAIL("%s failed: %s", #call, err_->message); \
	} while (0)

/* What @w holds, less the comma or newline at its end. @w starts again from empty. */
static inline const char *unit_text(struct buffer *w)
{
	buffer_reserve(w, 1);
	w->pos[buffer_size(w) && strchr(",\n", w->pos[-1]) ? -1 : 0] = '\0';
	w->pos = w->start;
	return w->start;
}

/* A copy of up to 1 MiB that ends at an inaccessible page. It lasts until the next call. */
static inline const u8 *unit_guarded(const void *data, size_t size)
{
	enum {
		ROOM = 1 << 20,
		GUARD = 1 << 16
	};
	static u8 *area;

	if (!area) {
		area = mmap(NULL, ROOM + GUARD, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);
		CHECK(area != MAP_FAILED && !mprotect(area + ROOM, GUARD, PROT_NONE));
	}
	CHECK(size <= ROOM);
	return memcpy(area + ROOM - size, data, size);
}

/* A fixed sequence of well-mixed numbers (SplitMix64), for property tests. */
static inline u64 unit_random(u64 *seed)
{
	u64 x = *seed += 0x9e3779b97f4a7c15;

	x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
	x = (x ^ x >> 27) * 0x94d049bb133111eb;
	return x ^ x >> 31;
}
