/* Values for people: quotes only where they are needed, and no zeros before an address. */
#pragma once

#include "lib/base/value.h"
#include "lib/output/text/textw.h"

/* @value without its key. Times count from @origin. */
void text_write_value(struct textw *tw, const struct value *value, u64 origin);

/* A blank, then "key=value", and the same for its hex member if it needs one. */
void text_write_member(struct textw *tw, const struct value *value, u64 origin);

/* A blank, then "key=". */
void text_write_key(struct textw *tw, const char *key);

/* A text, quoted if it has to be. As in JSON, a byte that is not UTF-8 shows as U+FFFD. */
void text_write_string(struct textw *tw, enum style style, struct bytes text);

/* The same, but never quoted. */
void text_write_bare(struct textw *tw, enum style style, struct bytes text);

/* "0x1f". */
char *put_short_hex(char *p, u64 number);
