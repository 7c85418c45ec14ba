#include "lib/host/procfs.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>

#include "lib/base/file.h"
#include "lib/json/jsonw.h"

#define FILE_LIMIT (256 << 20)

/* The kernel gives the first pid namespace this fixed inode number. */
#define INITIAL_PID_NAMESPACE 0xeffffffcU

/*
 * NSpid has a pid for each namespace, from the procfs's namespace down to the process's own. So a
 * second pid means that the procfs is foreign.
 */
static bool find_foreign(void)
{
	AUTO_FREE char *pids = procfs_status(PROCFS, PROCFS_SELF, "NSpid");

	if (pids)
		return strchr(pids, '\t');
	return access(PROCFS "/self", F_OK) && !access(PROCFS "/1", F_OK);
}

bool procfs_is_foreign(const char *root)
{
	static _Atomic int foreign = -1;

	if (strcmp(root, PROCFS))
		return false;
	if (foreign < 0)
		foreign = find_foreign();
	return foreign;
}

struct error *procfs_foreign_error(void)
{
	return error_hint(error_new(ERROR_SYSTEM,
				    PROCFS " belongs to another pid namespace, so its "
					   "pids stand for other processes"),
			  "mount this namespace's own: unshare --mount-proc, or "
			  "mount -t proc proc /proc");
}

static struct error *read_task_file(const char *root, int tid, const char *name, char **text)
{
	if (tid != PROCFS_SELF && procfs_is_foreign(root))
		return procfs_foreign_error();

	AUTO_FREE char *path = tid == PROCFS_SELF ? mem_printf("%s/self/%s", root, name)
						  : mem_printf("%s/%d/%s", root, tid, name);

	return file_read(AT_FDCWD, path, FILE_LIMIT, text, NULL);
}

struct error *procfs_threads(const char *root, int pid, struct numbers *tids)
{
	if (procfs_is_foreign(root))
		return procfs_foreign_error();

	AUTO_FREE char *path = mem_printf("%s/%d/task", root, pid);
	AUTO_STRINGS struct strings names = { 0 };
	struct error *err = file_list(AT_FDCWD, path, &names);
	u64 tid;

	for (size_t i = 0; i < names.count; i++)
		if (number_parse(names.items[i], &tid))
			numbers_add(tids, (int)tid);
	return err;
}

void procfs_processes(const char *root, struct numbers *pids)
{
	AUTO_STRINGS struct strings names = { 0 };
	u64 pid;

	error_free(file_list(AT_FDCWD, root, &names));
	for (size_t i = 0; i < names.count; i++)
		if (number_parse(names.items[i], &pid))
			numbers_add(pids, (int)pid);
}

void procfs_all_threads(const char *root, struct numbers *tids)
{
	AUTO_NUMBERS struct numbers pids = { 0 };

	procfs_processes(root, &pids);
	for (size_t i = 0; i < pids.count; i++)
		error_free(procfs_threads(root, pids.items[i], tids));
}

/* Finds the children of @pid by every process's PPid, for a kernel without "children" files. */
static void search_children(const char *root, int pid, struct numbers *pids)
{
	AUTO_STRINGS struct strings names = { 0 };
	u64 child, parent;

	error_free(file_list(AT_FDCWD, root, &names));
	for (size_t i = 0; i < names.count; i++) {
		bool is_task = number_parse(names.items[i], &child);
		AUTO_FREE char *text = is_task ? procfs_status(root, (int)child, "PPid") : NULL;

		if (text && number_parse(text, &parent) && parent == (u64)pid)
			numbers_add(pids, (int)child);
	}
}

void procfs_children(const char *root, int pid, struct numbers *pids)
{
	AUTO_FREE char *own = file_read_line("%s/thread-self/children", root);
	AUTO_NUMBERS struct numbers tids = { 0 };
	u64 child;

	if (own || procfs_is_foreign(root))
		error_free(procfs_threads(root, pid, &tids));
	else
		search_children(root, pid, pids);
	for (size_t i = 0; i < tids.count; i++) {
		AUTO_FREE char *text =
			file_read_line("%s/%d/task/%d/children", root, pid, tids.items[i]);

		for (char *rest = text; rest;)
			if (number_parse(strsep(&rest, " "), &child))
				numbers_add(pids, (int)child);
	}
}

char *procfs_status(const char *root, int tid, const char *key)
{
	AUTO_FREE char *label = mem_printf("\n%s:\t", key);
	AUTO_FREE char *text = NULL;

	error_free(read_task_file(root, tid, "status", &text));

	const char *value = text ? strstr(text, label) : NULL;

	if (!value)
		return NULL;
	value += strlen(label);
	return mem_strndup(value, strcspn(value, "\n"));
}

int procfs_process(const char *root, int tid)
{
	AUTO_FREE char *text = procfs_status(root, tid, "Tgid");
	u64 pid;

	return text && number_parse(text, &pid) ? (int)pid : -1;
}

bool procfs_alive(const char *root, int tid)
{
	AUTO_FREE char *state = procfs_status(root, tid, "State");

	return state && *state != 'Z' && *state != 'X';
}

char *procfs_comm(const char *root, int tid)
{
	char *comm = NULL;

	/* The name may hold newlines of its own; only the last is procfs's. */
	error_free(read_task_file(root, tid, "comm", &comm));
	if (comm && *comm)
		comm[strlen(comm) - 1] = '\0';
	return comm;
}

static bool parse_mapping(const char *line, struct mapping *mapping)
{
	char mode[5] = "";
	int name = 0;
	u64 end;

	if (sscanf(line, "%llx-%llx %4s %llx %x:%x %llu %n", &mapping->addr, &end, mode,
		   &mapping->pgoff, &mapping->maj, &mapping->min, &mapping->ino, &name) < 7)
		return false;
	mapping->len = end - mapping->addr;
	mapping->prot = (mode[0] == 'r' ? PROT_READ : 0) | (mode[1] == 'w' ? PROT_WRITE : 0) |
			(mode[2] == 'x' ? PROT_EXEC : 0);
	mapping->flags = mode[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
	mapping->filename = bytes_of(name && line[name] ? line + name : "//anon");
	return true;
}

struct error *procfs_mappings(const char *root, int pid,
			      void (*visit)(const struct mapping *mapping, void *context),
			      void *context)
{
	AUTO_FREE char *text = NULL;
	struct error *err = read_task_file(root, pid, "maps", &text);

	for (char *rest = text; rest;) {
		struct mapping mapping = { .pid = pid, .tid = pid };

		if (parse_mapping(strsep(&rest, "\n"), &mapping))
			visit(&mapping, context);
	}
	return err;
}

bool procfs_in_pid_namespace(const char *root)
{
	AUTO_FREE char *path = mem_printf("%s/self/ns/pid", root);
	struct stat status;

	return stat(path, &status) ? procfs_is_foreign(root)
				   : status.st_ino != INITIAL_PID_NAMESPACE;
}

s64 procfs_time_offset(const char *root, int clock)
{
	AUTO_FREE char *text = NULL;
	const char *name = clock == CLOCK_BOOTTIME ? "boottime" : "monotonic";

	if (clock == CLOCK_BOOTTIME || clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_RAW)
		error_free(read_task_file(root, PROCFS_SELF, "timens_offsets", &text));

	char *at = text ? strstr(text, name) : NULL;

	if (!at)
		return 0;

	s64 seconds = strtoll(at + strlen(name), &at, 10);

	return seconds * (s64)NS_PER_SECOND + strtoll(at, NULL, 10);
}
