/*
 * The files that processes map. A dso is one path with one identity: a build id, or failing that an
 * inode. Symbols come only from a file that has that identity, so a name may be missing but is
 * never wrong.
 *
 * When a mapping is first seen its file is pinned, that is, held open in case it is deleted. The
 * file is read only when an address falls in it. If it cannot be opened, a twin stands in: another
 * dso with the same build id. The numbers of pins and of unused dsos are both bounded.
 */
#pragma once

#include <sys/stat.h>

#include "lib/base/idmap.h"
#include "lib/elf/binary.h"
#include "lib/record/record.h"
#include "lib/symbols/ranges.h"
#include "lib/symbols/symbolizer.h"
#include "lib/symbols/symtab.h"

#define DSO_PINS_MAX 256

enum dso_kind {
	DSO_FILE,
	DSO_MEMFD, /* an ELF file, or a JIT compiler's memory */
	DSO_ANONYMOUS,
	DSO_VDSO,
	DSO_SPECIAL, /* the kernel's other pages, which have no symbols */
};

struct dso_identity {
	struct build_id build_id;
	u64 device, inode, generation;
};

struct dso {
	struct range_owner owner;
	enum dso_kind kind;
	char *path;
	struct dso_identity identity;
	u64 hash;

	u64 mapped_by;	/* in a recording, a wall time by which it had been mapped; 0 if unknown */
	int pid;	/* a running process that has mapped it, or 0 */
	u64 start, end; /* where that process mapped it */
	int fd;		/* the pin, or -1 */
	struct stat status; /* of the file as it was pinned */
	bool found;	    /* it was pinned once, so ->status is set */
	bool found_other;   /* the file at ->path has another identity */
	bool changed_since; /* the file at ->path has changed since ->mapped_by */

	bool loaded;		   /* ->table is final, if perhaps empty */
	bool failed;		   /* reading failed; try again when it is next mapped */
	struct symtab table;	   /* by file offset */
	struct dso_tables *tables; /* null unless they are wanted and the file was read */
	struct dso *twin;	   /* stands in if the file cannot be opened, or null */

	size_t awaited; /* mappings that were previewed and are still to be observed */
	bool recent;	/* mapped since the last sweep */
};

struct dsos {
	struct symbolizer_options options;
	struct warnings *warnings;
	u64 time;	  /* of the record that is being observed */
	struct dso **all; /* oldest first */
	size_t count, sweep_at;
	struct dso *pinned[DSO_PINS_MAX + 1]; /* oldest first; the last is for one being read */
	size_t pins;
	struct idmap by_hash;
	struct idmap by_build_id; /* the best twin for each build id */
	struct idmap expected;	  /* build ids, by the hash of a path */
	struct idmap reported;	  /* the hashes of the paths that have had their warning */
};

void dsos_expect(struct dsos *dsos, const char *path, struct bytes build_id);

/* What dsos_expect() was told about @path, or null. */
const struct build_id *dsos_expected(const struct dsos *dsos, const char *path);

/* Pins the file of @mapping, and keeps its dso alive until dsos_get() is given the same mapping. */
void dsos_preview(struct dsos *dsos, const struct mapping *mapping);

/*
 * The dso of @mapping. Make it the owner of a range before the next call, which may free unused
 * dsos.
 */
struct dso *dsos_get(struct dsos *dsos, const struct mapping *mapping);

/*
 * If the file of @dso has not been found, looks under the root of @pid. False if it is still
 * missing.
 */
bool dsos_seek(struct dsos *dsos, struct dso *dso, int pid);

/* The slow path of dsos_load(). */
void dsos_read(struct dsos *dsos, struct dso *dso);

/* Reads the file, on the first call. Returns the dso that has the tables: @dso or its twin. */
static inline struct dso *dsos_load(struct dsos *dsos, struct dso *dso)
{
	if (unlikely(!dso->loaded))
		dsos_read(dsos, dso);
	return dso->twin ?: dso;
}

/* Fills in what is known about the byte at @offset of the file. */
void dsos_locate(struct dsos *dsos, struct dso *dso, u64 offset, struct location *location);

void dsos_free(struct dsos *dsos);
