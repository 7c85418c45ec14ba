/* The keys of each step, and the schema that they make. */
#include "lib/request/steps.h"

#include "lib/json/schema.h"
#include "lib/request/key_values.h"
#include "lib/request/steps_values.h"

#define AT(member) offsetof(struct step, member)

#define NUMBER "'type': ['integer', 'string']"
#define TEXT "'type': 'string', 'minLength': 1"
#define TIME(member) step_key_time, AT(member), SCHEMA_REF("quantity")
#define FLAGS "'type': ['integer', 'string', 'array']"
#define STEPS "'type': 'array', 'minItems': 1, 'items': {" SCHEMA_REF("step") "}"

/* clang-format off */
#define FAULT_KEY { "fault", KEY_BIT(AT(fault)), "Pass a bad pointer." }
#define TASK_KEY { "task", key_text, AT(task_name), TEXT, "The task's name." }

const struct key step_common_keys[] = {
	{ "expect", step_key_object, AT(expect), "'type': 'object'",
	  "What the record of the step's line must match." },
	{ "that", key_text, AT(that), TEXT, "What is expected, in words." },
	{ "todo", key_any, AT(todo), "'type': ['string', 'object']",
	  "In a check: why the expectation is known to be missed." },
	{ "in", key_text, AT(in_name), TEXT, "The task that takes the step." },
	{ "async", KEY_BIT(AT(async)), "With in: the script goes on meanwhile." },
	{ NULL }
};

const struct key step_event_keys[] = {
	{ "event", key_text, AT(event_name), TEXT,
	  "An event's name; it may be left out where there is one event." },
	{ NULL }
};

static const struct key no_keys[] = { { NULL } };

static const struct key open_keys[] = {
	{ "pid", step_key_pid, 0, NUMBER, "The pid argument, or a task; 0 is the caller." },
	{ "cgroup", key_text, AT(cgroup), TEXT, "A cgroup to watch, in place of the pid." },
	{ "cpu", step_key_int, AT(cpu), NUMBER, "The cpu argument." },
	{ "group_fd", key_any, AT(other_json), NUMBER,
	  "The group_fd argument: a number, or an event." },
	{ "flags", step_key_open_flags, AT(flags), FLAGS,
	  "The flags argument, in place of FD_CLOEXEC." },
	{ "tail", step_key_tail, AT(text), "'type': 'string', 'pattern': '^([0-9a-fA-F]{2})*$'",
	  "Hex bytes after the attr. They add to its size, unless that is written." },
	FAULT_KEY,
	{ NULL }
};

static const struct key close_keys[] = {
	{ "munmap", KEY_BIT(AT(munmap)), "If false, the event's mappings stay." },
	{ NULL }
};

static const struct key switch_keys[] = {
	{ "group", KEY_BIT(AT(group)), "Pass PERF_IOC_FLAG_GROUP." },
	{ NULL }
};

static const struct key refresh_keys[] = {
	{ "value", step_key_word, AT(value), NUMBER, "How many overflows to allow." },
	{ NULL }
};

static const struct key period_keys[] = {
	{ "value", step_key_word, AT(value), NUMBER, "The new period, or frequency." },
	FAULT_KEY,
	{ NULL }
};

static const struct key filter_keys[] = {
	{ "value", step_key_string, AT(text), "'type': 'string'", "The filter." },
	FAULT_KEY,
	{ NULL }
};

static const struct key output_keys[] = {
	{ "to", key_any, AT(other_json), "'type': ['string', 'null', 'integer']",
	  "The event whose ring is to take the records; null detaches, and a number is an fd." },
	{ NULL }
};

static const struct key modify_keys[] = {
	{ "attr", step_key_object, AT(attr_json), SCHEMA_REF("attr"),
	  "Fields to lay over the attr as last opened, modified or given a period." },
	FAULT_KEY,
	{ NULL }
};

static const struct key ioctl_keys[] = {
	{ "request", step_key_request, AT(request), NUMBER,
	  "The request's number, or a name such as PERF_EVENT_IOC_ID." },
	{ "value", step_key_word, AT(value), NUMBER,
	  "The argument. A request that is unknown or takes a pointer gets a zeroed page that "
	  "starts with it." },
	FAULT_KEY,
	{ NULL }
};

static const struct key read_keys[] = {
	{ "size", step_key_read_size, AT(value), NUMBER, "Bytes to ask for; enough by default." },
	FAULT_KEY,
	{ NULL }
};

static const struct key mmap_keys[] = {
	{ "pages", step_key_pages, AT(value), NUMBER, "Data pages, unchecked; the run's by default." },
	{ "writable", KEY_BIT(AT(writable)),
	  "If false, the kernel overwrites old records. True unless write_backward is set." },
	{ "aux", KEY_BIT(AT(aux)),
	  "Map the AUX area, after writing aux_offset and aux_size to the control page." },
	{ "offset", step_key_pages, AT(offset), NUMBER,
	  "The offset in pages, unchecked; by default 0, or for aux the end of the ring." },
	{ NULL }
};

static const struct key poll_keys[] = {
	{ "timeout", TIME(value), "How long to wait; 0 by default." },
	{ "events", step_key_events, AT(flags), FLAGS, "What to wait for; POLLIN by default." },
	FAULT_KEY,
	{ NULL }
};

static const struct key drain_keys[] = {
	{ "event", key_text, AT(event_name), TEXT, "Drain only this event's rings." },
	{ NULL }
};

static const struct key prctl_keys[] = {
	{ "value", KEY_CHOICE(AT(choice)), "What to do to every event.",
	  .choices = "disable|enable" },
	{ NULL }
};

static const struct key signal_keys[] = {
	{ "value", step_key_signal, AT(value), NUMBER,
	  "A real-time signal, SIGRTMIN by default; or SIGIO, which the kernel merges." },
	{ "owner", key_text, AT(task_name), TEXT,
	  "The task that gets the signals; by default, the one that takes this step." },
	{ "handler", step_key_steps, AT(inner_json), STEPS,
	  "Steps to take inside the handler, at each signal." },
	{ NULL }
};

static const struct key work_keys[] = {
	{ "run", key_text, AT(text), TEXT,
	  "Workload actions. Without it, those that wait at a hold go on." },
	{ NULL }
};

static const struct key wait_keys[] = {
	{ "timeout", TIME(value), "Fail with ETIMEDOUT after this long." },
	{ NULL }
};

static const struct key sleep_keys[] = {
	{ "value", TIME(value), "How long." },
	{ NULL }
};

static const struct key id_keys[] = { FAULT_KEY, { NULL } };

#define PART_KEYS \
	{ "aux", KEY_BIT(AT(aux)), "Take the mapping of the AUX area." }, \
	{ "offset", step_key_pages, AT(offset), NUMBER, \
	  "The part's first page, counted from the start of the mapping." }, \
	{ "pages", step_key_pages, AT(value), NUMBER, "The part's pages; all the rest by default." }

static const struct key munmap_keys[] = {
	PART_KEYS,
	{ "replace", KEY_BIT(AT(replace)),
	  "Unmap by an mmap of anonymous memory over the part, with MAP_FIXED." },
	{ NULL }
};

static const struct key mremap_keys[] = {
	PART_KEYS,
	{ "shrink_to", step_key_pages, AT(shrink_to), NUMBER,
	  "Leave the part where it is, and cut it to this many pages." },
	{ NULL }
};

static const struct key page_keys[] = {
	{ "set", step_key_object, AT(set_json),
	  "'type': 'object', 'additionalProperties': {" NUMBER "}",
	  "Fields to write first, such as data_tail." },
	{ NULL }
};

static const struct key bpf_keys[] = {
	{ "program", key_text, AT(text), TEXT,
	  "keep or drop, which return 1 and 0; or the path of an object or a pinned program." },
	{ "map", key_text, AT(map), TEXT,
	  "A perf event array of the object, to put the event in; no program is then attached." },
	{ NULL }
};

static const struct key query_keys[] = {
	{ "size", step_key_id_count, AT(value), NUMBER, "Room for this many ids; enough by default." },
	FAULT_KEY,
	{ NULL }
};

static const struct key repeat_keys[] = {
	{ "times", step_key_count, AT(value), NUMBER,
	  "How many rounds; with until, at most that many, and 1000000 by default." },
	{ "steps", step_key_steps, AT(inner_json), STEPS, "The steps of each round." },
	{ "until", step_key_object, AT(until), "'type': 'object'",
	  "Stop once the record of the round's last step matches this." },
	{ NULL }
};

static const struct key task_keys[] = { TASK_KEY, { NULL } };

static const struct key exit_keys[] = {
	TASK_KEY,
	{ "value", step_key_status, AT(value), NUMBER, "A process's exit status; 0 by default." },
	{ NULL }
};

static const struct key kill_keys[] = {
	TASK_KEY,
	{ "value", step_key_kill_signal, AT(value), NUMBER, "The signal; SIGKILL by default." },
	{ NULL }
};
/* clang-format on */

#define KIND(name, ...) { #name, __VA_ARGS__ },
const struct step_kind step_kinds[STEP_KIND_COUNT] = { STEP_TABLE(KIND) };

struct error *step_blame(struct error *err, const struct script *script, size_t index)
{
	for (const struct step *step = &script->steps[index], *parent; step; step = parent) {
		parent = step_parent(script, step);
		error_in_key(error_in_index(err, step->position),
			     parent && parent->id == STEP_signal ? "handler" : "steps");
	}
	return err;
}

static json_t *kind_schema(const struct step_kind *kind)
{
	json_t *properties = json_pack("{s{ss}}", "do", "const", kind->name);
	AUTO_FREE char *required =
		kind->required ? mem_printf("['do', '%s']", kind->required) : mem_strdup("['do']");

	if (kind->scope != ON_RUNNER)
		json_object_update_new(properties, keys_schema(step_event_keys));
	json_object_update_new(properties, keys_schema(kind->keys));
	json_object_update_new(properties, keys_schema(step_common_keys));
	return schema_describe(schema_object(properties, required), kind->doc);
}

json_t *steps_schema(void)
{
	json_t *kinds = json_array();

	for (size_t i = 0; i < STEP_KIND_COUNT; i++)
		json_array_append_new(kinds, kind_schema(&step_kinds[i]));
	return json_pack("{so}", "anyOf", kinds);
}
