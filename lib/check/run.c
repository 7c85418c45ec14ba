#include "lib/check/run.h"

#include <ctype.h>
#include <stdio.h>

#include "lib/base/utf8.h"
#include "lib/json/jsonw.h"

static void append_quoted(char **command, const char *text)
{
	mem_append(command, "'");
	for (const char *p; (p = strchr(text, '\'')); text = p + 1)
		mem_append(command, "%.*s'\\''", (int)(p - text), text);
	mem_append(command, "%s'", text);
}

/* A TAP comment cannot hold control characters, so write @text as a call of printf %b. */
static void append_printed(char **command, const char *text)
{
	AUTO_FREE char *escaped = mem_alloc(strlen(text) * strlen("\\0000") + 1);
	char *out = escaped;

	for (; *text; text++) {
		if (*text == '\n')
			out = stpcpy(out, "\\n");
		else if (*text == '\\' || !isprint((u8)*text))
			out += sprintf(out, "\\0%03o", (u8)*text);
		else
			*out++ = *text;
	}
	mem_append(command, "\"$(printf %%b ");
	append_quoted(command, escaped);
	mem_append(command, ")\"");
}

void shell_append_word(char **command, const char *text)
{
	AUTO_FREE char *printable = utf8_printable(bytes_of(text));
	bool is_plain = *text;

	for (const char *p = text; *p; p++)
		is_plain &= isalnum((u8)*p) || strchr("/._-+", *p);
	if (is_plain)
		mem_append(command, "%s", text);
	else if (strcmp(printable, text))
		append_printed(command, text);
	else
		append_quoted(command, text);
}

static char *shell_command(const char *request, const struct programs *programs,
			   const struct setup *setup, const struct user *user)
{
	char *command = mem_strdup("printf %s ");

	shell_append_word(&command, request);
	mem_append(&command, " | ");
	if (programs->first_on_path) {
		mem_append(&command, "PATH=");
		shell_append_word(&command, programs->first_on_path);
		mem_append(&command, ":$PATH ");
	}
	setup_append_shell(&command, setup, user);
	shell_append_word(&command, programs->self);
	mem_append(&command, " --meta");
	return command;
}

/* Every output line begins with its "type" key, so the line need not be parsed. */
static bool has_type(const char *line, const char *type)
{
	static const char opening[] = "{\"type\":\"";

	return !strncmp(line, opening, strlen(opening)) &&
	       !strncmp(line + strlen(opening), type, strlen(type));
}

/* jansson refuses an integer of 2^63 or more, so such an integer is read as a string. */
static json_t *parse_line(const char *line, size_t size)
{
	json_error_t failure;
	json_t *json = json_loadb(line, size, 0, &failure);

	if (json || json_error_code(&failure) != json_error_numeric_overflow)
		return json;

	int end = failure.position, start = end;

	while (isdigit((u8)line[start - 1]))
		start--;

	AUTO_FREE char *quoted = mem_printf("%.*s\"%.*s\"%.*s", start, line, end - start,
					    line + start, (int)size - end, line + end);

	return parse_line(quoted, strlen(quoted));
}

static void keep_first(json_t **record, const char *line, size_t size)
{
	AUTO_JSON json_t *json = *record ? NULL : parse_line(line, size);

	if (json)
		*record = json_incref(json_object_get(json, "record"));
}

/* A step prints a line for each fd and round. Keep the first unmet line, or else the first. */
static void keep_step(struct check_run *run, const char *line, size_t size)
{
	AUTO_JSON json_t *record = NULL;
	json_t *inner;
	size_t i;

	keep_first(&record, line, size);

	AUTO_FREE char *number =
		mem_printf("%.0f", json_number_value(json_object_get(record, "step")));

	json_array_foreach(json_object_get(record, "inner"), i, inner)
		mem_append(&number, ".%.0f", json_number_value(inner));

	const json_t *kept = json_object_get(run->steps, number);
	bool is_unmet = json_object_get(record, "unmet");

	run->has_unmet_step |= is_unmet;
	if (!kept || (is_unmet && !json_object_get(kept, "unmet")))
		json_object_set(run->steps, number, record);
}

static void read_lines(struct check_run *run)
{
	run->steps = json_object();
	for (const char *line = run->job.out.start, *end; (end = strchr(line, '\n'));
	     line = end + 1) {
		if (has_type(line, "PERF2JSON_ERROR\""))
			keep_first(&run->error, line, end - line);
		else if (has_type(line, "PERF2JSON_SUMMARY\""))
			keep_first(&run->summary, line, end - line);
		else if (has_type(line, "PERF2JSON_STEP\""))
			keep_step(run, line, end - line);
	}
}

static struct error *run_as_user(const struct check *check, const struct programs *programs,
				 struct job job, struct job_result *result)
{
	AUTO_FREE char *copies = NULL;
	struct error *err = programs_copy_for(programs, job.user, check->request, &copies);

	if (err)
		return err;

	AUTO_FREE char *program = mem_printf("%s/perf2json", copies);
	AUTO_FREE char *events = mem_printf("%s/events", copies);

	job.argv = (const char *[]){ program, "--meta", access(events, F_OK) ? NULL : "--tracefs",
				     copies, NULL };
	job.first_on_path = job.scratch = copies;
	return job_run(&job, result);
}

struct error *check_run(const struct check *check, const struct programs *programs,
			const struct user *user, struct check_run *run)
{
	AUTO_FREE char *request = json_dumps(check->request, JSON_COMPACT);
	struct job job = {
		.argv = (const char *[]){ programs->self, "--meta", NULL },
		.input = bytes_of(request),
		.timeout = check->timeout,
		.first_on_path = programs->first_on_path,
		.user = user,
		.privileges = &check->setup.privileges,
	};
	AUTO_JSON json_t *sysctls = json_array();
	struct error *err = setup_set_sysctls(check->setup.sysctl, sysctls);

	if (!err)
		err = user ? run_as_user(check, programs, job, &run->job)
			   : job_run(&job, &run->job);
	setup_restore_sysctls(sysctls);
	if (err)
		return err;
	run->end = job_describe_end(&job, &run->job);
	read_lines(run);
	run->shell_command = shell_command(request, programs, &check->setup, user);
	return NULL;
}

void check_run_free(struct check_run *run)
{
	job_result_free(&run->job);
	free(run->end);
	json_decref(run->error);
	json_decref(run->summary);
	json_decref(run->steps);
	free(run->shell_command);
}
