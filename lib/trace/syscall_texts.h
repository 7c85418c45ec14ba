/* Which arguments of a system call point to something that `trace` shows as a text. */
#pragma once

#include "lib/base/types.h"

/* The fields of the kprobes of `trace`. */
#define TEXT_FIELD_ADDRESS "user_address"
#define TEXT_FIELD_TEXT "user_text"
#define TEXT_FIELD_COPY "kernel_text"
#define TEXT_FIELD_ARGV_INDEX "argv_index"
#define TEXT_FIELD_SOCKET "socket_address"
#define TEXT_FIELD_SOCKET_SIZE "socket_size"
#define TEXT_FIELD_WAIT_STATUS "wait_status"

/* How many of execve's arguments are shown. */
#define TEXT_ARGV_MAX 12

enum text_kind {
	TEXT_NONE,
	TEXT_PATH,
	TEXT_NAME,   /* any other string */
	TEXT_SOCKET, /* a struct sockaddr */
	TEXT_ARGV,
};

enum text_kind syscall_text_kind(const char *call, size_t position);

/* Whether some argument of @call is of @kind. */
bool syscall_has_text(const char *call, enum text_kind kind);

/* What follows "sys_enter_" in the name of the call's tracepoint, such as "newstat" for stat. */
const char *syscall_tracepoint_name(const char *call);
