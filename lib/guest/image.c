#include "lib/guest/image.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "lib/base/file.h"
#include "lib/elf/binary.h"
#include "lib/process/job.h"

#define UNPACK_TIME (120 * NS_PER_SECOND)

static bool has_magic(int fd, off_t offset, const char *magic)
{
	char found[16];
	ssize_t size = (ssize_t)strlen(magic);

	return pread(fd, found, size, offset) == size && !memcmp(found, magic, size);
}

/* Sets *@newest to the image that was built last in the kernel's tree @tree. */
static struct error *find_in_tree(const char *tree, char **newest)
{
	static const char *const places[] = { "arch/x86/boot/bzImage", "arch/arm64/boot/Image" };
	time_t built = 0;

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		AUTO_FREE char *path = mem_printf("%s/%s", tree, places[i]);
		struct stat status;

		if (stat(path, &status) || (*newest && status.st_mtime <= built))
			continue;
		free(*newest);
		*newest = TAKE(path);
		built = status.st_mtime;
	}
	if (*newest)
		return NULL;
	return error_hint(
		error_new(ERROR_REQUEST, "%s has no %s or %s", tree, places[0], places[1]),
		"build the kernel first; after make O=DIR, name DIR");
}

/* Replaces *@fd, which is the package at @path, with the image inside it. */
static struct error *unpack_deb(const char *path, int *fd)
{
	static const char script[] =
		"dpkg-deb --fsys-tarfile -- \"$0\" | tar -xO --wildcards '*/vmlinuz*'";
	struct job job = { .argv = (const char *[]){ "/bin/sh", "-c", script, path, NULL },
			   .timeout = UNPACK_TIME };
	AUTO_JOB_RESULT struct job_result result = { 0 };
	struct error *err = job_run(&job, &result);

	if (err)
		return err;
	if (result.end != JOB_EXITED || result.status)
		return error_hint(error_new(ERROR_REQUEST, "cannot take a kernel out of %s: %.*s",
					    path, (int)strcspn(result.err.start, "\n"),
					    result.err.start),
				  "Debian's images are in linux-image-VERSION, and from 6.19 on in "
				  "linux-binary-VERSION; dpkg-deb and tar unpack them");
	scope_close(fd);
	return file_in_memory("kernel", buffer_view(&result.out), fd);
}

static struct error *identify(struct image *image, int fd, const char *path)
{
	static const struct {
		off_t offset;
		const char *magic;
		enum image_arch arch;
	} forms[] = {
		{ 0x202, "HdrS", IMAGE_X86 },	/* bzImage */
		{ 56, "ARMd", IMAGE_ARM64 },	/* Image */
		{ 0, "\x1f\x8b", IMAGE_ARM64 }, /* Image.gz */
		{ 4, "zimg", IMAGE_ARM64 },	/* vmlinuz.efi */
	};

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		image->arch = forms[i].arch;
		if (has_magic(fd, forms[i].offset, forms[i].magic))
			return NULL;
	}
	return error_hint(error_new(ERROR_REQUEST, "%s is not a kernel that QEMU can boot", path),
			  "name an x86 bzImage, an arm64 Image, a built tree or a .deb%s",
			  has_magic(fd, 0, ELFMAG) ? ", in place of vmlinux" : "");
}

struct error *image_open(struct image *image, const char *path)
{
	AUTO_FREE char *in_tree = NULL;
	struct stat status;
	struct error *err = NULL;

	if (!stat(path, &status) && S_ISDIR(status.st_mode))
		err = find_in_tree(path, &in_tree);
	if (err)
		return err;

	AUTO_CLOSE int fd = open_regular(in_tree ?: path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return error_errno(ERROR_REQUEST, errno, "cannot read the kernel %s",
				   in_tree ?: path);
	if (has_magic(fd, 0, "!<arch>\n"))
		err = unpack_deb(path, &fd);
	if (!err)
		err = identify(image, fd, path);
	if (!err) {
		image->fd = fd;
		fd = -1;
	}
	return err;
}

bool image_is_native(const struct image *image)
{
#if defined(__x86_64__) || defined(__i386__)
	return image->arch == IMAGE_X86;
#elif defined(__aarch64__)
	return image->arch == IMAGE_ARM64;
#else
	return !image;
#endif
}
