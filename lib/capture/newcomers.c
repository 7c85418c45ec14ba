#include "lib/capture/newcomers.h"

#include "lib/capture/existing.h"
#include "lib/host/procfs.h"

void newcomers_init(struct newcomers *newcomers, const struct plan *plan)
{
	plan_for_each(p, plan)
		if (p->event->role == ROLE_MAPPINGS && p->event->target->kind == TARGET_CGROUP)
			newcomers->mappings = p;
}

/*
 * The pid whose mappings the recording has after the record at @data, or 0. Such a record is the
 * FORK of a new process, the COMM of an exec, or a synthetic COMM. Each body starts with the pid.
 */
static u32 find_introduced(const struct batch *batch, const u8 *data)
{
	struct record_header header = record_header_at(data);
	const u8 *body = data + sizeof(header);

	if (header.type == PERF_RECORD_FORK)
		return load_u32(body) == load_u32(body + sizeof(u32)) ? 0 : load_u32(body);
	if (header.type == PERF_RECORD_COMM &&
	    (batch->synthetic || header.misc & PERF_RECORD_MISC_COMM_EXEC))
		return load_u32(body);
	return 0;
}

/* The process whose mappings a record needs: a sample's own, or the parent that a FORK copies. */
static u32 find_needed(const struct attr *attr, const u8 *data)
{
	u32 type = record_header_at(data).type;
	u64 ids = 0;

	if (type == PERF_RECORD_FORK)
		return load_u32(data + sizeof(struct record_header) + sizeof(u32));
	if (type == PERF_RECORD_SAMPLE && HAS_SAMPLED(attr, TID))
		record_peek(attr, data, HAS_SAMPLED(attr, IDENTIFIER) + HAS_SAMPLED(attr, IP), 0,
			    &ids);
	return (u32)ids;
}

/*
 * Adds to @pids the processes whose mappings @batch needs and the recording lacks. Lowers *@time to
 * the time of the first record that needs them.
 */
static void find_unknown(struct newcomers *newcomers, const struct catalog *catalog,
			 const struct batch *batch, struct numbers *pids, u64 *time)
{
	for (const u8 *at = batch->data; at < batch->data + batch->size;
	     at += record_header_at(at).size) {
		const struct source *source = batch_source(batch, catalog, at);
		u32 pid = source ? find_needed(&source->attr, at) : 0;
		u64 stamp = *time;

		if ((s32)pid <= 0)
			continue;
		if (!idmap_put(&newcomers->known, pid, newcomers))
			numbers_add(pids, (int)pid);
		if (pids->count && record_time(&source->attr, at, &stamp))
			*time = min_u64(*time, stamp);
	}
}

void newcomers_introduce(struct newcomers *newcomers, const struct catalog *catalog,
			 const struct plan *plan, struct pass *pass)
{
	AUTO_NUMBERS struct numbers pids = { 0 };
	AUTO_NUMBERS struct numbers tids = { 0 };
	u64 time = pass->time;

	if (!newcomers->mappings)
		return;
	for (const struct batch *batch = pass->first; batch; batch = batch->next)
		for (const u8 *at = batch->data; at < batch->data + batch->size;
		     at += record_header_at(at).size)
			idmap_put(&newcomers->known, find_introduced(batch, at), newcomers);
	for (const struct batch *batch = pass->first; batch; batch = batch->next)
		if (!batch->synthetic)
			find_unknown(newcomers, catalog, batch, &pids, &time);
	for (size_t i = 0; i < pids.count; i++)
		error_free(procfs_threads(PROCFS, pids.items[i], &tids));
	if (tids.count)
		pass_add(pass,
			 existing_describe(catalog->sources[newcomers->mappings - plan->events],
					   &tids, time - 1));
}

void newcomers_free(struct newcomers *newcomers)
{
	idmap_clear(&newcomers->known, NULL);
}
