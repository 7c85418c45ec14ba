#include "lib/request/attr_json.h"

#include "lib/abi/fields.h"
#include "lib/host/pmu.h"
#include "lib/json/jsonw.h"

/* An array with the name of each bit, then one hex string for all the bits that have no name. */
static json_t *mask_to_json(const struct attr_field *field, u64 mask, const struct arch *arch)
{
	json_t *names = json_array();

	for (unsigned int bit = 0; bit < 64; bit++) {
		const char *name = field->names ? names_name(field->names, BIT(bit))
						: arch_reg_name(arch, bit);

		if (name && mask & BIT(bit)) {
			json_array_append_new(names, json_string(name));
			mask &= ~BIT(bit);
		}
	}
	if (mask)
		json_array_append_new(names, json_sprintf("0x%llx", mask));
	return names;
}

static json_t *value_to_json(const struct attr_field *field, u64 value, const struct arch *arch)
{
	const char *name = field->names ? names_name(field->names, value) : NULL;

	switch (field->kind) {
	case ATTR_BIT:
		return json_boolean(value);
	case ATTR_HEX:
		return json_sprintf("0x%llx", value);
	case ATTR_MASK:
	case ATTR_REGS:
		return mask_to_json(field, value, arch);
	case ATTR_TYPE:
	case ATTR_CONSTANT:
		return name ? json_string(name) : json_sprintf("%llu", value);
	default:
		return number_to_json(value);
	}
}

static json_t *fields_to_json(const struct attr *attr, const struct attr *written,
			      const struct arch *arch)
{
	const struct attr_field *flags = attr_field_find("flags");
	struct attr shown = *written;
	json_t *json = json_object();

	/* Print these fields even when zero, or parsing the result would give them a default. */
	shown.type = shown.size = ~0U;
	shown.config = ~0ULL;
	if (attr->clockid || written->clockid)
		shown.flags |= ATTR_USE_CLOCKID;

	for (const struct attr_field *f = attr_fields; f < attr_fields + attr_field_count; f++) {
		bool in_flags = f->bit / 64 == flags->bit / 64 && written->flags == ~0ULL;
		u64 value = attr_field_get(f, attr);

		if (in_flags ? f == flags
			     : attr_field_in_view(f, attr) && (value || attr_field_get(f, &shown)))
			json_object_set_new(json, f->name, value_to_json(f, value, arch));
	}
	return json;
}

json_t *attr_to_json(const struct attr *attr, const struct arch *arch)
{
	return fields_to_json(attr, &(struct attr){ 0 }, arch);
}

json_t *attr_event_to_json(const struct event *event, const char *pmu_root)
{
	const struct attr *attr = &event->attr;
	json_t *json = fields_to_json(attr, &event->written, arch_host());
	AUTO_FREE char *pmu = attr->type < PERF_TYPE_MAX ? NULL : pmu_name(pmu_root, attr->type);

	if (pmu)
		json_object_set_new(json, "type", json_text(pmu));
	if (event->probe_text) {
		json_object_del(json, "config1");
		json_object_del(json, "config2");
		json_object_set_new(json,
				    event->probe == PROBE_KERNEL ? "kprobe_func" : "uprobe_path",
				    json_text(event->probe_text));
		json_object_set_new(json, "probe_offset", json_sprintf("0x%llx", attr->config2));
	}
	return json;
}

json_t *attr_additions_to_json(const struct attr *attr, const struct attr *base)
{
	json_t *json = json_object();

	for (const struct attr_field *f = attr_fields; f < attr_fields + attr_field_count; f++) {
		u64 added = attr_field_get(f, attr) & ~attr_field_get(f, base);

		if (added && attr_field_in_view(f, attr))
			json_object_set_new(json, f->name, value_to_json(f, added, arch_host()));
	}
	return json;
}
