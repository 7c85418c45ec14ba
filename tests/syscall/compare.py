#!/usr/bin/env python3
"""Compares the lines of `perf2json trace` with the files of `strace -ff -e verbose=none`.

    compare.py LINES STRACE_FILE...

The threads are matched in the order of their ids. The first is the shell, whose calls depend on
when its signals come, and is skipped. Prints the number of threads, calls and arguments, and the
share of arguments that read the same. Fails on another call, another errno or a wrong value.
"""

import collections
import json
import re
import sys
from typing import Any

Line = dict[str, Any]

CALL = re.compile(r"(\w+)\((.*)\) += (\S+)(?: (E[A-Z_0-9]+))?")
TOKEN = re.compile(r'(?:"(?:\\.|[^"\\])*"|\{[^}]*\}|\[[^]]*\]|\([^)]*\)|[^,])+')
NUMBER = re.compile(r"-?(0x[0-9a-f]+|\d+)")
FLAGS = re.compile(r"[A-Z_]\w*(\|\w+)*")

# The arguments that hold a process's id, which differs from run to run.
IDS = {"pid", "tgid", "upid"}


def number_of(token: str) -> int:
    return int(token, 8) if re.fullmatch(r"0\d+", token) else int(token, 0)


def judge(line: Line, key: str, token: str) -> str | None:
    """Returns "same", "wrong", another kind of difference, or None for what is not compared."""
    value, name = line["args"][key], line["names"].get(key)
    if token.startswith('"') and key in {"filename", "pathname", "path", "oldname", "newname"}:
        text = token[1:-1]
        if name is None:
            return "no text"
        if key in line.get("cut", []):
            return "cut" if text.startswith(name) else "wrong"
        return "same" if name == text else "wrong"
    if isinstance(value, str) or token == "NULL" or key in IDS:
        return None
    if NUMBER.fullmatch(token):
        if number_of(token) > 2**40:
            return None  # an address
        if number_of(token) == value:
            return "same"
        return "sign" if (number_of(token) - value) % 2**32 == 0 else "wrong"
    if not FLAGS.fullmatch(token):
        return None
    ours, theirs = set((name or "0x").split("|")), set(token.split("|"))
    if "STATX_ALL" in theirs:
        theirs = theirs - {"STATX_ALL"} | {"STATX_BASIC_STATS", "STATX_BTIME"}
    if ours == theirs:
        return "same"
    named = {word for word in ours if not word.startswith("0x")}
    return "no name" if named != ours and named <= theirs else "wrong"


def main() -> None:
    threads: dict[int, list[Line]] = collections.defaultdict(list)
    with open(sys.argv[1]) as lines:
        for line in map(json.loads, lines):
            if "syscall" in line:
                threads[line["tid"]].append(line)
    files = sorted(sys.argv[2:], key=lambda name: int(name.rsplit(".", 1)[1]))
    kinds: collections.Counter[str] = collections.Counter()
    calls = 0

    for tid, file in list(zip(sorted(threads), files, strict=True))[1:]:
        with open(file) as text:
            theirs = [match for match in map(CALL.match, text) if match]
        for line, match in zip(threads[tid], theirs, strict=True):
            if (line["syscall"], line["errno"]) != (match[1], match[4]):
                sys.exit(f"{line}\nis not {match[0]}")
            calls += 1
            tokens = [token.strip() for token in TOKEN.findall(match[2])]
            if match[1] == "clone":
                tokens = [tokens[1].removeprefix("flags=")]
            for key, token in zip(line["args"], tokens, strict=False):
                kind = judge(line, key, token)
                if kind:
                    kinds[kind] += 1
                if kind and kind != "same":
                    print(f"{kind}: {match[1]} {key}: {token}", file=sys.stderr)
                if kind == "wrong":
                    print(line, file=sys.stderr)

    print(len(files) - 1, calls, kinds.total(), 100 * kinds["same"] // kinds.total())
    sys.exit(kinds["wrong"] > 0)


main()
