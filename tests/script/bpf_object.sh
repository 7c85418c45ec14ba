#!/bin/sh
# Builds output.o, a BPF object for the tests of the bpf step, in the current directory.
exec clang -O2 -g -target bpf -I"/usr/include/$(cc -dumpmachine)" -x c -c -o output.o - <<'END'
/* A tracepoint's program that writes the word 0x1122334455667788 to the perf event array "out". */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(int));
	__uint(value_size, sizeof(int));
} out SEC(".maps");

SEC("tracepoint")
int write_word(void *context)
{
	unsigned long long word = 0x1122334455667788;

	bpf_perf_event_output(context, &out, BPF_F_CURRENT_CPU, &word, sizeof(word));
	return 1;
}

/* The kernel keeps bpf_perf_event_output() from programs that do not say this. */
char LICENSE[] SEC("license") = "Dual MIT/GPL";
END
