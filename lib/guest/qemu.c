#include "lib/guest/qemu.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "lib/base/file.h"
#include "lib/host/signals.h"

/* From libiberty, whose header lies in a different place in each distribution. */
char **buildargv(const char *text);
void freeargv(char **words);

#define BASE_MEMORY_MB 768

/*
 * At boot the kernel holds both the archive and the files unpacked from it, and lets the unpacked
 * files fill at most half of memory.
 */
#define MEMORY_PER_FILE_BYTE 3

#define PIPE_SIZE (1 << 20)

/*
 * QEMU translates a program anew for each address that it is loaded at, so norandmaps saves much
 * time. A busy host can stall the guest while it tests its timer, which without no_timer_check is a
 * panic. loglevel=5 shows warnings on the console. perf_event_paranoid=2 overrides a distribution's
 * stricter default.
 */
#define BOOT_ARGUMENTS \
	"rdinit=" GUEST_INIT " panic=-1 loglevel=5 printk.devkmsg=on mitigations=off norandmaps " \
	"sysctl.kernel.perf_event_paranoid=2 LD_LIBRARY_PATH=" GUEST_LIBRARIES

static const struct machine {
	const char *program, *package;
	const char *arguments;
	const char *emulation; /* unless --qemu chooses an accelerator */
	const char *boot_arguments;
} machines[] = {
	/*
	 * One thread emulates all CPUs: with more, a CPU can run stale code while the kernel
	 * patches a static key. The features are those of x86-64-v2, which some distributions build
	 * for. RDRAND spares the first read of /dev/urandom seconds of gathering entropy.
	 */
	[IMAGE_X86] = { "qemu-system-x86_64", "qemu-system-x86",
			"-smp 2 -device isa-serial,index=1,chardev=channel",
			"-accel tcg,thread=single -cpu "
			"qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt,+rdrand",
			"console=ttyS0 " INIT_PORT_VARIABLE "=/dev/ttyS1 no_timer_check" },

	/* The PMU counts instructions only under -icount, and is exact only with one CPU. */
	[IMAGE_ARM64] = { "qemu-system-aarch64", "qemu-system-arm",
			  "-M virt -device pci-serial,chardev=channel",
			  "-cpu max,pauth=off,sve=off -icount shift=0,sleep=off",
			  "console=ttyAMA0 " INIT_PORT_VARIABLE
			  "=/dev/ttyS0 sysctl.kernel.perf_user_access=1" },
};

/* Splits @text at spaces, with a shell's quotes and none of its expansions. */
static void add_words(struct strings *words, const char *text)
{
	char **split = buildargv(text);

	for (char **word = split; *word; word++)
		if (**word)
			strings_add(words, mem_strdup(*word));
	freeargv(split);
}

/* The user's arguments come last, since QEMU and the kernel take the later of two that conflict. */
static void build_words(struct strings *words, const struct image *image,
			const struct errand *errand)
{
	const struct machine *machine = &machines[image->arch];
	AUTO_FREE char *for_qemu = strings_join(&errand->options->qemu, " ");
	AUTO_FREE char *for_kernel = strings_join(&errand->options->boot, " ");
	bool is_accelerated = strstr(for_qemu, "accel") || strstr(for_qemu, "-enable-kvm");
	AUTO_FREE char *ours = mem_printf(
		"%s -nodefaults -no-user-config -no-reboot -display none -nic none -m %llu "
		"-serial file:/dev/stderr -chardev stdio,id=channel,signal=off "
		"-kernel /dev/fd/%d -initrd /dev/fd/%d %s %s",
		machine->program,
		BASE_MEMORY_MB + (MEMORY_PER_FILE_BYTE * errand->archive.size >> 20), image->fd,
		errand->archive.fd, machine->arguments, is_accelerated ? "" : machine->emulation);

	add_words(words, ours);
	strings_add(words, mem_strdup("-append"));
	strings_add(words,
		    mem_printf(BOOT_ARGUMENTS " %s %s", machine->boot_arguments, for_kernel));
	add_words(words, for_qemu);
}

/* Sets *@ours to the end to read from, and *@theirs to the other. */
static bool open_pipe(int *ours, int *theirs)
{
	int ends[2] = { -1, -1 };
	bool opened = !pipe2(ends, O_CLOEXEC);

	fcntl(ends[0], F_SETPIPE_SZ, PIPE_SIZE);
	*ours = ends[0];
	*theirs = ends[1];
	return opened;
}

static void close_pipes(struct qemu *qemu)
{
	scope_close(&qemu->to_port[0]);
	scope_close(&qemu->to_port[1]);
	scope_close(&qemu->from_port);
	scope_close(&qemu->console);
}

struct error *qemu_start(struct qemu *qemu, const struct image *image, const struct errand *errand)
{
	const struct machine *machine = &machines[image->arch];
	AUTO_FREE char *program = file_find_program(machine->program);
	AUTO_STRINGS struct strings words = { 0 };
	AUTO_CLOSE int port = -1, console = -1;

	if (!program)
		return error_hint(error_new(ERROR_SYSTEM, "--kernel needs %s, which is not on PATH",
					    machine->program),
				  "install the package %s", machine->package);
	build_words(&words, image, errand);
	*qemu = (struct qemu){ .to_port = { -1, -1 }, .from_port = -1, .console = -1 };

	bool has_pipes = open_pipe(&qemu->to_port[0], &qemu->to_port[1]) &&
			 open_pipe(&qemu->from_port, &port) && open_pipe(&qemu->console, &console);

	/* In a process group of its own, QEMU does not get the terminal's Ctrl-C. */
	int pid = has_pipes ? child_fork(&qemu->child, CHILD_GROUP_DIES) : -1;

	if (pid > 0)
		return NULL;
	if (pid < 0) {
		struct error *err = error_errno(ERROR_SYSTEM, errno, "cannot start %s", program);

		close_pipes(qemu);
		return err;
	}
	signals_restore();
	dup2(qemu->to_port[0], STDIN_FILENO);
	dup2(port, STDOUT_FILENO);
	dup2(console, STDERR_FILENO);
	fcntl(image->fd, F_SETFD, 0);
	fcntl(errand->archive.fd, F_SETFD, 0);
	execv(program, words.items);
	perror(program);
	_exit(ERROR_CANNOT_RUN);
}

void qemu_stop(struct qemu *qemu)
{
	if (qemu->child.pid)
		close_pipes(qemu);
	child_free(&qemu->child);
}
