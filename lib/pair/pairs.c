#include "lib/pair/pairs.h"

#include <assert.h>

#include "lib/abi/arch.h"
#include "lib/pair/rules.h"
#include "lib/pair/waits.h"

struct pairs {
	struct stage stage;
	struct pair_rules rules;
	struct open_pairs open;
	struct waits *waits; /* null unless a scheduler's pair is asked for */
};

static struct error *pairs_check(struct stage *stage, const struct run_info *run)
{
	struct pairs *pairs = (struct pairs *)stage;
	struct error *err =
		pair_rules_make(&pairs->rules, run->catalog, stage->options, stage->warnings);

	return err || !pairs->waits ? err : waits_plan(pairs->waits, run->catalog);
}

bool pairs_may_print(const struct stage *stage, const struct record *rec)
{
	const struct pairs *pairs = (const struct pairs *)stage;

	return !pairs->waits || !waits_is_wakeup(pairs->waits, rec);
}

static inline u64 key_of(const struct pair_role *role, const struct record *rec)
{
	u64 hash = role->kind;

	if (!role->by_count)
		return open_pairs_thread_key(role->kind, rec->sample.tid);
	for (size_t i = 0; i < role->by_count; i++)
		hash = value_hash(hash, selector_get(role->by[i], rec));
	return hash | BIT(63);
}

/* Having the same key is not enough: a thread makes many calls, and hashes can collide. */
static bool ends_pair(const struct pair_role *role, const struct record *rec,
		      const struct open_pair *pair)
{
	if (pair->role->kind != role->kind || pair->role->call != role->call)
		return false;
	for (size_t i = 0; i < role->by_count; i++)
		if (!value_equal(selector_get(pair->role->by[i], &pair->entry),
				 selector_get(role->by[i], rec)))
			return false;
	return true;
}

/* A probe's stack pointer as it was when the function was called, or 0 if that is not known. */
static u64 stack_at_call(const struct pair_role *role, const struct record *rec)
{
	const struct arch *arch = rec->source->catalog->arch;
	const struct sample_regs *regs = &rec->sample.regs_user;
	u64 mask = rec->attr->sample_regs_user;

	if (!role->goes_by_stack || !(rec->sample.fields & PERF_SAMPLE_REGS_USER) ||
	    regs->abi != PERF_SAMPLE_REGS_ABI_64 || !(mask & arch->stack_reg))
		return 0;
	return load_u64(regs->values.data +
			8 * __builtin_popcountll(mask & (arch->stack_reg - 1))) -
	       (role->is_exit ? arch->pushed_by_call : 0);
}

/*
 * The entry of the call that @rec returns from. Calls that lie deeper in the stack are over without
 * an exit: the kernel missed it, a filter dropped it, or longjmp() went past it.
 */
static struct open_pair *find_entry(struct pairs *pairs, const struct pair_role *role,
				    const struct record *rec)
{
	u64 key = key_of(role, rec), stack = stack_at_call(role, rec);
	struct open_pair *pair;

	while ((pair = open_pairs_find(&pairs->open, key)) && stack) {
		u64 entered = stack_at_call(pair->role, &pair->entry) ?: stack;

		if (entered >= stack)
			return entered == stack ? pair : NULL;
		open_pairs_give_up(&pairs->open, pair);
	}
	return pair;
}

/* Returns whether @rec was the exit of an open pair, and so has been printed. */
static bool take_exit(struct pairs *pairs, const struct pair_role *role, struct record *rec)
{
	struct open_pair *pair = find_entry(pairs, role, rec);

	if (!pair)
		return false;
	if (!ends_pair(role, rec, pair)) {
		open_pairs_give_up(&pairs->open, pair);
		return false;
	}
	open_pairs_complete(&pairs->open, pair, rec);
	rec->shown &= ~(SAMPLE_ENTRY | SAMPLE_DURATION);
	return true;
}

static void take_entry(struct pairs *pairs, const struct pair_role *role, struct record *rec)
{
	u64 key = key_of(role, rec);

	if (!role->nests)
		open_pairs_give_up_key(&pairs->open, key);
	open_pairs_add(&pairs->open, key, rec)->role = role;
}

/* Returns whether the sample has been printed or held. */
static bool take_sample(struct pairs *pairs, struct record *rec)
{
	bool taken = false;

	if (rec->error || rec->source->index >= pairs->rules.source_count)
		return false;

	const struct source_roles *roles = &pairs->rules.sources[rec->source->index];

	for (size_t i = 0; i < roles->count; i++) {
		if (roles->items[i].is_exit) {
			taken |= take_exit(pairs, &roles->items[i], rec);
		} else {
			take_entry(pairs, &roles->items[i], rec);
			taken = true;
		}
	}
	return taken;
}

/* When a thread exits, its open entries will never find an exit. */
static void pairs_observe(struct stage *stage, struct record *rec)
{
	struct pairs *pairs = (struct pairs *)stage;
	const struct value *tid =
		rec->type == PERF_RECORD_EXIT ? value_member(rec->members, "tid") : NULL;

	if (!tid)
		return;
	for (size_t kind = PAIR_KIND_FIRST; pairs->open.count && kind < pairs->rules.kind_count;
	     kind++)
		open_pairs_give_up_key(&pairs->open, open_pairs_thread_key(kind, (s32)tid->number));
	if (pairs->waits)
		waits_end_thread(pairs->waits, (s32)tid->number);
}

/* Gives up on every open entry. */
static void pairs_release(struct stage *stage)
{
	struct pairs *pairs = (struct pairs *)stage;

	while (pairs->open.oldest)
		open_pairs_give_up(&pairs->open, pairs->open.oldest);
	if (pairs->waits)
		waits_forget(pairs->waits);
}

/* Any open entry's exit may be among the lost records. */
static void pairs_gap(struct stage *stage, const struct gap *gap)
{
	(void)gap;
	pairs_release(stage);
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
		/* ->sample_count is 0 by now if a line or a held entry has the sample. */
		stage_leave_out(stage, rec, LEFT_OUT_UNSELECTED);
		return;
	}
	if (!is_sample)
		pairs_observe(stage, rec);
	if (!is_sample || rec->error || !stage->options->min_duration)
		stage_pass(stage, rec);
	else
		stage_leave_out(stage, rec,
				has_role(pairs, rec->source) ? LEFT_OUT_UNPAIRED
							     : LEFT_OUT_UNSELECTED);
}

static struct error *pairs_end(struct stage *stage)
{
	struct pairs *pairs = (struct pairs *)stage;

	if (pairs->waits)
		waits_finish(pairs->waits);
	return NULL;
}

static void pairs_free(struct stage *stage)
{
	struct pairs *pairs = (struct pairs *)stage;

	assert(!pairs->open.count);
	idmap_clear(&pairs->open.innermost, NULL);
	pair_rules_free(&pairs->rules);
	waits_free(pairs->waits);
	free(pairs);
}

struct stage *pairs_stage_new(struct stage *next)
{
	static const struct stage_ops ops = { .check = pairs_check,
					      .record = pairs_record,
					      .own_record = pairs_observe,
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
