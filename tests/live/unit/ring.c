/* The ring reader against a writer that follows the kernel's rules, at every offset. */
#include "ring.h"
#include "lib/record/record.h"
#include "tests/unit/unit.h"

#define SIZE 4096

static struct mmap_page header;
static u8 data[SIZE];

static struct ring make_ring(u64 position, bool backward)
{
	header.data_head = header.data_tail = position;
	return (struct ring){ &header,
			      data,
			      SIZE,
			      .fd = -1,
			      .backward = backward,
			      .position = position,
			      .seen_head = position };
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
	header.data_head += size;

	CHECK_EQUAL(ring_pending(&ring), size);
	ring_take(&ring, taken, size);
	CHECK(!memcmp(taken, written, size));
	CHECK_EQUAL(header.data_tail, header.data_head);
	CHECK_EQUAL(ring_pending(&ring), 0);
	CHECK_EQUAL(ring.room, SIZE - size);
}

/* Writes records @first to @last, and expects as many of the newest as the ring holds. */
static void check_dump(struct ring *ring, u32 first, u32 last)
{
	u8 record[128], dump[SIZE];

	for (u32 n = first; n <= last; n++) {
		size_t size = make_record(record, n);

		write_at(header.data_head -= size, record, size);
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

/* The reader must get past the header of a sample whose size has wrapped round. */
static void check_damage(u16 bad_size)
{
	struct ring ring = make_ring(0, false);
	size_t good = make_record(data, 1);

	memcpy(data + good, &(struct record_header){ 2, 0, bad_size },
	       sizeof(struct record_header));
	header.data_head = good + 64;
	CHECK_EQUAL(ring_record_size(data, good + 64), good);
	CHECK_EQUAL(ring_record_size(data + good, 64), 0);
	CHECK_EQUAL(ring_whole_records(&ring, good), good + 64);
}

int main(void)
{
	check_damage(0);
	check_damage(4);
	check_damage(20);
	check_damage(72);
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
