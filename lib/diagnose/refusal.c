#include "lib/diagnose/refusal.h"

#include <string.h>

#include "lib/abi/arch.h"
#include "lib/abi/fields.h"
#include "lib/diagnose/atlas.h"

struct error *refusal_because(const char *fields, const char *fix, const char *format, ...)
{
	AUTO_FREE char *copy = mem_strdup(fields);
	AUTO_FREE char *cause = MEM_FORMAT_ARGS(format);

	struct error *err = error_hint(error_new(ERROR_SYSTEM, "%s", cause), "%s", fix);

	for (char *rest = *copy ? copy : NULL; rest;)
		error_field(err, strsep(&rest, " "));
	return err;
}

/* Disables only a leader, since Arm's driver does not check that a disabled member fits. */
int refusal_retry(const struct perf_call *call)
{
	struct perf_call copy = *call;

	if (call->group_fd < 0)
		copy.attr.flags |= ATTR_DISABLED;
	return perf_try(&copy);
}

static int retry(const struct refusal *r, const struct attr_field *field, u64 value)
{
	struct perf_call call = *r->call;

	attr_field_set(field, &call.attr, value);
	return refusal_retry(&call);
}

bool refusal_cured(const struct refusal *r, const char *field, u64 value)
{
	return retry(r, attr_field_find(field), value) != r->code;
}

/* The name of a bit of @mask whose removal lets the event open, or null. */
static char *find_culprit_bit(const struct refusal *r, const struct attr_field *field, u64 mask)
{
	for (u64 bits = mask; bits; bits &= bits - 1) {
		unsigned int bit = __builtin_ctzll(bits);
		const char *name = field->names ? names_name(field->names, BIT(bit))
						: arch_reg_name(arch_host(), bit);

		if (!retry(r, field, mask & ~BIT(bit)))
			return name ? mem_strdup(name) : mem_printf("bit %u", bit);
	}
	return NULL;
}

static struct error *blame_field(const struct refusal *r, const struct attr_field *field)
{
	u64 value = attr_field_get(field, r->attr);
	bool is_mask = field->kind == ATTR_MASK || field->kind == ATTR_REGS;
	AUTO_FREE char *bit = is_mask ? find_culprit_bit(r, field, value) : NULL;

	if (!bit && retry(r, field, 0))
		return NULL;

	AUTO_FREE char *what = bit ? mem_printf("%s in %s", bit, field->name)
			       : field->kind == ATTR_BIT
				       ? mem_strdup(field->name)
				       : mem_printf("%s %llu", field->name, value);
	AUTO_FREE char *fix = mem_printf("remove %s", what);
	AUTO_FREE char *measured = atlas_advice(r); /* diagnose_open() adds it to the hint */

	if (attr_field_get(field, &r->p->event->attr) != value && !is_mask)
		mem_append(&fix, ", which perf2json added, by passing --exact");
	else if (field->since && !measured)
		mem_append(&fix, "; the field came with Linux %s", field->since);
	return refusal_because(field->name, fix,
			       "this kernel refuses %s for this event, which opens without it",
			       what);
}

struct error *refusal_find_culprit(const struct refusal *r)
{
	struct error *err = NULL;

	/* Try the newest fields first, as the likeliest to be refused. Never clear type or config.
	 */
	for (const struct attr_field *f = attr_fields + attr_field_count - 1;
	     !err && f->kind != ATTR_CONFIG; f--)
		if (attr_field_in_view(f, r->attr) && attr_field_get(f, r->attr))
			err = blame_field(r, f);
	if (err)
		return err;

	struct perf_call alone = *r->call;

	alone.group_fd = -1;
	if (r->call->group_fd >= 0 && !perf_try(&alone))
		return refusal_because("group", "take it out of the group",
				       "the event opens alone, but not in the group of %s",
				       event_title(r->p->leader->event));
	return refusal_because(
		"type config", "check type and config; the kernel's log (dmesg) may say more",
		"%s, for a reason that perf2json does not know: no one field's removal "
		"makes type %u, config 0x%llx open",
		strerror(r->code), r->attr->type, r->attr->config);
}
