/* This process's file descriptors. */
#pragma once

/* Closes @first and every fd above it, like closefrom(), which musl and glibc before 2.34 lack. */
void own_fds_close_from(int first);
