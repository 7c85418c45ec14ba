#include "lib/request/variant_warnings.h"

#include "lib/request/matrix.h"

/* Bounds memory, since a warning that quotes a count is different in every variant. */
#define REMEMBERED_MAX 1000

bool variant_warning_admit(const struct options *options, struct error *warning)
{
	struct variant_warnings *seen = options->variant_warnings;

	if (!seen)
		return true;

	AUTO_FREE char *text = mem_printf("%s: %s", warning->event ?: "", warning->message);

	if (json_object_get(seen->told, text)) {
		seen->repeats++;
		return false;
	}
	if (!seen->told)
		seen->told = json_object();
	if (json_object_size(seen->told) < REMEMBERED_MAX)
		json_object_set_new_nocheck(seen->told, text, json_true());
	variant_blame(options->variant, warning);
	return true;
}
