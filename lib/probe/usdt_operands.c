#include "lib/probe/usdt_operands.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "lib/base/number.h"
#include "lib/probe/fetch.h"

#define SYMBOL_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.$"

static const char unknown_form[] = "is in a place that a probe cannot read";
static const char two_registers[] = "is at an address that is made from two registers";
static const char no_symbol[] = "is at a symbol that the file does not list once";

/* A sum of numbers and at most one symbol, as in "table+8" or "-24". */
struct displacement {
	char symbol[FETCH_MAX];
	s64 number;
};

static bool read_displacement(const char **at, struct displacement *sum)
{
	*sum = (struct displacement){ 0 };
	do {
		bool negative = **at == '-';

		*at += negative || **at == '+';

		size_t length = strspn(*at, SYMBOL_LETTERS);
		AUTO_FREE char *word = mem_strndup(*at, length);
		u64 number;

		*at += length;
		if (number_parse(word, &number))
			sum->number = (s64)((u64)sum->number + (negative ? -number : number));
		else if (!length || negative || *sum->symbol || length >= sizeof(sum->symbol))
			return false;
		else
			memcpy(sum->symbol, word, length + 1);
	} while (**at == '+' || **at == '-');
	return true;
}

/*
 * Adds the address of @sum's symbol to its number. Only a program that is not position independent
 * has a fixed address to add.
 */
static bool make_number(const struct probe_scope *scope, struct displacement *sum)
{
	u64 address = 0;

	if (*sum->symbol && (scope->file->binary->header.e_type != ET_EXEC ||
			     !probe_find_variable(scope->file, sum->symbol, &address)))
		return false;
	sum->number = (s64)((u64)sum->number + address);
	return true;
}

/*
 * Each function below that returns a text returns null, or the reason why the operand cannot be
 * fetched.
 */
static const char *constant(const struct probe_scope *scope, const char *text,
			    struct probe_value *value)
{
	struct displacement sum;

	if (!read_displacement(&text, &sum) || *text)
		return unknown_form;
	if (!make_number(scope, &sum))
		return no_symbol;
	snprintf(value->text, sizeof(value->text), "\\%lld", sum.number);
	return NULL;
}

/* The kernel has one name for a register of any width: %eax, %ax and %al are all "%ax". */
static const char *x86_register(const char *name, struct probe_value *value)
{
	static const char *const legacy[] = { "ax", "bx", "cx", "dx", "si", "di", "bp", "sp" };
	char *end;

	if (name[0] == 'r' && isdigit((u8)name[1])) {
		unsigned long number = strtoul(name + 1, &end, 10);

		snprintf(value->text, sizeof(value->text), "%%r%lu", number);
		return number >= 8 && number <= 15 && strlen(end) <= 1 ? NULL : unknown_form;
	}
	for (size_t i = 0; i < ARRAY_SIZE(legacy); i++) {
		const char *known = legacy[i];
		bool is_byte = known[1] == 'x' && strlen(name) == 2 && name[0] == known[0] &&
			       (name[1] == 'l' || name[1] == 'h');

		if (!is_byte && strcmp(name + (*name == 'r' || *name == 'e'), known) &&
		    (strncmp(name, known, 2) || strcmp(name + 2, "l")))
			continue;
		snprintf(value->text, sizeof(value->text), "%%%s", known);
		if (name[1] == 'h')
			value->bit_offset = value->bit_size = 8;
		return NULL;
	}
	return strstr(name, "mm") ? "is in a floating-point register" : unknown_form;
}

static const char *x86_operand(const struct probe_scope *scope, char *text,
			       struct probe_value *value)
{
	struct displacement sum = { 0 };
	struct probe_value base = { 0 };
	const char *at = text, *problem = NULL;

	if (*text == '$')
		return constant(scope, text + 1, value);
	if (strchr(text, ':'))
		return "is thread-local";
	if (*text == '%')
		return x86_register(text + 1, value);
	if (strchr(text, ','))
		return two_registers;
	if (*at != '(' && !read_displacement(&at, &sum))
		return unknown_form;
	if (*sum.symbol && (!*at || !strcmp(at, "(%rip)")))
		return fetch_variable(scope, sum.symbol, sum.number, value) ? NULL : no_symbol;
	if (*at && (strncmp(at, "(%", 2) || at[strlen(at) - 1] != ')'))
		return unknown_form;
	if (*at) {
		text[strlen(text) - 1] = '\0';
		problem = x86_register(at + 2, &base);
	}
	if (!problem && !make_number(scope, &sum))
		problem = no_symbol;
	if (!*at)
		snprintf(base.text, sizeof(base.text), "\\%lld", sum.number);
	*value = fetch_through(&base, *at ? sum.number : 0);
	return problem;
}

/*
 * Rewrites an operand in Intel syntax, such as "DWORD PTR -20[rbp]" or "qword ptr [rip + table+8]",
 * in AT&T's. The caller frees the result.
 */
static char *intel_to_att(const char *operand)
{
	const char *ptr = strcasestr(operand, " ptr ");
	AUTO_FREE char *sum = mem_strdup(""), *registers = NULL;
	struct probe_value ignored;
	bool is_negative = false;

	if (!strncasecmp(operand, "offset ", 7))
		return mem_printf("$%s",
				  strchr(operand, ':') ? strchr(operand, ':') + 1 : operand + 7);
	if (!ptr && !strchr(operand, '['))
		return mem_printf(isalpha((u8)*operand) ? "%%%s" : "$%s", operand);
	for (const char *at = ptr ? ptr + strlen(" ptr ") : operand; *at;) {
		AUTO_FREE char *word = mem_strndup(at, strspn(at, SYMBOL_LETTERS));

		if (*at == ':' || *at == '*')
			return mem_strdup(*at == ':' ? "%fs:0" : "(,)");
		if (*word && (!strcmp(word, "rip") || !x86_register(word, &ignored)))
			mem_append(&registers, "%s%%%s", registers ? "," : "", word);
		else if (*word)
			mem_append(&sum, "%c%s", is_negative ? '-' : '+', word);
		is_negative = *at == '-' || (*at == ' ' && is_negative);
		at += *word ? strlen(word) : 1;
	}
	return registers ? mem_printf("%s(%s)", sum, registers) : TAKE(sum);
}

/* Only AT&T's syntax reads a variable by its name alone. */
static bool is_bare_symbol(const char *text)
{
	AUTO_FREE char *word = mem_strndup(text, strspn(text, SYMBOL_LETTERS));

	return *word && !isdigit((u8)*word) && !strpbrk(text, " [") && strncmp(word, "xmm", 3) &&
	       x86_register(word, &(struct probe_value){ 0 });
}

/* AT&T's syntax marks each register and constant, so a note with no such mark is in Intel's. */
static const char *any_x86_operand(const struct probe_scope *scope, const char *text,
				   struct probe_value *value)
{
	bool is_intel = !strpbrk(scope->site->arguments, "%$") && !is_bare_symbol(text);
	AUTO_FREE char *att = is_intel ? intel_to_att(text) : mem_strdup(text);

	return x86_operand(scope, att, value);
}

static const char *arm64_register(const char *name, struct probe_value *value)
{
	u64 number;

	if (!strcmp(name, "sp") || !strcmp(name, "wsp"))
		strcpy(value->text, "%sp");
	else if (!strcmp(name, "xzr") || !strcmp(name, "wzr"))
		strcpy(value->text, "\\0");
	else if (!*name || !number_parse(name + 1, &number) || number > 31)
		return unknown_form;
	else if (*name != 'x' && *name != 'w')
		return "is in a floating-point register";
	else
		snprintf(value->text, sizeof(value->text), "%%x%llu", number);
	return NULL;
}

static const char *arm64_operand(const struct probe_scope *scope, char *text,
				 struct probe_value *value)
{
	struct displacement sum = { 0 };
	struct probe_value base = { 0 };

	if (*text == '#' || *text == '-' || isdigit((u8)*text))
		return constant(scope, text + (*text == '#'), value);
	if (*text != '[' || text[strlen(text) - 1] != ']')
		return arm64_register(text, value);
	text[strlen(text) - 1] = '\0';
	text++;

	const char *problem = arm64_register(strsep(&text, ","), &base);
	const char *at = text ? text + strspn(text, " #") : "0";

	/*
	 * With ":lo12:SYMBOL" the register holds the symbol's page, so the operand is the symbol
	 * itself.
	 */
	bool is_low_part = !strncmp(at, ":lo12:", 6);

	at += is_low_part ? 6 : 0;
	if (problem || !read_displacement(&at, &sum) || *at || (*sum.symbol && !is_low_part))
		return problem ? problem : two_registers;
	if (is_low_part)
		return fetch_variable(scope, sum.symbol, sum.number, value) ? NULL : no_symbol;
	*value = fetch_through(&base, sum.number);
	return NULL;
}

static bool starts_with_size(const char *text)
{
	size_t length = strspn(text, "-0123456789f");

	return length && text[length] == '@';
}

/*
 * An operand ends at a space, but may have spaces too: between brackets, and after "PTR" or
 * "OFFSET". So if the operands have sizes, each ends where the next size starts.
 */
static char *find_operand(const char *list, u64 index)
{
	for (const char *end; *(list += strspn(list, " ")); list = end) {
		bool has_size = starts_with_size(list), inside = false;

		for (end = list; *end; end++) {
			if (*end == ' ' && (has_size ? starts_with_size(end + 1) : !inside))
				break;
			inside = *end == '[' || *end == '(' ||
				 (inside && *end != ']' && *end != ')');
		}
		if (!index--) {
			while (end[-1] == ' ')
				end--;
			return mem_strndup(list, end - list);
		}
	}
	return NULL;
}

bool usdt_operand(const struct probe_scope *scope, u64 index, struct probe_value *value)
{
	AUTO_FREE char *operand = find_operand(scope->site->arguments, index);
	unsigned int machine = scope->file->binary->header.e_machine;
	const char *problem = "is for an architecture whose operands perf2json does not know";
	char *text;

	if (!operand)
		return false;

	long size = strtol(operand, &text, 10);
	bool is_float = *text == 'f';

	/* The oldest notes give no sizes. */
	if (text[is_float] == '@') {
		text += is_float + 1;
	} else {
		text = operand;
		size = binary_is_64_bit(scope->file->binary) ? -8 : -4;
	}
	*value = (struct probe_value){ 0 };
	if (machine == EM_X86_64 || machine == EM_386)
		problem = any_x86_operand(scope, text, value);
	else if (machine == EM_AARCH64)
		problem = arm64_operand(scope, text, value);
	value->is_reference = false;
	value->is_signed = size < 0;
	value->is_float = is_float;
	value->size = size < -8 || size > 8 ? 0 : labs(size);
	value->missing = problem;
	if (!problem && (!value->size || value->size & (value->size - 1)))
		value->missing = "has a size that a probe cannot fetch";
	return true;
}
