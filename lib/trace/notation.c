#include "lib/trace/notation.h"

#include <arpa/inet.h>
#include <stdio.h>

#include "lib/base/cursor.h"

/* Linux's own, which a saved capture keeps whatever the reader's headers say. */
enum {
	FAMILY_INET = 2,
	FAMILY_INET6 = 10
};

void notation_hex(u64 value, struct jsonw *out)
{
	char *p = jsonw_reserve(out, PUT_NUMBER_MAX);

	out->pos = p + snprintf(p, PUT_NUMBER_MAX, "0x%llx", value);
}

static void add_decimal(u64 value, struct jsonw *out)
{
	out->pos = put_digits(jsonw_reserve(out, PUT_NUMBER_MAX), value);
}

/* Each hex digit of @pattern stands for the byte at that index; the rest is punctuation. */
static void add_pattern(const char *pattern, const u8 *bytes, struct jsonw *out)
{
	static const char digits[] = "0123456789abcdef";
	char *p = jsonw_reserve(out, 2 * strlen(pattern));

	for (; *pattern; pattern++) {
		const char *index = strchr(digits, *pattern);

		if (index)
			*p++ = digits[bytes[index - digits] >> 4];
		*p++ = index ? digits[bytes[index - digits] & 15] : *pattern;
	}
	out->pos = p;
}

static void add_ip4(const u8 *bytes, bool reversed, struct jsonw *out)
{
	for (int i = 0; i < 4; i++) {
		if (i)
			notation_text(".", out);
		add_decimal(bytes[reversed ? 3 - i : i], out);
	}
}

static void add_ip6(const u8 *bytes, struct jsonw *out)
{
	char text[INET6_ADDRSTRLEN];

	notation_text(inet_ntop(AF_INET6, bytes, text, sizeof(text)), out);
}

/* A struct sockaddr_in or sockaddr_in6. */
static void add_socket(struct bytes value, bool with_port, struct jsonw *out)
{
	unsigned int family = value.size >= 8 ? load_u16(value.data) : 0;

	if (family == FAMILY_INET) {
		add_ip4(value.data + 4, false, out);
	} else if (family == FAMILY_INET6 && value.size >= 24) {
		notation_text(with_port ? "[" : "", out);
		add_ip6(value.data + 8, out);
		notation_text(with_port ? "]" : "", out);
	} else {
		return;
	}
	if (with_port) {
		notation_text(":", out);
		add_decimal(value.data[2] << 8 | value.data[3], out);
	}
}

bool notation_knows(const char *conversion)
{
	if (conversion[0] != 'p' || !conversion[1])
		return false;
	if (strchr("Ii", conversion[1]))
		return conversion[2] && strchr("46S", conversion[2]);
	return strchr("MmU", conversion[1]);
}

void notation_bytes(const char *conversion, struct bytes value, struct jsonw *out)
{
	char family = conversion[1], variant = conversion[2];

	if (family == 'U') {
		if (value.size >= 16)
			add_pattern(variant == 'l' || variant == 'L' ? "3210-54-76-89-abcdef"
								     : "0123-45-67-89-abcdef",
				    value.data, out);
	} else if (family == 'M' || family == 'm') {
		if (value.size >= 6)
			add_pattern(variant == 'R' ? "5:4:3:2:1:0" : "0:1:2:3:4:5", value.data,
				    out);
	} else if (variant == 'S') {
		add_socket(value, strchr(conversion + 3, 'p'), out);
	} else if (variant == '6' && value.size >= 16) {
		add_ip6(value.data, out);
	} else if (variant == '4' && value.size >= 4) {
		add_ip4(value.data, strpbrk(conversion + 3, "hl"), out);
	}
}

void notation_errno(s64 result, struct jsonw *out)
{
	/* A program never sees these, but the tracepoint comes before the restart. */
	static const char *const internal[] = {
		"ERESTARTSYS", "ERESTARTNOINTR",	"ERESTARTNOHAND",
		"ENOIOCTLCMD", "ERESTART_RESTARTBLOCK", [12] = "ENOTSUPP",
	};
	const u64 first_internal = 512, last = 4095;
	u64 code = -(u64)result;
	const char *name = NULL;

	if (code - first_internal < ARRAY_SIZE(internal))
		name = internal[code - first_internal];
	else if (code && code <= last)
		name = strerrorname_np(code);
	notation_text(name ?: "", out);
}

/* A flag of several bits comes before those that it contains. */
static const struct {
	const char *name;
	u32 usual, on_arm; /* 0 if it is the usual */
} open_flags[] = {
	{ "O_WRONLY", 01 },
	{ "O_RDWR", 02 },
	{ "O_CREAT", 0100 },
	{ "O_EXCL", 0200 },
	{ "O_NOCTTY", 0400 },
	{ "O_TRUNC", 01000 },
	{ "O_APPEND", 02000 },
	{ "O_NONBLOCK", 04000 },
	{ "O_SYNC", 04010000 },
	{ "O_DSYNC", 010000 },
	{ "O_ASYNC", 020000 },
	{ "O_DIRECT", 040000, 0200000 },
	{ "O_LARGEFILE", 0100000, 0400000 },
	{ "O_TMPFILE", 020200000, 020040000 },
	{ "O_DIRECTORY", 0200000, 040000 },
	{ "O_NOFOLLOW", 0400000, 0100000 },
	{ "O_NOATIME", 01000000 },
	{ "O_CLOEXEC", 02000000 },
	{ "O_PATH", 010000000 },
};

bool notation_knows_open_flags(const struct arch *arch)
{
	return strcmp(arch->name, "unknown");
}

void notation_open_flags(const struct arch *arch, u32 flags, struct jsonw *out)
{
	bool is_arm = !strcmp(arch->name, "arm") || !strcmp(arch->name, "aarch64");

	notation_text(flags & 3 ? "" : "O_RDONLY|", out);
	for (size_t i = 0; i < ARRAY_SIZE(open_flags); i++) {
		u32 mask =
			is_arm && open_flags[i].on_arm ? open_flags[i].on_arm : open_flags[i].usual;

		if ((flags & mask) == mask) {
			notation_text(open_flags[i].name, out);
			notation_text("|", out);
			flags &= ~mask;
		}
	}
	if (flags)
		notation_hex(flags, out);
	else
		out->pos--;
}
