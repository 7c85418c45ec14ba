#include "lib/check/requires.h"

#include <sys/utsname.h>

#include "lib/check/version.h"
#include "lib/host/cpus.h"
#include "lib/host/in_guest.h"
#include "lib/host/limits.h"
#include "lib/host/pmu.h"
#include "lib/json/jsonw.h"
#include "lib/process/job.h"

/* Generous, since a glob may open every tracepoint. */
#define EXPLAIN_TIMEOUT (120 * NS_PER_SECOND)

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

/* @name is what the reason to skip calls @sysctl. */
static char *unmet_level(const char *name, const char *sysctl, const json_t *wanted)
{
	AUTO_FREE char *level = limits_sysctl(sysctl);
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

	json_object_foreach((json_t *)levels, name, wanted)
		if ((reason = unmet_level(name, name, wanted)))
			return reason;
	return NULL;
}

/* A hybrid CPU does not qualify: an event counts only while its task is on one kind of core. */
static char *unmet_pmu(enum required_pmu wanted)
{
	AUTO_STRINGS struct strings cores = { 0 };

	if (wanted == REQUIRES_NO_PMU)
		return NULL;
	if (wanted == REQUIRES_MOCK_PMU)
		return pmu_type(PMU_ROOT, "mock_trace", &(u32){ 0 })
			       ? NULL
			       : mem_strdup("needs the module mock_pmu.ko, from perf2json's tests");
	pmu_list_cores(PMU_ROOT, &cores);
	if (!cores.count)
		return mem_strdup("needs a hardware PMU, and this machine has none");
	if (cores.count > 1)
		return mem_printf("needs one PMU for all CPUs, not %s beside %s", cores.items[0],
				  cores.items[1]);
	if (wanted == REQUIRES_EMULATED_PMU && !cpus_are_qemu_arm64())
		return mem_strdup("needs the exact PMU that QEMU emulates for arm64");
	return NULL;
}

/*
 * The error with which `perf2json explain` refuses @event, or JSON null. A crash or a timeout of
 * explain also gives null, so that the check runs and fails instead of being skipped.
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

/* Caches the answer by event and program, since mem:SYMBOL looks its symbol up in the program. */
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

/* Tries every event, so that a missing event does not hide the warning for a misspelt one. */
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

const char *requires_todo(const struct todo *todo)
{
	struct utsname host = { 0 };

	uname(&host);
	return !todo->kernel || version_matches(host.release, todo->kernel) ? todo->why : NULL;
}

char *requires_unmet(const struct check *check, const struct programs *programs, json_t *known,
		     struct warnings *warnings)
{
	const struct requirements *requires = &check->requires;
	struct utsname host = { 0 };
	long cpus = sysconf(_SC_NPROCESSORS_ONLN);
	char *reason;

	uname(&host);
	if (requires->guest && !in_guest())
		return mem_strdup("needs a guest; add --kernel IMAGE");
	if ((requires->root || setup_needs_root(&check->setup)) && geteuid())
		return mem_strdup("needs root");
	if (requires->kernel && !version_matches(host.release, requires->kernel))
		return mem_printf("needs kernel %s, not %s", requires->kernel, host.release);
	if (requires->cpus > (u64)cpus)
		return mem_printf("needs %llu CPUs, not %ld", requires->cpus, cpus);
	reason = unmet_pmu(requires->pmu) ?: unmet_arch(requires->arch, host.machine);
	if (!reason && requires->paranoid)
		reason = unmet_level("perf_event_paranoid", "kernel.perf_event_paranoid",
				     requires->paranoid);
	return reason ?: unmet_sysctls(requires->sysctl) ?: unmet_events(check, programs, known, warnings);
}
