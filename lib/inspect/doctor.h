/* What this user may trace on this machine. Each answer comes from opening an event. */
#pragma once

#include <jansson.h>

/* The object that `doctor` prints. @tracefs_root is a saved copy, or null for the kernel's. */
json_t *doctor_examine(const char *tracefs_root);
