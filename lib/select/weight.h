/* The field of --weight: the number that each sample adds to its row or its stack. */
#pragma once

#include "lib/select/selector.h"

struct weight {
	struct selector *selector; /* null without --weight */
	bool is_time;		   /* it is in nanoseconds, in every event that has it */
	bool has_errors;	   /* in some event, it is the result of a system call */
};

enum weighing {
	WEIGHED,
	WEIGHT_MISSING,
	WEIGHT_IS_ERRNO, /* the system call failed, so its result is an errno */
};

/* @path may be null. */
void weight_init(struct weight *weight, const char *path);
void weight_free(struct weight *weight);

/* Refuses a field that is a number in no event of @run, and sets ->is_time and ->has_errors. */
struct error *weight_check(struct weight *weight, const struct run_info *run,
			   struct warnings *warnings);

/* For weight_get(): whether the field is the result of a system call in samples of @source. */
bool weight_is_result(const struct weight *weight, const struct source *source);

#define ERRNO_MAX 4095

/* Sets *@amount, if the result is WEIGHED. Without --weight, each sample weighs 1. */
static inline enum weighing weight_get(struct weight *weight, const struct record *rec,
				       __int128 *amount)
{
	*amount = 1;
	if (!weight->selector)
		return WEIGHED;

	const struct value *value = selector_get(weight->selector, rec);

	if (!value_is_integer(value))
		return WEIGHT_MISSING;
	*amount = value_is_negative(value) ? (__int128)(s64)value->number : value->number;
	if (*amount < 0 && *amount >= -ERRNO_MAX && weight->has_errors &&
	    weight_is_result(weight, rec->source))
		return WEIGHT_IS_ERRNO;
	return WEIGHED;
}

static inline u64 weight_needs(const struct weight *weight)
{
	return weight->selector ? selector_needs(weight->selector) : 0;
}
