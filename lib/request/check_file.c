#include "lib/request/check_file.h"

#include <libgen.h>
#include <sys/stat.h>

#include "lib/host/in_guest.h"
#include "lib/json/jsonw.h"

/* The keys of lib/check/schema.c. */
static const char *const check_keys[] = { "title", "requires", "expect", "todo",      "setup",
					  "user",  "timeout",  "status", "allow_loss" };

static bool has_expectation(const json_t *json)
{
	for (size_t i = 0; i < json_array_size(json); i++)
		if (has_expectation(json_array_get(json, i)))
			return true;
	return json_is_object(json) && (json_object_get(json, "expect") ||
					has_expectation(json_object_get(json, "steps")) ||
					has_expectation(json_object_get(json, "handler")));
}

bool check_file_needs_guest(const json_t *document)
{
	const json_t *guest = json_object_get(json_object_get(document, "requires"), "guest");
	bool is_off = !guest || json_is_false(guest) ||
		      (json_is_number(guest) && !json_number_value(guest));

	return !is_off ||
	       json_object_size(json_object_get(json_object_get(document, "setup"), "sysctl"));
}

void check_file_find_command(json_t *request, const char *path)
{
	const json_t *command = json_object_get(request, "command");
	const char *name = json_string_value(json_array_get(command, 0));
	AUTO_FREE char *file = path && name && *name != '/' ? realpath(path, NULL) : NULL;
	AUTO_FREE char *beside = file ? mem_printf("%s/%s", dirname(file), name) : NULL;
	struct stat status;

	if (!beside || stat(beside, &status) || !S_ISREG(status.st_mode) || access(beside, X_OK))
		return;

	json_t *found = json_copy((json_t *)command); /* variants may share the array */

	json_array_set_new(found, 0, json_string(beside));
	json_object_set_new(request, "command", found);
}

struct error *check_file_to_request(const json_t *values, const char *path, bool will_run,
				    struct warnings *warnings)
{
	json_t *document = json_array_get(values, 0);

	if (!has_expectation(values) || json_object_get(document, "matrix"))
		return NULL;
	if (json_array_size(values) > 1 || json_is_array(document))
		return error_hint(
			error_new(ERROR_REQUEST, "a run takes one check, not a list of checks"),
			"give the file to `perf2json check`, or pick one check with jq");
	if (will_run && check_file_needs_guest(document) && !in_guest())
		return error_hint(error_new(ERROR_REQUEST, "this check runs only in a guest"),
				  "add --kernel IMAGE");
	if (json_object_get(document, "user") || json_object_get(document, "setup"))
		error_hint(warnings_add(warnings,
					"only `perf2json check` applies \"user\" and \"setup\""),
			   "this run has the caller's privileges and limits");
	for (size_t i = 0; i < ARRAY_SIZE(check_keys); i++)
		json_object_del(document, check_keys[i]);
	check_file_find_command(document, path);
	return NULL;
}
