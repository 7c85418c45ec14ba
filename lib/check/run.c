#include "lib/check/run.h"

#include <ctype.h>
#include <stdio.h>

#include "lib/json/jsonw.h"

static void append_quoted(char **command, const char *text)
{
	mem_append(command, "'");
	for (const char *p; (p = strchr(text, '\'')); text = p + 1)
		mem_append(command, "%.*s'\\''", (int)(p - text), text);
	mem_append(command, "%s'", text);
}

/* A TAP comment cannot hold a newline or another control character, so printf makes them. */
static void append_printed(char **command, const char *text)
{
	AUTO_FREE char *escaped = mem_alloc(strlen(text) * strlen("\\0000") + 1);
	char *out = escaped;

	for (; *text; text++) {
		if (*text == '\n')
			out = stpcpy(out, "\\n");
		else if (*text == '\\' || iscntrl((u8)*text))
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
	bool is_plain = *text, has_control = false;

	for (const char *p = text; *p; p++) {
		is_plain &= isalnum((u8)*p) || strchr("/._-+", *p);
		has_control |= iscntrl((u8)*p) != 0;
	}
	if (is_plain)
		mem_append(command, "%s", text);
	else if (has_control)
		append_printed(command, text);
	else
		append_quoted(command, text);
}

static char *shell_command(const char *request, const struct programs *programs,
			   const struct user *user)
{
	char *command = mem_strdup("printf %s ");

	shell_append_word(&command, request);
	mem_append(&command, " | ");
	if (programs->first_on_path) {
		mem_append(&command, "PATH=");
		shell_append_word(&command, programs->first_on_path);
		mem_append(&command, ":$PATH ");
	}
	if (user)
		mem_append(&command, "setpriv --reuid=%u --regid=%u --clear-groups ", user->uid,
			   user->gid);
	shell_append_word(&command, programs->self);
	mem_append(&command, " --meta");
	return command;
}

/* The record of the first line of that type. A line always begins with its type. */
static json_t *find_record(const char *lines, const char *type)
{
	AUTO_FREE char *opening = mem_printf("{\"type\":\"%s\"", type);
	const char *line = strstr(lines, opening);

	while (line && line != lines && line[-1] != '\n')
		line = strstr(line + 1, opening);

	AUTO_JSON json_t *json =
		line ? json_loads(line, JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, NULL)
		     : NULL;

	return json_incref(json_object_get(json, "record"));
}

static struct error *run_as_user(const struct check *check, const struct programs *programs,
				 struct job job, struct job_result *result)
{
	AUTO_FREE char *kit = NULL;
	struct error *err = user_make_kit(job.user, programs, check->request, &kit);

	if (err)
		return err;

	AUTO_FREE char *program = mem_printf("%s/perf2json", kit);
	AUTO_FREE char *events = mem_printf("%s/events", kit);

	job.argv = (const char *[]){ program, "--meta", access(events, F_OK) ? NULL : "--tracefs",
				     kit, NULL };
	job.first_on_path = job.scratch = kit;
	err = job_run(&job, result);
	if (err)
		user_remove_kit(kit);
	return err;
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
	};
	struct error *err =
		user ? run_as_user(check, programs, job, &run->job) : job_run(&job, &run->job);

	if (err)
		return err;
	run->end = job_describe_end(&job, &run->job);
	run->error = find_record(run->job.out.start, "PERF2JSON_ERROR");
	run->summary = find_record(run->job.out.start, "PERF2JSON_SUMMARY");
	run->shell_command = shell_command(request, programs, user);
	return NULL;
}

void check_run_free(struct check_run *run)
{
	job_result_free(&run->job);
	free(run->end);
	json_decref(run->error);
	json_decref(run->summary);
	free(run->shell_command);
}
