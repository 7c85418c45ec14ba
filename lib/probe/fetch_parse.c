#include "lib/probe/fetch_parse.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "lib/base/number.h"
#include "lib/base/suggest.h"
#include "lib/probe/fetch.h"
#include "lib/probe/kernel.h"
#include "lib/probe/member.h"
#include "lib/probe/usdt_operands.h"
#include "lib/trace/c_type.h"

#define ARGUMENT_NUMBER_MAX 255

struct parser {
	struct probe_scope *scope;
	const char *at;
};

static struct error *parse_value(struct parser *p, struct probe_value *value);

static struct error *expected(const struct parser *p, const char *what)
{
	struct error *err = *p->at ? error_new(ERROR_REQUEST, "expected %s at \"%s\"", what, p->at)
				   : error_new(ERROR_REQUEST, "expected %s at its end", what);

	return error_hint(err, "write $arg1, $retval, %%REGISTER, +OFFSET(...), @SYMBOL or "
			       "PARAMETER->MEMBER, and then :TYPE");
}

static bool take(struct parser *p, const char *text)
{
	bool found = !strncmp(p->at, text, strlen(text));

	p->at += found ? strlen(text) : 0;
	return found;
}

static char *take_word(struct parser *p)
{
	char *word = mem_strndup(p->at, c_word_length(p->at));

	p->at += strlen(word);
	return word;
}

/*
 * Parses a number with an optional sign. Unless @is_user is null, a "u" for user memory may follow
 * the sign.
 */
static bool take_number(struct parser *p, s64 *number, bool *is_user)
{
	bool negative = take(p, "-");
	u64 magnitude;

	if (!negative)
		take(p, "+");
	if (is_user)
		*is_user = take(p, "u");

	AUTO_FREE char *digits = mem_strndup(p->at, c_word_length(p->at));

	if (!number_parse(digits, &magnitude))
		return false;
	p->at += strlen(digits);
	*number = (s64)(negative ? -magnitude : magnitude);
	return true;
}

static bool member_follows(const struct parser *p)
{
	return !strncmp(p->at, "->", 2) || *p->at == '.' || *p->at == '[';
}

/* A clone or an inlined copy has its arguments elsewhere than the function that was named. */
static struct probe_value integer_argument(struct probe_scope *scope, u64 index)
{
	if (!scope->site || !scope->site->is_copy)
		return member_at_origin(scope, convention_argument(scope->convention, index));

	AUTO_ERROR struct error *err = fetch_load_signature(scope);

	if (err)
		return (struct probe_value){ .missing = "may have been moved by the compiler, and "
							"no DWARF says where" };
	return member_at_origin(scope,
				signature_argument(&scope->signature, scope->convention, index));
}

static struct error *no_operand(const struct probe_scope *scope, u64 number)
{
	const char *operands = scope->site->arguments;
	struct error *err =
		error_new(ERROR_REQUEST, "%s has no argument %llu", scope->function, number);

	return *operands ? error_hint(err, "its arguments are \"%s\"", operands)
			 : error_hint(err, "it has no arguments");
}

static struct error *parse_numbered(struct parser *p, u64 number, struct probe_value *value)
{
	struct probe_scope *scope = p->scope;

	if (!number || number > ARGUMENT_NUMBER_MAX)
		return error_new(ERROR_REQUEST, "arguments are numbered from 1 to %d",
				 ARGUMENT_NUMBER_MAX);
	if (scope->site && scope->site->arguments)
		return usdt_operand(scope, number - 1, value) ? NULL : no_operand(scope, number);

	struct error *err = fetch_needs_entry(scope);

	if (!err && !member_follows(p))
		*value = integer_argument(scope, number - 1);
	if (err || !member_follows(p) || (err = fetch_load_signature(scope)))
		return err;
	if (number > scope->signature.prototype.count)
		return error_new(ERROR_REQUEST, "%s has %zu parameters", scope->function,
				 scope->signature.prototype.count);
	*value = fetch_parameter(scope, number - 1);
	return NULL;
}

static struct error *parse_result(struct parser *p, struct probe_value *value)
{
	struct probe_scope *scope = p->scope;
	struct error *err = NULL;

	if (!scope->on_return)
		return error_hint(error_new(ERROR_REQUEST, "only a return probe has a result"),
				  "use %cretprobe:", scope->file ? 'u' : 'k');
	if (scope->convention)
		*value = member_at_origin(
			scope, (struct origin){ ORIGIN_REGISTER, scope->convention->results[0] });
	else
		strcpy(value->text, "$retval");
	if (member_follows(p) && !(err = fetch_load_signature(scope)))
		*value = fetch_result(scope);
	return err;
}

static struct error *parse_variable(struct parser *p, struct probe_value *value)
{
	AUTO_FREE char *word = take_word(p);
	struct suggestion nearest = { .typed = word };
	u64 number;

	if (!strncmp(word, "arg", 3) && number_parse(word + 3, &number))
		return parse_numbered(p, number, value);
	if (!strcmp(word, "retval"))
		return parse_result(p, value);
	if (!strcasecmp(word, "comm") || !strcmp(word, "stack") ||
	    (!strncmp(word, "stack", 5) && number_parse(word + 5, &number))) {
		snprintf(value->text, sizeof(value->text), "$%s", *word == 's' ? word : "comm");
		return NULL;
	}
	if (!strcmp(word, "params"))
		return error_hint(error_new(ERROR_REQUEST, "$params takes no name, type or member"),
				  "write it alone, or name one parameter");
	suggest_offer_as(&nearest, "arg1", "$arg1");
	suggest_offer_as(&nearest, "retval", "$retval");
	suggest_offer_as(&nearest, "params", "$params");
	return suggest_hint(
		&nearest, error_new(ERROR_REQUEST, "there is no $%s", word),
		"there are $arg1, $arg2..., $retval, $params, $comm, $stack and $stackN");
}

static struct error *parse_parameter(struct parser *p, struct probe_value *value)
{
	struct probe_scope *scope = p->scope;
	AUTO_FREE char *name = take_word(p), *list = NULL;
	struct suggestion nearest = { .typed = name };

	if (scope->site && scope->site->arguments)
		return error_hint(
			error_new(ERROR_REQUEST, "a USDT probe's arguments have no names"),
			"write $arg1, $arg2...");

	struct error *err = fetch_needs_entry(scope);

	if (err || (err = fetch_load_signature(scope)))
		return err;
	for (size_t i = 0; i < scope->signature.prototype.count; i++) {
		const char *known = scope->signature.prototype.parameters[i].name;

		if (!strcmp(known, name)) {
			*value = fetch_parameter(scope, i);
			return NULL;
		}
		suggest_offer(&nearest, known);
		mem_append(&list, "%s%s", i ? ", " : "it has ", known);
	}
	return suggest_hint(
		&nearest,
		error_new(ERROR_REQUEST, "%s has no parameter \"%s\"", scope->function, name),
		list ? list : "it has none");
}

/* What follows "@": an address, an offset in the probed file, or a symbol with an offset. */
static struct error *parse_address(struct parser *p, struct probe_value *value)
{
	const char *start = p->at;
	s64 number = 0;

	value->is_reference = true;
	if (*start == '+' || isdigit((u8)*start)) {
		if (!take_number(p, &number, NULL))
			return expected(p, "a number");
		snprintf(value->text, sizeof(value->text), *start == '+' ? "@+0x%llx" : "@0x%llx",
			 number);
		return NULL;
	}
	while (c_word_length(p->at) || (p->at > start && *p->at == '.'))
		p->at++;

	AUTO_FREE char *name = mem_strndup(start, p->at - start);

	if (!*name || ((*p->at == '+' || *p->at == '-') && !take_number(p, &number, NULL)))
		return expected(p, "a symbol, with or without an offset");

	/* Given an unknown symbol, the kernel would report that the probed function is missing. */
	if (!p->scope->file && probe_kernel_lacks(name))
		return error_hint(
			error_new(ERROR_REQUEST, "the kernel has no symbol \"%s\"", name),
			"/proc/kallsyms lists them; variables need CONFIG_KALLSYMS_ALL=y");
	if (!p->scope->file)
		snprintf(value->text, sizeof(value->text), "@%s%+lld", name, number);
	else if (!fetch_variable(p->scope, name, number, value))
		return error_hint(error_new(ERROR_REQUEST, "%s does not have one variable \"%s\"",
					    p->scope->file->path, name),
				  "it must be in the probed file's symbols, and not thread-local");
	return NULL;
}

/* What follows a backslash: a number, or a text in quotes. */
static struct error *parse_immediate(struct parser *p, struct probe_value *value)
{
	const char *end = *p->at == '"' ? strchr(p->at + 1, '"') : NULL;
	s64 number;

	if (end) {
		snprintf(value->text, sizeof(value->text), "\\%.*s", (int)(end + 1 - p->at), p->at);
		p->at = end + 1;
		return NULL;
	}
	if (!take_number(p, &number, NULL))
		return expected(p, "a number or a text in quotes");
	snprintf(value->text, sizeof(value->text), "\\%lld", number);
	return NULL;
}

static struct error *parse_reference(struct parser *p, struct probe_value *value)
{
	struct probe_value pointer;
	bool is_user;
	s64 offset;

	if (!take_number(p, &offset, &is_user))
		return expected(p, "an offset");
	if (!take(p, "("))
		return expected(p, "\"(\"");

	struct error *err = parse_value(p, &pointer);

	if (err || !take(p, ")"))
		return err ? err : expected(p, "\")\"");

	/* As in C, an array stands for its own address. */
	if (pointer.type && pointer.in_memory &&
	    prototype_shape(&p->scope->signature.prototype, pointer.type).class == TYPE_ARRAY) {
		*value = pointer;
		value->offset = (s64)((u64)value->offset + offset);
		value->type = 0;
	} else {
		*value = fetch_through(&pointer, offset);
	}
	value->in_user_memory = is_user;
	value->is_reference = true;
	return NULL;
}

static struct error *parse_primary(struct parser *p, struct probe_value *value)
{
	*value = (struct probe_value){ 0 };
	if (take(p, "$"))
		return parse_variable(p, value);
	if (take(p, "@"))
		return parse_address(p, value);
	if (take(p, "\\"))
		return parse_immediate(p, value);
	if (*p->at == '+' || *p->at == '-')
		return parse_reference(p, value);
	if (take(p, "%")) {
		AUTO_FREE char *name = take_word(p);

		snprintf(value->text, sizeof(value->text), "%%%s", name);
		return NULL;
	}
	if (isdigit((u8)*p->at) || !c_word_length(p->at))
		return expected(p, "a value");
	return parse_parameter(p, value);
}

static struct error *parse_value(struct parser *p, struct probe_value *value)
{
	struct error *err = parse_primary(p, value);
	s64 index;

	while (!err) {
		bool is_arrow = take(p, "->");

		if (is_arrow || take(p, ".")) {
			AUTO_FREE char *name = take_word(p);

			err = *name ? member_select(p->scope, value, name, is_arrow)
				    : expected(p, "a member");
		} else if (!take(p, "[")) {
			break;
		} else if (take_number(p, &index, NULL) && take(p, "]")) {
			err = member_index(p->scope, value, index);
		} else {
			err = expected(p, "a number and \"]\"");
		}
	}
	return err;
}

struct error *fetch_parse(struct probe_scope *scope, const char *text, struct probe_value *value)
{
	struct parser p = { scope, text };
	struct error *err = parse_value(&p, value);

	if (!err)
		value->missing = fetch_obstacle(value);
	return err || !*p.at ? err : expected(&p, "\":\" or nothing");
}
