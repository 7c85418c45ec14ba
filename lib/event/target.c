#include "lib/event/target.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "lib/host/cgroup.h"
#include "lib/host/procfs.h"

struct target *targets_add(struct targets *list)
{
	return *MEM_PUSH(list->items, list->count) = mem_alloc(sizeof(struct target));
}

void targets_free(struct targets *list)
{
	for (size_t i = 0; i < list->count; i++) {
		target_free(list->items[i]);
		free(list->items[i]);
	}
	free(list->items);
	*list = (struct targets){ 0 };
}

bool target_names_tasks(const struct target *target)
{
	return target->pids.count || target->tids.count || target->cgroups.count || target->all;
}

void target_complete(struct target *target, const struct target *outer)
{
	target->children = outer->children;
	target->inheritance = outer->inheritance;
	if (!target->cpus.count)
		numbers_copy(&target->cpus, &outer->cpus);
	if (target_names_tasks(target))
		return;
	numbers_copy(&target->pids, &outer->pids);
	numbers_copy(&target->tids, &outer->tids);
	for (size_t i = 0; i < outer->cgroups.count; i++)
		strings_add(&target->cgroups, mem_strdup(outer->cgroups.items[i]));
	target->all = outer->all;
}

size_t target_least_fds(const struct target *target)
{
	size_t tasks = target->pids.count + target->tids.count + target->cgroups.count;

	return max_u64(tasks, 1) * max_u64(target->cpus.count, 1);
}

struct error *target_classify(struct target *target, bool has_command)
{
	size_t wildcards = numbers_contain(&target->pids, -1) + numbers_contain(&target->tids, -1);
	bool tasks = target->pids.count + target->tids.count > wildcards;
	bool all = target->all || wildcards;

	if (numbers_contain(&target->pids, 0) || numbers_contain(&target->tids, 0))
		return error_hint(error_new(ERROR_REQUEST, "pid 0 would be perf2json itself"),
				  "leave it out to trace the command, or give -1 for everything");
	if (tasks && (all || target->cgroups.count))
		return error_hint(error_new(ERROR_REQUEST,
					    "a pid or tid cannot be combined with %s",
					    all ? "everything (--all, or pid -1)" : "a cgroup"),
				  "keep one of them, or give each event a target of its own");
	if (numbers_contain(&target->cpus, -1))
		numbers_free(&target->cpus);

	if (target->cgroups.count)
		target->kind = TARGET_CGROUP;
	else if (tasks)
		target->kind = TARGET_TASKS;
	else
		target->kind = all || !has_command ? TARGET_ALL : TARGET_COMMAND;
	return NULL;
}

bool target_inherits(const struct target *target)
{
	if (!target_is_task(target) || target->inheritance)
		return target_is_task(target) && target->inheritance == INHERIT_YES;
	return target->kind == TARGET_COMMAND || target->pids.count;
}

static void add_children(int parent, struct numbers *pids)
{
	AUTO_NUMBERS struct numbers children = { 0 };

	if (parent != getpid())
		procfs_children(PROCFS, parent, &children);
	for (size_t i = 0; i < children.count; i++)
		if (children.items[i] != getpid())
			numbers_add(pids, children.items[i]);
}

void target_list_descendants(const struct target *target, struct numbers *pids)
{
	size_t first = pids->count;

	for (size_t i = 0; i < target->pids.count; i++)
		add_children(target->pids.items[i], pids);
	for (size_t i = first; i < pids->count; i++)
		add_children(pids->items[i], pids);
}

static void list_threads_of_pids(const struct target *target, struct numbers *tids)
{
	AUTO_NUMBERS struct numbers pids = { 0 };

	numbers_copy(&pids, &target->pids);
	if (target->children)
		target_list_descendants(target, &pids);
	for (size_t i = 0; i < pids.count; i++)
		error_free(procfs_threads(PROCFS, pids.items[i], tids));
	numbers_sort(tids);
}

void target_list_threads(const struct target *target, struct numbers *tids)
{
	list_threads_of_pids(target, tids);
	numbers_copy(tids, &target->tids);
	numbers_sort(tids);
}

static struct error *no_such_task(const char *field, const char *what, int id)
{
	struct error *err = error_new(ERROR_SYSTEM, "there is no %s %d", what, id);

	error_set_errno(err, ESRCH);
	return error_hint(error_stage(error_field(err, field), STAGE_OPEN),
			  "check the id with ps; it may have exited");
}

static struct error *find_threads(struct target *target)
{
	if (procfs_is_foreign(PROCFS))
		return error_stage(error_field(procfs_foreign_error(), "pid"), STAGE_OPEN);
	for (size_t i = 0; i < target->pids.count; i++) {
		int pid = target->pids.items[i];
		AUTO_ERROR struct error *err = procfs_threads(PROCFS, pid, &target->subjects);

		if (err && (err->code == ENOENT || err->code == ESRCH))
			return no_such_task("pid", "process", pid);
		if (err)
			return error_stage(TAKE(err), STAGE_OPEN);
	}
	if (target->children)
		list_threads_of_pids(target, &target->subjects);
	numbers_sort(&target->subjects);
	for (size_t i = 0; i < target->tids.count; i++) {
		if (procfs_process(PROCFS, target->tids.items[i]) < 0)
			return no_such_task("tid", "thread", target->tids.items[i]);
		if (!numbers_contain(&target->subjects, target->tids.items[i]))
			numbers_add(&target->lone_tids, target->tids.items[i]);
	}
	numbers_sort(&target->lone_tids);
	numbers_copy(&target->subjects, &target->lone_tids);
	numbers_sort(&target->subjects);
	return NULL;
}

struct found_cgroup {
	char *path;
	const char *name;
	bool is_repeat, is_nested;
};

static int compare_paths(const void *a, const void *b)
{
	return strcmp(((const struct found_cgroup *)a)->path,
		      ((const struct found_cgroup *)b)->path);
}

/*
 * Marks repeated and nested cgroups. An event on a cgroup covers the cgroups below it, so opening
 * those too would report everything twice.
 */
static void mark_overlaps(struct found_cgroup *found, size_t count)
{
	const char *outer = NULL;

	qsort(found, count, sizeof(*found), compare_paths);
	for (size_t i = 0; i < count; i++) {
		found[i].is_repeat = i && !strcmp(found[i].path, found[i - 1].path);
		found[i].is_nested = outer && !strncmp(found[i].path, outer, strlen(outer));
		outer = found[i].is_nested ? outer : found[i].path;
	}
}

static struct error *open_found(struct target *target, const struct found_cgroup *found,
				bool nested)
{
	for (const struct found_cgroup *f = found; f < found + target->cgroups.count; f++) {
		if (f->is_repeat || f->is_nested != nested)
			continue;

		int fd = open(f->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

		if (fd < 0)
			return error_stage(
				error_errno(ERROR_SYSTEM, errno, "cannot open cgroup %s", f->path),
				STAGE_OPEN);
		target->cgroup_names[target->subjects.count + target->nested.count] = f->name;
		numbers_add(nested ? &target->nested : &target->subjects, fd);
	}
	return NULL;
}

static struct error *open_cgroups(struct target *target)
{
	size_t count = target->cgroups.count;
	AUTO_FREE struct found_cgroup *found = mem_array(count, sizeof(*found));
	struct error *err = NULL;

	for (size_t i = 0; !err && i < count; i++)
		err = cgroup_find(found[i].name = target->cgroups.items[i], &found[i].path);
	if (!err) {
		target->cgroup_names = mem_array(count, sizeof(*target->cgroup_names));
		mark_overlaps(found, count);
		err = open_found(target, found, false) ?: open_found(target, found, true);
	}
	for (size_t i = 0; i < count; i++)
		free(found[i].path);
	return err;
}

struct error *target_resolve(struct target *target, int command_pid)
{
	if (target->subjects.count)
		return NULL;
	if (target->kind == TARGET_TASKS)
		return find_threads(target);
	if (target->kind == TARGET_CGROUP)
		return open_cgroups(target);
	numbers_add(&target->subjects, target->kind == TARGET_ALL ? -1 : command_pid);
	return NULL;
}

static bool same_numbers(const struct numbers *a, const struct numbers *b)
{
	return a->count == b->count &&
	       (!a->count || !memcmp(a->items, b->items, a->count * sizeof(int)));
}

bool target_equal(const struct target *a, const struct target *b)
{
	AUTO_FREE char *a_cgroups = strings_join(&a->cgroups, "\n");
	AUTO_FREE char *b_cgroups = strings_join(&b->cgroups, "\n");

	if (a->kind != b->kind || !same_numbers(&a->cpus, &b->cpus) || strcmp(a_cgroups, b_cgroups))
		return false;
	return a->kind != TARGET_TASKS ||
	       (same_numbers(&a->pids, &b->pids) && same_numbers(&a->tids, &b->tids));
}

void target_free(struct target *target)
{
	for (size_t i = 0; target->kind == TARGET_CGROUP && i < target->subjects.count; i++)
		close(target->subjects.items[i]);
	for (size_t i = 0; i < target->nested.count; i++)
		close(target->nested.items[i]);
	numbers_free(&target->subjects);
	numbers_free(&target->nested);
	numbers_free(&target->lone_tids);
	free(TAKE(target->cgroup_names));
	numbers_free(&target->pids);
	numbers_free(&target->tids);
	numbers_free(&target->cpus);
	strings_free(&target->cgroups);
}
