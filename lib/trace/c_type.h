/* What the name of a C type tells, in a field's declaration or in a cast. */
#pragma once

#include "lib/base/types.h"

enum c_class {
	C_UNKNOWN, /* a typedef that is not in the table */
	C_INTEGER,
	C_CHAR, /* neither signed char nor unsigned char; an array of these is text */
	C_BOOL,
	C_POINTER,
	C_STRUCT,
};

struct c_type {
	enum c_class class;
	u8 size; /* 0 if the name does not tell */
	bool is_signed;
	bool is_word; /* its size is that of the machine's long */
};

/* Reads the first @length bytes of @text, such as "const unsigned long". */
struct c_type c_type_parse(const char *text, size_t length, unsigned int long_size);

/* The length of the identifier or number that @text starts with. */
size_t c_word_length(const char *text);
