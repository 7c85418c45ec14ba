/* Kernel lockdown, whose strictest level keeps even root from looking into the kernel. */
#pragma once

#include "lib/base/types.h"

#define LOCKDOWN_CAUSE "the kernel is locked down for confidentiality"
#define LOCKDOWN_FIX "boot with lockdown=integrity or none, as not even root can lift it"

/*
 * Whether that level is in force. It bars kprobes, REGS_INTR, and all of tracefs but its
 * formats.
 */
bool lockdown_hides_kernel(void);
