#include "cmd/check/programs.h"

#include <errno.h>
#include <string.h>

#include "lib/base/file.h"

static char *directory_of(const char *absolute)
{
	return mem_strndup(absolute, strrchr(absolute, '/') - absolute);
}

/* The one that came with this program beats any other on PATH. */
static char *find_own_workload(const char *self)
{
	/* Once installed; from the top of a checkout; from another variant's directory. */
	static const char *const places[] = { ".", "build/release", "../release" };
	AUTO_FREE char *home = directory_of(self);

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		AUTO_FREE char *path = mem_printf("%s/%s", home, places[i]);
		AUTO_FREE char *directory = realpath(path, NULL);
		AUTO_FREE char *file =
			directory ? mem_printf("%s/" WORKLOAD_NAME, directory) : NULL;

		if (file && !access(file, X_OK))
			return TAKE(file);
	}
	return NULL;
}

struct error *programs_find(struct programs *programs)
{
	AUTO_FREE char *on_path = file_find_program(WORKLOAD_NAME);

	programs->self = realpath("/proc/self/exe", NULL);
	if (!programs->self)
		return error_hint(error_errno(ERROR_SYSTEM, errno, "cannot follow /proc/self/exe"),
				  "checks need /proc to be mounted");
	programs->jq = file_find_program("jq");
	programs->workload = find_own_workload(programs->self);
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
