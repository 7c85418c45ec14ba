/*
 * A filter's text for the kernel. If the kernel would refuse a test, or give it another meaning
 * than meaning.h does, the test is replaced by equivalent tests that the kernel gets right. The
 * rest of the text stays as it was written.
 */
#pragma once

#include "lib/filter/meaning.h"

enum filter_rewrite {
	FILTER_REWRITE_ALL,
	FILTER_REWRITE_NAMES, /* only tests with a name or $PID, which no kernel takes */
	FILTER_REWRITE_PID,   /* only tests with $PID */
};

/* A test that has no meaning stays as it is, for the kernel to refuse. The caller frees the text.
 */
char *filter_kernel_text(const struct filter *filter, const struct filter_scope *scope,
			 enum filter_rewrite rewrite);
