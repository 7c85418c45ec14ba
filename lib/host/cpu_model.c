#include "lib/host/cpu_model.h"

#include <stdio.h>
#include <string.h>

#include "lib/base/file.h"
#include "lib/host/cpus.h"
#include "lib/host/procfs.h"

/* The value of @key for the first CPU in cpuinfo, or null. The caller frees it. */
static char *read_cpuinfo(const char *key)
{
	FILE *file = fopen(PROCFS "/cpuinfo", "re");
	AUTO_FREE char *line = NULL;
	char *found = NULL;
	size_t capacity = 0;

	if (!file)
		return NULL;
	while (!found && getline(&line, &capacity, file) > 1) {
		char *value = line;

		if (!strcmp(text_trim(strsep(&value, ":")), key) && value)
			found = mem_strdup(text_trim(value));
	}
	fclose(file);
	return found;
}

char *cpu_model_name(void)
{
	return read_cpuinfo("model name") ?: mem_strdup("unknown");
}

char *cpu_model_id(void)
{
	static const char *const keys[] = { "cpu family", "model", "stepping" };
	char *id = read_cpuinfo("vendor_id");

	if (!id)
		return file_read_line(CPUS_ROOT "/cpu0/regs/identification/midr_el1")
			       ?: mem_strdup("unknown");
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		AUTO_FREE char *number = read_cpuinfo(keys[i]);

		mem_append(&id, ",%lu", strtoul(number ?: "", NULL, 10));
	}
	return id;
}
