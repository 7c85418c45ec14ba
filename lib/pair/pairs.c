#include "lib/pair/pairs.h"

#include "lib/abi/arch.h"
#include "lib/pair/rules.h"
#include "lib/pair/waits.h"

struct pairs {
	const struct options *options;
	struct pair_rules rules;
	struct open_pairs open;
	struct waits *waits; /* null unless a scheduler's pair is asked for */
};

struct pairs *pairs_new(const struct options *options, struct pair_printer printer,
			struct warnings *warnings)
{
	struct pairs *pairs = mem_alloc(sizeof(*pairs));

	pairs->options = options;
	pairs->open = (struct open_pairs){ printer, warnings, options->min_duration };
	if (options->pairs_runq || options->pairs_offcpu)
		pairs->waits = waits_new(&pairs->open, options);
	return pairs;
}

void pairs_free(struct pairs *pairs)
{
	if (!pairs)
		return;
	while (pairs->open.oldest)
		open_pairs_drop(&pairs->open, pairs->open.oldest);
	idmap_clear(&pairs->open.innermost, NULL);
	pair_rules_free(&pairs->rules);
	waits_free(pairs->waits);
	free(pairs);
}

struct error *pairs_plan(struct pairs *pairs, const struct catalog *catalog)
{
	struct error *err =
		pair_rules_make(&pairs->rules, catalog, pairs->options, pairs->open.warnings);

	return err || !pairs->waits ? err : waits_plan(pairs->waits, catalog);
}

bool pairs_may_print(const struct pairs *pairs, const struct record *rec)
{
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

static void take_entry(struct pairs *pairs, const struct pair_role *role, const struct record *rec)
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

void pairs_observe(struct pairs *pairs, const struct record *rec)
{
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

/* Prints the entries that are still open, as unpaired. */
static void give_up_all(struct pairs *pairs)
{
	while (pairs->open.oldest)
		open_pairs_give_up(&pairs->open, pairs->open.oldest);
	if (pairs->waits)
		waits_forget(pairs->waits);
}

void pairs_take(struct pairs *pairs, struct record *rec)
{
	bool is_sample = rec->type == PERF_RECORD_SAMPLE;
	bool taken = is_sample && take_sample(pairs, rec);

	if ((pairs->waits && waits_take(pairs->waits, rec)) || taken)
		return;

	/* Any open entry's exit may be among the lost records. */
	if (!is_sample && record_lost(rec))
		give_up_all(pairs);
	else if (!is_sample)
		pairs_observe(pairs, rec);
	if (!is_sample || rec->error || !pairs->options->min_duration)
		pairs->open.printer.print(pairs->open.printer.context, rec);
}

void pairs_finish(struct pairs *pairs)
{
	give_up_all(pairs);
	if (pairs->waits)
		waits_finish(pairs->waits);
}
