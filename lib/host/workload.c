#include "lib/host/workload.h"

#include <libgen.h>
#include <string.h>

#include "lib/base/file.h"

char *workload_find_own(void)
{
	/* Once installed; from the top of a checkout; from another variant's directory. */
	static const char *const places[] = { ".", "build/release", "../release" };
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	const char *home = self ? dirname(self) : NULL;

	for (size_t i = 0; home && i < ARRAY_SIZE(places); i++) {
		AUTO_FREE char *path = mem_printf("%s/%s", home, places[i]);
		AUTO_FREE char *directory = realpath(path, NULL);
		AUTO_FREE char *file =
			directory ? mem_printf("%s/" WORKLOAD_NAME, directory) : NULL;

		if (file && !access(file, X_OK))
			return TAKE(file);
	}
	return NULL;
}

char *workload_find_program(const char *name)
{
	char *path = file_find_program(name);

	return path || strcmp(name, WORKLOAD_NAME) ? path : workload_find_own();
}
