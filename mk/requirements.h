/*
 * The libraries that the build needs, and their oldest versions. make reads this with the
 * preprocessor before it compiles anything, so that all that is missing is named at once.
 */
/* clang-format off */
#include <features.h>
#if defined(__GLIBC__) && __GLIBC__ == 2 && __GLIBC_MINOR__ < 30
#error "needs glibc 2.30 or later, or musl"
#endif

#if !__has_include(<linux/fs.h>)
#error "needs the kernel's headers"
#endif

#if !__has_include(<sys/queue.h>)
#error "needs sys/queue.h, which Alpine has in bsd-compat-headers"
#endif

#if __has_include(<jansson.h>)
#include <jansson.h>
#endif
#if JANSSON_VERSION_HEX < 0x020d00
#error "needs jansson 2.13 or later"
#endif

#if __has_include(<elfutils/version.h>) && __has_include(<gelf.h>)
#include <elfutils/version.h>
#endif
#if _ELFUTILS_VERSION < 183
#error "needs libelf from elfutils 0.183 or later"
#endif

#if __has_include(<zstd.h>)
#include <zstd.h>
#endif
#if ZSTD_VERSION_NUMBER < 10400
#error "needs libzstd 1.4 or later"
#endif

#if !__has_include(<zlib.h>)
#error "needs zlib"
#endif

#if !__has_include(<lzma.h>)
#error "needs liblzma"
#endif

#if !__has_include(<libiberty/demangle.h>) && !__has_include(<demangle.h>)
#error "needs libiberty"
#endif

#if !defined(WITHOUT_LIBDW) && !__has_include(<elfutils/libdw.h>)
#error "needs libdw, or WITHOUT=libdw"
#endif

#if !defined(WITHOUT_LIBPFM4) && !__has_include(<perfmon/pfmlib_perf_event.h>)
#error "needs libpfm4, or WITHOUT=libpfm4"
#endif

#if !defined(WITHOUT_LIBBPF) && !__has_include(<bpf/libbpf.h>)
#error "needs libbpf 0.3 or later, or WITHOUT=libbpf"
#endif

/* This header came with version 4. */
#if !defined(WITHOUT_LIBZYDIS) && !__has_include(<Zydis/Disassembler.h>)
#error "needs Zydis 4 or later, or WITHOUT=libzydis"
#endif
