#include "lib/host/cpus.h"

#include <sys/stat.h>

#include "lib/base/file.h"

void cpus_online(const char *root, struct numbers *cpus)
{
	AUTO_FREE char *text = file_read_line("%s/online", root);

	if (text)
		error_free(numbers_parse(text, cpus));
	if (cpus->count)
		return;

	/* Without sysfs, the C library's count is the best there is. */
	for (long cpu = 0, count = sysconf(_SC_NPROCESSORS_ONLN); cpu < count; cpu++)
		numbers_add(cpus, (int)cpu);
}

/* The kernel removes this directory when the CPU goes, and makes a new one when it returns. */
u64 cpus_generation(const char *root, int cpu)
{
	AUTO_FREE char *path = mem_printf("%s/cpu%d/topology", root, cpu);
	struct stat status;

	return stat(path, &status) ? 0 : status.st_ino;
}
