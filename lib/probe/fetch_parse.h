/*
 * The expression of one probe argument. It is parsed here, and written again for the kernel in
 * registers and offsets. So $argN, parameter names and "->" work on kernels that lack them, and
 * the user's text never reaches a definition.
 */
#pragma once

#include "lib/probe/scope.h"

/* Sets @value from an expression such as "file->f_inode->i_ino". */
struct error *fetch_parse(struct probe_scope *scope, const char *text, struct probe_value *value);
