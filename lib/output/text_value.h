/* JSON values for people: quotes only where they are needed, and no zeros before an address. */
#pragma once

#include "lib/output/textw.h"

/* A 64-bit integer, which comes as a number or a decimal string; else 0. */
u64 value_integer(const json_t *value);

void value_write(struct textw *tw, const json_t *value);

/* A string, in the given style. */
void value_write_string(struct textw *tw, enum style style, const json_t *string);

/* "key=", after a blank. */
void value_write_key(struct textw *tw, const char *key);
