/*
 * A site is a place in a file that a probe's name means: the start of a function or of a copy of
 * it, an offset, or a USDT probe. points.h has the instructions that get breakpoints for a site.
 */
#pragma once

#include "lib/probe/code.h"

/*
 * The moment at which gcc says that an inlined call begins. The statements that share an address
 * are told apart by their views, which count from 0.
 */
struct call_mark {
	u64 address; /* 0 if the compiler gives no such moment */
	u64 padding; /* the start of the nops before ->address, or ->address */
	u64 view;
};

struct probe_site {
	char *name;	 /* a function, or "PROVIDER:NAME" */
	u64 offset;	 /* in the file */
	u64 address;	 /* as linked */
	bool is_called;	 /* it starts a function, so there is a return address */
	bool is_copy;	 /* the name means it as a clone, such as f.isra.0, or as an inlined copy */
	bool is_inlined; /* ->address is where DWARF says that an inlined copy starts */
	u64 die_offset;	 /* of that copy's DW_TAG_inlined_subroutine, in its unit's file */
	struct call_mark mark; /* of that copy */
	u64 function_offset;   /* of a copy: the ->offset of the function's first site */
	const char
		*doubt; /* why the calls here cannot be counted, in words that follow "the code" */

	char *arguments;      /* of a USDT probe, as its note has them; null for any other site */
	u64 semaphore;	      /* the file offset of its USDT semaphore, or 0 */
	u64 hidden_semaphore; /* the semaphore's address, if the kernel would not raise it */
};

struct probe_sites {
	struct binary *binary;
	const char *path; /* the binary's, which is absolute */
	int pid;	  /* a process under whose root debug files may be, or 0 */
	struct probe_site *items;
	size_t count;
	bool by_glob;
	bool is_exact;		  /* set by the caller under --exact: an offset is not checked */
	struct code *code;	  /* for probe_sites_code() */
	struct debug_info *debug; /* opened by the first parameters_read() that finds DWARF */
};

/* @file is a path, a program on PATH, or a library such as libc.so.6. Free @sites either way. */
struct error *probe_sites_open(struct probe_sites *sites, const char *file, int pid);
void probe_sites_free(struct probe_sites *sites);

/* The file's code, which is read at the first call. */
struct code *probe_sites_code(struct probe_sites *sites);

/* Adds the site at @address, and takes over @name. Returns null if the file has no such address. */
struct probe_site *probe_sites_add(struct probe_sites *sites, char *name, u64 address);

/* Removes each site whose ->name the caller has freed and set to null. */
void probe_sites_compact(struct probe_sites *sites);

/*
 * Adds the sites of @place to the open @sites. @place is SYMBOL, SYMBOL+OFFSET, a file offset, or a
 * glob over function names. If nothing matches, the error is ERROR_REQUEST with code ENOENT.
 */
struct error *probe_add_functions(struct probe_sites *sites, const char *place);

/* probe_sites_open(), then probe_add_functions(). */
struct error *probe_find_functions(const char *file, const char *place, struct probe_sites *sites);

/*
 * Adds the sites of @pattern, which is PROVIDER:NAME or a glob, to the open @sites. One name may
 * have several sites. If nothing matches, the error is ERROR_REQUEST with code ENOENT.
 */
struct error *probe_add_usdt(struct probe_sites *sites, const char *pattern);

/* probe_sites_open(), then probe_add_usdt(). */
struct error *probe_find_usdt(const char *file, const char *pattern, struct probe_sites *sites);

/* The address, as linked, of the file's only variable called @name. */
bool probe_find_variable(const struct probe_sites *sites, const char *name, u64 *address);
