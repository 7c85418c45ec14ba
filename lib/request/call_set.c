#include "lib/request/call_set.h"

#include <fnmatch.h>
#include <string.h>

#include "lib/base/pattern.h"
#include "lib/base/suggest.h"
#include "lib/trace/syscall_names.h"
#include "lib/trace/syscall_texts.h"

#define NET_CALLS \
	"{socket*,bind,listen,accept*,connect,get{sock,peer}name,[gs]etsockopt,send{to,*msg}," \
	"sendfile*,recv*,shutdown}"

/* %file is not here, since it is every call that takes a path. */
static const char *const classes[][2] = {
	{ "%process", "{clone*,*fork,execve*,exit*,wait{4,id,pid},*kill,rt_*sigqueueinfo,"
		      "pidfd_send_signal}" },
	{ "%net", NET_CALLS },
	{ "%network", NET_CALLS },
	{ "%memory", "{brk,mmap*,munmap,mremap,*mprotect,madvise,msync,mincore,m{,un}lock*,mbind,"
		     "mseal,*et_mempolicy*,m{ove,igrate}_pages,remap_file_pages,shm{at,dt}}" },
	{ "%signal", "{rt_*sig*,sig*,*kill,pause,pidfd_send_signal}" },
	{ "%all", "*" },
};

/* As in strace, a class needs no "%". */
static bool is_class(const char *word, const char *class)
{
	return !strcmp(word, class + (*word != '%'));
}

static bool matches(const char *word, const char *call)
{
	if (is_class(word, "%file"))
		return syscall_has_text(call, TEXT_PATH) || !strcmp(call, "getcwd");
	for (size_t i = 0; i < ARRAY_SIZE(classes); i++)
		if (is_class(word, classes[i][0]))
			return pattern_matches(classes[i][1], call);
	return !fnmatch(word, call, 0);
}

static bool any_matches(const struct strings *words, const char *call)
{
	for (size_t i = 0; i < words->count; i++)
		if (matches(words->items[i], call))
			return true;
	return false;
}

bool call_set_has(const struct call_set *set, const char *call)
{
	return (!set->wanted.count || any_matches(&set->wanted, call)) &&
	       !any_matches(&set->unwanted, call);
}

/* What to type for the forms of strace's -e that `trace` lacks, by a pattern for the word. */
static const char *const advice[][2] = {
	{ "signal=*", "choose signals with --where, as in --where 'signal == null' for none" },
	{ "status=*", "use -z or -Z, or --where on errno" },
	{ "%desc", "use --where 'args.fd != null'" },
	{ "%*stat", "write -e '*stat*'" },
	{ "/*", "write a glob, such as -e 'open*'" },
	{ "{inject,fault}=*", "perf2json only watches calls; use strace to change them" },
	{ "{read,write,verbose,abbrev,raw}=*", "leave it out: no structure or buffer is read" },
};

static struct error *check_word(const char *word, const struct arch *arch)
{
	AUTO_STRINGS struct strings native = { 0 }, compat = { 0 };
	struct suggestion nearest = { .typed = word };

	syscall_names_load(arch, &native);
	syscall_names_load_compat(arch, &compat);
	for (size_t i = 0; i < native.count + compat.count; i++) {
		const char *call =
			i < native.count ? native.items[i] : compat.items[i - native.count];

		if (*call && matches(word, call))
			return NULL;
		if (*call)
			suggest_offer(&nearest, call);
	}

	struct error *err = error_new(ERROR_REQUEST, "no system call matches \"%s\"", word);

	for (size_t i = 0; i < ARRAY_SIZE(advice); i++)
		if (pattern_matches(advice[i][0], word))
			return error_hint(err, "%s", advice[i][1]);
	suggest_offer(&nearest, "%file");
	for (size_t i = 0; i < ARRAY_SIZE(classes); i++)
		suggest_offer(&nearest, classes[i][0]);
	return suggest_hint(
		&nearest, err,
		"after trace, -e takes calls, globs, %file, %process, %net, %memory and "
		"%signal; for other events, leave out the word trace");
}

/* As in strace, a "!" at the start of a list is for the whole list. */
static struct error *add_list(struct call_set *set, const char *list, const struct arch *arch)
{
	if (!strncmp(list, "trace=", strlen("trace=")))
		list += strlen("trace=");

	AUTO_FREE char *copy = mem_strdup(list);

	for (char *rest = copy; rest;) {
		const char *word = strsep(&rest, ",");
		bool is_unwanted = *list == '!' || *word == '!';
		struct error *err = check_word(word += *word == '!', arch);

		if (err)
			return error_context(err, "-e %s", list);
		strings_add(is_unwanted ? &set->unwanted : &set->wanted, mem_strdup(word));
	}
	return NULL;
}

struct error *call_set_parse(struct call_set *set, const struct strings *arguments,
			     const struct arch *arch)
{
	struct error *err = NULL;

	for (size_t i = 0; !err && i < arguments->count; i++)
		err = add_list(set, arguments->items[i], arch);
	return err;
}

void call_set_free(struct call_set *set)
{
	strings_free(&set->wanted);
	strings_free(&set->unwanted);
}
