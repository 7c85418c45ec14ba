/*
 * The operands of a USDT note, such as "-4@%edi 8@16(%rsp)" or "-4@x1 8@[sp, 16]":
 * each is a size, negative if signed, and an operand in the assembler's syntax.
 */
#pragma once

#include "lib/probe/scope.h"

/* Sets @value to the operand with @index in the scope's note. False if the note has fewer. */
bool usdt_operand(const struct probe_scope *scope, u64 index, struct probe_value *value);
