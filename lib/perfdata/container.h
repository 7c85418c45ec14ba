/* The numbers and structures of perf's file format, which its reader and its writer share. */
#pragma once

#include "lib/base/types.h"

#define MAGIC "PERFILE2"
#define MAGIC_SIZE 8
#define PIPE_HEADER_SIZE 16
#define FEATURE_BITS 256

/* How the version of a recording starts if perf2json made it. */
#define OWN_VERSION_START "perf2json "

#define TRACING_MAGIC "\x17\x08\x44tracing"
#define EVENT_UPDATE_NAME 2

#define BUILD_ID_FIELD_SIZE 24
#define BUILD_ID_HAS_SIZE BIT(15) /* in misc; the size then follows the 20 bytes */

/* The kernel's MMAP has this path followed by a symbol, and that symbol's address as its pgoff. */
#define KERNEL_PATH "[kernel.kallsyms]"

/* The types of perf's own records, which are higher than any of the kernel's. */
enum {
	BOOKKEEPING_FIRST = 64,
	BOOKKEEPING_ATTR = 64,
	BOOKKEEPING_EVENT_TYPE = 65,
	BOOKKEEPING_TRACING_DATA = 66,
	BOOKKEEPING_BUILD_ID = 67,
	BOOKKEEPING_FINISHED_ROUND = 68,
	BOOKKEEPING_AUXTRACE = 71,
	BOOKKEEPING_EVENT_UPDATE = 78,
	BOOKKEEPING_FEATURE = 80,
	BOOKKEEPING_COMPRESSED = 81,
	BOOKKEEPING_COMPRESSED2 = 83,
	BOOKKEEPING_LAST_KNOWN = 86,
	BOOKKEEPING_SIMPLEPERF_TRACING_DATA = 0x8009,
	BOOKKEEPING_LAST_PLAUSIBLE = 0xffff, /* Android's simpleperf starts at 0x8000 */
};

/* The optional parts that are of use here, by perf's numbers. */
enum {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CPUDESC = 8,
	FEATURE_CPUID = 9,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_GROUP_DESC = 17,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_CLOCK_DATA = 29,
};

/* The body of an AUXTRACE record. After the record come ->size bytes of an AUX area. */
struct auxtrace {
	u64 size, offset, reference;
	u32 index;
	s32 tid, cpu; /* ->cpu is -1 if each thread had an area */
	u32 reserved;
};

struct section {
	u64 offset, size;
};

struct file_header {
	char magic[MAGIC_SIZE];
	u64 size;
	u64 attr_size; /* of an attr with the section of its ids after it */
	struct section attrs, data, event_types;
	u8 features[FEATURE_BITS / 8]; /* little-endian longs, so their width does not matter */
};
