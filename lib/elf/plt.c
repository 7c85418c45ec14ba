#include "lib/elf/plt.h"

#include "lib/base/cursor.h"
#include "lib/base/idmap.h"
#include "lib/elf/demangle.h"

/* Maps the address of each GOT slot to its function's name. libelf owns the names. */
static void name_slots(const struct binary *binary, const char *section, struct idmap *names)
{
	GElf_Shdr header, table_header;
	Elf_Data *relocations = elf_getdata(binary_section(binary, section, &header), NULL);
	Elf_Scn *table = relocations ? elf_getscn(binary->elf, header.sh_link) : NULL;
	Elf_Data *symbols = elf_getdata(table, NULL);
	GElf_Rela relocation;
	GElf_Sym symbol;

	if (!symbols || !gelf_getshdr(table, &table_header))
		return;
	for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
		u32 type = GELF_R_TYPE(relocation.r_info);

		if ((type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) ||
		    !gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol))
			continue;

		char *name = elf_strptr(binary->elf, table_header.sh_link, symbol.st_name);

		if (name && *name)
			idmap_put(names, relocation.r_offset, name);
	}
}

static bool skip(struct cursor *c, const char *code)
{
	bool there = cursor_left(c) >= strlen(code) && !memcmp(c->pos, code, strlen(code));

	if (there)
		cursor_bytes(c, strlen(code));
	return there;
}

/* The slot in "[endbr64] [bnd] jmp *SLOT(%rip)" at @address, or 0 for other code. */
static u64 slot_of(struct bytes stub, u64 address)
{
	struct cursor c = cursor_over(stub);

	skip(&c, "\xf3\x0f\x1e\xfa");
	skip(&c, "\xf2");
	if (!skip(&c, "\xff\x25"))
		return 0;

	s64 distance = (s32)cursor_u32(&c);

	return c.overrun ? 0 : address + (c.pos - stub.data) + distance;
}

static void visit_section(const struct binary *binary, const char *section,
			  const struct idmap *names, binary_symbol_visitor *visit, void *context)
{
	GElf_Shdr header;
	Elf_Data *code = elf_getdata(binary_section(binary, section, &header), NULL);

	if (!code || !code->d_buf)
		return;

	size_t size = header.sh_entsize == 8 || header.sh_addralign == 8 ? 8 : 16;

	for (size_t at = 0; at + size <= code->d_size; at += size) {
		struct bytes stub = { (const u8 *)code->d_buf + at, size };
		const char *target = idmap_get(names, slot_of(stub, header.sh_addr + at));
		AUTO_FREE char *readable = target ? symbol_demangle(target) : NULL;
		AUTO_FREE char *name =
			target ? mem_printf("%s@plt", readable ? readable : target) : NULL;

		if (name)
			visit(&(struct binary_symbol){ .name = name,
						       .address = header.sh_addr + at,
						       .size = size,
						       .code = true },
			      context);
	}
}

void binary_stubs(const struct binary *binary, binary_symbol_visitor *visit, void *context)
{
	struct idmap names = { 0 };

	if (binary->header.e_machine != EM_X86_64)
		return;
	name_slots(binary, ".rela.plt", &names);
	name_slots(binary, ".rela.dyn", &names);
	visit_section(binary, ".plt", &names, visit, context);
	visit_section(binary, ".plt.sec", &names, visit, context);
	visit_section(binary, ".plt.got", &names, visit, context);
	idmap_clear(&names, NULL);
}
