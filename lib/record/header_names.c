#include "lib/record/header_names.h"

#include <stdio.h>

#include "lib/abi/names.h"

static const char *constant_name(const struct names *names, u32 value, struct name_room *room)
{
	const char *name = names_name(names, value);

	if (!name)
		snprintf(room->text, sizeof(room->text), "%s%u", names->prefix, value);
	return name ?: room->text;
}

const char *record_type_name(const struct record *rec, struct name_room *room)
{
	return constant_name(&record_names, rec->type, room);
}

const char *record_mode_name(const struct record *rec, struct name_room *room)
{
	return constant_name(&cpu_mode_names, rec->misc & PERF_RECORD_MISC_CPUMODE_MASK, room);
}

const char *record_flag_name(const struct record *rec, u32 flags, struct name_room *room)
{
	const char *name = names_misc_flag(rec->type, __builtin_ctz(flags));

	if (!name)
		snprintf(room->text, sizeof(room->text), "0x%x", flags & -flags);
	return name ?: room->text;
}
