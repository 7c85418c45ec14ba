#include "lib/trace/notation.h"

#include <arpa/inet.h>
#include <stdio.h>

#include "lib/base/cursor.h"
#include "lib/base/error.h"

/* The address families as Linux numbers them in a payload, whatever this machine's headers say. */
enum {
	FAMILY_INET = 2,
	FAMILY_INET6 = 10
};

void notation_hex(u64 value, struct buffer *out)
{
	const size_t room = sizeof("0x0123456789abcdef");
	char *p = buffer_reserve(out, room);

	out->pos = p + snprintf(p, room, "0x%llx", value);
}

/* Each hex digit of @pattern stands for the byte at that index; the rest is punctuation. */
static void add_pattern(const char *pattern, const u8 *bytes, struct buffer *out)
{
	static const char digits[] = "0123456789abcdef";
	char *p = buffer_reserve(out, 2 * strlen(pattern));

	for (; *pattern; pattern++) {
		const char *index = strchr(digits, *pattern);

		if (index)
			*p++ = digits[bytes[index - digits] >> 4];
		*p++ = index ? digits[bytes[index - digits] & 15] : *pattern;
	}
	out->pos = p;
}

static void add_ip(int family, const void *bytes, struct buffer *out)
{
	char text[INET6_ADDRSTRLEN];

	buffer_puts(out, inet_ntop(family, bytes, text, sizeof(text)));
}

/* A struct sockaddr_in or sockaddr_in6. */
static void add_socket(struct bytes value, bool with_port, struct buffer *out)
{
	unsigned int family = value.size >= 8 ? load_u16(value.data) : 0;

	if (family == FAMILY_INET) {
		add_ip(AF_INET, value.data + 4, out);
	} else if (family == FAMILY_INET6 && value.size >= 24) {
		buffer_puts(out, with_port ? "[" : "");
		add_ip(AF_INET6, value.data + 8, out);
		buffer_puts(out, with_port ? "]" : "");
	} else {
		return;
	}
	if (with_port) {
		buffer_printf(out, ":%u", ntohs(load_u16(value.data + 2)));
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

void notation_bytes(const char *conversion, struct bytes value, struct buffer *out)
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
		add_ip(AF_INET6, value.data, out);
	} else if (variant == '4' && value.size >= 4) {
		u32 address = load_u32(value.data);

		/* With h or l, the kernel holds the address in the CPU's byte order. */
		if (strpbrk(conversion + 3, "hl"))
			address = htonl(address);
		add_ip(AF_INET, &address, out);
	}
}

void notation_errno(s64 result, struct buffer *out)
{
	const s64 largest = 4095;

	if (result < 0 && result >= -largest)
		buffer_puts(out, error_code_find((int)-result) ?: "");
}

/* The flags of open(). O_SYNC and O_TMPFILE come before the flags whose bits they contain. */
static const struct {
	const char *name;
	u32 usual, on_arm; /* on_arm is 0 where Arm has the usual value */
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

const char *notation_open_flag(const struct arch *arch, size_t index, u32 *mask)
{
	if (index >= ARRAY_SIZE(open_flags))
		return NULL;
	*mask = open_flags[index].usual;
	if (open_flags[index].on_arm &&
	    (!strcmp(arch->name, "arm") || !strcmp(arch->name, "aarch64")))
		*mask = open_flags[index].on_arm;
	return open_flags[index].name;
}

void notation_open_flags(const struct arch *arch, u32 flags, struct buffer *out)
{
	const char *name;
	u32 mask;

	buffer_puts(out, flags & 3 ? "" : "O_RDONLY|");
	for (size_t i = 0; (name = notation_open_flag(arch, i, &mask)); i++) {
		if ((flags & mask) == mask) {
			buffer_puts(out, name);
			buffer_puts(out, "|");
			flags &= ~mask;
		}
	}
	if (flags)
		notation_hex(flags, out);
	else
		out->pos--;
}
