#include "lib/host/tracefs.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "lib/base/file.h"
#include "lib/base/idmap.h"
#include "lib/base/number.h"
#include "lib/base/suggest.h"
#include "lib/trace/format.h"

#define FORMAT_LIMIT (1 << 20)
#define LIST_LIMIT (256 << 20)

struct tracefs {
	char *copy; /* the saved copy, if there is one */
	struct tracefs_root root;
	struct strings all; /* every tracepoint, once a search has needed them */
	bool indexed;
	struct idmap names; /* by id */
};

struct tracefs *tracefs_new(const char *root)
{
	struct tracefs *fs = mem_alloc(sizeof(*fs));

	fs->copy = root ? mem_strdup(root) : NULL;
	fs->root.events = fs->root.mount = -1;
	return fs;
}

void tracefs_free(struct tracefs *fs)
{
	if (!fs)
		return;
	tracefs_root_close(&fs->root);
	strings_free(&fs->all);
	idmap_clear(&fs->names, free);
	free(fs->copy);
	free(fs);
}

static struct error *find_events(struct tracefs *fs)
{
	return fs->root.where ? NULL : tracefs_root_open(&fs->root, fs->copy);
}

struct error *tracefs_locate(struct tracefs *fs, const char **where)
{
	struct error *err = find_events(fs);

	*where = fs->root.where;
	return err;
}

static struct error *unreadable(const struct tracefs *fs, struct error *err)
{
	if (err && err->code == EACCES)
		error_hint(err, "run as root, or pass --tracefs DIR with a readable copy");
	return error_stage(error_context(err, "reading the events of %s", fs->root.where),
			   STAGE_TRACEFS);
}

struct error *tracefs_read(struct tracefs *fs, const char *file, char **text)
{
	AUTO_FREE char *path = mem_printf("../%s", file);

	return find_events(fs)
		       ?: unreadable(fs, file_read(fs->root.events, path, LIST_LIMIT, text, NULL));
}

static struct error *match_system(struct tracefs *fs, const char *system, const char *pattern,
				  struct strings *names)
{
	AUTO_STRINGS struct strings events = { 0 };
	AUTO_ERROR struct error *err = file_list(fs->root.events, system, &events);

	/*
	 * Control files, such as "enable", lie among the directories at both levels. A system of
	 * probes or of a module may have been removed since the systems were listed.
	 */
	if (err)
		return err->code == ENOTDIR || err->code == ENOENT ? NULL
								   : unreadable(fs, TAKE(err));
	for (size_t i = 0; i < events.count; i++) {
		if (fnmatch(pattern, events.items[i], 0))
			continue;

		AUTO_FREE char *path = mem_printf("%s/%s/format", system, events.items[i]);

		if (!faccessat(fs->root.events, path, F_OK, 0) || errno == EACCES)
			strings_add(names, mem_printf("%s:%s", system, events.items[i]));
	}
	return NULL;
}

/*
 * Another run's probes vanish when that run ends, and an event on one would keep that run from
 * removing it. So only a pattern that spells out PROBE_GROUP_PREFIX matches them.
 */
static bool system_matches(const char *pattern, const char *system)
{
	return !fnmatch(pattern, system, 0) && (fnmatch(PROBE_GROUP_PREFIX "*", system, 0) ||
						!fnmatch(PROBE_GROUP_PREFIX "*", pattern, 0));
}

static struct error *search(struct tracefs *fs, const char *pattern, struct strings *names)
{
	AUTO_STRINGS struct strings systems = { 0 };
	AUTO_FREE char *copy = mem_strdup(pattern);
	char *event = copy, *system = strsep(&event, ":");
	struct error *err = find_events(fs);

	if (!err)
		err = unreadable(fs, file_list(fs->root.events, ".", &systems));
	for (size_t i = 0; !err && event && i < systems.count; i++)
		if (system_matches(system, systems.items[i]))
			err = match_system(fs, systems.items[i], event, names);
	return err;
}

/* Patterns that start with "*:" share one cached list, since each would read every directory. */
struct error *tracefs_match(struct tracefs *fs, const char *pattern, struct strings *names)
{
	if (strncmp(pattern, "*:", 2) != 0)
		return search(fs, pattern, names);

	struct error *err = fs->all.count ? NULL : search(fs, "*:*", &fs->all);

	for (size_t i = 0; i < fs->all.count; i++)
		if (!fnmatch(pattern + 2, strchr(fs->all.items[i], ':') + 1, 0))
			strings_add(names, mem_strdup(fs->all.items[i]));
	if (err)
		strings_free(&fs->all);
	return err;
}

struct error *tracefs_unknown(struct tracefs *fs, const char *name)
{
	AUTO_STRINGS struct strings names = { 0 };
	const char *colon = strchr(name, ':');
	struct suggestion whole = { .typed = name };
	struct error *err;

	error_free(tracefs_match(fs, "*:*", &names));
	for (size_t i = 0; i < names.count; i++) {
		const char *event = strchr(names.items[i], ':') + 1;

		/*
		 * An exact event name in another system is a better suggestion than any near
		 * spelling.
		 */
		if (!strcmp(event, colon ? colon + 1 : name)) {
			whole.best = names.items[i];
			break;
		}
		suggest_offer(&whole, names.items[i]);
	}
	err = error_new(ERROR_REQUEST, "no tracepoint %s \"%s\"",
			tracefs_is_glob(name) ? "matches" : "is named", name);
	error_kernel_lacks(err);
	return suggest_hint(&whole, err, "`perf2json list` shows the events of this machine");
}

/* Sets *@text to null if the file is not there. */
static struct error *read_event_file(struct tracefs *fs, const char *name, const char *file,
				     char **text)
{
	AUTO_FREE char *copy = mem_strdup(name);
	char *event = copy, *system = strsep(&event, ":");
	AUTO_ERROR struct error *err = find_events(fs);

	*text = NULL;
	if (err || !event || !file_name_is_plain(system) || !file_name_is_plain(event))
		return TAKE(err);

	AUTO_FREE char *path = mem_printf("%s/%s/%s", system, event, file);

	err = file_read(fs->root.events, path, FORMAT_LIMIT, text, NULL);
	if (err && (err->code == ENOENT || err->code == ENOTDIR || err->code == ENAMETOOLONG))
		return NULL;
	return unreadable(fs, TAKE(err));
}

struct error *tracefs_format_if_any(struct tracefs *fs, const char *name, char **text)
{
	return read_event_file(fs, name, "format", text);
}

struct error *tracefs_format(struct tracefs *fs, const char *name, char **text)
{
	struct error *err = tracefs_format_if_any(fs, name, text);

	return err || *text ? err : tracefs_unknown(fs, name);
}

struct error *tracefs_id(struct tracefs *fs, const char *name, u64 *id)
{
	AUTO_FREE char *text = NULL;
	struct error *err = read_event_file(fs, name, "id", &text);

	if (err || (text && number_parse(text, id)))
		return err;

	/* Saved copies and the ftrace system may lack id files; the format has an ID line. */
	free(TAKE(text));
	err = tracefs_format(fs, name, &text);
	if (err)
		return err;

	char *line = text ? strstr(text, "\nID:") : NULL;

	if (line && (line += 4, number_parse(strsep(&line, "\n"), id)))
		return NULL;
	return error_new(ERROR_REQUEST, "%s has neither an id file nor an ID line", name);
}

struct error *tracefs_name(struct tracefs *fs, u64 id, const char **name)
{
	AUTO_STRINGS struct strings names = { 0 };
	struct error *err = fs->indexed ? NULL : tracefs_match(fs, "*:*", &names);

	for (size_t i = 0; !err && i < names.count; i++) {
		u64 known = 0;
		AUTO_ERROR struct error *failed = tracefs_id(fs, names.items[i], &known);

		if (failed && failed->kind == ERROR_SYSTEM)
			err = TAKE(failed);
		else if (!failed && !idmap_get(&fs->names, known))
			idmap_put(&fs->names, known, TAKE(names.items[i]));
	}
	fs->indexed = !err;
	*name = idmap_get(&fs->names, id);
	return err;
}
