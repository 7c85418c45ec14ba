/* libbpf's headers. For versions from 0.3 on, this also defines the names that 1.0 has. */
#pragma once

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>

/* Before libbpf 1.0, a failed call may return its errno as a pointer. Turns that into null. */
static inline void *null_if_failed(void *result)
{
	long code = result ? libbpf_get_error(result) : 0;

	if (code)
		errno = (int)-code;
	return code ? NULL : result;
}

#if !defined(LIBBPF_MAJOR_VERSION) || LIBBPF_MAJOR_VERSION < 1
/* BTF has 64-bit enums from Linux 6.0 on, and libbpf before 1.0 refuses any BTF that has one. */
#define LIBBPF_LACKS_ENUM64
#define LIBBPF_AGE_HINT "; for a newer kernel than its libbpf, build perf2json with libbpf 1.0"
#define btf_is_any_enum btf_is_enum
#else
#define LIBBPF_AGE_HINT ""
#endif

/* LIBBPF_MAJOR_VERSION came with libbpf 0.6. */
#ifndef LIBBPF_MAJOR_VERSION
#define btf_is_float(type) (btf_kind(type) == 16)
#define btf__type_cnt(btf) (btf__get_nr_types(btf) + 1)
#define btf__load_vmlinux_btf libbpf_find_kernel_btf
#define bpf_object__next_program(object, previous) bpf_program__next(previous, object)
#define bpf_prog_load(type, title, terms, code, count, options) \
	bpf_load_program_xattr(&(struct bpf_load_program_attr){ .prog_type = (type), \
								.name = (title), \
								.license = (terms), \
								.insns = (code), \
								.insns_cnt = (count) }, \
			       NULL, 0)

/* btf__load_module_btf() came with libbpf 0.5, so it may be missing. */
__attribute__((weak)) struct btf *btf__load_module_btf(const char *module, struct btf *kernel);
#define btf__load_module_btf(...) (btf__load_module_btf ? btf__load_module_btf(__VA_ARGS__) : NULL)
#endif
