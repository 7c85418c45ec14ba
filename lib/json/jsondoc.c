#include "lib/json/jsondoc.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>

#include "lib/base/cursor.h"
#include "lib/base/file.h"
#include "lib/json/jsonw.h"

#define UTF8_MARK "\xef\xbb\xbf"

/*
 * The kind of UTF-16 that @text is in, or null. JSON starts with an ASCII character, so UTF-16
 * starts with a byte-order mark or with a zero in one of its first two bytes.
 */
static const char *utf16_encoding(struct bytes text)
{
	if (text.size < 2)
		return NULL;
	if (!text.data[0] || load_u16(text.data) == 0xfffe)
		return "UTF-16BE";
	return !text.data[1] || load_u16(text.data) == 0xfeff ? "UTF-16LE" : NULL;
}

/*
 * Sets *@copy to @text in UTF-8, with a NUL after its *@size bytes. An unpaired surrogate ends the
 * copy with a byte that is never valid, so that the parser reports its line and column.
 */
static struct error *to_utf8(struct bytes text, char **copy, size_t *size)
{
	const char *encoding = utf16_encoding(text);
	size_t left = text.size & ~1UL, room = 2 * text.size;
	char *in = (char *)text.data, *out = *copy = mem_alloc(room + 1);

	*size = text.size;
	if (!encoding) {
		memcpy(out, in ?: "", text.size);
		return NULL;
	}

	iconv_t converter = iconv_open("UTF-8", encoding);

	if ((intptr_t)converter == -1)
		return error_hint(
			error_new(ERROR_REQUEST, "the C library cannot convert %s", encoding),
			"save the text as UTF-8");
	if (iconv(converter, &in, &left, &out, &room) == (size_t)-1)
		*out++ = '\xff';
	iconv_close(converter);
	*size = out - *copy;
	return NULL;
}

static struct error *error_at(const char *text, const char *at, const char *cause, const char *fix)
{
	size_t line = 1, column = 1;

	for (; text < at; text++) {
		line += *text == '\n';
		column = *text == '\n' ? 1 : column + ((*text & 0xc0) != 0x80);
	}

	struct error *err =
		error_new(ERROR_REQUEST, "line %zu, column %zu: %s", line, column, cause);

	return error_hint(err, "%s", fix);
}

static bool starts(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static bool is_curly_quote(const char *at)
{
	return starts(at, "\xe2\x80") && (u8)at[2] >= 0x98 && (u8)at[2] <= 0x9e;
}

static const char *skip_space(const char *at)
{
	return at + strspn(at, " \t\r\n");
}

static size_t word_length(const char *at)
{
	size_t length = 0;

	while (isalnum((u8)at[length]) || (at[length] && strchr("_.+-", at[length])))
		length++;
	return length;
}

/* What is wrong with the word at @at, outside any string; null if nothing plainly is. */
static const char *word_mistake(const char *at, const char **fix)
{
	size_t length = word_length(at);

	*fix = "put it in double quotes";
	if (!strncasecmp(at, "0x", 2)) {
		*fix = "quote it, as in \"0x1f\"";
		return "JSON has no unquoted hex numbers";
	}
	if (*at == '0' && isdigit((u8)at[1])) {
		*fix = "remove the zeros";
		return "a JSON number cannot have leading zeros";
	}
	if (!isalpha((u8)*at) && *at != '_')
		return NULL;
	if (length == 4 && (starts(at, "true") || starts(at, "null")))
		return NULL;
	if (length == 5 && starts(at, "false"))
		return NULL;
	if (length >= 4 &&
	    (!strncasecmp(at, "true", length) || !strncasecmp(at, "false", length))) {
		*fix = "write true or false, in lower case";
		return "a truth value is misspelt";
	}
	return *skip_space(at + length) == ':' ? "a key lacks its quotes"
					       : "a word lacks its quotes";
}

/* What is wrong with the punctuation at @at, outside any string; null if nothing plainly is. */
static const char *punctuation_mistake(const char *at, const char **fix)
{
	*fix = "remove it";
	if (starts(at, "```"))
		return "a Markdown fence is not JSON";
	if (*at == ',' && strchr(",}]", *skip_space(at + 1))) /* or the end of the text */
		return "no value follows a comma";
	*fix = "write // or /* */";
	if (*at == '#')
		return "a comment cannot start with #";
	*fix = "end it with */";
	if (starts(at, "/*"))
		return "a comment is never closed";
	*fix = "use plain double quotes: \"";
	if (*at == '\'')
		return "JSON has no single quotes";
	if (is_curly_quote(at))
		return "JSON has no curly quotes";
	*fix = "replace it with a plain space";
	return starts(at, "\xc2\xa0") ? "a no-break space is not white space in JSON" : NULL;
}

/*
 * Returns the end of the string that opens at @at: just past its closing quote, or the end of the
 * line. Sets *@curly, if it is null, to a curly quote that seems meant to close the string.
 */
static const char *skip_string(const char *at, const char **curly)
{
	for (at++; *at && *at != '"' && *at != '\n'; at++) {
		if (is_curly_quote(at) && *skip_space(at + 3) &&
		    strchr(":,}]", *skip_space(at + 3)))
			*curly = *curly ? *curly : at;
		at += *at == '\\' && at[1];
	}
	return at + (*at == '"');
}

/* The error for the first common mistake between @at and @end, where jansson gave up; or null. */
static struct error *find_mistake(const char *text, const char *at, const char *end)
{
	const char *cause, *fix, *curly = NULL;

	while (*at && at <= end) {
		if (*at == '"') {
			at = skip_string(at, &curly);
			continue;
		}
		cause = word_length(at) ? word_mistake(at, &fix) : punctuation_mistake(at, &fix);
		if (cause && curly)
			break;
		if (cause)
			return error_at(text, at, cause, fix);
		at += max_u64(word_length(at), 1);
	}
	if (!curly)
		return NULL;
	cause = punctuation_mistake(curly, &fix);
	return error_at(text, curly, cause, fix);
}

/* The first line of @text that is no YAML comment, if it starts as only YAML does; or null. */
static const char *find_yaml(const char *text)
{
	const char *at = skip_space(text);

	while (*at == '#')
		at = skip_space(at + strcspn(at, "\n"));

	const char *after = at + word_length(at);
	bool is_key = isalpha((u8)*at) && *after == ':' && isspace((u8)after[1]);

	return is_key || starts(at, "---") || starts(at, "- ") || starts(at, "%YAML") ? at : NULL;
}

static struct error *syntax_error(const char *text, const char *start, const json_error_t *failure)
{
	const char *at = start + failure->position;
	struct error *err;

	if (find_yaml(text))
		return error_at(text, find_yaml(text), "this is YAML, and perf2json reads JSON",
				"convert it, as with yq; the JSON may have // comments");
	switch (json_error_code(failure)) {
	case json_error_numeric_overflow:
		return error_at(
			text, at - 1,
			"a bare number above 2^53 may have been rounded by jq or JavaScript",
			"quote it, as a decimal or 0x string");
	case json_error_duplicate_key:
		return error_at(text, at - 1, failure->text, "give each key once");
	case json_error_invalid_utf8:
		return error_at(text, at, "the text is not UTF-8", "save it as UTF-8");
	case json_error_null_character:
	case json_error_null_byte_in_key:
		return error_at(text, at - 1, "a string holds \\u0000", "remove it");
	default:
		err = find_mistake(text, start, at);
		if (!err && *start == ',')
			err = error_at(text, start,
				       "a comma stands between values outside any array",
				       "remove it, or put [ and ] around them");
		return err ? err
			   : error_at(text, at - (at > start), failure->text,
				      "look for a missing comma, quote or bracket before that");
	}
}

/* The end of the comment that starts at @at, or null. A file's first line may start with #!. */
static char *comment_end(const char *text, char *at)
{
	char *close = starts(at, "/*") ? strstr(at + 2, "*/") : NULL;

	if (starts(at, "//") || (at == text && starts(at, "#!")))
		return at + strcspn(at, "\r\n");
	return close ? close + 2 : NULL;
}

/* Leaves one space for each character, so that lines and columns stay as they were. */
static char *blank_out(char *to, const char *from, const char *end)
{
	for (; from < end; from++)
		if ((*from & 0xc0) != 0x80)
			*to++ = *from == '\n' ? '\n' : ' ';
	return to;
}

/* Turns comments, and each comma between a last value and its bracket, into spaces. */
static void make_strict(char *text)
{
	const char *curly = NULL;
	char *to = text, *last = NULL, *comma = NULL, *at = text;

	for (char *end; *at; at = end) {
		if ((end = comment_end(text, at))) {
			to = blank_out(to, at, end);
			continue;
		}
		end = *at == '"' ? (char *)skip_string(at, &curly) : at + 1;
		if (starts(at, "/*"))
			end = strchr(at, '\0');
		if (comma && strchr("]}", *at))
			*comma = ' ';
		if (!isspace((u8)*at)) {
			comma = *at == ',' && last && !strchr("[{,:", *last) ? to : NULL;
			last = to;
		}
		to = (char *)memmove(to, at, end - at) + (end - at);
	}
	*to = '\0';
}

/* A parsed value takes a hundred times the bytes of its text, so values are counted first. */
static struct error *check_limits(const char *text)
{
	const char *curly = NULL;
	int depth = 0, values = 0;

	for (const char *at = text; *at; at = *at == '"' ? skip_string(at, &curly) : at + 1) {
		bool opens = *at == '[' || *at == '{';

		values += opens || *at == ',' || (!depth && !isspace((u8)*at));
		depth += opens - (*at == ']' || *at == '}');
		if (depth > JSONDOC_MAX_DEPTH)
			return error_at(text, at, "nesting is deeper than the limit of 64 levels",
					"look for brackets that were never closed");
		if (values > JSONDOC_MAX_VALUES)
			return error_at(text, at, "the text has more than 500000 values",
					"a glob names many events in a few bytes");
	}
	return NULL;
}

struct error *jsondoc_parse(struct bytes bytes, json_t **values)
{
	size_t size = 0;
	AUTO_FREE char *copy = NULL;
	struct error *err = to_utf8(bytes, &copy, &size);

	if (err)
		return err;

	AUTO_JSON json_t *list = json_array();
	char *text = copy + (starts(copy, UTF8_MARK) ? 3 : 0);

	if (strlen(copy) < size)
		return error_at(text, strchr(text, '\0'), "the text holds a NUL byte",
				"save it as UTF-8");
	make_strict(text);

	const char *end = strchr(text, '\0');

	err = check_limits(text);
	for (const char *at = skip_space(text); !err && at < end; at = skip_space(at)) {
		const size_t flags =
			JSON_REJECT_DUPLICATES | JSON_DISABLE_EOF_CHECK | JSON_DECODE_ANY;
		json_error_t state;
		json_t *value = json_loadb(at, end - at, flags, &state);

		if (!value)
			return syntax_error(text, at, &state);
		json_object_del(value, "$schema"); /* only editors read that key */
		json_array_append_new(list, value);
		at += state.position;
		at += starts(skip_space(at), UTF8_MARK) ? skip_space(at) + 3 - at : 0;
	}
	if (!err)
		*values = TAKE(list);
	return err;
}

struct error *jsondoc_read(const char *path, json_t **values)
{
	AUTO_FREE char *text = NULL;
	size_t size = 0;
	struct error *err =
		path ? file_read(AT_FDCWD, path, JSONDOC_MAX_SIZE, &text, &size)
		     : file_read_fd(STDIN_FILENO, "stdin", JSONDOC_MAX_SIZE, &text, &size);

	if (!err)
		return error_context(jsondoc_parse((struct bytes){ (u8 *)text, size }, values),
				     "%s", path ? path : "stdin");
	err->kind = ERROR_REQUEST;
	if (err->code == EFBIG)
		error_hint(err, "the limit is 4 MiB; a glob names many events in a few bytes");
	return err;
}
