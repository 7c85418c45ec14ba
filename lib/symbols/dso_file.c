#include "lib/symbols/dso_file.h"

#include <fcntl.h>
#include <link.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include "lib/base/clock.h"
#include "lib/elf/debug_file.h"
#include "lib/elf/plt.h"
#include "lib/host/procfs_paths.h"

struct dso_identity dso_identity_of(const struct mapping *mapping)
{
	return (struct dso_identity){ build_id_from(mapping->build_id),
				      makedev(mapping->maj, mapping->min), mapping->ino,
				      mapping->ino_generation };
}

static bool has_build_id(int fd, const struct build_id *id)
{
	AUTO_BINARY struct binary *binary = NULL;

	error_free(binary_open("", fd, &binary));
	return binary && build_id_equal(&binary->build_id, id);
}

/* On btrfs and overlayfs, stat() reports a device other than the one in mapping records. */
static bool invents_devices(int fd)
{
	struct statfs fs;

	return !fstatfs(fd, &fs) &&
	       ((u32)fs.f_type == BTRFS_SUPER_MAGIC || fs.f_type == OVERLAYFS_SUPER_MAGIC);
}

static bool has_identity(int fd, const struct stat *status, const struct dso_identity *identity)
{
	long generation = 0;

	if (identity->build_id.size)
		return has_build_id(fd, &identity->build_id);
	if (!identity->inode)
		return true;
	if (status->st_ino != identity->inode ||
	    (status->st_dev != identity->device && !invents_devices(fd)))
		return false;

	/* A new file often gets the inode number of a file that was just deleted. */
	return !identity->generation || ioctl(fd, FS_IOC_GETVERSION, &generation) ||
	       (u32)generation == (u32)identity->generation;
}

static bool is_rewritten(const struct stat *now, const struct stat *then)
{
	return now->st_size != then->st_size || now->st_mtim.tv_sec != then->st_mtim.tv_sec ||
	       now->st_mtim.tv_nsec != then->st_mtim.tv_nsec;
}

/* cp overwrites a file and keeps its inode. The ctime shows that, even after cp -p. */
static bool has_changed_since_recorded(const struct dso *dso, const struct stat *status)
{
	return dso->mapped_by && dso->kind == DSO_FILE && !dso->identity.build_id.size &&
	       (u64)status->st_ctim.tv_sec * NS_PER_SECOND + status->st_ctim.tv_nsec >
		       dso->mapped_by;
}

/* Makes @fd the pin of @dso if the file has the dso's identity. Otherwise closes @fd. */
static bool offer(struct dso *dso, int fd)
{
	struct stat status;

	if (fd < 0)
		return false;
	if (fstat(fd, &status) || !has_identity(fd, &status, &dso->identity)) {
		close(fd);
		return false;
	}
	if (has_changed_since_recorded(dso, &status)) {
		dso->changed_since = true;
		close(fd);
		return false;
	}
	if (!dso->found)
		dso->status = status;
	dso->found = true;
	dso->fd = fd;
	return true;
}

static bool offer_by_name(struct dso *dso, const char *root)
{
	AUTO_FREE char *path = mem_printf("%s%s", root, dso->path);
	int fd = open_regular(path, 0);

	if (offer(dso, fd))
		return true;
	dso->found_other |= fd >= 0;
	return false;
}

/* Every process with perf2json's word size has the same vdso, so copy our own into a memfd. */
static int copy_own_vdso(void)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const ElfW(Ehdr) *image = (const void *)getauxval(AT_SYSINFO_EHDR);
	int fd = image ? memfd_create("vdso", MFD_CLOEXEC) : -1;

	if (fd >= 0 && write(fd, image, image->e_shoff + image->e_shnum * image->e_shentsize) < 0)
		scope_close(&fd);
	return fd;
}

/*
 * perf record's build id cache has each sampled file as ID/@name. Old versions of perf stored it as
 * ID itself.
 */
static bool offer_cached(struct dso *dso, const char *name)
{
	AUTO_FREE char *entry = dso->pid ? NULL : build_id_cache_path(&dso->identity.build_id);
	AUTO_FREE char *path = entry ? mem_printf("%s/%s", entry, name) : NULL;

	return entry && (offer(dso, open_regular(path, 0)) || offer(dso, open_regular(entry, 0)));
}

bool dso_open(struct dso *dso)
{
	if (dso->kind == DSO_VDSO)
		return offer(dso, copy_own_vdso()) || offer_cached(dso, "vdso");

	AUTO_FREE char *root = procfs_root_path(dso->pid, "");

	if ((dso->pid && offer_by_name(dso, root)) || offer_by_name(dso, "") ||
	    offer_cached(dso, "elf"))
		return true;

	/*
	 * The links in /proc reach deleted files, but the pid or address may have been reused.
	 * Follow them only if there is an identity to check.
	 */
	if (!dso->pid || (!dso->identity.build_id.size && !dso->identity.inode))
		return false;

	AUTO_FREE char *program = procfs_program_path(dso->pid);
	AUTO_FREE char *mapped = procfs_mapping_path(dso->pid, dso->start, dso->end);

	return offer(dso, open_regular(mapped, 0)) || offer(dso, open_regular(program, 0));
}

int dso_reopen(const struct dso *dso)
{
	struct dso copy = *dso;
	struct stat now;

	copy.fd = -1;
	if (dso_open(&copy) && dso->kind != DSO_VDSO && !dso->identity.build_id.size &&
	    (fstat(copy.fd, &now) || is_rewritten(&now, &dso->status)))
		scope_close(&copy.fd);
	return copy.fd;
}

bool dso_is_in_place(const struct dso *dso, bool *rewritten)
{
	struct stat now;
	bool in_place = dso->found && !stat(dso->path, &now) && now.st_ino == dso->status.st_ino &&
			now.st_dev == dso->status.st_dev;

	*rewritten = in_place && is_rewritten(&now, &dso->status);
	return in_place;
}

/*
 * Ranks the aliases of a function. The lowest rank is the name that a programmer would call: read,
 * not __read.
 */
static u16 rank_of(const struct binary_symbol *symbol)
{
	return (symbol->size ? 0 : SYMBOL_UNSIZED) | symbol->local << 13 |
	       symbol->superseded << 12 | min_u64(strspn(symbol->name, "_"), 3) << 10 |
	       min_u64(strlen(symbol->name), 1023);
}

struct reading {
	const struct binary *binary;
	struct symtab *table;
};

static void add_function(const struct binary_symbol *found, void *context)
{
	struct reading *reading = context;
	struct symbol symbol = { 0 };

	if (!found->code || !binary_offset(reading->binary, found->address, &symbol.start))
		return;
	symbol.end = symbol.start + (found->size ? found->size : found->limit - found->address);
	symbol.rank = rank_of(found);
	symtab_add(reading->table, symbol, bytes_of(found->name));
}

/* Holding a file open does not stop it from being overwritten. */
static bool is_unchanged(const struct dso *dso, const struct binary *binary)
{
	struct stat now;

	if (dso->identity.build_id.size)
		return build_id_equal(&binary->build_id, &dso->identity.build_id);
	return dso->kind == DSO_VDSO ||
	       (!fstat(dso->fd, &now) && !is_rewritten(&now, &dso->status));
}

struct error *dso_read(struct dso *dso)
{
	AUTO_BINARY struct binary *binary = NULL;
	struct error *err = binary_open(dso->path, dso->fd, &binary);

	if (err)
		return err;
	if (!is_unchanged(dso, binary))
		return error_new(ERROR_DATA, "%s has been overwritten since it was mapped",
				 dso->path);

	struct reading reading = { binary, &dso->table };

	binary_stubs(binary, add_function, &reading);
	err = binary_symbols(binary, dso->pid, add_function, &reading);
	if (err)
		symtab_free(&dso->table);
	symtab_finish(&dso->table);
	return err;
}
