#include "lib/guest/channel.h"

#include <errno.h>
#include <zstd.h>

#include "lib/base/file.h"
#include "lib/base/retry.h"

#define MAGIC 0x6a32
#define READ_SIZE (64 << 10)

struct header {
	u16 magic, kind;
	u32 size; /* of the zstd frame that follows */
};

static size_t compress_body(char *to, size_t room, const void *body, size_t size)
{
	ZSTD_CCtx *context = ZSTD_createCCtx();

	if (!context)
		mem_exhausted();
	ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, 1);
	ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
	size = ZSTD_compress2(context, to, room, body, size);
	ZSTD_freeCCtx(context);
	if (ZSTD_isError(size))
		mem_exhausted();
	return size;
}

void channel_send(struct channel *channel, enum message_kind kind, const void *body, size_t size)
{
	struct header header = { MAGIC, kind };
	size_t room = ZSTD_compressBound(size);
	AUTO_FREE char *frame = mem_resize(NULL, sizeof(header) + room);

	header.size = size ? compress_body(frame + sizeof(header), room, body, size) : 0;
	memcpy(frame, &header, sizeof(header));
	file_write_all(channel->out, frame, sizeof(header) + header.size);
}

bool channel_receive(struct channel *channel)
{
	struct buffer *received = &channel->received;

	if (channel->taken) {
		memmove(received->start, received->start + channel->taken,
			buffer_size(received) - channel->taken);
		received->pos -= channel->taken;
		channel->taken = 0;
	}

	ssize_t size = TEMP_FAILURE_RETRY(
		read(channel->in, buffer_reserve(received, READ_SIZE), READ_SIZE));

	if (size > 0)
		received->pos += size;
	return size > 0;
}

bool channel_take(struct channel *channel, struct message *message)
{
	size_t left = buffer_size(&channel->received) - channel->taken;
	struct header header;

	if (left < sizeof(header) || channel->is_damaged)
		return false;

	const char *start = channel->received.start + channel->taken;

	memcpy(&header, start, sizeof(header));
	channel->is_damaged =
		header.magic != MAGIC || header.size > ZSTD_compressBound(CHANNEL_BODY_MAX);
	if (channel->is_damaged || left - sizeof(header) < header.size)
		return false;

	char *body = buffer_reserve(&channel->body, CHANNEL_BODY_MAX);
	size_t size = header.size ? ZSTD_decompress(body, CHANNEL_BODY_MAX, start + sizeof(header),
						    header.size)
				  : 0;

	channel->is_damaged = ZSTD_isError(size);
	if (channel->is_damaged)
		return false;
	body[size] = '\0';
	channel->taken += sizeof(header) + header.size;
	*message = (struct message){ header.kind, { (const u8 *)body, size } };
	return true;
}

void channel_free(struct channel *channel)
{
	buffer_free(&channel->received);
	buffer_free(&channel->body);
}
