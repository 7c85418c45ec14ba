#include "lib/check/setup.h"

#include <errno.h>
#include <string.h>

#include "lib/base/number.h"
#include "lib/host/limits.h"

/* clang-format off */
/* The resource limits, by the names that prlimit(1) gives them. */
static const char *const limit_names[RLIMIT_NLIMITS] = {
	[RLIMIT_CPU] = "cpu", [RLIMIT_FSIZE] = "fsize", [RLIMIT_DATA] = "data",
	[RLIMIT_STACK] = "stack", [RLIMIT_CORE] = "core", [RLIMIT_RSS] = "rss",
	[RLIMIT_NPROC] = "nproc", [RLIMIT_NOFILE] = "nofile", [RLIMIT_MEMLOCK] = "memlock",
	[RLIMIT_AS] = "as", [RLIMIT_LOCKS] = "locks", [RLIMIT_SIGPENDING] = "sigpending",
	[RLIMIT_MSGQUEUE] = "msgqueue", [RLIMIT_NICE] = "nice", [RLIMIT_RTPRIO] = "rtprio",
	[RLIMIT_RTTIME] = "rttime",
};

/* The capabilities in the order of their numbers, by the names that setpriv(1) gives them. */
static const char *const capability_names[] = {
	"chown", "dac_override", "dac_read_search", "fowner", "fsetid", "kill", "setgid", "setuid",
	"setpcap", "linux_immutable", "net_bind_service", "net_broadcast", "net_admin", "net_raw",
	"ipc_lock", "ipc_owner", "sys_module", "sys_rawio", "sys_chroot", "sys_ptrace", "sys_pacct",
	"sys_admin", "sys_boot", "sys_nice", "sys_resource", "sys_time", "sys_tty_config", "mknod",
	"lease", "audit_write", "audit_control", "setfcap", "mac_override", "mac_admin", "syslog",
	"wake_alarm", "block_suspend", "audit_read", "perfmon", "bpf", "checkpoint_restore",
};
/* clang-format on */

/* Finds @typed among @names, in either case and with or without @prefix. */
static struct error *find_name(const char *const *names, size_t count, const char *prefix,
			       const char *typed, size_t *index)
{
	struct suggestion nearest = {
		typed + (strncasecmp(typed, prefix, strlen(prefix)) ? 0 : strlen(prefix))
	};

	for (*index = 0; *index < count; ++*index) {
		if (!strcasecmp(names[*index], nearest.typed))
			return NULL;
		suggest_offer(&nearest, names[*index]);
	}
	return suggest_hint(
		&nearest, error_new(ERROR_REQUEST, "no %s* is named \"%s\"", prefix, typed),
		"write a name such as RLIMIT_MEMLOCK or CAP_PERFMON; its prefix may be left out");
}

static struct error *parse_limit(const char *name, const json_t *value, struct privileges *to)
{
	size_t resource;
	struct error *err = find_name(limit_names, RLIMIT_NLIMITS, "RLIMIT_", name, &resource);

	if (err)
		return err;
	to->limited |= BIT(resource);
	to->limits[resource] = RLIM_INFINITY;
	if (json_is_string(value) && !strcmp(json_string_value(value), "unlimited"))
		return NULL;
	return number_from_json_size(value, &to->limits[resource]);
}

static struct error *parse_limits(const json_t *value, void *field)
{
	const char *name;
	json_t *limit;

	if (!json_is_object(value))
		return json_expected(value, "an object such as {\"memlock\": \"64K\"}");
	json_object_foreach((json_t *)value, name, limit) {
		struct error *err = parse_limit(name, limit, field);

		if (err)
			return error_in_key(err, name);
	}
	return NULL;
}

static struct error *parse_capabilities(const json_t *value, void *field)
{
	struct privileges *to = field;

	if (!json_is_array(value))
		return json_expected(value, "an array such as [\"CAP_PERFMON\"]");
	to->has_capabilities = true;
	for (size_t i = 0, bit = 0; i < json_array_size(value); i++) {
		const char *name = "";
		struct error *err = key_text(json_array_get(value, i), &name);

		if (!err)
			err = find_name(capability_names, ARRAY_SIZE(capability_names), "CAP_",
					name, &bit);
		if (err)
			return error_in_index(err, i);
		to->capabilities |= BIT(bit);
	}
	return NULL;
}

struct error *setup_vet_sysctl_name(const char *name)
{
	if (strchr(name, '.') && !strchr(name, '/'))
		return NULL;
	return error_hint(error_new(ERROR_REQUEST, "this is no sysctl's name"),
			  "write it as for sysctl(8): kernel.nmi_watchdog");
}

static struct error *parse_sysctls(const json_t *value, void *field)
{
	const char *name;
	json_t *level;

	if (!json_is_object(value))
		return json_expected(value,
				     "an object such as {\"kernel.perf_event_paranoid\": 1}");
	json_object_foreach((json_t *)value, name, level) {
		struct error *err = setup_vet_sysctl_name(name);

		if (!err && !json_is_integer(level) && !json_is_string(level))
			err = json_expected(level, "a number or a string");
		if (err)
			return error_in_key(err, name);
	}
	return key_any(value, field);
}

#define VALUES_BY_NAME "'type': 'object', 'additionalProperties': {'type': ['integer', 'string']}"

const struct key setup_keys[] = {
	{ "rlimit", parse_limits, offsetof(struct setup, privileges), VALUES_BY_NAME,
	  "Soft and hard limits, such as {\"memlock\": \"64K\", \"nofile\": 64}." },
	{ "capabilities", parse_capabilities, offsetof(struct setup, privileges),
	  "'type': 'array', 'items': {'type': 'string'}",
	  "The only capabilities that the run has, such as [\"CAP_PERFMON\"]." },
	{ "sysctl", parse_sysctls, offsetof(struct setup, sysctl), VALUES_BY_NAME,
	  "Sysctls to set during the run. The check then runs only under --kernel." },
	{ NULL }
};

bool setup_needs_root(const struct setup *setup)
{
	const struct privileges *wanted = &setup->privileges;
	struct rlimit own;

	for (int resource = 0; resource < RLIMIT_NLIMITS; resource++)
		if (!getrlimit(resource, &own) && wanted->limits[resource] > own.rlim_max)
			return true;
	return wanted->has_capabilities || setup->sysctl;
}

struct error *setup_set_sysctls(const json_t *values, json_t *before)
{
	const char *name;
	json_t *value;

	json_object_foreach((json_t *)values, name, value) {
		AUTO_FREE char *old = limits_sysctl(name);
		AUTO_FREE char *text = json_is_string(value)
					       ? mem_strdup(json_string_value(value))
					       : mem_printf("%lld", json_integer_value(value));

		if (!limits_set_sysctl(name, text))
			return error_errno(ERROR_SYSTEM, errno, "cannot set %s to %s", name, text);
		json_array_append_new(before, json_pack("[ss]", name, old ?: ""));
	}
	return NULL;
}

void setup_restore_sysctls(const json_t *before)
{
	const char *name, *value;

	for (size_t i = json_array_size(before); i--;)
		if (!json_unpack(json_array_get(before, i), "[ss]", &name, &value))
			limits_set_sysctl(name, value);
}

void setup_append_shell(char **command, const struct setup *setup, const struct user *user)
{
	const struct privileges *given = &setup->privileges;
	AUTO_FREE char *capabilities = mem_strdup("-all");

	mem_append(command, "%s", given->limited ? "prlimit " : "");
	for (int resource = 0; resource < RLIMIT_NLIMITS; resource++)
		if (given->limited & BIT(resource))
			mem_append(command, "--%s=%llu ", limit_names[resource],
				   given->limits[resource]);
	mem_append(command, "%s", user || given->has_capabilities ? "setpriv " : "");
	if (user)
		mem_append(command, "--reuid=%u --regid=%u --clear-groups ", user->uid, user->gid);
	for (size_t bit = 0; bit < ARRAY_SIZE(capability_names); bit++)
		if (given->capabilities & BIT(bit))
			mem_append(&capabilities, ",+%s", capability_names[bit]);
	if (given->has_capabilities)
		mem_append(command, "--securebits=+noroot --inh-caps=%s --ambient-caps=%s ",
			   capabilities, capabilities);
}
