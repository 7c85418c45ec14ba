#include "lib/live/probe_table.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/number.h"
#include "lib/base/retry.h"
#include "lib/host/procfs.h"
#include "lib/host/tracefs.h"
#include "lib/live/probe_exit.h"
#include "lib/live/probe_refusal.h"

#define NUMBER_DIGITS 12
#define LINE_MAX_LENGTH 4094 /* the kernel's limit */
#define LIST_LIMIT (256 << 20)

/*
 * The kernel may free a closed event a little later, and until then its probe gives EBUSY. Removal
 * is retried for this long.
 */
#define OWN_PATIENCE (2 * NS_PER_SECOND)
#define ORPHAN_PATIENCE (300 * NS_PER_MS)

static const char *const list_names[] = { "uprobe_events", "kprobe_events" };

static struct flock lock_for(u64 number)
{
	return (struct flock){ .l_type = F_WRLCK, .l_start = (off_t)number, .l_len = 1 };
}

/* O_TRUNC on kprobe_events or uprobe_events would remove the probes of every tool. */
static struct error *open_list(struct probe_list *list, const char *name)
{
	struct error *err = tracefs_open_writable(name, &list->root);

	if (err)
		return err;
	list->fd = openat(list->root, name, O_WRONLY | O_APPEND | O_CLOEXEC);
	if (list->fd < 0) {
		err = error_errno(ERROR_SYSTEM, errno, "cannot write %s in tracefs", name);
		close(list->root);
	}
	list->is_open = !err;
	return err;
}

static void remove_names(const struct probe_list *list, u64 patience)
{
	u64 deadline = clock_now() + patience;

	for (size_t i = 0; i < list->names.count; i++) {
		AUTO_FREE char *line = mem_printf("-:%s\n", list->names.items[i]);

		while (write(list->fd, line, strlen(line)) < 0 &&
		       (errno == EINTR || (errno == EBUSY && clock_now() < deadline)))
			usleep(2000);
	}
}

static void close_list(struct probe_list *list)
{
	if (list->is_open) {
		close(list->fd);
		close(list->root);
	}
	strings_free(&list->names);
	list->is_open = false;
}

struct error *probe_table_open(struct probe_table *table, enum probe_kind kind)
{
	struct probe_list *list = &table->lists[kind == PROBE_KERNEL];
	const char *name = list_names[kind == PROBE_KERNEL];

	if (list->is_open)
		return NULL;

	struct error *err = open_list(list, name);

	if (err)
		return err;
	if (!table->number) {
		if (getrandom(&table->number, sizeof(table->number), GRND_NONBLOCK) < 0)
			table->number = clock_now() ^ (u64)getpid() << 26;
		table->number = (table->number & low_bits(4 * NUMBER_DIGITS)) | 1;
		probe_exit_arm();
	}

	struct flock lock = lock_for(table->number);

	if (!fcntl(list->fd, F_OFD_SETLK, &lock))
		return NULL;
	err = error_errno(ERROR_SYSTEM, errno, "cannot lock %s in tracefs", name);
	close_list(list);
	return error_stage(err, STAGE_TRACEFS);
}

static struct error *read_format(const struct probe_list *list, const char *name,
				 struct trace_format **format)
{
	AUTO_FREE char *path = mem_printf("events/%s/format", name), *text = NULL;
	AUTO_FREE char *group = mem_strndup(name, strcspn(name, "/"));
	struct error *err = file_read(list->root, path, LIST_LIMIT, &text, NULL);

	if (!err)
		err = trace_format_parse(group, text, arch_host(), format);
	return error_stage(err, STAGE_TRACEFS);
}

/* The kernel ends a definition at a newline, "#" or ";", so user text must not contain one. */
static struct error *write_definition(const struct probe_list *list, const struct event *event,
				      const char *line)
{
	if (strpbrk(line, "\n#;"))
		return error_new(ERROR_REQUEST,
				 "a probe's definition cannot hold \"#\", \";\" or a "
				 "newline");
	if (strlen(line) > LINE_MAX_LENGTH)
		return error_hint(error_new(ERROR_REQUEST,
					    "the probe's definition has %zu characters, and the "
					    "kernel takes %d",
					    strlen(line), LINE_MAX_LENGTH),
				  "share its arguments out among several probes");
	if (TEMP_FAILURE_RETRY(write(list->fd, line, strlen(line))) < 0)
		return probe_refusal(event, line, errno, list->root);
	return NULL;
}

/* A path that a definition cannot spell is opened as *@handle, and named by /proc/self/fd. */
static struct error *spell_place(const struct event *event, int *handle, char **place)
{
	const char *text = event->probe_text;

	if (!text ||
	    (probe_definition_takes(text) && (*text == '/') == (event->probe == PROBE_USER))) {
		*place = text ? mem_strdup(text) : NULL;
		return NULL;
	}
	if (event->probe == PROBE_KERNEL)
		return error_hint(error_new(ERROR_REQUEST, "no kernel function has such a name"),
				  "/proc/kallsyms lists them");
	*handle = open(text, O_PATH | O_CLOEXEC);
	if (*handle < 0)
		return error_errno(ERROR_SYSTEM, errno, "cannot open %s", text);
	*place = mem_printf(PROCFS "/self/fd/%d", *handle);
	return NULL;
}

struct error *probe_table_define(struct probe_table *table, const struct event *event,
				 char **definition, struct trace_format **format)
{
	struct probe_list *list = &table->lists[event->probe == PROBE_KERNEL];
	AUTO_FREE char *place = NULL, *name = NULL;
	AUTO_CLOSE int handle = -1;
	struct error *err = spell_place(event, &handle, &place);

	if (err)
		return err;

	/* kprobe_profile shows no groups, so the event's name includes the run's number too. */
	if (*format)
		name = mem_printf("%s/%s", (*format)->system, (*format)->name);
	else
		name = mem_printf(PROBE_GROUP_PREFIX "%0*llx/%c%zu_%llx", NUMBER_DIGITS,
				  table->number, event->probe == PROBE_KERNEL ? 'k' : 'u',
				  list->names.count, table->number);

	AUTO_STRINGS struct strings lines = { 0 };

	probe_definition(event, name, place, &lines);
	*definition = strings_join(&lines, "\n");
	for (size_t i = 0; !err && i < lines.count; i++) {
		err = write_definition(list, event, lines.items[i]);
		if (!err && !i && !*format)
			strings_add(&list->names, mem_strdup(name));
	}
	return err || *format ? err : read_format(list, name, format);
}

u64 probe_table_missed(const struct probe_table *table, const struct trace_format *format)
{
	AUTO_FREE char *key = mem_printf(" %s ", format->name);
	u64 hits, missed;

	/* The file skips a line if another tool removes a probe while it is being read. */
	for (int attempt = 0; attempt < 3; attempt++) {
		AUTO_FREE char *text = NULL;

		error_free(
			file_read(table->lists[1].root, "kprobe_profile", LIST_LIMIT, &text, NULL));

		const char *line = text ? strstr(text, key) : NULL;

		if (line && sscanf(line + strlen(key), "%llu %llu", &hits, &missed) == 2)
			return missed;
	}
	return 0;
}

void probe_table_close(struct probe_table *table)
{
	for (size_t i = 0; i < ARRAY_SIZE(table->lists); i++) {
		remove_names(&table->lists[i], OWN_PATIENCE);
		close_list(&table->lists[i]);
	}
	if (table->number)
		probe_exit_disarm();
	table->number = 0;
}

/* @line is such as "p:GROUP/EVENT /bin/ls:0x10". */
static void add_if_orphan(struct probe_list *list, char *line)
{
	const char *name = strchr(strsep(&line, " "), ':');
	size_t prefix = strlen(PROBE_GROUP_PREFIX);

	if (!name || strncmp(++name, PROBE_GROUP_PREFIX, prefix) ||
	    strspn(name + prefix, "0123456789abcdef") != NUMBER_DIGITS ||
	    name[prefix + NUMBER_DIGITS] != '/')
		return;

	struct flock lock = lock_for(strtoull(name + prefix, NULL, 16));
	const struct strings *names = &list->names;

	if (!fcntl(list->fd, F_OFD_GETLK, &lock) && lock.l_type == F_UNLCK &&
	    (!names->count || strcmp(names->items[names->count - 1], name)))
		strings_add(&list->names, mem_strdup(name));
}

void probe_table_find_orphans(bool remove, struct strings *names)
{
	for (size_t i = 0; i < ARRAY_SIZE(list_names); i++) {
		AUTO(close_list) struct probe_list list = { 0 };
		AUTO_ERROR struct error *err = open_list(&list, list_names[i]);
		AUTO_FREE char *text = NULL;

		if (!err)
			err = file_read(list.root, list_names[i], LIST_LIMIT, &text, NULL);
		for (char *rest = text; rest;)
			add_if_orphan(&list, strsep(&rest, "\n"));
		if (remove)
			remove_names(&list, ORPHAN_PATIENCE);
		for (size_t n = 0; n < list.names.count; n++)
			strings_add(names, mem_strdup(list.names.items[n]));
	}
}
