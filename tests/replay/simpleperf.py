"""simpleperf.py TYPE: a recording whose formats lie inside a record of that type, as Android's do."""

import struct
import sys

FORMAT = b"""name: hit
ID: 9
format:
\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;
\tfield:short level;\toffset:2;\tsize:2;\tsigned:1;

print fmt: "level=%d", REC->level
"""
TRACEPOINT, SAMPLE, HEADER_ATTR, RAW = 2, 9, 64, 1024


def record(kind, body):
    body += bytes(-len(body) % 8)
    return struct.pack("IHH", kind, 0, 8 + len(body)) + body


data = b"\x17\x08\x44tracing0.5\0" + struct.pack("<BBI", 0, 8, 4096)
data += b"header_page\0" + bytes(8) + b"header_event\0" + bytes(8)
data += struct.pack("<II6sIQ", 0, 1, b"phone", 1, len(FORMAT)) + FORMAT + bytes(8)

sys.stdout.buffer.write(
    struct.pack("8sQ", b"PERFILE2", 16)
    + record(HEADER_ATTR, struct.pack("IIQQQ96xQ", TRACEPOINT, 128, 9, 1, RAW, 1))
    + record(int(sys.argv[1]), struct.pack("I", len(data)) + data)
    + record(SAMPLE, struct.pack("IHh", 4, 9, -3))
)
