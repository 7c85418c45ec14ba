#include "lib/host/cpus.h"

#include <string.h>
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

/*
 * A CPU's topology directory is removed when the CPU goes offline, and comes back with a new inode.
 * The directory is back before the CPU runs, and an event opened that early would never count. So
 * also read the file "online", which blocks until the CPU is fully up.
 */
u64 cpus_generation(const char *root, int cpu)
{
	AUTO_FREE char *path = mem_printf("%s/cpu%d/topology", root, cpu);
	struct stat status;

	if (stat(path, &status))
		return 0;

	AUTO_FREE char *state = file_read_line("%s/cpu%d/online", root, cpu);

	return state && *state == '0' ? 0 : status.st_ino;
}

void cpus_offline(const char *root, struct numbers *cpus)
{
	AUTO_FREE char *text = file_read_line("%s/present", root);
	AUTO_NUMBERS struct numbers present = { 0 };

	if (text)
		error_free(numbers_parse(text, &present));
	for (size_t i = 0; i < present.count; i++) {
		AUTO_FREE char *state = file_read_line("%s/cpu%d/online", root, present.items[i]);

		if (state && *state == '0')
			numbers_add(cpus, present.items[i]);
	}
}

u64 cpus_uevent_count(void)
{
	AUTO_FREE char *text = file_read_line("/sys/kernel/uevent_seqnum");

	return text ? strtoull(text, NULL, 10) : 0;
}

size_t cpus_possible(void)
{
	static size_t count;

	if (!count)
		count = max_u64(sysconf(_SC_NPROCESSORS_CONF), 1);
	return count;
}

/* Unlike /proc/stat, /proc/softirqs has a column for every CPU, online or not. */
u64 *cpus_activity(size_t count)
{
	u64 *sums = mem_array(count, sizeof(*sums));
	AUTO_FREE char *text = NULL;

	error_free(file_read(AT_FDCWD, "/proc/softirqs", 16 << 20, &text, NULL));
	for (char *rest = text; rest;) {
		char *row = strchr(strsep(&rest, "\n"), ':');

		if (row)
			row++;
		for (size_t cpu = 0; row && cpu < count; cpu++)
			sums[cpu] += strtoull(row, &row, 10);
	}
	return sums;
}

bool cpus_are_qemu_arm64(void)
{
	AUTO_FREE char *id =
		file_read_line("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1");

	/* The implementer's code in this ID register is 0, which is reserved for software. */
	return id && !strcmp(id, "0x00000000000f0510");
}
