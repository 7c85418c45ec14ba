"""Writes a recording, in pipe form, of what only other hardware or a newer kernel gives."""

import struct
import sys

SAMPLE, AUX, KSYMBOL, BPF_EVENT, HEADER_ATTR = 9, 11, 17, 18, 64
REGS_USER, DATA_SRC, TRANSACTION = 1 << 12, 1 << 15, 1 << 17
ABI_64, ABI_SIMD = 2, 4


def record(kind, body):
    sys.stdout.buffer.write(struct.pack("IHH", kind, 0, 8 + len(body)) + body)


def words(*values):
    return struct.pack(f"{len(values)}Q", *values)


attr = bytearray(176)
struct.pack_into("IIQQQ", attr, 0, 0, len(attr), 0, 1, REGS_USER | DATA_SRC | TRANSACTION)
struct.pack_into("Q", attr, 80, 1)  # sample_regs_user
struct.pack_into("HHHHIIQQ", attr, 144, 1, 1, 2, 0, 0, 1, 0, 3)

sys.stdout.buffer.write(b"PERFILE2" + words(16))
record(HEADER_ATTR, bytes(attr) + words(1))
record(SAMPLE, words(ABI_64 | ABI_SIMD, 7, 2, 2, 1, 1, 10, 11, 12, 13, 14, 2 << 43 | 7 << 46, 0x22))
record(SAMPLE, words(ABI_64, 8, 0, 0))
record(SAMPLE, words(ABI_64 | ABI_SIMD, 7, 1 << 32, 1 << 32, 0, 0, 0, 0))
record(AUX, words(0, 0, 0x105))
record(KSYMBOL, struct.pack("QIHH8s", 4096, 16, 2, 1, b"stub"))
record(BPF_EVENT, struct.pack("HHI8x", 1, 0, 5))
