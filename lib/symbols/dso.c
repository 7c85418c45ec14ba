#include "lib/symbols/dso.h"

#include <assert.h>
#include <errno.h>

#include "lib/symbols/dso_file.h"
#include "lib/symbols/dso_tables.h"

#define SWEEP_INTERVAL 64 /* new dsos between sweeps, at least */
#define REPORTS_MAX 20

#define HASH_SEED 0xcbf29ce484222325ULL

/* FNV-1a */
static u64 hash_bytes(u64 hash, const void *data, size_t size)
{
	for (size_t i = 0; i < size; i++)
		hash = (hash ^ ((const u8 *)data)[i]) * 0x100000001b3;
	return hash;
}

static u64 hash_path(struct bytes path)
{
	return hash_bytes(HASH_SEED, path.data, path.size);
}

void dsos_expect(struct dsos *dsos, const char *path, struct bytes build_id)
{
	struct build_id id = build_id_from(build_id);

	if (id.size)
		free(idmap_put(&dsos->expected, hash_path(bytes_of(path)),
			       mem_dup(&id, sizeof(id))));
}

const struct build_id *dsos_expected(const struct dsos *dsos, const char *path)
{
	return idmap_get(&dsos->expected, hash_path(bytes_of(path)));
}

static enum dso_kind kind_of(const struct dsos *dsos, const struct dso *dso, u64 address)
{
	static const char *const anonymous[] = {
		"//anon", "[anon", "[heap]", "[stack", "/dev/zero", "/anon_hugepage", "/SYSV",
	};
	const char *path = dso->path;

	for (size_t i = 0; i < ARRAY_SIZE(anonymous); i++)
		if (!strncmp(path, anonymous[i], strlen(anonymous[i])))
			return DSO_ANONYMOUS;
	if (!strncmp(path, "/memfd:", strlen("/memfd:")))
		return DSO_MEMFD;
	if (path[0] == '/')
		return DSO_FILE;

	/* A 32-bit process has a vdso of its own. */
	if (!strcmp(path, "[vdso]") && (address > UINT32_MAX) == (sizeof(long) == 8) &&
	    (dsos->options.same_kernel || dso->identity.build_id.size))
		return DSO_VDSO;
	return DSO_SPECIAL;
}

static u64 hash_build_id(const struct dso *dso)
{
	return hash_bytes(HASH_SEED, dso->identity.build_id.data, BUILD_ID_MAX);
}

/* Makes @dso the twin for its build id, unless the present twin already has its symbols read. */
static void offer_as_twin(struct dsos *dsos, struct dso *dso)
{
	if (!dso->found || !dso->identity.build_id.size)
		return;

	const struct dso *other = idmap_get(&dsos->by_build_id, hash_build_id(dso));

	if (!other || !other->table.count)
		idmap_put(&dsos->by_build_id, hash_build_id(dso), dso);
}

static bool open_pin(struct dsos *dsos, struct dso *dso)
{
	if (!dso_open(dso))
		return false;
	assert(dsos->pins < ARRAY_SIZE(dsos->pinned));
	dsos->pinned[dsos->pins++] = dso;
	offer_as_twin(dsos, dso);
	return true;
}

static void unpin(struct dsos *dsos, struct dso *dso)
{
	size_t kept = 0;

	if (dso->fd < 0)
		return;
	for (size_t i = 0; i < dsos->pins; i++)
		if (dsos->pinned[i] != dso)
			dsos->pinned[kept++] = dsos->pinned[i];
	dsos->pins = kept;
	scope_close(&dso->fd);
}

static void unload(struct dso *dso)
{
	symtab_free(&dso->table);
	dso_tables_close(TAKE(dso->tables));
	dso->loaded = false;
}

static void forget(struct dsos *dsos, struct dso *dso)
{
	if (idmap_get(&dsos->by_hash, dso->hash) == dso)
		idmap_remove(&dsos->by_hash, dso->hash);
}

static void destroy(struct dsos *dsos, struct dso *dso)
{
	forget(dsos, dso);
	if (idmap_get(&dsos->by_build_id, hash_build_id(dso)) == dso)
		idmap_remove(&dsos->by_build_id, hash_build_id(dso));
	unpin(dsos, dso);
	unload(dso);
	free(dso->path);
	free(dso);
}

/* Drops the dsos that nothing has mapped since the sweep before. */
static void sweep(struct dsos *dsos)
{
	size_t kept = 0;

	for (size_t i = 0; i < dsos->count; i++) {
		struct dso *dso = dsos->all[i];

		if (dso->owner.users || dso->awaited || dso->recent) {
			dso->recent = false;
			dsos->all[kept++] = dso;
			continue;
		}
		if (dso->twin)
			dso->twin->owner.users--;
		destroy(dsos, dso);
	}
	dsos->count = kept;
	dsos->sweep_at = kept + kept / 8 + SWEEP_INTERVAL;
}

/* The wall time of the record that is being observed, or a later one. 0 if it is unknown. */
static u64 recorded_wall_time(const struct dsos *dsos)
{
	const struct symbolizer_options *options = &dsos->options;

	if (options->wall_time && dsos->time > options->clock_time)
		return options->wall_time + (dsos->time - options->clock_time);
	return options->written_at;
}

static struct dso *intern(struct dsos *dsos, const struct mapping *mapping)
{
	u64 hash = hash_path(mapping->filename);
	const struct build_id *expected = idmap_get(&dsos->expected, hash);
	struct dso_identity identity = dso_identity_of(mapping);

	if (expected && !identity.build_id.size)
		identity = (struct dso_identity){ *expected };

	u64 rest[] = { identity.device, identity.inode, identity.generation,
		       !identity.inode && !mapping->build_id.size && mapping->addr > UINT32_MAX };

	hash = hash_bytes(hash, identity.build_id.data, identity.build_id.size);
	hash = hash_bytes(hash, rest, sizeof(rest));

	struct dso *dso = idmap_get(&dsos->by_hash, hash);

	if (!dso) {
		if (dsos->count >= dsos->sweep_at)
			sweep(dsos);
		dso = mem_alloc(sizeof(*dso));
		*dso = (struct dso){ .identity = identity, .hash = hash, .fd = -1 };
		dso->mapped_by = recorded_wall_time(dsos);
		dso->path = mem_printf("%.*s", (int)mapping->filename.size, mapping->filename.data);
		dso->kind = kind_of(dsos, dso, mapping->addr);
		dso->loaded = dso->kind == DSO_ANONYMOUS || dso->kind == DSO_SPECIAL;
		*MEM_PUSH(dsos->all, dsos->count) = dso;
		idmap_put(&dsos->by_hash, hash, dso);
	}
	offer_as_twin(dsos, dso);
	dso->recent = true;
	dso->pid = dsos->options.live ? mapping->pid : 0;
	dso->start = mapping->addr;
	dso->end = mapping->addr + mapping->len;
	return dso;
}

/*
 * Takes over @err and makes it a warning, at most once for each path and REPORTS_MAX times in all.
 */
static void report(struct dsos *dsos, struct dso *dso, struct error *err)
{
	u64 key = hash_path(bytes_of(dso->path));

	if (dso->kind != DSO_FILE || dsos->reported.count > REPORTS_MAX ||
	    idmap_put(&dsos->reported, key, dsos)) {
		error_free(err);
	} else if (dsos->reported.count > REPORTS_MAX) {
		error_free(err);
		warnings_add(dsos->warnings, "more files have no symbols, and are not listed");
	} else {
		warnings_put(dsos->warnings, error_context(err, "no symbols"));
	}
}

static struct error *explain_absence(const struct dso *dso)
{
	struct stat status;

	if (dso->changed_since)
		return error_hint(
			error_new(ERROR_DATA,
				  "%s has changed since it was recorded, and no build id tells how",
				  dso->path),
			"record with build ids, as perf record does without -B");
	if (dso->found_other)
		return error_hint(
			error_new(ERROR_DATA, "%s is not the file that was mapped: its %s differs",
				  dso->path, dso->identity.build_id.size ? "build id" : "inode"),
			"keep the build that ran in place until its samples are printed");
	if (stat(dso->path, &status) || access(dso->path, R_OK))
		return error_errno(ERROR_DATA, errno, "cannot open %s", dso->path);
	if (!S_ISREG(status.st_mode))
		return error_new(ERROR_DATA, "%s is not a regular file", dso->path);
	return error_new(ERROR_DATA, "cannot open %s", dso->path);
}

static struct error *read_symbols(struct dsos *dsos, struct dso *dso)
{
	dso->loaded = true;
	if (dso->fd < 0 && !open_pin(dsos, dso))
		return explain_absence(dso);

	struct error *err = dso_read(dso);

	if (!err && (dsos->options.frame_rules || dsos->options.lines))
		dso->tables = dso_tables_open(dso, &dsos->options, dsos->warnings);
	unpin(dsos, dso);
	return err;
}

static struct dso *find_twin(struct dsos *dsos, const struct dso *dso)
{
	struct dso *other = idmap_get(&dsos->by_build_id, hash_build_id(dso));

	if (!other || !build_id_equal(&other->identity.build_id, &dso->identity.build_id))
		return NULL;
	if (!other->loaded) {
		AUTO_ERROR struct error *err = read_symbols(dsos, other);

		/*
		 * On failure leave the twin unloaded, so that it gets a warning only if it is
		 * sampled itself.
		 */
		other->loaded = !err;
	}
	return other->table.count ? other : NULL;
}

void dsos_read(struct dsos *dsos, struct dso *dso)
{
	AUTO_ERROR struct error *err = read_symbols(dsos, dso);

	dso->failed = err;
	if (!err)
		return;
	dso->twin = find_twin(dsos, dso);
	if (dso->twin)
		dso->twin->owner.users++;
	else
		report(dsos, dso, TAKE(err));
}

/* Closes the oldest pins. A file that is no longer at its path is read before it is closed. */
static void make_room_for_pins(struct dsos *dsos)
{
	while (dsos->pins > DSO_PINS_MAX * 3 / 4) {
		struct dso *dso = dsos->pinned[0];
		bool rewritten;

		if ((dso->owner.users || dso->awaited) && !dso_is_in_place(dso, &rewritten)) {
			AUTO_ERROR struct error *err = read_symbols(dsos, dso);

			dso->loaded = !err;
		}
		unpin(dsos, dso);
	}
}

static void pin(struct dsos *dsos, struct dso *dso)
{
	if (!dso->pid || (dso->kind != DSO_FILE && dso->kind != DSO_MEMFD) || dso->fd >= 0 ||
	    dso->twin ||
	    (dso->loaded && dso->found && !(dso->failed && dso->identity.build_id.size)))
		return;
	if (dsos->pins >= DSO_PINS_MAX)
		make_room_for_pins(dsos);
	if (open_pin(dsos, dso))
		dso->loaded = false;
}

/*
 * Returns a new dso in place of @dso if the file has been overwritten in place, since its mappings
 * look the same as before.
 */
static struct dso *renew(struct dsos *dsos, struct dso *dso, const struct mapping *mapping)
{
	bool rewritten;

	if (dso->identity.build_id.size || !dso_is_in_place(dso, &rewritten) || !rewritten)
		return dso;
	if (!dso->awaited) {
		forget(dsos, dso);
		return intern(dsos, mapping);
	}

	/*
	 * Previewed mappings of the old contents are still to be observed, and cannot be told from
	 * the new.
	 */
	unload(dso);
	return dso;
}

void dsos_preview(struct dsos *dsos, const struct mapping *mapping)
{
	struct dso *dso = renew(dsos, intern(dsos, mapping), mapping);

	dso->awaited++;
	pin(dsos, dso);
}

struct dso *dsos_get(struct dsos *dsos, const struct mapping *mapping)
{
	struct dso *dso = intern(dsos, mapping);

	if (dso->awaited)
		dso->awaited--;
	else if (strstr(dso->path, " (deleted)"))
		pin(dsos, dso); /* reachable only while its process lives */
	return dso;
}

bool dsos_seek(struct dsos *dsos, struct dso *dso, int pid)
{
	if (!dsos->options.live || dso->kind != DSO_FILE || dso->found || dso->twin)
		return true;
	dso->pid = pid;
	pin(dsos, dso);
	return dso->found;
}

void dsos_locate(struct dsos *dsos, struct dso *dso, u64 offset, struct location *location)
{
	const struct symtab *table = &dsos_load(dsos, dso)->table;
	struct symbol *symbol = symtab_find(table, offset);

	location->dso = dso->path;
	location->name = symbol ? symtab_readable(table, symbol) : NULL;
	location->offset = symbol ? offset - symbol->start : offset;
	location->cacheable = symbol || (dso->kind == DSO_FILE && dso->found);
}

void dsos_free(struct dsos *dsos)
{
	for (size_t i = 0; i < dsos->count; i++)
		destroy(dsos, dsos->all[i]);
	free(dsos->all);
	idmap_clear(&dsos->by_hash, NULL);
	idmap_clear(&dsos->by_build_id, NULL);
	idmap_clear(&dsos->expected, free);
	idmap_clear(&dsos->reported, NULL);
}
