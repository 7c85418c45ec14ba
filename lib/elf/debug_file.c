#include "lib/elf/debug_file.h"

#include <lzma.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <zlib.h>

#include "lib/base/cursor.h"
#include "lib/host/procfs_paths.h"

#define DEBUG_ROOT "/usr/lib/debug"
#define DEBUG_DATA_MAX (256 << 20)  /* once it is unpacked */
#define CHECKSUMMED_MAX (4LL << 30) /* the largest debug file that is read whole, for its CRC */

struct debuglink {
	const char *name; /* null if there is none */
	u32 crc;
};

static struct debuglink read_debuglink(const struct binary *binary)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(binary_section(binary, ".gnu_debuglink", &header), NULL);

	if (!data || !data->d_buf)
		return (struct debuglink){ 0 };

	struct cursor c = cursor_over((struct bytes){ data->d_buf, data->d_size });
	struct bytes name = cursor_string(&c);

	cursor_bytes(&c, 3 - name.size % 4);

	u32 crc = cursor_u32(&c);

	if (c.overrun || memchr(name.data, '/', name.size))
		return (struct debuglink){ 0 };
	return (struct debuglink){ (const char *)name.data, crc };
}

static u32 file_crc(int fd, off_t size)
{
	u8 block[1 << 14];
	u32 crc = 0;
	ssize_t got;

	for (off_t at = 0; at < size && (got = pread(fd, block, sizeof(block), at)) > 0; at += got)
		crc = crc32(crc, block, got);
	return crc;
}

static bool belongs(const struct binary *debug, const struct binary *binary, u32 crc)
{
	struct stat status;

	if (binary->build_id.size)
		return build_id_equal(&binary->build_id, &debug->build_id);
	return !fstat(debug->fd, &status) && status.st_size <= CHECKSUMMED_MAX &&
	       file_crc(debug->fd, status.st_size) == crc;
}

static char *build_id_path(const char *root, const char *directory, const struct build_id *id)
{
	char *path = mem_printf("%s%s/.build-id/%02x/", root, directory, id->data[0]);

	for (size_t i = 1; i < id->size; i++)
		mem_append(&path, "%02x", id->data[i]);
	return path;
}

char *build_id_cache_path(const struct build_id *id)
{
	const char *chosen = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");

	if (id->size && chosen && *chosen)
		return build_id_path(chosen, "", id);
	return id->size && home ? build_id_path(home, "/.debug", id) : NULL;
}

static void add_candidates(struct strings *paths, const char *root, const struct binary *binary,
			   const char *link)
{
	const struct build_id *id = &binary->build_id;
	const char *slash = strrchr(binary->path, '/');

	if (id->size) {
		char *path = build_id_path(root, DEBUG_ROOT, id);

		mem_append(&path, ".debug");
		strings_add(paths, path);
	}
	if (link && slash) {
		AUTO_FREE char *dir = mem_strndup(binary->path, slash - binary->path);

		strings_add(paths, mem_printf("%s%s/%s", root, dir, link));
		strings_add(paths, mem_printf("%s%s/.debug/%s", root, dir, link));
		strings_add(paths, mem_printf("%s" DEBUG_ROOT "%s/%s", root, dir, link));
	}
}

/* The debug file for @id in the local cache of debuginfod's clients, such as gdb. */
static void add_debuginfod_candidates(struct strings *paths, const struct build_id *id)
{
	static const struct {
		const char *variable, *below;
	} caches[] = {
		{ "DEBUGINFOD_CACHE_PATH", "" },
		{ "XDG_CACHE_HOME", "/debuginfod_client" },
		{ "HOME", "/.cache/debuginfod_client" },
		{ "HOME", "/.debuginfod_client_cache" },
	};

	for (size_t i = 0; id->size && i < ARRAY_SIZE(caches); i++) {
		const char *top = getenv(caches[i].variable);

		if (!top || !*top)
			continue;

		char *path = mem_printf("%s%s/", top, caches[i].below);

		for (size_t at = 0; at < id->size; at++)
			mem_append(&path, "%02x", id->data[at]);
		mem_append(&path, "/debuginfo");
		strings_add(paths, path);
	}
}

struct binary *binary_debug_file(const struct binary *binary, int pid, const char *section)
{
	AUTO_FREE char *cached = pid ? NULL : build_id_cache_path(&binary->build_id);
	AUTO_FREE char *root = procfs_root_path(pid, "");
	AUTO_STRINGS struct strings paths = { 0 };
	struct debuglink link = read_debuglink(binary);

	add_candidates(&paths, "", binary, link.name);
	if (pid)
		add_candidates(&paths, root, binary, link.name);
	if (cached)
		strings_add(&paths, mem_printf("%s/debug", cached));
	add_debuginfod_candidates(&paths, &binary->build_id);
	for (size_t i = 0; i < paths.count; i++) {
		AUTO_BINARY struct binary *debug = NULL;

		error_free(binary_open(paths.items[i], -1, &debug));
		if (debug && binary_has_section(debug, section) && belongs(debug, binary, link.crc))
			return TAKE(debug);
	}
	return NULL;
}

/*
 * Decompresses @packed into @fd. The size is not known beforehand, so retry with a larger buffer.
 */
static bool unpack(const Elf_Data *packed, int fd)
{
	lzma_ret status = LZMA_BUF_ERROR;

	for (size_t room = 1 << 20; status == LZMA_BUF_ERROR && room <= DEBUG_DATA_MAX; room *= 4) {
		AUTO_FREE u8 *bytes = mem_alloc(room);
		uint64_t memory = DEBUG_DATA_MAX;
		size_t taken = 0, size = 0;

		status = lzma_stream_buffer_decode(&memory, 0, NULL, packed->d_buf, &taken,
						   packed->d_size, bytes, &size, room);
		if (status == LZMA_OK)
			return write(fd, bytes, size) == (ssize_t)size;
	}
	return false;
}

struct binary *binary_debug_data(const struct binary *binary)
{
	GElf_Shdr header;
	Elf_Data *packed = elf_getdata(binary_section(binary, ".gnu_debugdata", &header), NULL);
	AUTO_CLOSE int fd = packed && packed->d_buf ? memfd_create("debugdata", MFD_CLOEXEC) : -1;
	struct binary *unpacked = NULL;

	if (fd >= 0 && unpack(packed, fd))
		error_free(binary_open(binary->path, fd, &unpacked));
	return unpacked;
}
