#include "lib/check/requires.h"

#include <sys/utsname.h>

#include "lib/base/file.h"
#include "lib/check/version.h"
#include "lib/host/pmu.h"
#include "lib/host/procfs.h"
#include "lib/json/jsonw.h"
#include "lib/process/job.h"

/* Generous, since a glob may open every tracepoint. */
#define EXPLAIN_TIMEOUT (120 * NS_PER_SECOND)

/* The ID register of QEMU's "-cpu max" on arm64. Its maker's code, 0, is reserved for software. */
#define QEMU_MAX_MIDR "0x00000000000f0510"

/* Item @i of an array of names, or of one name alone. Null after the last. */
static const char *name_at(const json_t *names, size_t i)
{
	return json_string_value(json_is_string(names) && !i ? names : json_array_get(names, i));
}

static const char *member(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static char *unmet_arch(const json_t *names, const char *machine)
{
	AUTO_FREE char *wanted = NULL;
	const char *name;

	for (size_t i = 0; (name = name_at(names, i)); i++) {
		if (!strcmp(name, machine))
			return NULL;
		mem_append(&wanted, "%s%s", i ? " or " : "", name);
	}
	return wanted ? mem_printf("needs arch %s, not %s", wanted, machine) : NULL;
}

/* @name is for the reason, and @path is below /proc/sys. */
static char *unmet_level(const char *name, const char *path, const json_t *wanted)
{
	AUTO_FREE char *level = file_read_line(PROCFS "/sys/%s", path);
	AUTO_FREE char *range = json_is_string(wanted)
					? mem_strdup(json_string_value(wanted))
					: mem_printf("=%lld", json_integer_value(wanted));

	if (level && version_matches(level, range))
		return NULL;
	return mem_printf("needs %s%s, not %s", name, range, level ? level : "none");
}

static char *unmet_sysctls(const json_t *levels)
{
	const char *name;
	json_t *wanted;
	char *reason;

	json_object_foreach((json_t *)levels, name, wanted) {
		AUTO_FREE char *path = mem_strdup(name);

		for (char *dot = path; (dot = strchr(dot, '.'));)
			*dot = '/';
		if ((reason = unmet_level(name, path, wanted)))
			return reason;
	}
	return NULL;
}

static bool is_emulated_cpu(void)
{
	AUTO_FREE char *id =
		file_read_line("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1");

	return id && !strcmp(id, QEMU_MAX_MIDR);
}

/* With several kinds of core, an event would count only while its task was on one of them. */
static char *unmet_pmu(enum required_pmu wanted)
{
	AUTO_STRINGS struct strings cores = { 0 };

	if (wanted == REQUIRES_NO_PMU)
		return NULL;
	pmu_list_cores(PMU_ROOT, &cores);
	if (!cores.count)
		return mem_strdup("needs a hardware PMU, and this machine has none");
	if (cores.count > 1)
		return mem_printf("needs one PMU for all CPUs, not %s beside %s", cores.items[0],
				  cores.items[1]);
	if (wanted == REQUIRES_EMULATED_PMU && !is_emulated_cpu())
		return mem_strdup("needs the exact PMU that QEMU emulates for arm64");
	return NULL;
}

/*
 * The error with which @event does not open, or JSON null if it does. Anything
 * but a plain refusal counts as opening: a check that then fails says more than a skip.
 */
static json_t *try_event(const struct programs *programs, const char *event, const char *program)
{
	struct job job = {
		.argv = (const char *[]){ programs->self, "explain", "-e", event, "--", program,
					  NULL },
		.timeout = EXPLAIN_TIMEOUT,
		.first_on_path = programs->first_on_path,
	};
	AUTO_JOB_RESULT struct job_result result = { 0 };
	AUTO_ERROR struct error *err = job_run(&job, &result);

	if (err || result.end != JOB_EXITED || !result.status)
		return json_null();

	AUTO_JSON json_t *answer = json_loads(result.out.start, 0, NULL);
	json_t *error = json_object_get(answer, "error");
	bool is_refusal = result.status == ERROR_REQUEST || result.status == ERROR_SYSTEM;

	return is_refusal && member(error, "message") ? json_incref(error) : json_null();
}

/* Whether the name itself was not understood, as against an event that the kernel refuses. */
static bool is_unknown_name(const json_t *error)
{
	const char *stage = member(error, "stage");

	return stage && !strcmp(stage, error_stage_name(STAGE_REQUEST));
}

/* Tries each event once for each program, since mem:SYMBOL finds its symbol there. */
static const json_t *event_error(const char *name, const char *program,
				 const struct programs *programs, json_t *known,
				 struct warnings *warnings)
{
	AUTO_FREE char *key = mem_printf("%s -- %s", name, program);
	json_t *error = json_object_get(known, key);

	if (error)
		return error;
	error = try_event(programs, name, program);
	json_object_set_new(known, key, error);
	if (is_unknown_name(error))
		error_hint(warnings_add(warnings, "skipped for a name in requires.events: %s",
					member(error, "message")),
			   "%s", member(error, "hint") ?: "");
	return error;
}

/* All are tried, so that an event that is missing does not hide one that is misspelt. */
static char *unmet_events(const struct check *check, const struct programs *programs, json_t *known,
			  struct warnings *warnings)
{
	const char *program = name_at(json_object_get(check->request, "command"), 0) ?: "true";
	const char *name;
	char *reason = NULL;

	for (size_t i = 0; (name = name_at(check->requires.events, i)); i++) {
		const json_t *error = event_error(name, program, programs, known, warnings);
		const char *hint = is_unknown_name(error) ? member(error, "hint") : NULL;

		if (reason || json_is_null(error))
			continue;
		reason = mem_printf("needs the event %s: %s", name, member(error, "message"));
		if (hint && *hint)
			mem_append(&reason, "; %s", hint);
	}
	return reason;
}

char *requires_unmet(const struct check *check, const struct programs *programs, json_t *known,
		     struct warnings *warnings)
{
	const struct requirements *requires = &check->requires;
	struct utsname host = { 0 };
	long cpus = sysconf(_SC_NPROCESSORS_ONLN);
	char *reason;

	uname(&host);
	if (requires->root && geteuid())
		return mem_strdup("needs root");
	if (requires->kernel && !version_matches(host.release, requires->kernel))
		return mem_printf("needs kernel %s, not %s", requires->kernel, host.release);
	if (requires->cpus > (u64)cpus)
		return mem_printf("needs %llu CPUs, not %ld", requires->cpus, cpus);
	reason = unmet_pmu(requires->pmu) ?: unmet_arch(requires->arch, host.machine);
	if (!reason && requires->paranoid)
		reason = unmet_level("perf_event_paranoid", "kernel/perf_event_paranoid",
				     requires->paranoid);
	return reason ?: unmet_sysctls(requires->sysctl) ?: unmet_events(check, programs, known, warnings);
}
