/*
 * The survey opens each setting (settings.h), alone and in pairs, on each kind of event, as root
 * and as a user. Some variants may harm a kernel, so the survey runs only under --kernel.
 *
 *	atlas-survey			prints the kernel's answers, as atlas/page.py reads them
 *	atlas-survey request KIND	prints root's variants of one kind as a request's matrix
 *
 * Without an argument it makes the calls itself, since `explain` also plans each variant and
 * looks for the cause of each refusal, which takes minutes on an emulated CPU.
 */
#include <errno.h>
#include <stdio.h>
#include <sys/utsname.h>

#include "atlas/settings.h"
#include "lib/host/in_guest.h"
#include "lib/host/kallsyms.h"
#include "lib/host/perf_call.h"
#include "lib/host/pmu.h"
#include "lib/host/processes.h"
#include "lib/host/procfs.h"
#include "lib/host/tracefs.h"
#include "lib/output/console.h"
#include "lib/output/output.h"
#include "lib/process/closer.h"
#include "lib/process/privileges.h"
#include "lib/request/attr_json.h"

#define TRACEPOINT "syscalls:sys_enter_lseek"

/*
 * The function for the survey's kprobes. It is never called once the kernel has booted, and is
 * among the first lines of kallsyms.
 */
#define KPROBED_FUNCTION "do_one_initcall"

struct kind {
	const char *name;
	struct perf_call call;
	bool is_probe; /* slow to open and to close, so it gets no pairs */
};

struct survey {
	struct settings settings;
	struct kind *kinds;
	size_t kind_count;
	struct numbers probes; /* fds that are left for closer_close() */
	struct output out;
};

static struct kind *add_kind(struct survey *survey, const char *name, u32 type, u64 config)
{
	struct kind *kind = MEM_PUSH(survey->kinds, survey->kind_count);

	kind->name = name;
	kind->call = (struct perf_call){ .attr = { .type = type,
						   .size = ATTR_SIZE_MAX,
						   .config = config,
						   .sample_period = 1000000,
						   .sample_type = PERF_SAMPLE_TID,
						   .flags = ATTR_DISABLED },
					 .cpu = -1,
					 .group_fd = -1 };
	return kind;
}

static void add_task_kinds(struct survey *survey)
{
	struct attr *attr =
		&add_kind(survey, "counter", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS)
			 ->call.attr;

	attr->sample_period = attr->sample_type = 0;
	add_kind(survey, "software", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);
	add_kind(survey, "clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
	attr = &add_kind(survey, "breakpoint", PERF_TYPE_BREAKPOINT, 0)->call.attr;
	attr->bp_type = HW_BREAKPOINT_W;
	attr->config1 = 0x10000;
	attr->config2 = sizeof(u64);
	add_kind(survey, "tracepoint", PERF_TYPE_TRACEPOINT, 0);
}

/* Sets the tracepoint's id, and adds the kinds that need more than an attr: cpu-wide and probes. */
static struct error *add_machine_kinds(struct survey *survey)
{
	AUTO_TRACEFS struct tracefs *fs = tracefs_new(NULL);
	struct error *err =
		tracefs_id(fs, TRACEPOINT, &survey->kinds[survey->kind_count - 1].call.attr.config);
	struct kind *kind =
		add_kind(survey, "cpu-wide", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);
	u32 type;

	kind->call.pid = -1;
	kind->call.cpu = 0;
	if (pmu_type(PMU_ROOT, "kprobe", &type)) {
		kind = add_kind(survey, "kprobe", type, 0);
		kind->is_probe = true;
		kind->call.attr.config2 = kallsyms_address(PROCFS, KPROBED_FUNCTION);
	}

	/* The offset is inside the ELF header, which no program executes. */
	if (pmu_type(PMU_ROOT, "uprobe", &type)) {
		kind = add_kind(survey, "uprobe", type, 0);
		kind->is_probe = true;
		kind->call.probe_text = PROCESSES_OWN_PROGRAM;
		kind->call.attr.config2 = sizeof(u64);
	}
	return err;
}

static bool make_variant(const struct kind *kind, const struct setting *first,
			 const struct setting *second, struct perf_call *call)
{
	*call = kind->call;
	return (first == second || (first->is_paired && second->is_paired && !kind->is_probe)) &&
	       settings_apply(first, second, &call->attr);
}

static void write_answer(struct survey *survey, const struct kind *kind,
			 const struct perf_call *call)
{
	int fd = perf_open(call);

	if (fd >= 0 && kind->is_probe)
		numbers_add(&survey->probes, fd);
	else if (fd >= 0)
		close(fd);
	jsonw_string(&survey->out.w, fd < 0 ? error_code_name(-fd) : "");
}

/*
 * A line has the answer for the kind by itself, and a row for each setting. A row has the answers
 * for that setting alone, and then with each later setting. An answer is the errno's name, "" if
 * the event opens, or null if there is no such variant.
 */
static void survey_kind(struct survey *survey, const struct kind *kind, const char *user)
{
	const struct setting *end = survey->settings.items + survey->settings.count;
	struct buffer *w = &survey->out.w;
	struct perf_call call;

	buffer_printf(w, "{\"user\":\"%s\",\"kind\":\"%s\",\"plain\":", user, kind->name);
	write_answer(survey, kind, &kind->call);
	buffer_literal(w, "\"rows\":[");
	for (const struct setting *first = survey->settings.items; first < end; first++) {
		jsonw_open(w, '[');
		for (const struct setting *second = first; second < end; second++) {
			if (make_variant(kind, first, second, &call))
				write_answer(survey, kind, &call);
			else
				buffer_literal(w, "null,");
			if (!first->is_paired || kind->is_probe)
				break;
		}
		jsonw_close(w, ']');
	}
	jsonw_close(w, ']');
	jsonw_end_line(w);
	output_flush(&survey->out);
}

static void write_header(struct survey *survey)
{
	AUTO_JSON json_t *header = NULL;
	json_t *names = json_array();
	struct utsname host;

	for (size_t i = 0; i < survey->settings.count; i++)
		json_array_append_new(names, json_string(survey->settings.items[i].name));
	uname(&host);
	header = json_pack("{ss so}", "release", host.release, "settings", names);
	jsonw_line(&survey->out.w, header);
}

/*
 * The kernel patches its code for the first and the last event of a kind, and allocates for the
 * first that has callchains. Both are slow, so one event of the kind, with callchains, stays open
 * until the process ends.
 */
static void hold_open(const struct kind *kind)
{
	struct perf_call call = kind->call;

	call.attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	if (!kind->is_probe)
		perf_open(&call);
}

static struct error *print_answers(struct survey *survey)
{
	static const struct user nobody = { "nobody", 65534, 65534 };

	if (!in_guest())
		return error_hint(error_new(ERROR_REQUEST, "the survey runs only in a guest"),
				  "run make atlas");

	struct error *err = add_machine_kinds(survey);

	if (err)
		return err;
	write_header(survey);
	for (size_t i = 0; i < survey->kind_count; i++) {
		hold_open(&survey->kinds[i]);
		survey_kind(survey, &survey->kinds[i], "root");
	}
	closer_close(&survey->probes);
	if (!privileges_become_user(&(struct privileges){ 0 }, &nobody))
		return error_errno(ERROR_SYSTEM, errno, "cannot become %s", nobody.name);
	for (size_t i = 0; i < survey->kind_count; i++) {
		survey->kinds[i].call.attr.flags |= ATTR_EXCLUDE_KERNEL;
		survey_kind(survey, &survey->kinds[i], "user");
	}
	return NULL;
}

static json_t *variant_attr(const struct attr *attr)
{
	json_t *json = attr_to_json(attr, arch_host());

	if (attr->type == PERF_TYPE_TRACEPOINT)
		json_object_set_new(json, "config", json_string(TRACEPOINT));
	return json;
}

/* The variants are in the order of the answers. */
static struct error *print_request(struct survey *survey, const char *name)
{
	const struct setting *end = survey->settings.items + survey->settings.count;
	const struct kind *kind = survey->kinds;
	struct perf_call call;

	while (strcmp(kind->name, name))
		if (++kind == survey->kinds + survey->kind_count)
			return error_hint(
				error_new(ERROR_REQUEST, "the kind %s has no request", name),
				"name counter, software, clock, breakpoint or tracepoint");

	json_t *attrs = json_array();
	AUTO_JSON json_t *request = json_pack("{sb si s[s] s{so}}", "exact", true, "pages", 1,
					      "command", "true", "matrix", "/attr", attrs);

	for (const struct setting *first = survey->settings.items; first < end; first++)
		for (const struct setting *second = first; second < end; second++)
			if (make_variant(kind, first, second, &call))
				json_array_append_new(attrs, variant_attr(&call.attr));
	jsonw_line(&survey->out.w, request);
	return NULL;
}

int main(int argc, char **argv)
{
	static struct survey survey;
	AUTO_ERROR struct error *err = output_open(&survey.out, NULL, false);

	survey.settings = settings_list();
	add_task_kinds(&survey);
	if (!err && argc == 3 && !strcmp(argv[1], "request"))
		err = print_request(&survey, argv[2]);
	else if (!err && argc > 1)
		err = error_new(ERROR_REQUEST, "usage: %s [request KIND]", argv[0]);
	if (!err && argc == 1)
		err = print_answers(&survey);
	if (!err)
		err = output_close(&survey.out);
	if (err)
		console_report(err);
	return err ? (int)err->kind : 0;
}
