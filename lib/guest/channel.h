/*
 * The channel between perf2json and process 1 of its guest is a serial port, the one device whose
 * driver every distribution builds in. The channel carries messages. An emulated port is slow, so
 * each message's body is compressed; its checksum also shows any damage.
 */
#pragma once

#include "lib/base/buffer.h"
#include "lib/base/error.h"

#define CHANNEL_BODY_MAX (1 << 20)

/* What the guest's command writes to. */
enum guest_stream {
	GUEST_STDOUT,
	GUEST_STDERR,
	GUEST_FILE, /* the file of -o */
	GUEST_STREAMS
};

enum message_kind {
	/* From the guest. The kinds below GUEST_STREAMS carry the bytes of that stream. */
	MESSAGE_BOOTED = GUEST_STREAMS, /* the kernel's release */
	MESSAGE_WANTS_INPUT,
	MESSAGE_ALIVE,
	MESSAGE_EXITED, /* one byte, the command's status */
	MESSAGE_FAILED, /* why the command cannot be started, a NUL, and a hint */

	/* From the host. */
	MESSAGE_INPUT,	/* the answer to MESSAGE_WANTS_INPUT; empty at the end of stdin */
	MESSAGE_PING,	/* the guest answers MESSAGE_ALIVE */
	MESSAGE_SIGNAL, /* one byte, a signal for the command */
	MESSAGE_CLOSE,	/* one byte, a stream whose reader has left */
};

struct message {
	enum message_kind kind;
	struct bytes body; /* followed by a NUL; lasts until the next channel_take() */
};

struct channel {
	int in, out;
	bool is_damaged;

	/* Private. */
	struct buffer received, body;
	size_t taken;
};

void channel_send(struct channel *channel, enum message_kind kind, const void *body, size_t size);

/* Reads ->in once. Returns false at its end. */
bool channel_receive(struct channel *channel);

/* Takes the next whole message that has been received. Returns false if there is none. */
bool channel_take(struct channel *channel, struct message *message);

/* Leaves ->in and ->out open. */
void channel_free(struct channel *channel);
