#include "lib/request/matrix.h"

#include <assert.h>
#include <ctype.h>

#include "lib/base/number.h"
#include "lib/json/jsondoc.h"
#include "lib/json/jsonw.h"

/* A message quotes at most this many bytes of a variant's values. */
#define QUOTED_MAX 300

bool matrix_pointer_enters(const char *pointer, const char *key)
{
	size_t length = strlen(key);

	return *pointer == '/' && !strncmp(pointer + 1, key, length) &&
	       (!pointer[length + 1] || pointer[length + 1] == '/');
}

static struct error *vet_pointer(const char *pointer)
{
	size_t depth = 0;

	if (*pointer != '/')
		return error_hint(error_new(ERROR_REQUEST, "a matrix's key is a JSON Pointer"),
				  "put a slash before each key, as in \"/attr/inherit\"");
	if (matrix_pointer_enters(pointer, "matrix"))
		return error_hint(error_new(ERROR_REQUEST, "a matrix cannot change itself"),
				  "make \"matrix\" an array; its objects run one after another");
	for (const char *p = pointer; *p; p++) {
		if (*p == '~' && p[1] != '0' && p[1] != '1')
			return error_hint(error_new(ERROR_REQUEST, "a JSON Pointer has a stray ~"),
					  "write ~0 for a tilde, and ~1 for a slash inside a key");
		if (*p == '/' && ++depth > JSONDOC_MAX_DEPTH)
			return error_new(ERROR_REQUEST, "a JSON Pointer has more than %d keys",
					 JSONDOC_MAX_DEPTH);
	}
	return NULL;
}

static struct error *vet_values(const json_t *values)
{
	if (!json_is_array(values))
		return error_hint(json_expected(values, "an array of the values to try"),
				  "put even a single value in brackets");
	if (!json_array_size(values))
		return error_hint(error_new(ERROR_REQUEST, "there is no value to try"),
				  "list at least one; null leaves the key out");
	return NULL;
}

/* Sets *@count to the number of variants in @block, or to just over the limit if there are more. */
static struct error *count_block(const json_t *block, u64 *count)
{
	const char *pointer;
	json_t *values;

	if (!json_is_object(block))
		return json_expected(block, "an object such as {\"/attr/inherit\": [false, true]}");
	*count = 1;
	json_object_foreach((json_t *)block, pointer, values) {
		struct error *err = vet_pointer(pointer) ?: vet_values(values);

		if (err)
			return error_in_key(err, pointer);
		*count = min_u64(*count * json_array_size(values), MATRIX_VARIANTS_MAX + 1);
	}
	return NULL;
}

struct error *matrix_blame(const struct matrix *matrix, size_t block, struct error *err)
{
	return error_in_key(matrix->is_list ? error_in_index(err, block) : err, "matrix");
}

static struct error *count_variants(struct matrix *matrix)
{
	size_t blocks = json_array_size(matrix->blocks);

	if (!blocks)
		return error_in_key(error_new(ERROR_REQUEST, "the matrix is empty"), "matrix");
	matrix->ends = mem_array(blocks, sizeof(*matrix->ends));
	for (size_t i = 0; i < blocks; i++) {
		u64 count = 0;
		struct error *err = count_block(json_array_get(matrix->blocks, i), &count);

		if (!err && matrix->count + count > MATRIX_VARIANTS_MAX)
			err = error_hint(error_new(ERROR_REQUEST,
						   "the matrix has more than %d variants",
						   MATRIX_VARIANTS_MAX),
					 "an object multiplies the lengths of its arrays; an array "
					 "of objects only adds");
		if (err)
			return matrix_blame(matrix, i, err);
		matrix->ends[i] = matrix->count += count;
	}
	return NULL;
}

struct error *matrix_parse(struct matrix *matrix, const json_t *document)
{
	json_t *written = json_object_get(document, "matrix");

	if (!written) {
		*matrix = (struct matrix){ .base = json_incref((json_t *)document), .count = 1 };
		return NULL;
	}
	*matrix = (struct matrix){ .base = json_copy((json_t *)document) };
	matrix->is_list = json_is_array(written);
	matrix->blocks = json_pack(matrix->is_list ? "O" : "[O]", written);
	json_object_del(matrix->base, "matrix");
	return count_variants(matrix);
}

void matrix_free(struct matrix *matrix)
{
	json_decref(matrix->base);
	json_decref(matrix->blocks);
	free(matrix->ends);
}

/* Returns the first key of *@pointer, unescaped, and moves past it. The caller frees the key. */
static char *take_key(const char **pointer)
{
	const char *p = *pointer + 1, *end = strchrnul(p, '/');
	char *key = mem_alloc(end - p + 1);

	for (char *out = key; p < end; p++) {
		if (*p == '~')
			*out++ = *++p == '0' ? '~' : '/';
		else
			*out++ = *p;
	}
	*pointer = end;
	return key;
}

static struct error *set_below(json_t *parent, const char *pointer, const json_t *value);

static struct error *set_member(json_t *object, const char *key, const char *rest,
				const json_t *value)
{
	if (!*rest && json_is_null(value))
		json_object_del(object, key);
	else if (!*rest)
		json_object_set_new(object, key, json_deep_copy(value));
	else if (!json_object_get(object, key) && !json_is_null(value))
		json_object_set_new(object, key, json_object());

	json_t *child = *rest ? json_object_get(object, key) : NULL;

	return child ? set_below(child, rest, value) : NULL;
}

/* As in JSON Patch, "-" stands for the place after the last element. */
static struct error *set_element(json_t *array, const char *key, const char *rest,
				 const json_t *value)
{
	u64 size = json_array_size(array), index = size;
	bool is_index = isdigit((u8)*key) && number_parse(key, &index);

	if ((!is_index && strcmp(key, "-")) || index > size)
		return error_hint(error_new(ERROR_REQUEST,
					    "the array has %llu element%s, and none is \"%.40s\"",
					    size, size == 1 ? "" : "s", key),
				  "count from 0, or write - to add one at the end");
	if (index == size && json_is_null(value))
		return NULL;
	if (index == size)
		json_array_append_new(array, json_object());
	if (*rest)
		return set_below(json_array_get(array, index), rest, value);
	if (json_is_null(value))
		json_array_remove(array, index);
	else
		json_array_set_new(array, index, json_deep_copy(value));
	return NULL;
}

/* Puts a copy of @value at @pointer, or removes what is there if @value is JSON's null. */
static struct error *set_below(json_t *parent, const char *pointer, const json_t *value)
{
	AUTO_FREE char *key = take_key(&pointer);

	if (json_is_object(parent))
		return set_member(parent, key, pointer, value);
	if (json_is_array(parent))
		return set_element(parent, key, pointer, value);
	return error_hint(json_expected(parent, "an object or an array on the pointer's way"),
			  "nothing lies inside a name or a number; write an event as "
			  "{\"event\": NAME} to give it keys");
}

static size_t find_block(const struct matrix *matrix, size_t index)
{
	size_t low = 0, high = json_array_size(matrix->blocks) - 1;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (index < matrix->ends[middle])
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

struct error *matrix_variant(const struct matrix *matrix, size_t index, struct variant *variant)
{
	assert(index < matrix->count);
	if (!matrix->blocks) {
		*variant = (struct variant){ .document = json_incref(matrix->base) };
		return NULL;
	}

	size_t block = find_block(matrix, index), first = block ? matrix->ends[block - 1] : 0;
	size_t stride = matrix->ends[block] - first;
	struct error *err = NULL;
	const char *pointer;
	json_t *values;

	*variant = (struct variant){ json_object(), json_deep_copy(matrix->base), stride == 1 };
	json_object_foreach(json_array_get(matrix->blocks, block), pointer, values) {
		size_t size = json_array_size(values);

		/* Count as an odometer does: the last key changes with every variant. */
		stride /= size;

		json_t *value = json_array_get(values, (index - first) / stride % size);

		json_object_set(variant->values, pointer, value);
		if (!err)
			err = error_in_key(set_below(variant->document, pointer, value), pointer);
	}
	return matrix_blame(matrix, block, err);
}

void variant_free(struct variant *variant)
{
	json_decref(variant->values);
	json_decref(variant->document);
}

struct error *variant_blame(const json_t *values, struct error *err)
{
	AUTO_FREE char *text = err && values ? json_dumps(values, JSON_COMPACT) : NULL;

	if (!text)
		return err;
	return error_context(err, "variant %.*s%s", QUOTED_MAX, text,
			     strlen(text) > QUOTED_MAX ? "..." : "");
}
