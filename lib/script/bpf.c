#include "lib/script/bpf.h"

#include <string.h>

#ifdef WITHOUT_LIBBPF

struct error *bpf_load_steps(struct runner_setup *setup, const struct plan *plan UNUSED)
{
	if (!setup->script->has[STEP_bpf])
		return NULL;
	return error_hint(error_new(ERROR_SYSTEM, "this perf2json was built without libbpf"),
			  "a bpf step needs a build with it");
}

#else

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include "lib/btf/libbpf.h"

struct objects {
	struct loaded_object {
		const char *path;
		struct bpf_object *object;
	} * items;
	size_t count;
};

static void objects_free(struct objects *objects)
{
	for (size_t i = 0; i < objects->count; i++)
		bpf_object__close(objects->items[i].object);
	free(objects->items);
}

static struct error *refused(const char *program)
{
	int code = errno;

	return error_hint(error_errno(ERROR_SYSTEM, code,
				      "the kernel will not load the BPF program %s", program),
			  code == EPERM ? "run as root, or with CAP_BPF and CAP_PERFMON"
					: "`bpftool -d prog load` shows the verifier's reasons");
}

/*
 * Loads the program "keep" or "drop". SET_BPF accepts only the program type that suits the event.
 */
static int load_verdict(const struct planned *p, bool keeps)
{
	const struct bpf_insn code[] = { { BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0, .imm = keeps },
					 { BPF_JMP | BPF_EXIT } };
	enum bpf_prog_type type = BPF_PROG_TYPE_PERF_EVENT;

	if (p->event->probe != PROBE_NONE)
		type = BPF_PROG_TYPE_KPROBE;
	else if (p->attr.type == PERF_TYPE_TRACEPOINT)
		type = BPF_PROG_TYPE_TRACEPOINT;
	return bpf_prog_load(type, keeps ? "keep" : "drop", "", code, ARRAY_SIZE(code), NULL);
}

static struct error *load_object(struct objects *objects, const char *path,
				 struct bpf_object **object)
{
	for (size_t i = 0; i < objects->count; i++)
		if ((*object = objects->items[i].object) && !strcmp(objects->items[i].path, path))
			return NULL;
	*object = null_if_failed(bpf_object__open_file(path, NULL));
	if (!*object)
		return error_hint(error_new(ERROR_REQUEST, "%s is not a BPF object", path),
				  "compile one with clang -O2 -g -target bpf -c");
	*MEM_PUSH(objects->items, objects->count) = (struct loaded_object){ path, *object };
	return bpf_object__load(*object) ? refused(path) : NULL;
}

/*
 * Gives the step the map that it names, or else the first program in the object file. The step gets
 * a duplicate of the fd, which stays open after the object is closed.
 */
static struct error *take_from_object(struct objects *objects, const struct step *step,
				      struct runner_step *loaded)
{
	struct bpf_object *object = NULL;
	struct error *err = load_object(objects, step->text, &object);

	if (err)
		return err;

	const struct bpf_program *program = bpf_object__next_program(object, NULL);
	const struct bpf_map *map =
		step->map ? bpf_object__find_map_by_name(object, step->map) : NULL;

	if (step->map && (!map || bpf_map__type(map) != BPF_MAP_TYPE_PERF_EVENT_ARRAY))
		return error_in_key(error_new(ERROR_REQUEST,
					      "%s has no perf event array named \"%s\"", step->text,
					      step->map),
				    "map");
	if (!map && !program)
		return error_new(ERROR_REQUEST, "%s has no program", step->text);
	loaded->fd = fcntl(map ? bpf_map__fd(map) : bpf_program__fd(program), F_DUPFD_CLOEXEC, 0);
	loaded->keys = map ? bpf_map__max_entries(map) : 0;
	return NULL;
}

static struct error *load(struct objects *objects, const struct step *step, const struct planned *p,
			  struct runner_step *loaded)
{
	bool keeps = !strcmp(step->text, "keep"), is_verdict = keeps || !strcmp(step->text, "drop");
	struct statfs mount = { 0 };

	if (!is_verdict && statfs(step->text, &mount))
		return error_hint(
			error_errno(ERROR_REQUEST, errno, "cannot read %s", step->text),
			"give \"keep\", \"drop\", or the path of an object or a pinned program");
	if (!is_verdict && (u32)mount.f_type != BPF_FS_MAGIC)
		return take_from_object(objects, step, loaded);
	if (step->map)
		return error_new(ERROR_REQUEST, "only an object has maps, and %s is none",
				 step->text);
	loaded->fd = is_verdict ? load_verdict(p, keeps) : bpf_obj_get(step->text);
	return NULL;
}

struct error *bpf_load_steps(struct runner_setup *setup, const struct plan *plan)
{
	AUTO(objects_free) struct objects objects = { 0 };
	const struct script *script = setup->script;

	if (script->has[STEP_bpf])
		libbpf_set_print(NULL);
	for (size_t i = 0; i < script->count; i++) {
		const struct step *step = &script->steps[i];
		struct runner_step *loaded = &setup->steps[i];
		u32 type_and_id[2] = { 0 }, size = sizeof(type_and_id); /* of a program or a map */

		if (step->id != STEP_bpf)
			continue;

		struct error *err = load(&objects, step, &plan->events[step->event], loaded);

		if (!err &&
		    (loaded->fd < 0 || bpf_obj_get_info_by_fd(loaded->fd, type_and_id, &size)))
			err = error_stage(refused(step->text), STAGE_STEP);
		if (err)
			return step_blame(err, script, i);
		loaded->id = type_and_id[1];
	}
	return NULL;
}

#endif
