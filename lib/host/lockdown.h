/* Kernel lockdown, whose strictest level keeps even root from looking into the kernel. */
#pragma once

#include "lib/base/types.h"

#define LOCKDOWN_CAUSE "the kernel is locked down for confidentiality"
#define LOCKDOWN_FIX "boot with lockdown=integrity or none, as not even root can lift it"

/*
 * Whether lockdown=confidentiality is in force. That level bars kprobes, REGS_INTR, and all of
 * tracefs except the format files.
 */
bool lockdown_hides_kernel(void);
