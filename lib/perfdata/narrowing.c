#include "lib/perfdata/narrowing.h"

#include <fnmatch.h>

static void add_option(struct strings *words, const char *option, char *value)
{
	strings_add(words, mem_strdup(option));
	strings_add(words, value);
}

void narrowing_write(const struct catalog *catalog, struct strings *words)
{
	const char *last_filter = "";

	strings_add(words, mem_strdup("perf2json"));
	for (size_t i = 0; i < catalog->count && words->count == 1; i++) {
		const struct source *source = catalog->sources[i];

		if (source_is_listed(source) && source->is_on_some_cpus &&
		    attr_samples(&source->attr))
			add_option(words, "-C", numbers_format(source->cpus));
	}

	/* The events of a glob share one -e, so that the words fit in one record of a pipe. */
	for (size_t i = 0; i < catalog->count; i++) {
		const struct source *source = catalog->sources[i];

		if (!source_is_listed(source) || !source->filter || !*source->filter)
			continue;
		if (!strcmp(source->filter, last_filter)) {
			mem_append(&words->items[words->count - 3], ",%s", source->name);
			continue;
		}
		add_option(words, "-e", mem_strdup(source->name));
		add_option(words, "--filter", mem_strdup(last_filter = source->filter));
	}
}

/*
 * The value, if word @i is the option @name or -@letter. The letter may follow options that take no
 * value, as in -aC0.
 */
static const char *value_of(const struct strings *words, size_t i, const char *name, char letter)
{
	const char *word = words->items[i], *next = words->items[i + 1] ?: "";
	size_t length = strlen(name);

	if (!strncmp(word, name, length) && (!word[length] || word[length] == '='))
		return word[length] ? word + length + 1 : next;
	if (!letter || *word != '-')
		return NULL;
	word += 1 + strspn(word + 1, "abdginqsvBNPRTW");
	return *word != letter ? NULL : word[1] ? word + 1 : next;
}

/* The words after "--" are the traced command's. */
static bool is_recorders(const struct strings *words, size_t i)
{
	return i < words->count && strcmp(words->items[i], "--");
}

bool narrowing_misses_cpus(const struct header *header)
{
	for (size_t i = 0; is_recorders(&header->command_line, i); i++) {
		const char *list = value_of(&header->command_line, i, "--cpu", 'C');
		AUTO_NUMBERS struct numbers cpus = { 0 };
		AUTO_ERROR struct error *err = list ? numbers_parse(list, &cpus) : NULL;

		/* Without a "--", the word may be the command's, as in make -C DIRECTORY. */
		if (!err && cpus.count && cpus.items[0] >= 0)
			return cpus.count < header->cpus_online;
	}
	return false;
}

/* Whether the value of an -e, a list of names and globs with any terms, has the event @name. */
static bool lists_event(const char *list, const char *name)
{
	AUTO_FREE char *copy = mem_strdup(list);

	/* A label or a probe's name may hold the characters at which the list is split. */
	if (strstr(list, name) && strpbrk(name, ",{}/[\\"))
		return true;
	for (char *rest = copy, *glob; (glob = strsep(&rest, ",{}/"));)
		if (*glob && !fnmatch(glob, name, 0))
			return true;
	return false;
}

const char *narrowing_filter(const struct header *header, const char *name)
{
	const struct strings *words = &header->command_line;
	const char *events = "";

	for (size_t i = 0; name && is_recorders(words, i); i++) {
		const char *filter = value_of(words, i, "--filter", 0);

		if (filter && lists_event(events, name))
			return filter;
		events = value_of(words, i, "--event", 'e') ?: events;
	}
	return NULL;
}
