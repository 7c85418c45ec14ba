#include "lib/elf/binary.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/abi/perf.h"
#include "lib/elf/debug_file.h"
#include "lib/elf/go_table.h"
#include "lib/host/procfs_paths.h"

#define VERSION_HIDDEN 0x8000

int open_regular(const char *path, int flags)
{
	AUTO_CLOSE int handle = open(path, O_PATH | O_CLOEXEC | flags);
	struct stat status;

	if (handle < 0 || fstat(handle, &status))
		return -1;
	if (!S_ISREG(status.st_mode)) {
		errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
		return -1;
	}

	/* Reopen through the handle, in case @path has been replaced since the check. */
	AUTO_FREE char *checked = procfs_fd_path(handle);
	int fd = open(checked, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0 && errno == ENOENT)
		fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | flags);
	return fd;
}

struct build_id build_id_from(struct bytes bytes)
{
	struct build_id id = { .size = min_u64(bytes.size, sizeof(id.data)) };

	if (id.size)
		memcpy(id.data, bytes.data, id.size);
	return id;
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return a->size && b->size && !memcmp(a->data, b->data, BUILD_ID_MAX);
}

static struct error *damaged(const struct binary *binary, const char *part)
{
	return error_new(ERROR_REQUEST, "%s is a damaged ELF file: its %s cannot be read",
			 binary->path, part);
}

static void visit_notes(Elf_Data *data, const char *owner, u32 type,
			void (*visit)(struct bytes body, void *context), void *context)
{
	size_t at = 0, name, body;
	GElf_Nhdr note;

	while (data && data->d_buf && (at = gelf_getnote(data, at, &note, &name, &body))) {
		const u8 *bytes = data->d_buf;

		if (note.n_type == type && note.n_namesz == strlen(owner) + 1 &&
		    !memcmp(bytes + name, owner, note.n_namesz))
			visit((struct bytes){ bytes + body, note.n_descsz }, context);
	}
}

void binary_notes(const struct binary *binary, const char *owner, u32 type,
		  void (*visit)(struct bytes body, void *context), void *context)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_NOTE)
			visit_notes(elf_getdata(section, NULL), owner, type, visit, context);
}

static void keep_build_id(struct bytes body, void *context)
{
	struct build_id *id = context;

	if (!id->size)
		*id = build_id_from(body);
}

/* Like the kernel, this finds the build id without the help of section headers. */
static struct error *read_segments(struct binary *binary)
{
	GElf_Phdr segment;
	size_t count;

	if (elf_getphdrnum(binary->elf, &count))
		return damaged(binary, "program headers");
	for (size_t i = 0; i < count; i++) {
		if (!gelf_getphdr(binary->elf, (int)i, &segment))
			return damaged(binary, "program headers");
		if (segment.p_type == PT_LOAD)
			*MEM_PUSH(binary->segments, binary->segment_count) = segment;
		if (segment.p_type == PT_NOTE && !binary->build_id.size &&
		    segment.p_filesz <= UINT16_MAX)
			visit_notes(elf_getdata_rawchunk(
					    binary->elf, (s64)segment.p_offset, segment.p_filesz,
					    segment.p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR),
				    "GNU", NT_GNU_BUILD_ID, keep_build_id, &binary->build_id);
	}
	if (!binary->build_id.size)
		binary_notes(binary, "GNU", NT_GNU_BUILD_ID, keep_build_id, &binary->build_id);
	return NULL;
}

static struct error *read_headers(struct binary *binary)
{
	struct stat status;

	/* Files in procfs claim to be empty, and reading some of them has effects. */
	if (!fstat(binary->fd, &status) && status.st_size) {
		elf_version(EV_CURRENT);
		binary->elf = elf_begin(binary->fd, ELF_C_READ, NULL);
		if (!binary->elf)
			return damaged(binary, "header");
	}
	if (elf_kind(binary->elf) != ELF_K_ELF)
		return error_new(ERROR_REQUEST, "%s is not an ELF file", binary->path);
	if (!gelf_getehdr(binary->elf, &binary->header))
		return damaged(binary, "header");
	return read_segments(binary);
}

struct error *binary_open(const char *path, int fd, struct binary **out)
{
	fd = fd < 0 ? open_regular(path, 0) : fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (fd < 0 && errno == EINVAL)
		return error_new(ERROR_REQUEST, "%s is not a regular file", path);
	if (fd < 0)
		return error_errno(errno == ENOENT || errno == EISDIR ? ERROR_REQUEST
								      : ERROR_SYSTEM,
				   errno, "cannot open %s", path);

	AUTO_BINARY struct binary *binary = mem_alloc(sizeof(*binary));

	binary->path = mem_strdup(path);
	binary->fd = fd;

	struct error *err = read_headers(binary);

	if (!err)
		*out = TAKE(binary);
	return err;
}

void binary_close(struct binary *binary)
{
	if (!binary)
		return;
	elf_end(binary->elf);
	scope_close(&binary->fd);
	free(binary->segments);
	free(binary->path);
	free(binary);
}

void binary_close_file(struct binary *binary)
{
	elf_cntl(binary->elf, ELF_C_FDDONE);
	scope_close(&binary->fd);
}

bool binary_address(const struct binary *binary, u64 offset, u64 *address)
{
	for (size_t i = 0; i < binary->segment_count; i++) {
		const GElf_Phdr *segment = &binary->segments[i];

		if (offset - segment->p_offset < segment->p_filesz) {
			*address = offset - segment->p_offset + segment->p_vaddr;
			return true;
		}
	}
	return false;
}

bool binary_offset(const struct binary *binary, u64 address, u64 *offset)
{
	for (size_t i = 0; i < binary->segment_count; i++) {
		const GElf_Phdr *segment = &binary->segments[i];

		if (address - segment->p_vaddr < segment->p_filesz) {
			*offset = address - segment->p_vaddr + segment->p_offset;
			return true;
		}
	}
	return false;
}

Elf_Scn *binary_section(const struct binary *binary, const char *name, GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(binary->elf, &names))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
		if (!gelf_getshdr(section, header))
			continue;

		const char *found = elf_strptr(binary->elf, names, header->sh_name);

		if (found && !strcmp(found, name))
			return section;
	}
	return NULL;
}

struct bytes binary_section_bytes(const struct binary *binary, const char *name, GElf_Shdr *header)
{
	Elf_Data *data = elf_rawdata(binary_section(binary, name, header), NULL);

	return data && data->d_buf ? (struct bytes){ data->d_buf, data->d_size }
				   : (struct bytes){ 0 };
}

bool binary_has_section(const struct binary *binary, const char *name)
{
	AUTO_FREE char *compressed = mem_printf(".z%s", name + 1);
	GElf_Shdr header;

	return (binary_section(binary, name, &header) ||
		binary_section(binary, compressed, &header)) &&
	       header.sh_type != SHT_NOBITS;
}

static Elf_Scn *section_of_type(const struct binary *binary, u32 type, GElf_Shdr *header)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));)
		if (gelf_getshdr(section, header) && header->sh_type == type)
			return section;
	return NULL;
}

static struct binary_symbol describe(const struct binary *binary, const GElf_Sym *entry,
				     bool complete)
{
	struct binary_symbol symbol = {
		.address = entry->st_value,
		.size = entry->st_size,
		.type = GELF_ST_TYPE(entry->st_info),
		.local = GELF_ST_BIND(entry->st_info) == STB_LOCAL,
		.weak = GELF_ST_BIND(entry->st_info) == STB_WEAK,
	};
	bool function = symbol.type == STT_FUNC || symbol.type == STT_GNU_IFUNC;
	GElf_Shdr home;

	if (entry->st_shndx == SHN_UNDEF || entry->st_shndx >= SHN_LORESERVE ||
	    !gelf_getshdr(elf_getscn(binary->elf, entry->st_shndx), &home))
		return symbol;
	if (function && binary->header.e_machine == EM_ARM)
		symbol.address &= ~1ULL; /* the mark of Thumb code */
	symbol.defined = home.sh_flags & SHF_ALLOC;
	symbol.code = home.sh_flags & SHF_EXECINSTR && (function || symbol.type == STT_NOTYPE) &&
		      symbol.address - home.sh_addr < home.sh_size;

	/* .dynsym lists only exports, so there the next symbol may be many functions away. */
	symbol.limit = complete ? home.sh_addr + home.sh_size : symbol.address + 1;
	return symbol;
}

/* Whether a symbol is only an assembler's marker, such as Arm's "$x" before instructions. */
static bool is_marker(const char *name, u8 type)
{
	return !*name || type == STT_SECTION || type == STT_FILE ||
	       (type == STT_NOTYPE && (*name == '$' || *name == '.'));
}

/* The name of the version that the file defines with @index, or null. */
static const char *version_name(const struct binary *binary, Elf_Data *definitions, u32 strings,
				u16 index)
{
	GElf_Verdef definition;
	GElf_Verdaux name;

	for (u32 at = 0; index > VER_NDX_GLOBAL && at <= UINT16_MAX &&
			 gelf_getverdef(definitions, (int)at, &definition);
	     at += definition.vd_next) {
		if (definition.vd_ndx == index &&
		    gelf_getverdaux(definitions, (int)(at + definition.vd_aux), &name))
			return elf_strptr(binary->elf, strings, name.vda_name);
		if (!definition.vd_next || definition.vd_next > UINT16_MAX)
			break;
	}
	return NULL;
}

static struct error *visit_table(const struct binary *binary, u32 type,
				 binary_symbol_visitor *visit, void *context)
{
	GElf_Shdr header, unused;
	Elf_Scn *section = section_of_type(binary, type, &header);

	if (!section)
		return NULL;

	Elf_Data *table = elf_getdata(section, NULL), *versions = NULL, *definitions = NULL;
	GElf_Versym version;
	GElf_Sym entry;

	if (!table)
		return damaged(binary, "symbol table");
	if (type == SHT_DYNSYM) {
		versions = elf_getdata(section_of_type(binary, SHT_GNU_versym, &unused), NULL);
		definitions = elf_getdata(section_of_type(binary, SHT_GNU_verdef, &unused), NULL);
	}
	for (int i = 1; gelf_getsym(table, i, &entry); i++) {
		const char *name = elf_strptr(binary->elf, header.sh_link, entry.st_name);

		if (!name)
			return damaged(binary, "symbol names");
		if (is_marker(name, GELF_ST_TYPE(entry.st_info)))
			continue;

		/* .symtab spells versions out: NAME@OLD and NAME@@DEFAULT. */
		const char *at = strchr(name + 1, '@');
		AUTO_FREE char *bare = at ? mem_strndup(name, at - name) : NULL;
		struct binary_symbol symbol = describe(binary, &entry, type == SHT_SYMTAB);

		symbol.name = at ? bare : name;
		symbol.superseded =
			at ? at[1] != '@'
			   : gelf_getversym(versions, i, &version) && version & VERSION_HIDDEN;
		if (at)
			symbol.version = at + strspn(at, "@");
		else if (symbol.defined && gelf_getversym(versions, i, &version))
			symbol.version = version_name(binary, definitions, header.sh_link,
						      version & ~VERSION_HIDDEN);
		visit(&symbol, context);
	}
	return NULL;
}

static void visit_go_functions(const struct binary *binary, binary_symbol_visitor *visit,
			       void *context)
{
	struct go_table table = go_table_of(binary);
	struct go_function function;

	for (u64 i = 0; go_function_by_index(&table, i, &function); i++)
		visit(&(struct binary_symbol){ .name = function.name,
					       .address = function.start,
					       .size = function.end - function.start,
					       .limit = function.end,
					       .type = STT_FUNC,
					       .defined = true,
					       .code = true },
		      context);
}

struct error *binary_symbols(const struct binary *binary, int pid, binary_symbol_visitor *visit,
			     void *context)
{
	AUTO_BINARY struct binary *debug = NULL;
	GElf_Shdr header;

	/* libelf treats a file that is cut before its section headers as having no sections. */
	if (binary->header.e_shoff && !gelf_getshdr(elf_nextscn(binary->elf, NULL), &header))
		return damaged(binary, "section headers");
	if (!section_of_type(binary, SHT_SYMTAB, &header)) {
		debug = binary_debug_file(binary, pid, ".symtab");
		if (!debug)
			debug = binary_debug_data(binary);
		if (!debug)
			visit_go_functions(binary, visit, context);
	}

	struct error *err = visit_table(binary, SHT_DYNSYM, visit, context);

	return err ? err : visit_table(debug ? debug : binary, SHT_SYMTAB, visit, context);
}
