/* A kernel as the user names it: an image, a built tree or a .deb. */
#pragma once

#include "lib/base/error.h"

enum image_arch {
	IMAGE_X86,
	IMAGE_ARM64
};

struct image {
	int fd; /* of the image itself, for QEMU to boot */
	enum image_arch arch;
};

/* On success, the caller closes @image->fd. */
struct error *image_open(struct image *image, const char *path);

/* Whether the kernel can run this machine's programs. */
bool image_is_native(const struct image *image);
