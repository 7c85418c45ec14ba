/*
 * Process 1 of a guest is perf2json itself, so a guest needs no other program. It runs the errand's
 * command, and passes the command's input, output, signals and status over the channel.
 */
#pragma once

#include "lib/host/in_guest.h"

/* The errand, as files in the guest. In a list, each string ends with a NUL. */
#define ERRAND_WORDS GUEST_HOME "/words"	     /* a list, the command's argv */
#define ERRAND_ENVIRONMENT GUEST_HOME "/environment" /* a list */
#define ERRAND_MODULES GUEST_HOME "/modules" /* a list of paths, each with parameters after it */
#define ERRAND_DIRECTORY GUEST_HOME "/directory" /* a link to the command's directory */
#define ERRAND_INPUT GUEST_HOME "/input"   /* if it is missing, stdin comes over the channel */
#define ERRAND_OUTPUT GUEST_HOME "/output" /* a link to the file of -o, if there is one */

/* The variable, set on the kernel's command line, that has the path of the channel's port. */
#define INIT_PORT_VARIABLE "PERF2JSON_PORT"

/* The last announcement in the kernel's log. Every report that the errand caused precedes it. */
#define INIT_LAST_ANNOUNCEMENT "nothing more"

/* Call first in main(). Returns at once, unless this process is a guest's process 1. */
void init_main(int argc, char **argv);
