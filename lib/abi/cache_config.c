#include "lib/abi/cache_config.h"

#include <string.h>

#include "lib/abi/names.h"
#include "lib/base/mem.h"
#include "lib/base/number.h"

/* @filled has a bit for each byte of @config that a constant has been put in. */
static bool add_constant(char *text, u64 *config, unsigned int *filled)
{
	static const struct names *const bytes[] = { &cache_names, &cache_op_names,
						     &cache_result_names };
	char *name = text + strspn(text, " ("), *shift_text = strstr(name, "<<");
	u64 value, shift;

	name[strcspn(name, ")")] = '\0';
	if (shift_text)
		*shift_text = '\0';
	name = text_trim(name);
	for (unsigned int i = 0; i < ARRAY_SIZE(bytes); i++) {
		if (!strcasestr(name, "HW_CACHE_") || !names_value(bytes[i], name, &value))
			continue;
		if (*filled & BIT(i) ||
		    (shift_text &&
		     !(number_parse(text_trim(shift_text + 2), &shift) && shift == 8 * i)))
			return false;
		*filled |= BIT(i);
		*config |= value << 8 * i;
		return true;
	}
	return false;
}

bool cache_config_parse(const char *text, u64 *config)
{
	AUTO_FREE char *copy = mem_strdup(text);
	unsigned int filled = 0;
	u64 joined = 0;

	for (char *rest = copy; rest;)
		if (!add_constant(strsep(&rest, "|"), &joined, &filled))
			return false;
	*config = joined;
	return true;
}
