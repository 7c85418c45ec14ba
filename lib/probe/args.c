#include "lib/probe/args.h"

#include <ctype.h>
#include <string.h>

#include "lib/base/number.h"
#include "lib/host/in_guest.h"
#include "lib/probe/fetch.h"
#include "lib/probe/fetch_parse.h"
#include "lib/probe/kernel.h"
#include "lib/probe/member.h"
#include "lib/probe/type.h"
#include "lib/probe/usdt_operands.h"
#include "lib/trace/c_type.h"
#include "lib/trace/field.h"

/* The kernel's limit on an argument's name. */
#define NAME_MAX_LENGTH 32
#define EXPRESSION_MAX 200

#define SPACES " \t\r\n"

static size_t identifier_length(const char *text)
{
	return isdigit((u8)*text) ? 0 : c_word_length(text);
}

const char *probe_args_split(char *text)
{
	for (char *gap = text; *(gap += strcspn(gap, SPACES));) {
		char *word = gap + strspn(gap, SPACES);
		size_t length = identifier_length(word);

		if (*word == '$' || (length && word[length] == '=')) {
			*gap = '\0';
			return word;
		}
		gap = word;
	}
	return "";
}

static bool is_good_name(const char *name)
{
	size_t length = identifier_length(name);

	return length && !name[length] && length <= NAME_MAX_LENGTH &&
	       strncmp(name, "common_", 7) && !field_name_has_probe_prefix(name);
}

/*
 * Moves @arg into @probe. An argument that the user wrote replaces one of the same name from
 * $params or a USDT note.
 */
static struct error *add(struct probe *probe, struct probe_arg *arg)
{
	struct probe_arg *slot = NULL;

	for (size_t i = 0; i < probe->arg_count; i++)
		if (!strcmp(probe->args[i].name, arg->name))
			slot = &probe->args[i];
	if (slot && !arg->written)
		return NULL;
	if (slot && slot->written)
		return error_hint(
			error_new(ERROR_REQUEST, "two arguments are called %s", arg->name),
			"give each a name of its own, as NAME=...");
	if (!slot && probe->arg_count == PROBE_ARGS_MAX)
		return error_hint(error_new(ERROR_REQUEST, "a probe takes %d arguments at most",
					    PROBE_ARGS_MAX),
				  "share them out among several probes");
	if (!slot)
		slot = MEM_PUSH(probe->args, probe->arg_count);
	probe_arg_free(slot);
	*slot = *arg;
	*arg = (struct probe_arg){ 0 };
	return NULL;
}

static void make_null(const struct probe_scope *scope, const char *reason, struct probe_arg *arg)
{
	const struct probe_site *site = scope->site;
	struct error *warning =
		error_new(ERROR_NONE, "%s of %s is null%s, because it %s", arg->name,
			  scope->function, site && site->is_copy ? " in a copy of it" : "", reason);

	if (site && site->arguments)
		error_hint(warning, "its note has \"%s\"; regs_user has the registers",
			   site->arguments);
	else if (scope->on_return)
		error_hint(warning, "with a type, as in $retval:x64, it is the result register");
	else if (!arg->written)
		error_hint(warning, "name the parameters that you need, in place of $params");
	probe_warn(scope->warnings, warning);
	probe_type_null(arg);
}

/* Adds a string of Go or Rust as two arguments: @arg, and its length as NAME_len. */
static struct error *add_counted(struct probe *probe, const struct probe_scope *scope,
				 const struct probe_value *pointer,
				 const struct probe_value *length, struct probe_arg *arg)
{
	AUTO(probe_arg_free) struct probe_arg count = { 0 };
	bool is_taken = false;

	count.name = mem_printf("%s" FIELD_LENGTH_SUFFIX, arg->name);
	count.written = mem_strdup(arg->written ? arg->written : arg->name);
	for (size_t i = 0; i < probe->arg_count; i++)
		is_taken |= !strcmp(probe->args[i].name, count.name);
	if (pointer->missing || length->missing || is_taken || !is_good_name(count.name)) {
		make_null(scope,
			  pointer->missing ? pointer->missing
			  : length->missing
				  ? length->missing
				  : "needs a name that leaves NAME_len free for its length",
			  arg);
		return add(probe, arg);
	}
	probe_type_counted(pointer, arg);
	return probe_type_apply(scope, length, "u64", &count) ?: add(probe, arg) ?: add(probe, &count);
}

/* Adds @arg with the type that @value has. If that cannot be fetched, @arg is null, with a warning.
 */
static struct error *add_or_null(struct probe *probe, const struct probe_scope *scope,
				 const struct probe_value *value, struct probe_arg *arg)
{
	struct probe_value pointer, length;

	if (member_string_parts(scope, value, &pointer, &length))
		return add_counted(probe, scope, &pointer, &length, arg);

	const char *obstacle = fetch_obstacle(value);
	AUTO_ERROR struct error *err = obstacle ? NULL : probe_type_apply(scope, value, NULL, arg);

	if (err || obstacle)
		make_null(scope, err ? "is not a number or a pointer" : obstacle, arg);
	return add(probe, arg);
}

/* Adds an argument that comes from $params or a USDT note, which the user did not name. */
static struct error *add_implied(struct probe *probe, const struct probe_scope *scope,
				 const char *name, size_t index, const struct probe_value *value)
{
	AUTO(probe_arg_free) struct probe_arg arg = { 0 };

	arg.name = is_good_name(name) ? mem_strdup(name) : mem_printf("arg%zu", index + 1);
	return add_or_null(probe, scope, value, &arg);
}

static struct error *add_operands(struct probe *probe, const struct probe_scope *scope)
{
	struct probe_value value;
	struct error *err = NULL;

	for (size_t i = 0; !err && usdt_operand(scope, i, &value); i++)
		err = add_implied(probe, scope, "", i, &value);
	return err;
}

static struct error *add_parameters(struct probe *probe, struct probe_scope *scope)
{
	if (scope->site && scope->site->arguments)
		return NULL;

	const struct prototype *prototype = &scope->signature.prototype;
	struct error *err = fetch_needs_entry(scope);

	if (!err)
		err = fetch_load_signature(scope);
	for (size_t i = 0; !err && i < prototype->count; i++) {
		struct probe_value value = fetch_parameter(scope, i);

		err = add_implied(probe, scope, prototype->parameters[i].name, i, &value);
	}
	return err;
}

/*
 * The name of an argument without NAME=: arg2 for "$arg2", f_flags for "file->f_flags", and
 * otherwise argN by its position.
 */
static char *default_name(const char *expression, size_t index)
{
	const char *last = expression + strlen(expression);

	while (last > expression && c_word_length(last - 1))
		last--;
	if (is_good_name(last) && (last == expression || strchr("$>.@", last[-1])))
		return mem_strdup(last);
	return mem_printf("arg%zu", index + 1);
}

/* The kernel reads "#" as the start of a comment, and white space as the end of an argument. */
static struct error *check_characters(const char *text)
{
	if (strlen(text) > EXPRESSION_MAX)
		return error_hint(
			error_new(ERROR_REQUEST, "it has more than %d characters", EXPRESSION_MAX),
			"shorten it");
	for (; *text; text++)
		if (*text <= ' ' || *text > '~' || strchr("#;=", *text))
			return error_hint(error_new(ERROR_REQUEST,
						    "the character 0x%02x cannot be part of one",
						    (u8)*text),
					  "part arguments with spaces, and write each as "
					  "NAME=VALUE:TYPE");
	return NULL;
}

/*
 * Whether an argument that cannot be fetched becomes null, instead of an error. An error would also
 * cost the user the probe's other sites, or the count of returns.
 */
static bool may_be_null(const struct probe_scope *scope)
{
	const struct probe_site *site = scope->site;

	return scope->on_return || (site && (site->arguments || site->is_copy ||
					     scope->file->by_glob || scope->file->count > 1));
}

static bool has_signature(struct probe_scope *scope)
{
	AUTO_ERROR struct error *err = fetch_load_signature(scope);

	return !err;
}

/* @name may be null. */
static struct error *add_written(struct probe *probe, struct probe_scope *scope, const char *name,
				 const char *text)
{
	AUTO(probe_arg_free) struct probe_arg arg = { 0 };
	AUTO_FREE char *expression = mem_strdup(text);
	struct error *err = check_characters(text);
	char *type = expression;
	struct probe_value value, pointer, length;

	strsep(&type, ":");
	if (!strcmp(text, "$params") || !strcmp(text, "$arg*"))
		return add_parameters(probe, scope);
	if (name && !is_good_name(name) && !err)
		return error_hint(error_new(ERROR_REQUEST, "\"%s\" cannot be its name", name),
				  "use up to %d letters, digits and underscores; the kernel has "
				  "taken common_* and __probe_*",
				  NAME_MAX_LENGTH);
	if (err || (err = fetch_parse(scope, expression, &value)))
		return err;
	arg.name = name ? mem_strdup(name) : default_name(expression, probe->arg_count);
	arg.written = name ? mem_printf("%s=%s", name, text) : mem_strdup(text);
	if (!strcmp(text, "$retval") && has_signature(scope)) {
		value = fetch_result(scope);
		return add_or_null(probe, scope, &value, &arg);
	}
	if ((!type || !strcmp(type, "string")) &&
	    member_string_parts(scope, &value, &pointer, &length))
		return add_counted(probe, scope, &pointer, &length, &arg);
	if (!value.missing)
		err = probe_type_apply(scope, &value, type, &arg);
	else if (may_be_null(scope))
		make_null(scope, value.missing, &arg);
	else
		err = error_hint(error_new(ERROR_REQUEST, "the value %s", value.missing),
				 "fetch something else, or name a register as %%REGISTER");
	return err ? err : add(probe, &arg);
}

static struct error *add_words(struct probe *probe, struct probe_scope *scope, const char *words)
{
	AUTO_FREE char *copy = mem_strdup(words);
	struct error *err = NULL;

	for (char *rest = copy, *word; !err && (word = strsep(&rest, SPACES));) {
		const char *equals = strchr(word, '=');
		AUTO_FREE char *name = equals ? mem_strndup(word, equals - word) : NULL;

		if (*word)
			err = add_written(probe, scope, name, equals ? equals + 1 : word);
		if (err && equals && (!equals[1] || equals[1] == ':'))
			error_hint(err, "if a shell has eaten a $, put the event in single quotes");
		error_context(err, "argument %s", word);
	}
	return err;
}

static struct error *add_object(struct probe *probe, struct probe_scope *scope, const json_t *args)
{
	const json_t *value;
	const char *name;

	json_object_foreach((json_t *)args, name, value) {
		AUTO_FREE char *text =
			json_is_string(value) ? mem_strdup(json_string_value(value)) : NULL;
		struct error *err = text ? add_written(probe, scope, name, text_trim(text))
					 : json_expected(value, "a string such as \"$arg1:s32\"");

		if (err)
			return error_in_key(
				error_in_key(error_context(err, "argument %s", name), name),
				"args");
	}
	return NULL;
}

size_t probe_args_strings(const struct probe *probe)
{
	size_t count = 0;

	for (size_t i = 0; i < probe->arg_count; i++)
		count += probe_type_strings(&probe->args[i]);
	return count;
}

/* Refuses strings that could crash the kernel, except in a guest, where a crash harms nothing. */
static struct error *check_uprobe_strings(const struct probe *probe)
{
	if (!probe_args_strings(probe) || probe_kernel_bounds_strings() || in_guest())
		return NULL;
	return error_hint(error_new(ERROR_REQUEST,
				    "a uprobe cannot safely fetch a string here: this kernel shows "
				    "no fix for CVE-2024-50067, by which 4 KiB of the program's "
				    "strings overwrite the kernel's memory"),
			  "fetch the start of each string, as in +0($arg1):char[64], or update "
			  "the kernel");
}

struct error *probe_args_add(struct probe *probe, struct probe_scope *scope, const char *words,
			     const json_t *args)
{
	struct error *err =
		scope->site && scope->site->arguments ? add_operands(probe, scope) : NULL;

	probe->needs_args = *words || json_object_size(args);
	if (!err)
		err = add_words(probe, scope, words);
	if (!err)
		err = add_object(probe, scope, args);
	if (!err && probe_args_strings(probe) && probe->arg_count < PROBE_ARGS_MAX)
		probe_type_whole(MEM_PUSH(probe->args, probe->arg_count));
	if (!err && scope->file)
		err = check_uprobe_strings(probe);
	signature_free(&scope->signature);
	return err;
}
