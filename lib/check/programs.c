#include "lib/check/programs.h"

#include <errno.h>
#include <string.h>

#include "lib/base/file.h"

static char *directory_of(const char *absolute)
{
	return mem_strndup(absolute, strrchr(absolute, '/') - absolute);
}

struct error *programs_find(struct programs *programs)
{
	AUTO_FREE char *on_path = file_find_program(WORKLOAD_NAME);

	programs->self = realpath("/proc/self/exe", NULL);
	if (!programs->self)
		return error_hint(error_errno(ERROR_SYSTEM, errno, "cannot follow /proc/self/exe"),
				  "checks need /proc to be mounted");
	programs->jq = file_find_program("jq");
	/* The one that came with this program beats any other on PATH. */
	programs->workload = workload_find_own();
	if (!programs->workload)
		programs->workload = TAKE(on_path);
	else if (!on_path || strcmp(on_path, programs->workload))
		programs->first_on_path = directory_of(programs->workload);
	return NULL;
}

void programs_free(struct programs *programs)
{
	free(programs->self);
	free(programs->workload);
	free(programs->jq);
	free(programs->first_on_path);
}
