/* The programs that checks run: this one, the workload that ships with it, and jq. */
#pragma once

#include "lib/base/error.h"
#include "lib/host/workload.h"

/* Each is a path. All but ->self are null if there is none. */
struct programs {
	char *self, *workload, *jq;
	char *first_on_path; /* the workload's directory, unless PATH finds it already */
};

struct error *programs_find(struct programs *programs);
void programs_free(struct programs *programs);
