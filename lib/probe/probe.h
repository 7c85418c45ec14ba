/*
 * What a named probe has beyond its attr: the arguments to fetch.
 *
 * The attr of a probe is always the probe PMU's, and says where the probe goes. That PMU can
 * neither fetch arguments nor be inherited. A probe that needs either is defined in tracefs when
 * its run starts, and is opened as the tracepoint that the definition makes.
 */
#pragma once

#include "lib/probe/points.h"
#include "lib/trace/format.h"

/* The kernel's limit on one probe's arguments. */
#define PROBE_ARGS_MAX 128

/* Only ->written is the user's text. The others are safe to put in a definition. */
struct probe_arg {
	char *name;
	char *written;	  /* what the user wrote; null if $params or a USDT note brought it */
	char *fetch;	  /* in the kernel's notation, with its type */
	char *type;	  /* as a format file declares it, with any brackets at the end */
	char *conversion; /* for "print fmt", such as "%d" */
	char *table;	  /* an enum's constants, as the rows of __print_symbolic(); or null */
	u32 size;	  /* the bytes that it takes in the payload */
	u32 width;	  /* how many of those bytes are the value */
	bool is_signed;
};

struct probe {
	struct probe_arg *args;
	size_t arg_count;
	bool needs_args; /* the user wrote arguments, so the probe PMU will not do */

	struct probe_points points; /* of a uprobe */

	/* The link-time address of a USDT semaphore that the kernel would miss, or 0. */
	u64 semaphore;

	/*
	 * Each run makes a shallow copy of the probe, and sets the members below only there.
	 * ->is_settled means that the run has chosen between a definition and the probe PMU.
	 */
	bool is_settled;
	char *definition;
	u64 id;
};

/* @probe may be null. */
void probe_free(struct probe *probe);

void probe_arg_free(struct probe_arg *arg);

/* Takes over @warning, and adds it unless another site of the probe has added the same message. */
void probe_warn(struct warnings *warnings, struct error *warning);

/*
 * Makes the format of a probe's payload, with the types that the user meant: the format that the
 * kernel makes has no pointers, enums or argv. The name, id and offsets are taken from
 * @kernel_format. Before the probe is defined @kernel_format is null, and the offsets are
 * predicted.
 */
struct error *probe_format(const struct probe *probe, bool on_return,
			   const struct trace_format *kernel_format, struct trace_format **format);
