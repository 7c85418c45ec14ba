/* A format's "print fmt": each conversion of its string, paired with its argument. */
#pragma once

#include "lib/trace/expr.h"

struct conversion {
	char name[12]; /* without flags, width or length: "d", "s", "pS", "pI6c" */
	const struct expr *arg;
	const struct expr *width; /* the argument of a '*', or null */
	bool adjoins;		  /* it directly follows another conversion, as in "%s%s" */
};

struct print_fmt {
	struct expr *list;
	struct conversion *conversions;
	size_t count;
};

/* Never fails: a text that makes no sense has no conversions. The result points into @format. */
void print_fmt_scan(const struct trace_format *format, struct print_fmt *out);
void print_fmt_free(struct print_fmt *print);

#define AUTO_PRINT_FMT AUTO(print_fmt_free)

/* Whether the conversion prints a pointer as it is, or as the symbol there. */
bool conversion_is_pointer(const struct conversion *conversion);
bool conversion_is_symbol(const struct conversion *conversion);
