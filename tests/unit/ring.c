/* The ring reader against a writer that follows the kernel's rules, at every offset. */
#include "ring.h"
#include "lib/record/record.h"
#include "tests/unit/unit.h"

#define SIZE 4096

static struct ring_header header;
static u8 data[SIZE];

static struct ring make_ring(u64 position, bool backward)
{
	header.head = header.tail = position;
	return (struct ring){
		&header, data, SIZE, .fd = -1, .backward = backward, .position = position
	};
}

/* Record number @n has a size and contents that no neighbour shares. */
static size_t make_record(u8 *out, u32 n)
{
	struct record_header start = { n, 0, 16 + n % 13 * 8 };

	memset(out, (int)n, start.size);
	memcpy(out, &start, sizeof(start));
	return start.size;
}

static void write_at(u64 position, const u8 *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		data[(position + i) % SIZE] = bytes[i];
}

static void check_forward(u64 position, u32 records)
{
	struct ring ring = make_ring(position, false);
	u8 written[SIZE], taken[SIZE];
	size_t size = 0;

	for (u32 n = 1; n <= records; n++)
		size += make_record(written + size, n);
	write_at(position, written, size);
	header.head += size;

	CHECK_EQUAL(ring_pending(&ring), size);
	ring_take(&ring, taken, size);
	CHECK(!memcmp(taken, written, size));
	CHECK_EQUAL(header.tail, header.head);
	CHECK_EQUAL(ring_pending(&ring), 0);
	CHECK_EQUAL(ring.room, SIZE - size);
}

/* Writes records @first to @last, and expects as many of the newest as the ring holds. */
static void check_dump(struct ring *ring, u32 first, u32 last)
{
	u8 record[128], dump[SIZE];

	for (u32 n = first; n <= last; n++) {
		size_t size = make_record(record, n);

		write_at(header.head -= size, record, size);
	}

	size_t left = ring_dump(ring, dump), room = SIZE;

	for (u32 n = last; n >= first && make_record(record, n) <= room; n--) {
		size_t size = make_record(record, n);

		CHECK(size <= left && !memcmp(dump + left - size, record, size));
		left -= size;
		room -= size;
	}
	CHECK_EQUAL(left, 0);
}

int main(void)
{
	for (u64 offset = 0; offset < SIZE; offset += 8) {
		struct ring ring;

		check_forward(7 * SIZE + offset, 1);
		check_forward(offset, 60);
		check_forward(offset - SIZE, 60); /* the counter itself wraps */

		ring = make_ring(-offset, true);
		check_dump(&ring, 1, 5);
		check_dump(&ring, 6, 5);
		check_dump(&ring, 6, 300 + offset / 8 % 13);
	}
	return 0;
}
