/*
 * The stage that keeps the texts of each thread's current system call: paths, execve's arguments
 * and socket addresses. The kernel copies them during the call, into samples of their own, which
 * this stage takes out of the stream. It goes before the pair stage, so a thread's texts are still
 * there when the pair of its call comes out.
 */
#pragma once

#include "lib/stream/stage.h"
#include "lib/trace/syscall_texts.h"

struct call_text {
	enum text_kind kind; /* TEXT_PATH stands for TEXT_NAME too */
	u64 key;	     /* a string's address, or the index in argv */
	/* The call's number if its tracepoint gave the text; -1 if a kprobe did. */
	s32 call;
	bool is_cut;
	bool is_uncertain;  /* a dot in it may stand for a control character */
	bool ends_argv;	    /* the pointer in argv was null, or its page was not in memory */
	struct bytes bytes; /* ->data is null if the kernel could not read the text */
};

struct stage *texts_stage_new(struct stage *next);

/* Null if the call that thread @tid is in, which has the number @call, has no such text. */
const struct call_text *texts_find(const struct stage *stage, s32 tid, s32 call,
				   enum text_kind kind, u64 key);
