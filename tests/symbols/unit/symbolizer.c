/*
 * Orders of events that a live run cannot be made to show. The records are made
 * up; the files are copies of a library, the argument, in the current directory.
 * The argument "survey" runs the one test that wants a pid namespace of its own.
 */
#include <sys/sysmacros.h>
#include <sys/wait.h>

#include "lib/base/file.h"
#include "lib/probe/site.h"
#include "lib/symbols/tasks.h"
#include "tests/unit/symbols_case.h"

#define PID 0x7f000000 /* above any real one */
#define BASE 0x10000000
#define ENTRY "plugin_entry"

enum evidence {
	BY_INODE,
	BY_BUILD_ID,
};

static struct {
	char *bytes;
	size_t size;
	struct build_id build_id;
	u64 entry; /* its file offset */
} library;

static struct warnings warnings;
static struct symbolizer *symbolizer;

static void begin(bool live)
{
	CHECK_TEXT(take_warnings(&warnings), "");
	symbolizer_free(symbolizer);
	symbolizer = symbolizer_new(&(struct symbolizer_options){ live, true }, &warnings);
}

static void give(const struct record *rec)
{
	symbolizer_preview(symbolizer, rec);
	symbolizer_observe(symbolizer, rec);
}

static void task(u32 type, u16 misc, s32 pid, s32 tid, s32 parent)
{
	give(make_record(type, misc, (s32[6]){ pid, parent, tid, parent }, 24, ""));
}

static void comm(u16 misc, s32 pid, s32 tid, const char *name)
{
	give(make_record(PERF_RECORD_COMM, misc, (s32[]){ pid, tid }, 8, name));
}

static void copy_library(const char *name)
{
	write_file(name, "w", library.bytes, library.size);
}

static const struct record *mapping_of(s32 pid, const char *name, enum evidence evidence)
{
	struct mapping mapping = { .pid = pid, .addr = BASE, .len = 1 << 20 };
	AUTO_FREE char *here = getcwd(NULL, 0);
	AUTO_FREE char *path = mem_printf("%s/%s", here, name);
	struct stat status;

	if (evidence == BY_BUILD_ID) {
		mapping.build_id = (struct bytes){ library.build_id.data, library.build_id.size };
	} else {
		CHECK(!stat(name, &status));
		mapping.maj = major(status.st_dev);
		mapping.min = minor(status.st_dev);
		mapping.ino = status.st_ino;
	}
	return make_mmap2(PERF_RECORD_MISC_USER, &mapping, path);
}

static const char *name_at(s32 pid, u64 address)
{
	static char name[256];
	const char *text = symbolizer_frame(symbolizer, pid, PERF_RECORD_MISC_USER, address)->name;

	snprintf(name, sizeof(name), "%s", text ? text : "-");
	return name;
}

static const char *entry_name(s32 pid)
{
	return name_at(pid, BASE + library.entry);
}

static void check_warned(const char *part)
{
	const char *text = take_warnings(&warnings);

	if (!strstr(text, part) || strchr(text, '\n')[1])
		FAIL("expected one warning with \"%s\", not: %s", part, text);
}

static void test_lifetimes(void)
{
	begin(false);
	copy_library("a");
	for (int copy = 0; copy < 2; copy++)
		comm(PERF_RECORD_MISC_COMM_EXEC, PID, PID, "parent");
	give(mapping_of(PID, "a", BY_BUILD_ID));
	for (int copy = 0; copy < 2; copy++)
		task(PERF_RECORD_FORK, 0, PID + 1, PID + 1, PID);
	task(PERF_RECORD_FORK, PERF_RECORD_MISC_FORK_EXEC, PID + 2, PID + 2, PID);
	task(PERF_RECORD_FORK, 0, PID, PID + 3, PID);
	comm(0, PID, PID + 3, "thread");
	CHECK_TEXT(entry_name(PID + 1), ENTRY);
	CHECK_TEXT(entry_name(PID + 2), "-");
	CHECK_TEXT(symbolizer_comm(symbolizer, PID + 1, PID + 1), "parent");
	CHECK_TEXT(symbolizer_comm(symbolizer, PID, PID + 3), "thread");
	CHECK_TEXT(symbolizer_comm(symbolizer, 0, 0), "swapper");

	comm(PERF_RECORD_MISC_COMM_EXEC, PID + 1, PID + 1, "child");
	CHECK_TEXT(entry_name(PID + 1), "-");

	/* A process outlives its leader, for as long as a thread runs and a little longer. */
	for (s32 tid = PID; tid <= PID + 3; tid += 3) {
		task(PERF_RECORD_EXIT, 0, PID, tid, 1);
		task(PERF_RECORD_EXIT, 0, PID, tid, 1);
		CHECK_TEXT(entry_name(PID), ENTRY);
		for (s32 other = PID + 10; other < PID + 10 + TASKS_ENDED_MAX; other++) {
			task(PERF_RECORD_FORK, 0, other, other, 1);
			task(PERF_RECORD_EXIT, 0, other, other, 1);
		}
		CHECK_TEXT(entry_name(PID), tid == PID ? ENTRY : "-");
	}
}

static void test_data_replaces_code(void)
{
	struct mapping data = { .pid = PID, .addr = BASE + library.entry, .len = 1 };

	begin(false);
	give(mapping_of(PID, "a", BY_INODE));
	give(make_mmap2(PERF_RECORD_MISC_USER | PERF_RECORD_MISC_MMAP_DATA, &data, "//anon"));
	CHECK_TEXT(entry_name(PID), "-");
	CHECK_TEXT(name_at(PID, BASE + library.entry + 1), ENTRY);
}

static void test_other_file(void)
{
	begin(false);
	copy_library("b");
	copy_library("new");
	give(mapping_of(PID, "b", BY_INODE));
	CHECK(!rename("new", "b"));
	CHECK_TEXT(entry_name(PID), "-");
	check_warned("its inode differs");

	/* Of two reports of one mapping, the one with the build id counts. */
	give(mapping_of(PID + 1, "b", BY_BUILD_ID));
	give(mapping_of(PID + 1, "b", BY_INODE));
	copy_library("new");
	CHECK(!rename("new", "b"));
	CHECK_TEXT(entry_name(PID + 1), ENTRY);

	begin(false);
	symbolizer_expect(symbolizer, (const char *)mapping_of(PID, "b", BY_INODE)->body.data + 64,
			  bytes_of("another build"));
	give(mapping_of(PID, "b", BY_INODE));
	CHECK_TEXT(entry_name(PID), "-");
	check_warned("its build id differs");
}

static void test_overwritten(void)
{
	begin(true);
	copy_library("c");
	give(mapping_of(PID, "c", BY_INODE));
	write_file("c", "a", "more", 4);
	give(mapping_of(PID + 1, "c", BY_INODE));
	CHECK_TEXT(entry_name(PID + 1), ENTRY);
	CHECK_TEXT(entry_name(PID), "-");
	check_warned("overwritten");
}

static void test_twin(void)
{
	begin(true);
	give(mapping_of(PID, "a", BY_BUILD_ID));
	give(mapping_of(PID + 1, "never-there", BY_BUILD_ID));
	CHECK_TEXT(entry_name(PID + 1), ENTRY);
}

static void test_fifo(void)
{
	begin(true);
	CHECK(!mkfifo("fifo", 0600));
	give(mapping_of(PID, "fifo", BY_INODE));
	CHECK_TEXT(entry_name(PID), "-");
	check_warned("not a regular file");
}

static size_t open_files(void)
{
	AUTO_STRINGS struct strings names = { 0 };

	CHECK_OK(file_list(AT_FDCWD, "/proc/self/fd", &names));
	return names.count;
}

/* Every file is deleted before it is needed, and there are more of them than pins. */
static void test_many_files(void)
{
	const s32 count = 600;
	size_t before;

	begin(true);
	before = open_files();
	for (s32 i = 0; i < count; i++) {
		AUTO_FREE char *name = mem_printf("many%d", i);

		copy_library(name);
		comm(PERF_RECORD_MISC_COMM_EXEC, PID + i, PID + i, name);
		give(mapping_of(PID + i, name, BY_INODE));
		CHECK(!unlink(name));
	}
	CHECK(open_files() <= before + 256);
	for (s32 i = 0; i < count; i++)
		CHECK_TEXT(entry_name(PID + i), ENTRY);
	CHECK_EQUAL(open_files(), before);
}

static void test_unannounced_process(void)
{
	begin(true);
	CHECK_TEXT(name_at(getpid(), (uintptr_t)symbolizer_new), "symbolizer_new");
	CHECK_TEXT(symbolizer_comm(symbolizer, getpid(), getpid()), "symbolizer");
	CHECK(!symbolizer_comm(symbolizer, PID, PID));

	/* Once it is known to have called exec, procfs is no guide to earlier samples. */
	begin(true);
	symbolizer_preview(symbolizer, make_record(PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC,
						   (s32[]){ getpid(), getpid() }, 8, "next"));
	CHECK_TEXT(name_at(getpid(), (uintptr_t)symbolizer_new), "-");
}

/* A survey knows a process that has gone by the time it is asked about. */
static void test_survey(void)
{
	pid_t child = fork();

	if (!child)
		_exit(pause());
	symbolizer = symbolizer_new(&(struct symbolizer_options){ true, true, true }, &warnings);
	CHECK(child > 0 && !kill(child, SIGKILL) && waitpid(child, NULL, 0) == child);
	CHECK_TEXT(name_at(child, (uintptr_t)symbolizer_new), "symbolizer_new");
	CHECK_TEXT(symbolizer_comm(symbolizer, child, child), "symbolizer");
	CHECK(!symbolizer_comm(symbolizer, 0, 0));
	symbolizer_free(symbolizer);
}

static void append_line(const char *path, const char *line)
{
	write_file(path, "a", line, strlen(line));
	usleep(2000);
}

static void test_perf_map(void)
{
	struct mapping code = { .pid = getpid(), .addr = BASE, .len = 0x1000 };
	AUTO_FREE char *path = mem_printf("/tmp/perf-%d.map", code.pid);

	write_text(path, "10000000 10 stale\n");
	CHECK(!utimensat(AT_FDCWD, path, (struct timespec[2]){ { 1 }, { 1 } }, 0));
	begin(true);
	comm(PERF_RECORD_MISC_COMM_EXEC, code.pid, code.pid, "jit");
	give(make_mmap2(PERF_RECORD_MISC_USER, &code, "//anon"));
	CHECK_TEXT(name_at(code.pid, BASE), "-");

	CHECK(!unlink(path));
	append_line(path, "nonsense\n\n0x10000000 0x20 with spaces\r\n10000020 10 unfini");
	CHECK_TEXT(name_at(code.pid, BASE + 0x1f), "with spaces");
	CHECK_TEXT(name_at(code.pid, BASE + 0x20), "-");
	append_line(path, "shed\n10000000 8 recompiled\n");
	CHECK(!unlink(path));
	CHECK_TEXT(name_at(code.pid, BASE + 0x20), "unfinished");
	CHECK_TEXT(name_at(code.pid, BASE), "recompiled");
}

static void read_library(const char *path)
{
	AUTO_BINARY struct binary *binary = NULL;
	struct probe_sites sites;

	CHECK_OK(file_read(AT_FDCWD, path, 1 << 20, &library.bytes, &library.size));
	CHECK_OK(binary_open(path, -1, &binary));
	CHECK_OK(probe_find_functions(path, ENTRY, &sites));
	library.build_id = binary->build_id;
	library.entry = sites.items[0].offset;
	probe_sites_free(&sites);
}

int main(int argc, char **argv)
{
	CHECK(argc == 2);
	if (!strcmp(argv[1], "survey")) {
		test_survey();
		return 0;
	}
	read_library(argv[1]);
	test_lifetimes();
	test_data_replaces_code();
	test_other_file();
	test_overwritten();
	test_twin();
	test_fifo();
	test_many_files();
	test_unannounced_process();
	test_perf_map();
	CHECK_TEXT(take_warnings(&warnings), "");
	symbolizer_free(symbolizer);
	free(library.bytes);
	return 0;
}
