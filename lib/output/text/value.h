/* Values for people: quotes only where they are needed, and no zeros before an address. */
#pragma once

#include "lib/base/value.h"
#include "lib/output/text/textw.h"

/* @value without its key. Times count from @origin. */
void text_write_value(struct textw *tw, const struct value *value, u64 origin);

/* A blank, then "key=value". A text that is not UTF-8 is followed by its ->hex_key. */
void text_write_member(struct textw *tw, const struct value *value, u64 origin);

/* A blank, then "key=". */
void text_write_key(struct textw *tw, const char *key);

/* A text, quoted if it has to be. As in JSON, a byte that is not UTF-8 shows as U+FFFD. */
void text_write_string(struct textw *tw, enum style style, struct bytes text);

/* As text_write_string(). text_write_quoted() always quotes, and text_write_bare() never does. */
void text_write_quoted(struct textw *tw, enum style style, struct bytes text);
void text_write_bare(struct textw *tw, enum style style, struct bytes text);

/* Hex without leading zeros, such as "0x1f". */
char *put_short_hex(char *p, u64 number);
