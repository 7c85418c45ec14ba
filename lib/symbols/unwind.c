#include "lib/symbols/unwind.h"

#include "lib/symbols/dso_tables.h"

static bool stop(struct unwinding *walk, const char *cut)
{
	walk->cut = cut;
	return false;
}

/* A call can be the last instruction of its mapping, as of its function. */
static bool find_code(struct unwinding *walk)
{
	u64 address = unwinding_address(walk) - !walk->state.interrupted;
	const struct range *last = walk->range;

	if (!last || address < last->start || address >= last->end)
		walk->range = walk->process ? ranges_find(&walk->process->mappings, address) : NULL;
	return walk->range;
}

static const struct frame_rules *find_rules(struct unwinding *walk)
{
	struct dso *mapped = (struct dso *)walk->range->owner;
	struct dso *dso = dsos_load(walk->dsos, mapped);

	walk->cut = "tables";
	if (dso->tables)
		return dso_rules(dso, range_offset(walk->range, unwinding_address(walk)),
				 !walk->state.interrupted);
	if (mapped->kind == DSO_ANONYMOUS || mapped->kind == DSO_MEMFD)
		return walk->state.abi->frame_pointer;
	if (mapped->kind != DSO_SPECIAL || !strcmp(mapped->path, "[vdso]"))
		walk->cut = "file";
	return NULL;
}

/* A return probe leaves the address of the kernel's [uprobes] page in place of the caller's. */
static bool can_be_caller(const struct dso *dso)
{
	return dso->kind != DSO_SPECIAL || strcmp(dso->path, "[uprobes]");
}

bool unwinding_next(struct unwinding *walk)
{
	if (!walk->depth && !find_code(walk))
		return stop(walk, "file");

	const struct frame_rules *rules = find_rules(walk);

	if (!rules)
		return false;
	switch (frame_step(&walk->state, rules)) {
	case FRAME_OUTERMOST:
		return stop(walk, NULL);
	case FRAME_NO_STACK:
		return stop(walk, "stack");
	case FRAME_BAD_RULES:
		return stop(walk, "tables");
	case FRAME_CALLER:
		break;
	}
	if (!find_code(walk) || !can_be_caller((const struct dso *)walk->range->owner))
		return stop(walk, "tables");
	return ++walk->depth < UNWIND_DEPTH_MAX || stop(walk, "depth");
}
