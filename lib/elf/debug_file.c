/* The search for a stripped file's symbols, in the places where gdb looks. */
#include <zlib.h>

#include "lib/base/cursor.h"
#include "lib/elf/binary.h"
#include "lib/host/procfs.h"

#define DEBUG_ROOT "/usr/lib/debug"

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

static u32 file_crc(int fd)
{
	u8 block[1 << 14];
	u32 crc = 0;
	ssize_t got;

	for (off_t at = 0; (got = pread(fd, block, sizeof(block), at)) > 0; at += got)
		crc = crc32(crc, block, got);
	return crc;
}

static bool belongs(const struct binary *debug, const struct binary *binary, u32 crc)
{
	GElf_Shdr header;

	if (!binary_section(debug, ".symtab", &header))
		return false;
	if (binary->build_id.size)
		return build_id_equal(&binary->build_id, &debug->build_id);
	return file_crc(debug->fd) == crc;
}

static void add_candidates(struct strings *paths, const char *root, const struct binary *binary,
			   const char *link)
{
	const struct build_id *id = &binary->build_id;
	const char *slash = strrchr(binary->path, '/');

	if (id->size) {
		char *path = mem_printf("%s" DEBUG_ROOT "/.build-id/%02x/", root, id->data[0]);

		for (size_t i = 1; i < id->size; i++)
			mem_append(&path, "%02x", id->data[i]);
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

struct binary *binary_debug_file(const struct binary *binary, int pid)
{
	AUTO_FREE char *root = mem_printf(PROCFS "/%d/root", pid);
	AUTO_STRINGS struct strings paths = { 0 };
	struct debuglink link = read_debuglink(binary);

	add_candidates(&paths, "", binary, link.name);
	if (pid)
		add_candidates(&paths, root, binary, link.name);
	for (size_t i = 0; i < paths.count; i++) {
		AUTO_BINARY struct binary *debug = NULL;

		error_free(binary_open(paths.items[i], -1, &debug));
		if (debug && belongs(debug, binary, link.crc))
			return TAKE(debug);
	}
	return NULL;
}
