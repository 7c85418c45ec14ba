/* Kernel addresses, against a procfs and a sysfs made in the current directory. */
#include "lib/symbols/kernel.h"
#include "tests/unit/symbols_case.h"

#define TEXT 0xffffffff81000000
#define MODULE 0xffffffffc0000000

static const char kallsyms[] = "0000000000001000 A per_cpu_thing\n"
			       "ffffffff81000000 T _text\n"
			       "ffffffff81000000 T alias\n"
			       "ffffffff81000100 T schedule\n"
			       "ffffffff81000200 D jiffies\n"
			       "ffffffffc0000080 t pcm_close\t[snd_pcm]\n"
			       "ffffffffc0000000 t pcm_open\t[snd_pcm]\n";
static const char modules[] = "snd_pcm 8192 1 snd, Live 0xffffffffc0000000\n";

static struct warnings warnings;
static struct dsos dsos;
static struct kernel kernel;

static void begin(bool live, bool same_kernel)
{
	kernel_free(&kernel);
	dsos_free(&dsos);
	write_text("kallsyms", kallsyms);
	write_text("modules", modules);
	dsos = (struct dsos){ .options = { live, same_kernel }, .warnings = &warnings };
	kernel_init(&kernel, &dsos, ".", ".");
}

static const char *at(u64 address)
{
	static char text[256];
	struct location found = { 0 };

	kernel_locate(&kernel, address, &found);
	snprintf(text, sizeof(text), "%s %s %llu", found.name ?: "-", found.dso, found.offset);
	return text;
}

#define NAMED(name, dso, offset) name " " dso " " #offset
#define UNNAMED(dso, offset) NAMED("-", dso, offset)

static void recorded(const char *path, u64 address, u64 pgoff)
{
	struct mapping mapping = { .pid = -1, .addr = address, .len = 0x2000, .pgoff = pgoff };

	kernel_observe(&kernel, make_mmap2(PERF_RECORD_MISC_KERNEL, &mapping, path));
}

static void test_live(void)
{
	static const char more[] = "ffffffffc0100000 t tun_open\t[tun]\n";
	u64 offset;

	begin(true, true);
	CHECK_TEXT(at(TEXT + 1), NAMED("_text", KERNEL_DSO, 1));
	CHECK_TEXT(at(TEXT + 0x1ff), NAMED("schedule", KERNEL_DSO, 255));
	CHECK_TEXT(at(TEXT + 0x1000), UNNAMED(KERNEL_DSO, 0));
	CHECK_TEXT(at(0x1000), UNNAMED(KERNEL_DSO, 0));
	CHECK_TEXT(at(MODULE + 0x84), NAMED("pcm_close", "[snd_pcm]", 4));
	CHECK_TEXT(kernel_symbol(&kernel, TEXT + 0x208, &offset), "jiffies");
	CHECK_EQUAL(offset, 8);

	CHECK_TEXT(at(MODULE + 0x100000), UNNAMED(KERNEL_DSO, 0));
	write_file("kallsyms", "a", more, strlen(more));
	write_text("modules", "tun 4096 0 - Live 0xffffffffc0100000\n");
	kernel.check_at = 0;
	CHECK_TEXT(at(MODULE + 0x100000), NAMED("tun_open", "[tun]", 0));
	CHECK_TEXT(take_warnings(&warnings), "");
}

static void test_bpf(void)
{
	u64 body[2] = { MODULE + 0x200000, 0x40 | 1ULL << 32 };

	begin(true, true);
	kernel_observe(&kernel, make_record(PERF_RECORD_KSYMBOL, 0, body, 16, "bpf_prog_1"));
	CHECK_TEXT(at(body[0] + 3), NAMED("bpf_prog_1", "[bpf]", 3));
	body[1] |= 1ULL << 48;
	kernel_observe(&kernel, make_record(PERF_RECORD_KSYMBOL, 0, body, 16, "bpf_prog_1"));
	CHECK_TEXT(at(body[0] + 3), UNNAMED(KERNEL_DSO, 0));
}

static void test_hidden(void)
{
	begin(true, true);
	write_text("kallsyms", "0000000000000000 T _text\n0000000000000000 T schedule\n");
	CHECK_TEXT(at(TEXT), UNNAMED(KERNEL_DSO, 0));
	CHECK_TEXT(at(TEXT + 0x100), UNNAMED(KERNEL_DSO, 0));
	CHECK_TEXT(take_warnings(&warnings),
		   "no kernel symbols: ./kallsyms hides the kernel's addresses\n");
}

static void test_earlier_boot(void)
{
	const u64 text = TEXT + 0x4000000, module = MODULE + 0x8000;

	begin(false, true);
	recorded(KERNEL_DSO "_text", text, text);
	recorded("/lib/snd-pcm.ko.xz", module, 0);
	recorded("/lib/gone.ko", MODULE, 0);
	CHECK_TEXT(at(text + 0x101), NAMED("schedule", KERNEL_DSO, 1));
	CHECK_TEXT(at(TEXT + 0x101), UNNAMED(KERNEL_DSO, 0));
	CHECK_TEXT(at(module + 0x82), NAMED("pcm_close", "/lib/snd-pcm.ko.xz", 2));
	CHECK_TEXT(at(MODULE + 4), UNNAMED("/lib/gone.ko", 4));
	CHECK_TEXT(at(MODULE + 5), UNNAMED("/lib/gone.ko", 5));
	CHECK_TEXT(take_warnings(&warnings), "no symbols for /lib/gone.ko: it is not loaded now\n");
}

static void test_other_kernel(void)
{
	static const char notes[] = "\4\0\0\0\1\0\0\0\3\0\0\0Xen\0x\0\0\0"
				    "\4\0\0\0\4\0\0\0\3\0\0\0GNU\0this";

	mkdir("kernel", 0700);
	write_file("kernel/notes", "w", notes, sizeof(notes) - 1);
	begin(false, true);
	dsos_expect(&dsos, KERNEL_DSO, bytes_of("this"));
	recorded(KERNEL_DSO "_text", TEXT, TEXT);
	CHECK_TEXT(at(TEXT + 0x100), NAMED("schedule", KERNEL_DSO, 0));

	begin(false, true);
	dsos_expect(&dsos, KERNEL_DSO, bytes_of("that"));
	recorded(KERNEL_DSO "_text", TEXT, TEXT);
	CHECK_TEXT(at(TEXT + 0x100), UNNAMED(KERNEL_DSO, 256));
	CHECK(strstr(take_warnings(&warnings), "another build"));

	begin(false, false);
	recorded(KERNEL_DSO "_text", TEXT, TEXT);
	CHECK_TEXT(at(TEXT + 0x100), UNNAMED(KERNEL_DSO, 256));
	CHECK(strstr(take_warnings(&warnings), "another kernel"));
}

int main(void)
{
	test_live();
	test_bpf();
	test_hidden();
	test_earlier_boot();
	test_other_kernel();
	kernel_free(&kernel);
	dsos_free(&dsos);
	return 0;
}
