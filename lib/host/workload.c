#include "lib/host/workload.h"

#include <libgen.h>
#include <string.h>

#include "lib/base/file.h"
#include "lib/host/processes.h"

char *workload_find_own(void)
{
	AUTO_FREE char *self = realpath(PROCESSES_OWN_PROGRAM, NULL);
	AUTO_FREE char *path = self ? mem_printf("%s/" WORKLOAD_NAME, dirname(self)) : NULL;

	return path && !access(path, X_OK) ? TAKE(path) : NULL;
}

char *workload_find_program(const char *name)
{
	char *path = file_find_program(name);

	return path || strcmp(name, WORKLOAD_NAME) ? path : workload_find_own();
}
