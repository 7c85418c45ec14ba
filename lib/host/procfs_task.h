/* A task's open files, memory and registers, as /proc shows them. */
#pragma once

#include "lib/host/procfs.h"

/* Adds the fds of this process, including the now closed fd that was used to list them. */
void procfs_task_own_fds(struct numbers *fds);

/* Opens the memory of @pid to read and write, with addresses as offsets. Returns the fd, or -1. */
int procfs_task_open_memory(int pid);

/* The user-space program counter of the stopped task @pid, or 0 if it cannot be read. */
u64 procfs_task_program_counter(int pid);
