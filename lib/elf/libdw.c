#include "lib/elf/libdw.h"

struct error *libdw_require(const char *feature)
{
#ifdef WITHOUT_LIBDW
	return error_hint(
		error_new(ERROR_REQUEST, "%s needs libdw, which this build leaves out", feature),
		"install libdw-dev, and build again without WITHOUT=libdw");
#else
	(void)feature;
	return NULL;
#endif
}
