#include "lib/trace/syscall_texts.h"

#include <string.h>

#include "lib/base/mem.h"

/*
 * Each row has a letter for each argument, and then the calls that take such arguments. The letters
 * follow enum text_kind: "-" for no text, and then path, name, socket address and argv.
 */
static const char kind_letters[] = "-pnsa";

/* clang-format off */
static const char *const rows[][2] = {
	{ "p", " open creat stat lstat stat64 lstat64 access truncate truncate64 chdir chroot mkdir "
	       "rmdir unlink readlink chmod chown lchown chown32 lchown32 utime utimes mknod statfs "
	       "statfs64 acct umount2 swapon swapoff listxattr llistxattr " },
	{ "-p", " openat openat2 mkdirat mknodat fchownat futimesat newfstatat fstatat64 unlinkat "
		"readlinkat fchmodat fchmodat2 faccessat faccessat2 utimensat statx open_tree fspick "
		"name_to_handle_at inotify_add_watch mount_setattr open_tree_attr listxattrat "
		"file_getattr file_setattr execveat quotactl " },
	{ "npn", " mount " },
	{ "----p", " fanotify_mark " },
	{ "n", " memfd_create mq_open mq_unlink " },
	{ "pp", " rename link symlink pivot_root " },
	{ "-p-p", " renameat renameat2 linkat move_mount " },
	{ "p-p", " symlinkat " },
	{ "pn", " getxattr lgetxattr setxattr lsetxattr removexattr lremovexattr " },
	{ "-p-n", " getxattrat setxattrat removexattrat " },
	{ "-n", " fgetxattr fsetxattr fremovexattr " },
	{ "pa", " execve " },
	{ "-s", " connect bind " },
};
/* clang-format on */

static const char *letters_of(const char *call)
{
	AUTO_FREE char *word = mem_printf(" %s ", call);

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		if (strstr(rows[i][1], word))
			return rows[i][0];
	return "";
}

enum text_kind syscall_text_kind(const char *call, size_t position)
{
	const char *letters = letters_of(call);

	return position < strlen(letters) ? strchr(kind_letters, letters[position]) - kind_letters
					  : TEXT_NONE;
}

bool syscall_has_text(const char *call, enum text_kind kind)
{
	return strchr(letters_of(call), kind_letters[kind]);
}

const char *syscall_tracepoint_name(const char *call)
{
	static const char *const renamed[][2] = {
		{ "stat", "newstat" },	 { "lstat", "newlstat" },      { "fstat", "newfstat" },
		{ "uname", "newuname" }, { "sendfile", "sendfile64" }, { "umount2", "umount" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(renamed); i++)
		if (!strcmp(call, renamed[i][0]))
			return renamed[i][1];
	return call;
}
