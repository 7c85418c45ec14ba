#include "lib/live/markers.h"

#include <errno.h>

#include "lib/host/perf_call.h"

/* By default, perf_event_mlock_kb allows any user a ring of this size on each CPU. */
#define RING_PAGES 128

/* A PERF_RECORD_SWITCH of a marker. */
struct switch_record {
	struct record_header header;
	s32 pid, tid;
	u64 id;
};

bool markers_init(struct markers *markers, const struct numbers *cpus)
{
	struct perf_call call = perf_dummy_call();

	*markers = (struct markers){ cpus, mem_array(cpus->count, sizeof(struct ring)) };
	for (; markers->ring_count < cpus->count; markers->ring_count++) {
		call.cpu = cpus->items[markers->ring_count];

		int fd = perf_open(&call);

		if (fd < 0 ||
		    ring_map(&markers->rings[markers->ring_count], fd, RING_PAGES, false)) {
			scope_close(&fd);
			return false;
		}
	}
	return true;
}

int markers_add(struct markers *markers, int tid, bool is_last)
{
	struct marker *marker = mem_alloc(sizeof(*marker));
	struct perf_call call = perf_dummy_call();
	u64 id;

	*marker = (struct marker){ .tid = tid, .is_last = is_last };
	/* NOLINTNEXTLINE(bugprone-sizeof-expression): the elements are pointers. */
	*MEM_PUSH(markers->items, markers->count) = marker;
	call.pid = tid;
	call.attr.flags =
		ATTR_EXCLUDE_KERNEL | ATTR_INHERIT | ATTR_CONTEXT_SWITCH | ATTR_SAMPLE_ID_ALL;
	call.attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_IDENTIFIER;
	for (size_t i = 0; i < markers->ring_count; i++) {
		call.cpu = markers->cpus->items[i];

		int fd = perf_open(&call);

		if (fd < 0)
			return -fd;
		numbers_add(&marker->fds, fd);
		if (ioctl(fd, PERF_IOC_SET_OUTPUT, (long)markers->rings[i].fd) ||
		    ioctl(fd, PERF_IOC_ID, &id))
			return errno;
		idmap_put(&markers->by_id, id, marker);
	}
	return 0;
}

static void close_marker(struct marker *marker)
{
	for (size_t i = 0; i < marker->fds.count; i++)
		close(marker->fds.items[i]);
	numbers_free(&marker->fds);
	marker->is_closed = true;
}

void markers_remove(struct markers *markers, int tid)
{
	for (size_t i = 0; i < markers->count; i++)
		if (markers->items[i]->tid == tid)
			close_marker(markers->items[i]);
}

static void note_switch(struct markers *markers, const u8 *data)
{
	struct switch_record record;

	memcpy(&record, data, sizeof(record));

	struct marker *marker = idmap_get(&markers->by_id, record.id);

	if (marker && !marker->is_closed)
		idmap_put(marker->is_last ? &markers->lasts : &markers->firsts, (u32)record.tid,
			  marker);
}

bool markers_read(struct markers *markers)
{
	bool is_whole = true;

	for (struct ring *ring = markers->rings; ring < markers->rings + markers->ring_count;
	     ring++) {
		size_t size = ring_pending(ring);
		AUTO_FREE u8 *data = mem_alloc(size + 1);

		/* With this much room, the ring cannot fill up before ring_take() empties it. */
		is_whole &= size < ring->size - ring->size / 8;
		ring_take(ring, data, size);
		for (size_t at = 0, step; (step = ring_record_size(data + at, size - at));
		     at += step) {
			if (record_header_at(data + at).type == PERF_RECORD_SWITCH)
				note_switch(markers, data + at);
			else
				is_whole = false;
		}
	}
	return is_whole;
}

int markers_origin(const struct markers *markers, int tid, bool is_last)
{
	const struct marker *marker =
		idmap_get(is_last ? &markers->lasts : &markers->firsts, (u32)tid);

	return marker && !marker->is_closed ? marker->tid : 0;
}

void markers_free(struct markers *markers)
{
	for (size_t i = 0; i < markers->count; i++) {
		close_marker(markers->items[i]);
		free(markers->items[i]);
	}
	for (size_t i = 0; i < markers->ring_count; i++) {
		close(markers->rings[i].fd);
		ring_unmap(&markers->rings[i]);
	}
	idmap_clear(&markers->by_id, NULL);
	idmap_clear(&markers->firsts, NULL);
	idmap_clear(&markers->lasts, NULL);
	free(markers->items);
	free(markers->rings);
}
