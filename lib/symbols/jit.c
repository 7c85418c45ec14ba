#include "lib/symbols/jit.h"

#include <ctype.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "lib/base/clock.h"
#include "lib/elf/binary.h"
#include "lib/elf/demangle.h"
#include "lib/host/procfs.h"
#include "lib/host/procfs_paths.h"

/*
 * How often to look for new lines. A sample waits longer than this to be put in time order, so the
 * map is read after the sample's code was listed.
 */
#define CHECK_INTERVAL NS_PER_MS

#define LINE_MAX_SIZE (1 << 16)
#define MAP_MAX_SIZE (1 << 30)
#define TAIL_SIZE 256
#define MISSES_KEPT 16

struct jit_function {
	struct range_owner owner;
	char *demangled; /* null until it is first needed, and if it is not mangled */
	char name[];
};

struct jit_map {
	struct jit_code code;
	char *name;	      /* of the file, as its process sees it */
	struct strings paths; /* where the file may appear */
	time_t not_before;
	u64 check_at;
	int live_pid;	       /* 0 in a recording */
	uid_t task_owner;      /* 0 if unknown */
	struct error *refusal; /* why a file was not read, or null */

	int fd;
	struct stat status; /* of the file when it was last read */
	off_t consumed;
	char tail[TAIL_SIZE]; /* the last bytes that were consumed */
	size_t tail_size;

	u64 misses;		 /* lookups made while the map was empty */
	u64 missed[MISSES_KEPT]; /* the addresses of the latest such lookups */
};

/* Frees the functions that have been replaced altogether. */
static void drop_replaced(struct jit_code *code)
{
	size_t kept = 0;

	for (size_t i = 0; i < code->count; i++) {
		if (code->functions[i]->owner.users) {
			code->functions[kept++] = code->functions[i];
		} else {
			free(code->functions[i]->demangled);
			free(code->functions[i]);
		}
	}
	code->count = kept;
}

void jit_code_add(struct jit_code *code, u64 start, u64 size, struct bytes name)
{
	struct range range = { start, start + size };

	if (code->count > 2 * code->ranges.count)
		drop_replaced(code);
	if (name.size) {
		struct jit_function *function = mem_alloc(sizeof(*function) + name.size + 1);

		memcpy(function->name, name.data, name.size);
		*MEM_PUSH(code->functions, code->count) = function;
		range.owner = &function->owner;
	}
	ranges_put(&code->ranges, range);
}

bool jit_code_locate(struct jit_code *code, u64 address, struct location *location)
{
	const struct range *range = ranges_find(&code->ranges, address);

	if (!range)
		return false;

	struct jit_function *function = (struct jit_function *)range->owner;

	if (!function->demangled)
		function->demangled = symbol_demangle(function->name);
	location->name = function->demangled ?: function->name;
	location->offset = range_offset(range, address);
	return true;
}

void jit_code_free(struct jit_code *code)
{
	ranges_clear(&code->ranges);
	drop_replaced(code);
	free(TAKE(code->functions));
}

/* Keeps the last known owner of a process that has gone. */
static void learn_task_owner(struct jit_map *map)
{
	AUTO_FREE char *uids = map->live_pid ? procfs_status(PROCFS, map->live_pid, "Uid") : NULL;
	const char *for_files = uids ? strrchr(uids, '\t') : NULL;

	if (for_files)
		map->task_owner = strtoul(for_files, NULL, 10);
}

struct jit_map *jit_map_new(int pid, bool live, time_t not_before)
{
	struct jit_map *map = mem_alloc(sizeof(*map));
	AUTO_FREE char *pids = live ? procfs_status(PROCFS, pid, "NSpid") : NULL;

	/* The process names the file after the pid that it sees, in the /tmp that it sees. */
	if (pids) {
		const char *innermost = strrchr(pids, '\t');
		AUTO_FREE char *path =
			mem_printf("/tmp/perf-%s.map", innermost ? innermost + 1 : pids);

		strings_add(&map->paths, procfs_root_path(pid, path));
	}
	strings_add(&map->paths, mem_printf("/tmp/perf-%d.map", pid));
	map->not_before = not_before;
	map->fd = -1;
	map->live_pid = live ? pid : 0;
	learn_task_owner(map);
	return map;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static void start_again(struct jit_map *map)
{
	map->consumed = 0;
	map->tail_size = 0;
}

static void refuse(struct jit_map *map, struct error *why)
{
	error_free(map->refusal);
	map->refusal = why;
}

/* Anyone may write a file in /tmp, and so could give false names to another user's code. */
static bool has_trusted_owner(struct jit_map *map, int fd, const char *name)
{
	struct stat status;

	if (fstat(fd, &status))
		return false;
	learn_task_owner(map);
	if (!status.st_uid || status.st_uid == geteuid() || status.st_uid == map->task_owner)
		return true;
	refuse(map, error_hint(error_new(ERROR_NONE,
					 "%s is not read: it belongs to user %u, who is not known "
					 "to own the process",
					 name, status.st_uid),
			       "if you trust the file, make it yours with chown"));
	return false;
}

/* Opens the file when it first appears, and again whenever another takes its name. */
static void find_file(struct jit_map *map)
{
	struct stat status;

	for (size_t i = 0; i < map->paths.count; i++) {
		const char *path = map->paths.items[i];

		if (lstat(path, &status))
			continue;
		if (map->fd >= 0 && is_same_file(&status, &map->status))
			return;

		AUTO_CLOSE int fd =
			status.st_mtime >= map->not_before ? open_regular(path, O_NOFOLLOW) : -1;

		if (fd < 0 || !has_trusted_owner(map, fd, strstr(path, "/tmp/")))
			continue;
		scope_close(&map->fd);
		map->fd = fd;
		fd = -1;
		map->status = (struct stat){ 0 };
		map->not_before = status.st_mtime;
		start_again(map);
		free(map->name);
		map->name = mem_strdup(strstr(path, "/tmp/"));
		return;
	}
}

/* "START SIZE NAME", with both numbers in hex. */
static void add_line(struct jit_code *code, char *line)
{
	u64 start = strtoull(line, &line, 16);

	if (!isblank((u8)*line))
		return;

	u64 size = strtoull(line, &line, 16);

	if (!isblank((u8)*line))
		return;
	line = text_trim(line);
	if (*line)
		jit_code_add(code, start, size, bytes_of(line));
}

/* Adds the complete lines in the file's next block. False if there are none yet. */
static bool read_block(struct jit_map *map)
{
	char block[LINE_MAX_SIZE];
	ssize_t got = pread(map->fd, block, sizeof(block), map->consumed);
	char *line = block, *end;

	if (got <= 0)
		return false;
	end = memrchr(block, '\n', got);
	if (end) {
		map->tail_size = min_u64(end + 1 - block, TAIL_SIZE);
		memcpy(map->tail, end + 1 - map->tail_size, map->tail_size);
	}
	for (; (end = memchr(line, '\n', block + got - line)); line = end + 1) {
		*end = '\0';
		add_line(&map->code, line);
	}
	if (line == block && got == sizeof(block)) {
		line += got; /* too long to be a symbol */
		map->tail_size = 0;
	}
	map->consumed += line - block;
	return line != block;
}

/*
 * Some runtimes rewrite the whole file instead of appending. A file that was only appended to still
 * has ->tail just before ->consumed.
 */
static bool was_rewritten(const struct jit_map *map, const struct stat *now)
{
	char tail[TAIL_SIZE];

	if (now->st_size <= map->status.st_size &&
	    memcmp(&now->st_mtim, &map->status.st_mtim, sizeof(now->st_mtim)))
		return true;
	return pread(map->fd, tail, map->tail_size, map->consumed - (off_t)map->tail_size) !=
		       (ssize_t)map->tail_size ||
	       memcmp(tail, map->tail, map->tail_size);
}

static void refresh(struct jit_map *map)
{
	struct stat status;

	find_file(map);
	if (map->fd < 0 || fstat(map->fd, &status))
		return;
	if (status.st_size > MAP_MAX_SIZE) {
		refuse(map,
		       error_hint(error_new(ERROR_NONE, "%s is not read: it is larger than 1 GiB",
					    map->name),
				  "have the runtime write the map afresh"));
		map->status = status;
		return;
	}
	if (was_rewritten(map, &status))
		start_again(map);
	map->status = status;
	while (map->consumed < status.st_size && read_block(map))
		continue;
}

void jit_map_locate(struct jit_map *map, u64 address, struct location *location)
{
	u64 now = clock_now();

	if (now >= map->check_at) {
		map->check_at = now + CHECK_INTERVAL;
		refresh(map);
	}
	if (jit_code_locate(&map->code, address, location))
		location->dso = map->name;
	else if (!map->code.count)
		map->missed[map->misses++ % MISSES_KEPT] = address;
}

struct error *jit_map_finish(struct jit_map *map)
{
	bool late = false;

	if (!map || !map->paths.count)
		return NULL;
	refresh(map);
	strings_free(&map->paths);
	scope_close(&map->fd);
	if (map->refusal)
		return TAKE(map->refusal);
	for (size_t i = 0; i < min_u64(map->misses, MISSES_KEPT); i++)
		late |= !!ranges_find(&map->code.ranges, map->missed[i]);
	if (!late)
		return NULL;
	return error_hint(
		error_new(ERROR_NONE, "%s was written too late to name the code in earlier samples",
			  map->name),
		"record with --format perf.data and run decode --symbols afterwards, or have the "
		"map written first, as jcmd PID Compiler.perfmap does for a JVM");
}

void jit_map_free(struct jit_map *map)
{
	if (!map)
		return;
	jit_code_free(&map->code);
	strings_free(&map->paths);
	scope_close(&map->fd);
	error_free(map->refusal);
	free(map->name);
	free(map);
}
