/*
 * user_events DEFINITION HEX...: registers a user event, and writes each HEX as one payload if the
 * event is being traced. Debian 12 has no <linux/user_events.h>.
 */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/uio.h>
#include <unistd.h>

struct registration {
	uint32_t size;
	uint8_t enable_bit, enable_size;
	uint16_t flags;
	uint64_t enable_address, definition;
	uint32_t write_index;
} __attribute__((packed));

#define REGISTER _IOWR('*', 0, struct registration *)

static int fail(const char *what)
{
	perror(what);
	return 1;
}

int main(int argc, char **argv)
{
	static volatile uint32_t is_traced;
	struct registration event = { .size = sizeof(event),
				      .enable_size = sizeof(is_traced),
				      .enable_address = (uintptr_t)&is_traced,
				      .definition = (uintptr_t)argv[1] };
	int fd = open("/sys/kernel/tracing/user_events_data", O_RDWR);

	if (fd < 0 || ioctl(fd, REGISTER, &event))
		return fail("cannot register");
	for (int i = 2; i < argc && is_traced; i++) {
		uint32_t index = event.write_index;
		uint8_t payload[256];
		size_t size = 0;

		/* NOLINTNEXTLINE(cert-err34-c): two hex digits always fit. */
		while (size < sizeof(payload) && 2 * size < strlen(argv[i]) &&
		       sscanf(argv[i] + 2 * size, "%2hhx", &payload[size]) == 1)
			size++;
		if (writev(fd, (struct iovec[]){ { &index, sizeof(index) }, { payload, size } },
			   2) < 0)
			return fail("cannot write");
	}
	return 0;
}
