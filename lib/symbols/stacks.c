#include "lib/symbols/stacks.h"

#include "lib/abi/arch.h"
#include "lib/record/source.h"

#define BRANCH_CALL_STACK BIT(11) /* in branch_sample_type */
#define UNWIND_DEPTH_MAX 1024
#define PREFETCH_MAX 8192
#define CACHE_LINE 64

/*
 * A program that keeps frame pointers still spends some time in libraries that do not. So warn only
 * when half of the callchains are broken, and at least this many.
 */
#define BROKEN_WHILE_RUNNING 200
#define BROKEN_AT_END 3

static inline void add_frame(struct frame_list *list, const struct frame *frame)
{
	if (unlikely(list->count == list->capacity)) {
		list->capacity = 2 * list->capacity + 64;
		list->items = mem_resize(list->items, list->capacity * sizeof(*list->items));
	}
	list->items[list->count++] = frame;
}

static inline void add_frames_of(struct stacks *stacks, const struct address_info *info)
{
	for (size_t i = 0; i < info->count; i++)
		add_frame(&stacks->frames, &info->frames[i]);
}

static inline const struct address_info *add_address(struct stacks *stacks, struct process *process,
						     unsigned int mode, u64 address,
						     bool returned_to)
{
	const struct address_info *info =
		address_cache_find(stacks->cache, process, mode, address, returned_to);

	add_frames_of(stacks, info);
	return info;
}

static void warn_of_chains(struct stacks *stacks, u64 needed)
{
	if (stacks->warned_of_chains || stacks->broken_chains < needed ||
	    stacks->broken_chains * 2 < stacks->chains)
		return;
	stacks->warned_of_chains = true;
	error_hint(warnings_add(stacks->cache->dsos->warnings,
				"%llu of %llu user callchains end at their first frame, since code "
				"such as %s keeps no frame pointer",
				stacks->broken_chains, stacks->chains, stacks->broken_in),
		   "record with --call-graph dwarf, or build with -fno-omit-frame-pointer");
}

/* A majority vote: ->broken_in is the dso of most broken callchains, if there is such a dso. */
static void vote_for_dso(struct stacks *stacks, const char *dso)
{
	if (!stacks->broken_in_lead) {
		free(stacks->broken_in);
		stacks->broken_in = mem_strdup(dso);
	}
	stacks->broken_in_lead += strcmp(stacks->broken_in, dso) ? -1 : 1;
}

/*
 * Counts a user callchain, and whether it is broken. Code without a frame pointer uses the register
 * for something else, so the kernel finds no caller, or an unmapped one. Samples in the dynamic
 * loader are ignored, since they say nothing about how the program was built.
 */
static void judge_chain(struct stacks *stacks, const struct attr *attr,
			const struct address_info *leaf, const struct address_info *caller)
{
	if (!leaf->mapped || leaf->in_loader)
		return;
	stacks->chains++;
	if (caller && caller->mapped)
		return;
	stacks->broken_chains++;
	if (!stacks->warned_of_chains)
		vote_for_dso(stacks, leaf->symbol->dso);
	stacks->broken_outside_faults |= !attr_counts_faults(attr);
	warn_of_chains(stacks, BROKEN_WHILE_RUNNING);
}

static unsigned int mode_of_context(u64 marker)
{
	switch (marker) {
	case PERF_CONTEXT_KERNEL:
		return PERF_RECORD_MISC_KERNEL;
	case PERF_CONTEXT_USER:
		return PERF_RECORD_MISC_USER;
	case PERF_CONTEXT_HV:
		return PERF_RECORD_MISC_HYPERVISOR;
	case PERF_CONTEXT_GUEST_USER:
		return PERF_RECORD_MISC_GUEST_USER;
	default:
		return PERF_RECORD_MISC_GUEST_KERNEL;
	}
}

static bool start_walk(struct stacks *stacks, struct process *process, const struct record *rec,
		       u64 wanted, struct frame_state *state)
{
	const struct sample *s = &rec->sample;
	struct bytes stack = { s->stack_user.data, min_u64(s->stack_user.size, s->stack_dyn_size) };

	if (!frame_start(state, stacks->cache->abi, wanted, rec->attr->sample_regs_user,
			 s->regs_user.values, stack))
		return false;
	if (state->abi->signs_addresses)
		frame_set_highest_code(state, process ? ranges_highest(&process->mappings) : 0);
	return true;
}

/*
 * Whether the kernel may have put the skipped caller into the callchains of @source. On x86, Linux
 * 6.12 does that at some uprobes, which are opened as tracepoints or on a PMU of their own.
 */
static bool may_have_caller(const struct source *source)
{
	return !source->kernel_skips_caller && (source->attr.type == PERF_TYPE_TRACEPOINT ||
						source->attr.type > PERF_TYPE_BREAKPOINT);
}

/*
 * The kernel follows frame pointers, so its callchain lacks the caller of a @leaf that has no
 * frame. Adds that caller, if the sample has the registers and the top of the stack. If the
 * callchain's @next address is the same, either the kernel has added the caller, or it recurses.
 */
static void add_skipped_caller(struct stacks *stacks, struct process *process,
			       const struct record *rec, const struct address_info *leaf, u64 next)
{
	struct frame_state state;

	if (!leaf->rules || !attr_can_mend_callchain(rec->attr) ||
	    rec->sample.regs_user.abi != PERF_SAMPLE_REGS_ABI_64 ||
	    !start_walk(stacks, process, rec, FRAME_ALL_REGS, &state) ||
	    !(state.known & BIT(state.abi->fp)) || frame_pc(&state) != leaf->symbol->address)
		return;

	u64 caller = frame_skipped_caller(&state, leaf->rules);

	if (!caller || (caller == next && may_have_caller(rec->source)))
		return;

	const struct address_info *info =
		address_cache_find(stacks->cache, process, PERF_RECORD_MISC_USER, caller, true);

	if (info->can_call)
		add_frames_of(stacks, info);
}

/*
 * Adds the callchain, with at most @user_max user addresses. Returns the number of user addresses
 * added.
 */
static size_t add_callchain(struct stacks *stacks, struct process *process,
			    const struct record *rec, size_t user_max)
{
	unsigned int mode = rec->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct bytes callchain = rec->sample.callchain;
	const struct address_info *user[2] = { 0 };
	bool returned_to = false;
	size_t users = 0, addresses = 0;

	for (size_t at = 0; at < callchain.size; at += 8) {
		u64 entry = load_u64(callchain.data + at);

		if (entry == PERF_CONTEXT_USER_DEFERRED) {
			at += 8; /* past the cookie */
		} else if (entry >= PERF_CONTEXT_MAX) {
			mode = mode_of_context(entry);
			returned_to = false;
		} else if (mode != PERF_RECORD_MISC_USER || users < user_max) {
			const struct address_info *info =
				add_address(stacks, process, mode, entry, returned_to);

			returned_to = !info->interrupts;
			addresses++;
			if (mode == PERF_RECORD_MISC_USER && users++ < ARRAY_SIZE(user))
				user[users - 1] = info;
			if (mode == PERF_RECORD_MISC_USER && users == 1 && user_max > 1)
				add_skipped_caller(stacks, process, rec, info,
						   at + 8 < callchain.size
							   ? load_u64(callchain.data + at + 8)
							   : 0);
		}
	}

	/* A callchain that sample_max_stack cut short is not broken. */
	if (users && user_max > 1 && addresses != rec->attr->sample_max_stack)
		judge_chain(stacks, rec->attr, user[0], user[1]);
	return users;
}

/* Adds what comes before the user's frames: the kernel's callchain, or else the ip alone. */
static size_t add_top(struct stacks *stacks, struct process *process, const struct record *rec,
		      size_t user_max)
{
	unsigned int mode = rec->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	bool user = mode == PERF_RECORD_MISC_USER;

	if (rec->shown & PERF_SAMPLE_CALLCHAIN)
		return add_callchain(stacks, process, rec, user_max);
	if (!(rec->sample.fields & PERF_SAMPLE_IP) || (user && !user_max))
		return 0;
	add_address(stacks, process, mode, rec->sample.ip, false);
	return user;
}

/*
 * Adds an LBR call stack. Each branch is a call that has not returned, and the target of the newest
 * is the sampled function.
 */
static void add_call_stack(struct stacks *stacks, struct process *process, const struct record *rec)
{
	struct bytes calls = rec->sample.branches;

	if (!add_top(stacks, process, rec, 1) && calls.size)
		add_address(stacks, process, PERF_RECORD_MISC_CPUMODE_UNKNOWN,
			    load_u64(calls.data + 8), false);
	for (size_t at = 0; at < calls.size; at += BRANCH_ENTRY_SIZE)
		add_address(stacks, process, PERF_RECORD_MISC_CPUMODE_UNKNOWN,
			    load_u64(calls.data + at), false);
}

static void refuse_unwinding(struct stacks *stacks, const struct source *source)
{
	struct warnings *warnings = stacks->cache->dsos->warnings;
	struct error *warning;

	/* A live `trace` chooses which of its events have stacks. */
	if ((source->member_schema && stacks->cache->abi && stacks->cache->dsos->options.live) ||
	    idmap_put(&stacks->refused, source->index, stacks))
		return;
	if (!stacks->cache->abi)
		warning = warnings_add(warnings, "--unwind knows x86_64 and aarch64, but not %s",
				       source->catalog->arch->name);
	else
		warning = error_hint(
			warnings_add(warnings,
				     "--unwind has no user registers and stack to work on"),
			stacks->cache->dsos->options.live
				? "add TID, REGS_USER and STACK_USER to sample_type, with "
				  "sample_stack_user and all general registers in "
				  "sample_regs_user, "
				  "or name the event"
				: "record with --call-graph dwarf");
	if (source->name)
		error_event(warning, source->name);
}

static bool can_unwind(struct stacks *stacks, const struct record *rec)
{
	const u64 needed = PERF_SAMPLE_TID | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	const struct attr *attr = rec->attr;
	const struct frame_abi *abi = stacks->cache->abi;

	if (abi && (attr->sample_type & needed) == needed && attr->sample_stack_user &&
	    attr->sample_regs_user & BIT(abi->perf_number[abi->pc]) &&
	    attr->sample_regs_user & BIT(abi->perf_number[abi->sp]))
		return (rec->sample.fields & needed) == needed;
	refuse_unwinding(stacks, rec->source);
	return false;
}

/*
 * Whether following the frame pointer might skip a caller. A function without tables may be
 * interrupted where it has no frame: in its epilogue, or on a path that makes none. On x86 its
 * return address is then on top of the stack. A stale code address there looks the same, so that
 * ends the walk too.
 */
static bool may_lack_frame(struct stacks *stacks, struct process *process,
			   const struct address_info *info, struct frame_state *state)
{
	u64 top;

	if (info->shortcut.return_below || !info->rules || !info->rules->frame_pointer ||
	    info->rules->inexact_cfa ||
	    !frame_load(state, state->regs[state->abi->sp], sizeof(top), &top))
		return false;

	const struct address_info *target =
		address_cache_find(stacks->cache, process, PERF_RECORD_MISC_USER, top, false);

	return target->mapped && target->symbol->offset;
}

/* A return probe replaces a return address with the start of the kernel's [uprobes] page. */
static void warn_of_return_probe(struct stacks *stacks, struct process *process, u64 address)
{
	const struct address_info *info =
		address_cache_find(stacks->cache, process, PERF_RECORD_MISC_USER, address, false);

	if (stacks->warned_of_return_probe || !info->mapped || info->can_call)
		return;
	stacks->warned_of_return_probe = true;
	error_hint(warnings_add(stacks->cache->dsos->warnings,
				"a return probe has replaced a return address, so stacks end at "
				"its function"),
		   "take the stacks in a run without that probe, or with -g");
}

/*
 * Adds the frames that unwinding from @state finds. A caller is added only if its callee's rules
 * lead to it, so a stack may end early but is never guessed. Returns why it ended early, or null.
 */
static const char *walk(struct stacks *stacks, struct process *process, struct frame_state *state,
			bool takes_shortcuts)
{
	for (size_t depth = 0;; depth++) {
		const struct address_info *info =
			address_cache_find(stacks->cache, process, PERF_RECORD_MISC_USER,
					   frame_pc(state), !state->interrupted);

		if (depth && !info->can_call) {
			warn_of_return_probe(stacks, process, frame_pc(state));
			return "tables";
		}
		if (depth == UNWIND_DEPTH_MAX)
			return "depth";
		add_frames_of(stacks, info);
		if (state->interrupted && may_lack_frame(stacks, process, info, state))
			return "tables";
		if (takes_shortcuts && frame_take_shortcut(state, info->shortcut))
			continue;
		if (!info->rules && !info->is_generated)
			return info->cut;
		switch (frame_unwind(state, info->rules ?: state->abi->frame_pointer)) {
		case FRAME_OUTERMOST:
			return NULL;
		case FRAME_NO_STACK:
			return "stack";
		case FRAME_BAD_RULES:
			return "tables";
		case FRAME_CALLER:
			break;
		}
	}
}

/*
 * A stack has left the CPU's caches while its sample waited to be put in order, or has never been
 * in them. The sample after @rec in its ring probably has the same size, and as deep a stack.
 */
static void prefetch_next_stack(const struct stacks *stacks, const struct record *rec)
{
	const struct bytes stack = rec->sample.stack_user;
	size_t size = record_header_at(rec->wire).size;

	/* If the stack was left in the file (lib/stream/left_stacks.h), ->wire lacks its bytes. */
	if ((uintptr_t)stack.data - (uintptr_t)rec->wire >= size)
		size += stack.size - sizeof(u64);

	uintptr_t next = (uintptr_t)stack.data + size;

	for (size_t at = 0; at < stacks->walked_size + CACHE_LINE; at += CACHE_LINE)
		__builtin_prefetch((void *)(next + at)); /* NOLINT(performance-no-int-to-ptr) */
}

/*
 * Walks from @state, which has only the usual registers, and takes shortcuts. A few functions'
 * rules need another register, so if that walk fails, walks again with all registers and no
 * shortcuts.
 */
static const char *unwind(struct stacks *stacks, struct process *process, const struct record *rec,
			  struct frame_state *state)
{
	size_t count = stacks->frames.count;

	prefetch_next_stack(stacks, rec);

	const char *cut = walk(stacks, process, state, true);

	stacks->walked_size =
		min_u64(state->regs[state->abi->sp] - state->stack_start, PREFETCH_MAX);
	if (!cut || strcmp(cut, "tables") != 0 ||
	    !start_walk(stacks, process, rec, FRAME_ALL_REGS, state))
		return cut;
	stacks->frames.count = count;
	return walk(stacks, process, state, false);
}

static void add_unwound(struct stacks *stacks, struct process *process, struct record *rec)
{
	bool has_64_bits = rec->sample.regs_user.abi == PERF_SAMPLE_REGS_ABI_64;
	struct frame_state state;

	/*
	 * A 32-bit task is not unwound, so keep the kernel's user callchain for it. A kernel thread
	 * has no user registers.
	 */
	size_t walked = add_top(stacks, process, rec, has_64_bits ? 0 : SIZE_MAX);

	if (walked > 1 || !start_walk(stacks, process, rec, stacks->cache->abi->usual, &state))
		return;
	if (!has_64_bits && !walked)
		add_address(stacks, process, PERF_RECORD_MISC_USER, frame_pc(&state), false);
	rec->frames_cut = has_64_bits ? unwind(stacks, process, rec, &state) : "tables";
}

void stacks_add_frames(struct stacks *stacks, struct process *process, struct record *rec)
{
	stacks->frames.count = 0;
	rec->frames_cut = NULL;
	if (stacks->cache->dsos->options.unwind && can_unwind(stacks, rec))
		add_unwound(stacks, process, rec);
	else if (rec->shown & PERF_SAMPLE_BRANCH_STACK &&
		 rec->attr->branch_sample_type & BRANCH_CALL_STACK)
		add_call_stack(stacks, process, rec);
	else if (rec->shown & PERF_SAMPLE_CALLCHAIN)
		add_callchain(stacks, process, rec, SIZE_MAX);
	else
		return;
	rec->frames = stacks->frames.items;
	rec->frame_count = stacks->frames.count;
	rec->shown |= SAMPLE_FRAMES;
}

/* A branch may cross between the kernel and the program, so each end's address tells its mode. */
void stacks_add_branches(struct stacks *stacks, struct process *process, struct record *rec)
{
	unsigned int mode = rec->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct bytes branches = rec->sample.branches;

	if (mode == PERF_RECORD_MISC_KERNEL || mode == PERF_RECORD_MISC_USER)
		mode = PERF_RECORD_MISC_CPUMODE_UNKNOWN;
	stacks->branch_ends.count = 0;
	for (size_t at = 0; at < branches.size; at += BRANCH_ENTRY_SIZE)
		for (size_t end = 0; end < 2; end++)
			add_frame(&stacks->branch_ends,
				  address_cache_find(stacks->cache, process, mode,
						     load_u64(branches.data + at + 8 * end), false)
					  ->symbol);
	rec->branch_ends = stacks->branch_ends.items;
}

void stacks_finish(struct stacks *stacks)
{
	if (stacks->broken_outside_faults)
		warn_of_chains(stacks, BROKEN_AT_END);
}

void stacks_free(struct stacks *stacks)
{
	idmap_clear(&stacks->refused, NULL);
	free(stacks->frames.items);
	free(stacks->branch_ends.items);
	free(stacks->broken_in);
}
