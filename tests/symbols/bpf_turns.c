/* For each argument: takes that name, loads a BPF program of that name, runs it, and closes it. */
#include <linux/bpf.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define LENGTH 2000
#define RUN_CLOCKS (CLOCKS_PER_SEC / 10)

/* The kernel frees a program some time after it is closed, and the next then gets its address. */
#define FREEING_US 300000

static int load(const char *name)
{
	static struct bpf_insn code[LENGTH] = { { BPF_ALU64 | BPF_MOV | BPF_K, .imm = 1 } };
	union bpf_attr attr = { .prog_type = BPF_PROG_TYPE_SOCKET_FILTER,
				.insn_cnt = LENGTH,
				.insns = (unsigned long)code,
				.license = (unsigned long)"" };

	for (int i = 1; i < LENGTH - 1; i++)
		code[i] = (struct bpf_insn){ BPF_ALU64 | BPF_MUL | BPF_K, .imm = 3 };
	code[LENGTH - 1].code = BPF_JMP | BPF_EXIT;
	snprintf(attr.prog_name, sizeof(attr.prog_name), "%s", name);
	return (int)syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr));
}

static long run(int program)
{
	static char packet[64];
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.test.prog_fd = program;
	attr.test.data_in = (unsigned long)packet;
	attr.test.data_size_in = sizeof(packet);
	attr.test.repeat = 1000;
	return syscall(SYS_bpf, BPF_PROG_TEST_RUN, &attr, sizeof(attr));
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		int program = load(argv[i]);

		prctl(PR_SET_NAME, argv[i]);
		for (clock_t start = clock(); clock() - start < RUN_CLOCKS;) {
			if (program < 0 || run(program)) {
				perror("bpf");
				return 1;
			}
		}
		close(program);
		usleep(FREEING_US);
	}
	return 0;
}
