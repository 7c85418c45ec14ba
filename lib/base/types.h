/* The vocabulary of every file: fixed-width integers and a view of bytes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef unsigned long long u64;
typedef int32_t s32;
typedef long long s64;

/* Bytes that someone else owns. */
struct bytes {
	const u8 *data;
	size_t size;
};

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define BIT(n) (1ULL << (n))
#define PRINTF(string, first) __attribute__((format(printf, string, first)))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define NS_PER_MS 1000000ULL
#define NS_PER_SECOND 1000000000ULL

/* The bytes of a C string, without its NUL. */
static inline struct bytes bytes_of(const char *text)
{
	return (struct bytes){ (const u8 *)text, __builtin_strlen(text) };
}

static inline u64 min_u64(u64 a, u64 b)
{
	return a < b ? a : b;
}

static inline u64 max_u64(u64 a, u64 b)
{
	return a > b ? a : b;
}

/* A word with the lowest @width bits set; @width may be 64. */
static inline u64 low_bits(unsigned int width)
{
	return width >= 64 ? ~0ULL : BIT(width) - 1;
}
