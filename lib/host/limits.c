#include "lib/host/limits.h"

#include <sys/resource.h>
#include <sys/stat.h>

#include "lib/base/file.h"
#include "lib/host/procfs.h"

enum {
	CAP_IPC_LOCK = 14,
	CAP_SYS_PTRACE = 19,
	CAP_SYS_ADMIN = 21,
	CAP_SYSLOG = 34,
	CAP_PERFMON = 38
};

/* The kernel gives the first user namespace this fixed inode number. */
#define INITIAL_USER_NAMESPACE 0xeffffffdU

static bool read_sysctl(const char *root, const char *name, s64 *value)
{
	AUTO_FREE char *text = file_read_line("%s/sys/kernel/perf_event_%s", root, name);

	*value = text ? strtoll(text, NULL, 10) : 0;
	return text;
}

static u64 read_capabilities(const char *root)
{
	AUTO_FREE char *path = mem_printf("%s/self/ns/user", root);
	AUTO_FREE char *text = procfs_status(root, PROCFS_SELF, "CapEff");
	struct stat status;

	if (!text || (!stat(path, &status) && status.st_ino != INITIAL_USER_NAMESPACE))
		return 0;
	return strtoull(text, NULL, 16);
}

void limits_read(const char *root, struct limits *limits)
{
	AUTO_FREE char *seccomp = procfs_status(root, PROCFS_SELF, "Seccomp");
	u64 capabilities = read_capabilities(root);
	struct rlimit memlock = { 0 };

	getrlimit(RLIMIT_MEMLOCK, &memlock);
	*limits = (struct limits){
		.cap_perfmon = capabilities & BIT(CAP_PERFMON),
		.cap_sys_admin = capabilities & BIT(CAP_SYS_ADMIN),
		.cap_sys_ptrace = capabilities & BIT(CAP_SYS_PTRACE),
		.cap_ipc_lock = capabilities & BIT(CAP_IPC_LOCK),
		.cap_syslog = capabilities & BIT(CAP_SYSLOG),
		.seccomp = seccomp && *seccomp != '0',
		.memlock = memlock.rlim_cur == RLIM_INFINITY ? LIMIT_NONE : memlock.rlim_cur,
		.page_size = sysconf(_SC_PAGESIZE),
		.online_cpus = sysconf(_SC_NPROCESSORS_ONLN),
	};
	limits->has_perf = read_sysctl(root, "paranoid", &limits->paranoid);
	read_sysctl(root, "mlock_kb", &limits->mlock_kb);
	read_sysctl(root, "max_sample_rate", &limits->max_sample_rate);
	read_sysctl(root, "max_stack", &limits->max_stack);
}

const struct limits *limits_of_host(void)
{
	static struct limits limits;

	if (!limits.page_size)
		limits_read(PROCFS, &limits);
	return &limits;
}

static u64 room_under(int resource, const char *status_key)
{
	struct rlimit limit;

	if (getrlimit(resource, &limit) || limit.rlim_cur == RLIM_INFINITY)
		return LIMIT_NONE;

	AUTO_FREE char *kib = procfs_status(PROCFS, PROCFS_SELF, status_key);
	u64 used = kib ? strtoull(kib, NULL, 10) << 10 : limit.rlim_cur / 2;

	return limit.rlim_cur - min_u64(used, limit.rlim_cur);
}

u64 limits_free_address_space(void)
{
	return min_u64(room_under(RLIMIT_AS, "VmSize"), room_under(RLIMIT_DATA, "VmData"));
}

u64 limits_ring_budget(const struct limits *limits)
{
	if (limits->cap_ipc_lock || limits->paranoid < 0 || limits->memlock == LIMIT_NONE)
		return LIMIT_NONE;
	return limits->mlock_kb * 1024 / limits->page_size * limits->online_cpus +
	       limits->memlock / limits->page_size;
}

static char *sysctl_path(const char *name)
{
	char *path = mem_printf(PROCFS "/sys/%s", name);

	for (char *dot = path; (dot = strchr(dot, '.'));)
		*dot = '/';
	return path;
}

char *limits_sysctl(const char *name)
{
	AUTO_FREE char *path = sysctl_path(name);

	return file_read_line("%s", path);
}

bool limits_set_sysctl(const char *name, const char *value)
{
	AUTO_FREE char *path = sysctl_path(name);
	AUTO_FREE char *line = mem_printf("%s\n", value);
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);

	return fd >= 0 && write(fd, line, strlen(line)) >= 0;
}
