#include "lib/host/pmu.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "lib/base/file.h"
#include "lib/base/suggest.h"

static void list_below(const char *root, const char *pmu, const char *dir, struct strings *names)
{
	AUTO_FREE char *path = mem_printf("%s/%s/%s", root, pmu, dir);
	AUTO_STRINGS struct strings files = { 0 };

	/* Names with a dot, such as EVENT.unit, only annotate an event. */
	error_free(file_list(AT_FDCWD, path, &files));
	for (size_t i = 0; i < files.count; i++)
		if (!strchr(files.items[i], '.'))
			strings_add(names, TAKE(files.items[i]));
}

char *pmu_read(const char *root, const char *pmu, const char *dir, const char *file)
{
	if (!file_name_is_plain(pmu) || !file_name_is_plain(file))
		return NULL;
	return file_read_line("%s/%s/%s/%s", root, pmu, dir, file);
}

void pmu_list(const char *root, struct strings *names)
{
	error_free(file_list(AT_FDCWD, root, names));
}

void pmu_list_events(const char *root, const char *pmu, struct strings *names)
{
	list_below(root, pmu, "events", names);
}

void pmu_list_terms(const char *root, const char *pmu, struct strings *names)
{
	list_below(root, pmu, "format", names);
}

void pmu_list_cores(const char *root, struct strings *names)
{
	AUTO_STRINGS struct strings all = { 0 };

	pmu_list(root, &all);
	for (size_t i = 0; i < all.count; i++) {
		AUTO_FREE char *cpus = pmu_read(root, all.items[i], ".", "cpus");

		/* The list is empty if every core of that kind is offline. */
		if ((cpus && *cpus) || !strcmp(all.items[i], "cpu"))
			strings_add(names, TAKE(all.items[i]));
	}
}

/* Some drivers number their instances, and others end the name with an address in hex. */
size_t pmu_stem_length(const char *pmu)
{
	const char *suffix = strrchr(pmu, '_');

	if (!suffix || !strpbrk(suffix, "0123456789") ||
	    suffix[1 + strspn(suffix + 1, "0123456789abcdef")])
		return strlen(pmu);
	return suffix - pmu;
}

static bool matches(const char *pattern, const char *pmu)
{
	const size_t prefix = strlen("uncore_");
	AUTO_FREE char *stem = mem_strndup(pmu, pmu_stem_length(pmu));

	return !fnmatch(pattern, pmu, 0) || !fnmatch(pattern, stem, 0) ||
	       (!strncmp(pmu, "uncore_", prefix) && matches(pattern, pmu + prefix));
}

void pmu_match(const char *root, const char *name, struct strings *names)
{
	AUTO_STRINGS struct strings all = { 0 };
	u32 type;

	if (pmu_type(root, name, &type))
		strings_add(names, mem_strdup(name));
	else if (!strcmp(name, "default_core"))
		pmu_list_cores(root, names);
	else
		pmu_list(root, &all);
	for (size_t i = 0; i < all.count; i++) {
		AUTO_FREE char *alias = pmu_read(root, all.items[i], ".", "alias");

		if (matches(name, all.items[i]) || (alias && matches(name, alias)))
			strings_add(names, TAKE(all.items[i]));
	}
}

char *pmu_find_event(const char *root, const char *pmu, const char *event)
{
	AUTO_STRINGS struct strings names = { 0 };
	size_t found = SIZE_MAX;

	pmu_list_events(root, pmu, &names);
	for (size_t i = 0; i < names.count; i++)
		if (found == SIZE_MAX ? !strcasecmp(names.items[i], event)
				      : !strcmp(names.items[i], event))
			found = i;
	return found == SIZE_MAX ? NULL : TAKE(names.items[found]);
}

bool pmu_type(const char *root, const char *pmu, u32 *type)
{
	AUTO_FREE char *text = pmu_read(root, pmu, ".", "type");
	u64 number;

	if (!text || !number_parse(text, &number))
		return false;
	*type = number;
	return true;
}

char *pmu_name(const char *root, u32 type)
{
	AUTO_STRINGS struct strings names = { 0 };
	u32 known;

	pmu_list(root, &names);
	for (size_t i = 0; i < names.count; i++)
		if (pmu_type(root, names.items[i], &known) && known == type)
			return TAKE(names.items[i]);
	return NULL;
}

struct error *pmu_unknown(const char *root, const char *pmu)
{
	AUTO_STRINGS struct strings names = { 0 };
	struct suggestion nearest = { .typed = pmu };
	struct error *err;

	/* A missing "kprobe" or "uprobe" PMU is not a typo: the kernel was built without it. */
	if (!strcmp(pmu, "kprobe") || !strcmp(pmu, "uprobe")) {
		err = error_new(ERROR_SYSTEM, "this kernel has no %ss: %s has no %s PMU", pmu, root,
				pmu);
		error_hint(err, "use a tracepoint, or a kernel built with CONFIG_%cPROBE_EVENTS=y",
			   *pmu == 'k' ? 'K' : 'U');
		error_field(error_stage(err, STAGE_OPEN), "type");
	} else {
		pmu_list(root, &names);
		for (size_t i = 0; i < names.count; i++)
			suggest_offer(&nearest, names.items[i]);

		AUTO_FREE char *all = strings_join(&names, ", ");
		AUTO_FREE char *hint = mem_printf("it has these: %s", all);

		err = error_new(ERROR_REQUEST, "this machine has no PMU named \"%s\"", pmu);
		suggest_hint(&nearest, err, hint);
	}
	error_kernel_lacks(err);
	return err;
}

static void read_cpus(const char *root, const char *pmu, const char *file, struct numbers *cpus)
{
	AUTO_FREE char *text = pmu_read(root, pmu, ".", file);

	if (text)
		error_free(numbers_parse(text, cpus));
}

void pmu_cpus(const char *root, const char *pmu, struct numbers *cpus)
{
	read_cpus(root, pmu, "cpumask", cpus);
}

void pmu_core_cpus(const char *root, const char *pmu, struct numbers *cpus)
{
	read_cpus(root, pmu, "cpus", cpus);
}

int pmu_cpu_package(const char *root, int cpu)
{
	AUTO_FREE char *text = file_read_line(
		"%s/../../../devices/system/cpu/cpu%d/topology/physical_package_id", root, cpu);
	u64 package;

	return text && number_parse(text, &package) ? (int)package : -1;
}
