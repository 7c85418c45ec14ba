/*
 * One ELF file, of any class and byte order. It is read with pread() and never mapped, so a file
 * that is damaged or truncated while it is open gives an error instead of SIGBUS.
 */
#pragma once

#include <gelf.h>

#include "lib/base/error.h"

struct build_id {
	u8 size; /* 0 if there is none */
	u8 data[64];
};

struct binary {
	char *path; /* for messages, and to find a debug file beside it */
	int fd;
	Elf *elf;
	GElf_Ehdr header;
	GElf_Phdr *segments; /* the loadable ones */
	size_t segment_count;
	struct build_id build_id;
};

struct binary_symbol {
	const char *name;    /* without a version; valid during the visit only */
	const char *version; /* such as "GLIBC_2.2.5", or null; valid during the visit only */
	u64 address, size;
	u64 limit; /* the furthest address that it may reach, if it has no size */
	u8 type;   /* STT_* */
	bool defined, local, weak;
	bool code;	 /* it lies among instructions */
	bool superseded; /* a version that new programs do not link with */
};

typedef void binary_symbol_visitor(const struct binary_symbol *symbol, void *context);

/* Like open() for reading, but a FIFO or device is never opened: it gives EINVAL. */
int open_regular(const char *path, int flags);

/* Reads the headers from @fd, which stays the caller's, or from @path if @fd is negative. */
struct error *binary_open(const char *path, int fd, struct binary **out);
void binary_close(struct binary *binary);

/* Closes ->fd. Whatever has been read from the file stays valid. */
void binary_close_file(struct binary *binary);

static inline void binary_release(struct binary **binary)
{
	binary_close(*binary);
}

#define AUTO_BINARY AUTO(binary_release)

static inline bool binary_is_64_bit(const struct binary *binary)
{
	return binary->header.e_ident[EI_CLASS] == ELFCLASS64;
}

/*
 * Converts a link-time address to a file offset. False if the file holds no bytes for @address, as
 * for one in .bss.
 */
bool binary_offset(const struct binary *binary, u64 address, u64 *offset);

/* Converts a file offset to a link-time address. False if no segment loads @offset. */
bool binary_address(const struct binary *binary, u64 offset, u64 *address);

/* Whether the section @name has contents here, perhaps compressed under the name .zdebug_*. */
bool binary_has_section(const struct binary *binary, const char *name);

/* The first section called @name, or null. */
Elf_Scn *binary_section(const struct binary *binary, const char *name, GElf_Shdr *header);

/* The bytes of the first section called @name, as the file has them; none if it is missing. */
struct bytes binary_section_bytes(const struct binary *binary, const char *name, GElf_Shdr *header);

/* Calls @visit with the body of each note that has this @owner and @type. */
void binary_notes(const struct binary *binary, const char *owner, u32 type,
		  void (*visit)(struct bytes body, void *context), void *context);

/*
 * Visits .dynsym and .symtab, so a symbol may come twice. A stripped file's .symtab comes from its
 * debug file, or else from its .gnu_debugdata, or else from Go's table of functions. Unless @pid is
 * 0, the debug file is also looked for under that process's root.
 */
struct error *binary_symbols(const struct binary *binary, int pid, binary_symbol_visitor *visit,
			     void *context);

struct build_id build_id_from(struct bytes bytes);

/*
 * Compares the first 20 bytes, which is all that a record holds. Some records pad a shorter id with
 * zeros, so sizes are not compared. A missing id equals nothing.
 */
bool build_id_equal(const struct build_id *a, const struct build_id *b);
