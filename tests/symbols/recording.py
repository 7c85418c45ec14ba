"""Writes a perf.data in pipe mode that no run could be made to give.

recording.py calls PROGRAM OFFSET...   an LBR call stack in PROGRAM, innermost first
recording.py branches PROGRAM OFFSET...  the same entries as plain branches
recording.py mappings COUNT ORDER FORKS  one process's mappings, then children that add one
recording.py missing COUNT ARCH  a sample in each of COUNT files that do not exist
"""

import itertools
import random
import struct
import sys

MMAP, FORK, SAMPLE, HEADER_ATTR, FINISHED_ROUND = 1, 7, 9, 64, 68
HEADER_FEATURE, FEATURE_ARCH = 80, 6
IP, TID, CALLCHAIN, BRANCH_STACK = 1, 2, 32, 2048
BRANCH_USER, BRANCH_ANY, BRANCH_CALL_STACK = 1, 8, 2048
CONTEXT_USER = 2**64 - 512
BASE = 0x10000000
PID = 1000

out = sys.stdout.buffer


def record(kind, body, misc=2):
    body += bytes(-len(body) % 8)
    out.write(struct.pack("IHH", kind, misc, 8 + len(body)) + body)


def begin(sample_type, branch_type=0):
    attr = struct.pack("IIQQQ40xQ48x", 0, 128, 0, 1, sample_type, branch_type)
    out.write(b"PERFILE2" + struct.pack("Q", 16))
    record(HEADER_ATTR, attr + struct.pack("Q", 1), 0)


def mapping(pid, start, size, name):
    record(MMAP, struct.pack("IIQQQ", pid, pid, start, size, 0) + name.encode() + b"\0")


def branches(branch_type, program, offsets):
    addresses = [BASE + int(offset, 0) for offset in offsets]
    begin(IP | TID | CALLCHAIN | BRANCH_STACK, BRANCH_USER | branch_type)
    mapping(PID, BASE, 1 << 20, program)
    ip = addresses[0]
    body = struct.pack("QIIQQQQ", ip, PID, PID, 2, CONTEXT_USER, ip, len(addresses) - 1)
    for callee, caller in itertools.pairwise(addresses):
        body += struct.pack("QQQ", caller, callee, 0)
    record(SAMPLE, body)


def mappings(count, order, forks):
    pages = list(range(count))
    if order == "descending":
        pages.reverse()
    elif order == "random":
        random.Random(1).shuffle(pages)
    begin(IP | TID)
    for page in pages:
        mapping(PID, BASE + 8192 * page, 4096, f"[anon:{page % 10}]")
        if page % 1000 == 0:
            record(FINISHED_ROUND, b"", 0)
    for child in range(PID + 1, PID + 1 + forks):
        record(FORK, struct.pack("IIIIQ", child, PID, child, PID, 0), 0)
        mapping(child, BASE + 8192 * (child % count), 4096, "[anon:child]")
    for pid in (PID, PID + forks):
        for page in (0, (PID + forks) % count, count - 1):
            record(SAMPLE, struct.pack("QII", BASE + 8192 * page, pid, pid))


def missing(count: int, arch: str) -> None:
    begin(IP | TID)
    record(HEADER_FEATURE, struct.pack("QI64s", FEATURE_ARCH, 64, arch.encode()), 0)
    for page in range(count):
        mapping(PID, BASE + 4096 * page, 4096, f"/missing/{page}")
        record(SAMPLE, struct.pack("QII", BASE + 4096 * page, PID, PID))


if sys.argv[1] == "missing":
    missing(int(sys.argv[2]), sys.argv[3])
elif sys.argv[1] == "mappings":
    mappings(int(sys.argv[2]), sys.argv[3], int(sys.argv[4]))
else:
    branches(BRANCH_CALL_STACK if sys.argv[1] == "calls" else BRANCH_ANY, sys.argv[2], sys.argv[3:])
