/* Any JSON as a check, and its kernel range against its title as a release. */
#include "lib/check/check.h"
#include "lib/check/version.h"
#include "lib/json/jsonw.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	AUTO_JSON json_t *document =
		json_loadb((const char *)data, size, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
	AUTO(check_free) struct check check = { 0 };
	AUTO_ERROR struct error *err = document ? check_parse(&check, document) : NULL;

	if (!err && check.title && check.requires.kernel)
		version_matches(check.title, check.requires.kernel);
	return 0;
}
