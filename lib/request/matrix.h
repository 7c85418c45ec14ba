/*
 * A matrix turns one document into many, its variants. Each key of a matrix is a
 * JSON Pointer, with the values to try there. This module knows nothing of what
 * the document means, so it serves requests and checks alike. Variants are made
 * one at a time, and so a matrix of any size takes little memory.
 */
#pragma once

#include <jansson.h>

#include "lib/base/error.h"

#define MATRIX_VARIANTS_MAX 1000000

struct matrix {
	json_t *base;	/* the document without its "matrix" */
	json_t *blocks; /* each an object of pointers and values; null if no matrix */
	bool is_list;	/* "matrix" was an array of blocks, not one block */
	size_t *ends;	/* for each block, the index of the next block's first variant */
	size_t count;
};

struct variant {
	json_t *values; /* by pointer; null if the document has no matrix */
	json_t *document;
	bool is_alone; /* its block has no other variant */
};

/* A document without a matrix has one variant, itself. @matrix needs freeing after an error too. */
struct error *matrix_parse(struct matrix *matrix, const json_t *document);
void matrix_free(struct matrix *matrix);

/* Puts "/matrix", and the index @block if "matrix" is an array, before @err->where. */
struct error *matrix_blame(const struct matrix *matrix, size_t block, struct error *err);

/* Makes variant number @index. @variant->values is set even on failure, for variant_blame(). */
struct error *matrix_variant(const struct matrix *matrix, size_t index, struct variant *variant);
void variant_free(struct variant *variant);

/* Says in @err which variant it is about, if @values is not null. */
struct error *variant_blame(const json_t *values, struct error *err);

/* Whether @pointer is the top-level @key, or leads into it. */
bool matrix_pointer_enters(const char *pointer, const char *key);
