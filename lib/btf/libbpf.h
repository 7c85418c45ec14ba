/* libbpf's headers, with the names of version 1.0 supplied where it is as old as 0.3. */
#pragma once

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>

/* Before 1.0, a function that fails may return its errno as a pointer. This makes that null. */
static inline void *null_if_failed(void *result)
{
	long code = result ? libbpf_get_error(result) : 0;

	if (code)
		errno = (int)-code;
	return code ? NULL : result;
}

#if !defined(LIBBPF_MAJOR_VERSION) || LIBBPF_MAJOR_VERSION < 1
/* Linux has such enums from 6.0 on, and this libbpf refuses any BTF that holds one. */
#define LIBBPF_LACKS_ENUM64
#define LIBBPF_AGE_HINT "; for a newer kernel than its libbpf, build perf2json with libbpf 1.0"
#define btf_is_any_enum btf_is_enum
#else
#define LIBBPF_AGE_HINT ""
#endif

/* The version's macros came with 0.6. */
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

/* This function came with 0.5. */
__attribute__((weak)) struct btf *btf__load_module_btf(const char *module, struct btf *kernel);
#define btf__load_module_btf(...) (btf__load_module_btf ? btf__load_module_btf(__VA_ARGS__) : NULL)
#endif
