#include "lib/guest/errand.h"

#include <errno.h>
#include <link.h>
#include <sys/stat.h>

#include "lib/base/buffer.h"
#include "lib/base/file.h"
#include "lib/host/processes.h"
#include "lib/host/vendor.h"

static void add_link(struct errand *errand, const char *path, const char *target)
{
	initramfs_add(&errand->archive, path, S_IFLNK | 0777, target, strlen(target));
}

static void add_buffer(struct errand *errand, const char *path, const struct buffer *contents)
{
	initramfs_add(&errand->archive, path, S_IFREG | 0644, contents->start,
		      buffer_size(contents));
}

static void add_to_list(struct buffer *list, const char *text)
{
	buffer_add(list, text, strlen(text) + 1);
}

static struct error *add_root(struct errand *errand, const char *root)
{
	static const char *const places[] = { "/usr/local/bin/perf2json", "/usr/bin/perf2json",
					      "/bin/perf2json" };

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		AUTO_FREE char *path = mem_printf("%s%s", root, places[i]);

		if (access(path, X_OK))
			continue;
		add_link(errand, GUEST_INIT, places[i]);
		initramfs_add_root(&errand->archive, root);
		return NULL;
	}
	return error_hint(error_new(ERROR_REQUEST, "there is no perf2json in the root %s", root),
			  "put this version there, as make install DESTDIR=%s does", root);
}

static int add_own_library(struct dl_phdr_info *library, size_t size, void *context)
{
	struct errand *errand = context;
	const char *name = strrchr(library->dlpi_name, '/');
	AUTO_FREE char *real = name ? initramfs_mirror(&errand->archive, library->dlpi_name) : NULL;
	AUTO_FREE char *path = real ? mem_printf(GUEST_LIBRARIES "%s", name) : NULL;

	(void)size;
	if (path)
		add_link(errand, path, real);
	return 0;
}

static struct error *add_self(struct errand *errand)
{
	AUTO_FREE char *self = realpath(PROCESSES_OWN_PROGRAM, NULL);

	if (!self)
		return error_errno(ERROR_SYSTEM, errno, "cannot follow " PROCESSES_OWN_PROGRAM);
	add_link(errand, GUEST_INIT, self);
	vendor_load(); /* so that libpfm4 is among the libraries */
	dl_iterate_phdr(add_own_library, errand);
	needs_add_basics(&errand->needs);
	return needs_add_path(&errand->needs, self);
}

/* Each argument of --module is a file, which may be followed by a space and parameters. */
static struct error *add_modules(struct errand *errand)
{
	const struct strings *modules = &errand->options->modules;
	AUTO_BUFFER struct buffer list = { 0 };

	for (size_t i = 0; i < modules->count; i++) {
		AUTO_FREE char *copy = mem_strdup(modules->items[i]);
		char *parameters = copy, *path = strsep(&parameters, access(copy, F_OK) ? " " : "");
		struct error *err = needs_add_path(&errand->needs, path);

		if (err)
			return error_context(err, "--module");
		add_to_list(&list, path);
		add_to_list(&list, parameters ?: "");
	}
	add_buffer(errand, ERRAND_MODULES, &list);
	return NULL;
}

/* LD_PRELOAD and TMPDIR name files that the guest lacks. */
static void add_environment(struct errand *errand)
{
	AUTO_BUFFER struct buffer list = { 0 };

	for (char **entry = environ; *entry; entry++) {
		if (!strncmp(*entry, "PATH=", 5) && errand->options->root)
			add_to_list(&list, "PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin");
		else if (strncmp(*entry, "LD_PRELOAD=", 11) && strncmp(*entry, "TMPDIR=", 7))
			add_to_list(&list, *entry);
	}
	add_buffer(errand, ERRAND_ENVIRONMENT, &list);
}

struct error *errand_begin(struct errand *errand, const struct guest_options *options)
{
	errand->options = options;
	initramfs_begin(&errand->archive);
	needs_begin(&errand->needs, &errand->archive);
	errand->needs.has_programs = options->root;
	initramfs_add(&errand->archive, "/tmp", S_IFDIR | 01777, NULL, 0);
	initramfs_add(&errand->archive, "/var/tmp", S_IFDIR | 01777, NULL, 0);

	struct error *err = options->root ? add_root(errand, options->root) : add_self(errand);
	AUTO_FREE char *here = initramfs_mirror(&errand->archive, ".");

	add_link(errand, ERRAND_DIRECTORY, here ?: "/");
	add_environment(errand);
	for (size_t i = 0; !err && i < options->copies.count; i++)
		err = error_context(needs_add_path(&errand->needs, options->copies.items[i]),
				    "--copy");
	return err ?: add_modules(errand);
}

void errand_set_input(struct errand *errand, struct bytes input)
{
	errand->has_input = true;
	initramfs_add(&errand->archive, ERRAND_INPUT, S_IFREG | 0644, input.data, input.size);
}

void errand_set_output(struct errand *errand, const char *path, bool must_seek)
{
	initramfs_add(&errand->archive, path, (must_seek ? S_IFREG : S_IFIFO) | 0600, NULL, 0);
	add_link(errand, ERRAND_OUTPUT, path);
}

struct error *errand_finish(struct errand *errand, const struct strings *words)
{
	AUTO_BUFFER struct buffer list = { 0 };
	struct error *err = needs_finish(&errand->needs);

	add_to_list(&list, "perf2json");
	for (size_t i = 0; i < words->count; i++)
		add_to_list(&list, words->items[i]);
	add_buffer(errand, ERRAND_WORDS, &list);
	if (!errand->reads_stdin && !errand->has_input)
		errand_set_input(errand, (struct bytes){ 0 });
	return err ?: initramfs_finish(&errand->archive);
}

void errand_free(struct errand *errand)
{
	needs_free(&errand->needs);
	initramfs_free(&errand->archive);
}
