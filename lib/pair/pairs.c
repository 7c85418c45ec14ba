#include "lib/pair/pairs.h"

#include "lib/pair/entries.h"
#include "lib/pair/waits.h"
#include "lib/record/copy.h"
#include "lib/trace/syscall_names.h"

struct pairs {
	struct stage stage;
	const struct catalog *catalog;
	struct pair_rules rules;
	struct open_pairs open;
	struct waits *waits; /* null unless a scheduler's pair is asked for */
};

static struct error *pairs_check(struct stage *stage, const struct run_info *run)
{
	struct pairs *pairs = (struct pairs *)stage;
	struct error *err =
		pair_rules_make(&pairs->rules, run->catalog, stage->options, stage->warnings);

	pairs->catalog = run->catalog;
	return err || !pairs->waits ? err : waits_plan(pairs->waits, run->catalog);
}

bool pairs_may_print(const struct stage *stage, const struct record *rec)
{
	const struct pairs *pairs = (const struct pairs *)stage;

	return !pairs->waits || !waits_is_wakeup(pairs->waits, rec);
}

u64 pairs_open_since(const struct stage *stage)
{
	const struct pairs *pairs = (const struct pairs *)stage;

	return min_u64(pairs->open.oldest ? pairs->open.oldest->entry.sample.time : UINT64_MAX,
		       pairs->waits ? waits_asleep_since(pairs->waits) : UINT64_MAX);
}

/* What the roles of one sample have done with it. */
struct use {
	bool is_selected; /* it passes the filter tests that this stage makes for the kernel */
	bool is_taken;	  /* it needs no line of its own */
	/* If the sample ends a call and also begins a pair, a copy of that call's entry. */
	struct record *earlier;
};

static void take_exit(struct pairs *pairs, const struct source_roles *roles,
		      const struct pair_role *role, struct record *rec, struct use *use)
{
	struct open_pair *pair = entries_find(&pairs->open, role, rec);

	use->is_taken |= pair || role->needs_other_half;
	if (!pair)
		return;
	pair->role->paired++;
	pair->role->missed -= pair->is_missed;
	pair->role->has_nested |= pair->is_missed;
	if (pair->is_unselected || !use->is_selected) {
		open_pairs_drop(&pairs->open, pair, LEFT_OUT_UNSELECTED);
		return;
	}
	if (role->call && !roles->items[roles->count - 1].is_exit && !use->earlier)
		use->earlier = record_copy(&pair->entry, 0);
	open_pairs_complete(&pairs->open, pair, rec);
}

static void take_entry(struct pairs *pairs, struct pair_role *role, struct record *rec,
		       struct use *use)
{
	struct open_pair *pair = entries_add(&pairs->open, role, rec);

	pair->is_unselected = !use->is_selected;
	pair->earlier = use->earlier ? record_copy(use->earlier, 0) : NULL;
	open_pairs_admit(&pairs->open, pair);
	use->is_taken = true;
}

/* Returns whether the sample has been printed, held or passed over. */
static bool take_sample(struct pairs *pairs, struct record *rec)
{
	if (rec->error || rec->source->index >= pairs->rules.source_count)
		return false;

	const struct source_roles *roles = &pairs->rules.sources[rec->source->index];
	struct use use = { true };

	if (roles->filter)
		use.is_selected = filter_evaluate(
			roles->filter,
			&(struct filter_hit){ rec->sample.raw, (int)rec->sample.cpu });
	for (size_t i = 0; i < roles->count; i++) {
		struct pair_role *role = &roles->items[i];

		if (!use.is_selected && !role->call)
			continue;
		if (role->is_exit)
			take_exit(pairs, roles, role, rec, &use);
		else
			take_entry(pairs, role, rec, &use);
	}
	free(use.earlier);
	return use.is_taken || !use.is_selected;
}

static s32 id_in(const struct record *rec, const char *key)
{
	const struct value *id = value_member(rec->members, key);

	return id ? (s32)id->number : 0;
}

/* Handles EXIT, FORK and COMM records. A FORK ends any earlier thread that had the same tid. */
static void follow_task(struct pairs *pairs, const struct record *rec)
{
	if (rec->error)
		return;

	/* A recording may have COMM and EXIT records, though none of its attrs asks for them. */
	pairs->rules.sees_tasks_end |=
		rec->type == PERF_RECORD_COMM && rec->sample.fields & PERF_SAMPLE_TIME;
	if (rec->synthetic)
		return;
	if (rec->type == PERF_RECORD_EXIT || rec->type == PERF_RECORD_FORK) {
		entries_lose_thread(&pairs->open, &pairs->rules, id_in(rec, "tid"));
		if (pairs->waits)
			waits_end_thread(pairs->waits, id_in(rec, "tid"));
	} else if (rec->type == PERF_RECORD_COMM) {
		if (rec->misc & PERF_RECORD_MISC_COMM_EXEC)
			entries_follow_exec(&pairs->open, id_in(rec, "pid"));
		entries_follow_rename(&pairs->open, &pairs->rules, id_in(rec, "tid"));
	}
}

static void pairs_own_record(struct stage *stage, struct record *rec)
{
	struct pairs *pairs = (struct pairs *)stage;

	follow_task(pairs, rec);
	if (!rec->source->marks_unwatched || !waits_is_switch_record(rec))
		return;
	if (pairs->rules.on_some_cpus)
		entries_lose_thread(&pairs->open, &pairs->rules, rec->sample.tid);
	if (pairs->waits)
		waits_take(pairs->waits, rec);
}

/*
 * At the end of the run, prints the open calls as unfinished. Without EXIT records they are only
 * unpaired, since their threads may have ended.
 */
static void finish_calls(struct pairs *pairs, u64 end)
{
	AUTO_STRINGS struct strings syscall_names = { 0 };

	if (pairs->open.count && pairs->catalog->arch)
		syscall_names_load(pairs->catalog->arch, &syscall_names);
	for (struct open_pair *pair = pairs->open.oldest, *newer; pair; pair = newer) {
		newer = pair->newer;
		if (!pair->role)
			continue;
		pair->may_be_over |= (!pair->role->by_count && !pairs->rules.sees_tasks_end) ||
				     entries_is_sigreturn(pair, &syscall_names);
		if (!pair->role->call && !pair->role->paired)
			entries_count_missed(pair);

		/*
		 * If pairs of this role do nest, the run may simply have ended inside the latest
		 * outer entry, so do not count that one as missed.
		 */
		if (!pair->role->call && pair->role->has_nested &&
		    !(pair->inner && pair->inner->is_missed))
			pair->role->missed -= pair->is_missed;
		open_pairs_finish(&pairs->open, pair, end);
	}
}

static void pairs_gap(struct stage *stage, const struct gap *gap)
{
	struct pairs *pairs = (struct pairs *)stage;

	if (gap->to == GAP_FOR_EVER)
		finish_calls(pairs, gap->from);
	if (pairs->waits)
		waits_gap(pairs->waits, gap);
	open_pairs_gap(&pairs->open, gap);
}

static void pairs_release(struct stage *stage)
{
	struct pairs *pairs = (struct pairs *)stage;

	while (pairs->open.oldest)
		open_pairs_give_up(&pairs->open, pairs->open.oldest);
}

static bool has_role(const struct pairs *pairs, const struct source *source)
{
	return source->index < pairs->rules.source_count &&
	       pairs->rules.sources[source->index].count;
}

static void pairs_record(struct stage *stage, struct record *rec)
{
	struct pairs *pairs = (struct pairs *)stage;
	bool is_sample = rec->type == PERF_RECORD_SAMPLE;
	bool taken = is_sample && take_sample(pairs, rec);

	if ((pairs->waits && waits_take(pairs->waits, rec)) || taken) {
		/* This counts nothing if a line or a held entry has taken over ->sample_count. */
		stage_leave_out(stage, rec, LEFT_OUT_UNSELECTED);
		return;
	}
	if (!is_sample)
		follow_task(pairs, rec);
	if (!is_sample || rec->error || !stage->options->min_duration)
		stage_pass(stage, rec);
	else
		stage_leave_out(stage, rec,
				has_role(pairs, rec->source) ? LEFT_OUT_UNPAIRED
							     : LEFT_OUT_UNSELECTED);
}

/* A system call's exit is never missing, so only probes and custom pairs get this warning. */
static void warn_of_missed(const struct pairs *pairs, const struct source *source,
			   const struct pair_role *role)
{
	if (!role->missed || role->kind < PAIR_OTHERS)
		return;
	error_hint(
		error_event(warnings_add(pairs->stage.warnings,
					 "%llu of its entries never found their exit, and %llu did",
					 role->missed, role->paired),
			    source->name),
		role->call ? "a call has no exit if longjmp() or an exception leaves it, or if "
			     "the kernel could not follow its return"
			   : "check that \"by\" names fields that the halves share; without it, "
			     "both must fire in one thread");
}

static struct error *pairs_end(struct stage *stage)
{
	struct pairs *pairs = (struct pairs *)stage;

	for (size_t i = 0; i < pairs->rules.source_count; i++)
		for (size_t r = 0; r < pairs->rules.sources[i].count; r++)
			warn_of_missed(pairs, pairs->catalog->sources[i],
				       &pairs->rules.sources[i].items[r]);
	if (pairs->waits)
		waits_finish(pairs->waits);
	return NULL;
}

static void pairs_free(struct stage *stage)
{
	struct pairs *pairs = (struct pairs *)stage;

	open_pairs_free(&pairs->open);
	pair_rules_free(&pairs->rules);
	waits_free(pairs->waits);
	free(pairs);
}

struct stage *pairs_stage_new(struct stage *next)
{
	static const struct stage_ops ops = { .check = pairs_check,
					      .record = pairs_record,
					      .own_record = pairs_own_record,
					      .gap = pairs_gap,
					      .release = pairs_release,
					      .end = pairs_end,
					      .free = pairs_free };
	struct pairs *pairs = mem_alloc(sizeof(*pairs));
	const struct options *options = next->options;

	pairs->stage = stage_before(next, &ops);
	pairs->open.stage = &pairs->stage;
	if (options->pairs_runq || options->pairs_offcpu)
		pairs->waits = waits_new(&pairs->open, options);
	return &pairs->stage;
}
