#include "lib/script/runner_maps.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "lib/script/runner_lock.h"
#include "lib/script/runner_memory.h"
#include "lib/script/runner_open.h"
#include "lib/script/runner_page.h"
#include "lib/script/runner_rings.h"

struct runner_mapping *runner_mapping_of(const struct runner *r, const struct runner_fd *fd,
					 bool aux)
{
	struct runner_mapping *m = fd->mapping;

	while (m && (m->process != r->process || m->is_aux != aux))
		m = m->older;
	return m;
}

/* Mapping an event that has a ring already gives the same ring again. */
static bool add_mapping(struct runner *r, struct runner_mapping made)
{
	struct runner_shared *shared = r->shared;
	struct runner_mapping *m = shared->free_mappings;
	struct runner_fd *fd = made.fd;

	if (m)
		shared->free_mappings = m->next;
	else if (shared->mapping_count < r->setup.mappings_max)
		m = &r->mappings[shared->mapping_count++];
	else
		return false;
	*m = made;
	m->has_page = m->has_data = !m->is_aux;
	m->has_aux_data = m->is_aux;
	if (!m->is_aux && (!fd->ring || !fd->ring->mappings))
		runner_add_ring(r, m);
	m->ring = fd->ring;
	if (m->ring) {
		m->ring->mappings++;
		m->ring->has_aux |= m->is_aux;
	}
	m->older = fd->mapping;
	m->prev = shared->last_mapping;
	*(m->prev ? &m->prev->next : &shared->first_mapping) = m;
	fd->mapping = shared->last_mapping = m;
	return true;
}

static void remove_mapping(struct runner *r, struct runner_mapping *m)
{
	struct runner_shared *shared = r->shared;
	struct runner_mapping **link = &m->fd->mapping;

	while (*link != m)
		link = &(*link)->older;
	*link = m->older;
	*(m->prev ? &m->prev->next : &shared->first_mapping) = m->next;
	*(m->next ? &m->next->prev : &shared->last_mapping) = m->prev;
	if (m->ring)
		m->ring->mappings--;
	runner_free_ring(r, m->ring);
	m->next = shared->free_mappings;
	shared->free_mappings = m;
}

/* Offset 0 maps the control page and @pages of data. Any other offset maps @pages of AUX area. */
static bool map(struct runner *r, struct runner_fd *fd, u64 offset, u64 pages, bool writable)
{
	size_t size = (pages + !offset) * r->page_size;
	long address = RUNNER_CALL(r, SYS_mmap, NULL, size, PROT_READ | (writable ? PROT_WRITE : 0),
				   MAP_SHARED | (r->setup.sees_faults ? MAP_POPULATE : 0),
				   fd->number, offset * r->page_size);
	struct runner_mapping made = {
		(void *)address, size, r->process, writable, offset, .fd = fd
	};

	r->result.value = pages;
	if (address == -1)
		return runner_failed(r, offset ? FAILED_CALL : FAILED_MMAP, errno);
	if (r->setup.sees_faults && writable && !offset &&
	    (pages || r->setup.script->has[STEP_page]))
		runner_fault_in_tail(made.page);
	if (add_mapping(r, made))
		return runner_returned(r, 0);
	syscall(SYS_munmap, address, size);
	return runner_failed(r, FAILED_TABLE_FULL, ENOBUFS);
}

/* The user's other processes share the locked-memory budget, so halve the size until it fits. */
static bool map_what_fits(struct runner *r, struct runner_fd *fd, bool writable)
{
	for (u64 pages = r->setup.pages; !map(r, fd, 0, pages, writable); pages /= 2)
		if (!r->setup.pages_may_shrink || pages <= 1 ||
		    (r->result.code != EPERM && r->result.code != ENOMEM))
			return false;
	return true;
}

/* The kernel maps the AUX area only at the offset and size that the control page announces. */
static bool map_aux(struct runner *r, struct runner_fd *fd, const struct step *step, u64 pages,
		    bool writable)
{
	struct runner_mapping *m = runner_writable_page(r, fd);

	if (!m)
		return false;

	u64 offset = step && step->offset.given ? step->offset.value : m->size / r->page_size;

	m->page->aux_offset = offset * r->page_size;
	m->page->aux_size = pages * r->page_size;
	return map(r, fd, offset, pages, writable);
}

bool runner_map_by_default(struct runner *r, struct runner_fd *fd)
{
	const struct runner_event *event = &r->setup.events[r->setup.places[fd - r->fds].event];

	if (!map_what_fits(r, fd, !(fd->attr.flags & ATTR_WRITE_BACKWARD)))
		return false;
	for (u64 pages = r->setup.aux_pages;
	     event->maps_aux_at_open && !map_aux(r, fd, NULL, pages, !event->overwrites_aux);
	     pages /= 2)
		if (!r->setup.aux_may_shrink || pages <= 1 ||
		    (r->result.code != EPERM && r->result.code != ENOMEM))
			return runner_failed(r, FAILED_MMAP_AUX, r->result.code);
	return true;
}

void call_mmap(struct runner *r, const struct step *step, struct runner_fd *fd)
{
	u64 usual = step->aux ? r->setup.aux_pages : r->setup.pages;
	u64 pages = step->value.given ? step->value.value : usual ?: 1;

	if (step->aux)
		map_aux(r, fd, step, pages, step->writable);
	else if (step->value.given || step->offset.value)
		map(r, fd, step->offset.value, pages, step->writable);
	else
		map_what_fits(r, fd, step->writable);
}

static void unmap(struct runner *r, struct runner_mapping *m)
{
	struct runner_mapping gone = *m;

	remove_mapping(r, m);
	if (gone.moved.size)
		syscall(SYS_munmap, gone.moved.data, gone.moved.size);
	runner_returned(r, RUNNER_CALL(r, SYS_munmap, gone.page, gone.size));
}

void runner_unmap_all(struct runner *r, struct runner_fd *fd)
{
	for (struct runner_mapping *m;
	     (m = runner_mapping_of(r, fd, true) ?: runner_mapping_of(r, fd, false));)
		unmap(r, m);
}

void runner_forget_mappings(struct runner *r, size_t process, bool were_drained)
{
	for (struct runner_mapping *m = r->shared->first_mapping, *next; m; m = next) {
		next = m->next;
		if (m->process != process)
			continue;
		if (!were_drained)
			runner_forsake(r, m);
		remove_mapping(r, m);
		runner_release(r, m->fd);
	}
}

/* Maps @size bytes that nothing can use: at @address, or for null anywhere. */
static long reserve(const void *address, size_t size)
{
	return syscall(SYS_mmap, address, size, PROT_NONE,
		       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address ? MAP_FIXED : 0), -1L,
		       0L);
}

/*
 * Notes that @hole, a part of @m, is gone, and stops draining through @m. The hole is reserved, so
 * that a later munmap of the whole range cannot remove an unrelated mapping.
 */
static void note_hole(struct runner *r, struct runner_mapping *m, struct bytes hole)
{
	reserve(hole.data, hole.size);
	m->has_page &= hole.data != (u8 *)m->page;
	runner_forsake(r, m);
}

/* The part of @m that @step names, cut at the mapping's end. Fails if it starts past the end. */
static bool find_part(struct runner *r, const struct step *step, const struct runner_mapping *m,
		      struct bytes *part)
{
	u64 start = step->offset.value * r->page_size, rest = m->size - start;

	if (start >= m->size)
		return runner_failed(r, FAILED_OUTSIDE, ERANGE);
	*part = (struct bytes){ (u8 *)m->page + start,
				step->value.given ? min_u64(step->value.value * r->page_size, rest)
						  : rest };
	return true;
}

/*
 * Unmapping part of a mapping is done under the lock, so that no other thread drains through the
 * mapping meanwhile.
 */
void call_munmap(struct runner *r, const struct step *step, struct runner_fd *fd)
{
	struct runner_mapping *m = runner_mapping_of(r, fd, step->aux);
	struct bytes part = { 0 };

	runner_drain(r, fd);
	if (!find_part(r, step, m, &part))
		return;
	if (step->value.value * r->page_size > part.size) {
		runner_failed(r, FAILED_OUTSIDE, ERANGE);
		return;
	}
	if (step->replace && !runner_returned(r, reserve(part.data, part.size)))
		return;
	if (part.size == m->size) {
		unmap(r, m);
		runner_release(r, fd);
	} else if (step->replace || runner_returned(r, syscall(SYS_munmap, part.data, part.size))) {
		r->result.ret = 0;
		note_hole(r, m, part);
	}
}

/* Moves @part to the start of a new reservation of @room bytes, as @size bytes. Null on failure. */
static u8 *move(struct runner *r, struct bytes part, size_t size, size_t room)
{
	long to = reserve(NULL, room);

	if (!runner_returned(r, to))
		return NULL;
	if (!runner_returned(r, syscall(SYS_mremap, part.data, part.size, size,
					MREMAP_MAYMOVE | MREMAP_FIXED, to))) {
		syscall(SYS_munmap, to, room);
		return NULL;
	}
	r->result.ret = 0;
	return (u8 *)to;
}

/*
 * A shrinking mremap unmaps everything between the new end and the old end, even unrelated
 * mappings. So if the step's "pages" reach past the end of @m, first move @m to a place where
 * reserved pages follow it.
 */
static void shrink(struct runner *r, const struct step *step, struct runner_mapping *m, size_t rest)
{
	size_t start = step->offset.value * r->page_size;
	size_t size = step->value.given ? step->value.value * r->page_size : rest;
	size_t kept = step->shrink_to.value * r->page_size, spare = size - rest;

	if (kept > rest) {
		runner_failed(r, FAILED_OUTSIDE, ERANGE);
		return;
	}
	if (spare) {
		u8 *to =
			move(r, (struct bytes){ (u8 *)m->page, m->size }, m->size, m->size + spare);

		if (!to)
			return;
		m->page = (void *)to;
	}

	u8 *part = (u8 *)m->page + start;

	if (runner_returned(r, syscall(SYS_mremap, part, size, kept, MREMAP_MAYMOVE))) {
		r->result.ret = 0;
		if (kept < rest)
			note_hole(r, m, (struct bytes){ part + kept, rest - kept });
	} else if (spare) {
		syscall(SYS_munmap, part + rest, spare);
	}
}

/*
 * If the step's "pages" reach past the end of the mapping, the mremap asks the kernel to grow it.
 */
void call_mremap(struct runner *r, const struct step *step, struct runner_fd *fd)
{
	struct runner_mapping *m = runner_mapping_of(r, fd, step->aux);
	struct bytes part = { 0 };

	runner_drain(r, fd);
	if (!find_part(r, step, m, &part))
		return;
	if (step->shrink_to.given) {
		shrink(r, step, m, part.size);
		return;
	}

	size_t size = step->value.given ? step->value.value * r->page_size : part.size;
	u8 *to = move(r, part, size, size);

	if (!to)
		return;
	if (part.size == m->size) {
		m->page = (void *)to;
		m->size = size;
		return;
	}
	if (m->moved.size)
		syscall(SYS_munmap, m->moved.data, m->moved.size);
	m->moved = (struct bytes){ to, size };
	note_hole(r, m, part);
}
