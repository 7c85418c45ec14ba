#include "lib/trace/c_type.h"

#include <string.h>

#define WORD 0xff

/*
 * A typedef is needed here only if a syscall takes it or an array holds it: for
 * any other field, the format file gives the size and the sign.
 */
static const struct {
	const char *names; /* with a space before and after each name */
	enum c_class class;
	u8 size;
	bool is_signed;
} types[] = {
	{ " char ", C_CHAR, 1 },
	{ " bool _Bool ", C_BOOL, 1 },
	{ " u8 __u8 uint8_t u_int8_t u_char ", C_INTEGER, 1 },
	{ " s8 __s8 int8_t ", C_INTEGER, 1, true },
	{ " u16 __u16 uint16_t u_int16_t ushort __le16 __be16 umode_t old_uid_t old_gid_t ",
	  C_INTEGER, 2 },
	{ " s16 __s16 int16_t ", C_INTEGER, 2, true },
	{ " u32 __u32 uint32_t u_int32_t uint __le32 __be32 uid_t gid_t qid_t dev_t gfp_t nid_t ",
	  C_INTEGER, 4 },
	{ " s32 __s32 int32_t pid_t clockid_t timer_t mqd_t key_t key_serial_t rwf_t ", C_INTEGER,
	  4, true },
	{ " u64 __u64 uint64_t u_int64_t __le64 __be64 sector_t ", C_INTEGER, 8 },
	{ " s64 __s64 int64_t loff_t ktime_t time64_t ", C_INTEGER, 8, true },
	{ " size_t ulong uintptr_t aio_context_t old_sigset_t ", C_INTEGER, WORD },
	{ " ssize_t off_t ", C_INTEGER, WORD, true },
	{ " cap_user_header_t cap_user_data_t __sighandler_t ", C_POINTER, WORD },
	{ " struct union uuid_t guid_t uuid_le ", C_STRUCT },
	{ " enum ", C_INTEGER, 4 },
};

size_t c_word_length(const char *text)
{
	size_t length = 0;

	for (char c; (c = text[length]); length++)
		if (c != '_' && (c < '0' || c > '9') && ((c | 0x20) < 'a' || (c | 0x20) > 'z'))
			break;
	return length;
}

static bool listed(const char *list, const char *word, size_t length)
{
	for (const char *space = list; space[1]; space = strchr(space + 1, ' '))
		if (!strncmp(space + 1, word, length) && space[1 + length] == ' ')
			return true;
	return false;
}

/* The keywords that combine into an integer type. */
struct keywords {
	unsigned int longs;
	bool any, is_short, is_signed, is_unsigned;
};

static bool add_keyword(struct keywords *seen, const char *word, size_t length)
{
	if (!listed(" int long short signed unsigned ", word, length))
		return false;
	seen->any = true;
	seen->longs += listed(" long ", word, length);
	seen->is_short |= listed(" short ", word, length);
	seen->is_signed |= listed(" signed ", word, length);
	seen->is_unsigned |= listed(" unsigned ", word, length);
	return true;
}

static struct c_type integer_type(const struct keywords *seen, bool is_char)
{
	struct c_type type = { C_INTEGER, 4, !seen->is_unsigned };

	if (is_char)
		type.size = 1;
	else if (seen->is_short)
		type.size = 2;
	else if (seen->longs)
		type.size = seen->longs == 1 ? WORD : 8;
	return type;
}

static struct c_type named_type(const char *word, size_t length)
{
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (listed(types[i].names, word, length))
			return (struct c_type){ types[i].class, types[i].size, types[i].is_signed };
	return (struct c_type){ C_UNKNOWN };
}

struct c_type c_type_parse(const char *text, size_t length, unsigned int long_size)
{
	struct c_type type = { C_UNKNOWN };
	struct keywords seen = { 0 };

	/* Qualifiers such as const and __user match nothing, and so are passed over. */
	for (size_t i = 0, word; i < length; i += word ?: 1) {
		word = c_word_length(text + i);
		if (word && !add_keyword(&seen, text + i, word) && type.class == C_UNKNOWN)
			type = named_type(text + i, word);
	}
	if (memchr(text, '*', length))
		type = (struct c_type){ C_POINTER, WORD };
	else if (seen.any)
		type = integer_type(&seen, type.class == C_CHAR);

	type.is_word = type.size == WORD;
	if (type.is_word)
		type.size = long_size;
	return type;
}
