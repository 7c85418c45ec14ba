#!/usr/bin/env python3
"""Checks that the kernel passes exactly the hits for which a filter is true of the output.

    random_filters.py SEED FILTERS

One run opens each event once without a filter, and FILTERS times with a random one. Each filter is
made together with a Python function of an unfiltered line, which says what the filter must pass.
The traced command is this program again, which makes calls with awkward arguments.
"""

import ctypes
import fnmatch
import json
import operator
import os
import platform
import random
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Line = dict[str, Any]
Test = tuple[str, Callable[[Line], bool]]

ROUNDS = 40
PR_SET_NAME = 15
LSEEK, OPENAT = (8, 257) if platform.machine() == "x86_64" else (62, 56)
NAMES = ["7zip", "7", "webserver", "server", "serve", "a-name-of-more-than-15", "!bang", "$PID", "x*y"]
PATHS = [f"/no/such/{name}" for name in NAMES]
EDGES = [0, 1, 2, 3, 64, -1, -2, -100, *(2**bits + d for bits in (7, 8, 15, 16, 31, 32, 63) for d in (-1, 0))]
ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@dataclass
class Number:
    name: str
    bits: int
    signed: bool

    def convert(self, value: int) -> int:
        value %= 2**self.bits
        return value - 2**self.bits if self.signed and value >> (self.bits - 1) else value


PROBE_ARGS = [Number(f"{'us'[signed]}{bits}_{n}", bits, signed)
              for n, bits in ((2, 8), (3, 16), (4, 32), (2, 64)) for signed in (False, True)]
PROBE = "uprobe:libc.so.6:syscall who=$comm " + " ".join(
    f"{arg.name}=$arg{arg.name[-1]}:{arg.name[:-2]}" for arg in PROBE_ARGS)

# Each event's numbers, with the types that their declarations give them, and its texts.
EVENTS: dict[str, tuple[list[Number], list[str]]] = {
    "syscalls:sys_enter_lseek": ([Number("fd", 32, False), Number("offset", 64, True)], ["comm"]),
    "syscalls:sys_enter_openat": (
        [Number("dfd", 32, True), Number("flags", 32, True), Number("mode", 16, False)],
        ["filename", "filename.ustring"]),
    "syscalls:sys_exit_openat": ([Number("ret", 64, True), Number("cpu", 32, True)], ["comm"]),
    "task:task_rename": ([Number("oom_score_adj", 16, True)], ["oldcomm", "newcomm"]),
    PROBE: (PROBE_ARGS, ["who"]),
}

NAMED_TESTS: dict[str, list[Test]] = {
    "syscalls:sys_enter_openat": [
        ("dfd == AT_FDCWD", lambda line: line["dfd"] == -100),
        ("flags & O_RDONLY", lambda line: line["flags"] & 3 == 0),
        ("flags & O_RDONLY|O_CREAT", lambda line: line["flags"] & 3 == 0 or line["flags"] & os.O_CREAT != 0),
        ("flags != O_WRONLY|O_RDWR", lambda line: line["flags"] != 3)],
    "syscalls:sys_exit_openat": [
        ("ret == ENOENT|EINVAL", lambda line: line["ret"] in (-2, -22)),
        ("ret != -ENOENT", lambda line: line["ret"] != -2),
        ("cpu & CPUS{1-3}", lambda line: 1 <= line["cpu"] <= 3)],
}


def make_calls(seed: int) -> None:
    """Runs as the traced command. Writes the address of each path to ./paths."""
    rng = random.Random(seed)
    libc = ctypes.CDLL(None)
    paths = [ctypes.create_string_buffer(path.encode()) for path in PATHS]
    cpus = sorted(os.sched_getaffinity(0))

    def register() -> ctypes.c_uint64:
        low = rng.choice(EDGES)
        return ctypes.c_uint64(rng.choice([low, low % 2**32, low % 2**32 | rng.getrandbits(32) << 32]))

    with open("paths", "w") as file:
        json.dump({ctypes.addressof(path): path.value.decode() for path in paths}, file)
    os.closerange(0, 256)  # so that no lseek() has a file to move in
    for _ in range(ROUNDS):
        os.sched_setaffinity(0, {rng.choice(cpus)})
        libc.prctl(PR_SET_NAME, rng.choice(NAMES).encode())
        libc.syscall(LSEEK, register(), register(), register())
        libc.syscall(OPENAT, register(), rng.choice(paths), register(), register())
    os._exit(0)


def number_test(rng: random.Random, field: Number) -> Test:
    name = field.name
    value = field.convert(rng.choice(EDGES) + rng.choice([0, 0, 0, 1, -1]))
    op = rng.choice(["==", "!=", "&", *ORDERS])
    if op in ORDERS:
        bound = rng.choice([value, value, rng.choice(EDGES)])
        return f"{name} {op} {bound}", lambda line: ORDERS[op](line[name], bound)

    # The same bits may be written with either sign.
    other_sign = Number(name, field.bits, not field.signed).convert(value)
    text = f"{name} {op} {rng.choice([value, value, other_sign, hex(value % 2**field.bits)])}"
    if op == "&":
        return text, lambda line: line[name] & value != 0
    return text, lambda line: (line[name] == value) == (op == "==")


def text_test(rng: random.Random, field: str) -> Test:
    name = field.removesuffix(".ustring")
    whole = rng.choice(PATHS if name == "filename" else NAMES)
    shown = whole[:15] if name.endswith("comm") else whole
    op = rng.choice(["==", "!=", "~", "~", "~"])
    if op != "~":
        return f'{field} {op} "{whole}"', lambda line: (line[name] == shown) == (op == "==")

    low, high = sorted(rng.choices(range(len(shown) + 1), k=2))
    glob = rng.choice([shown[:high] + "*", "*" + shown[low:], f"*{shown[low:high]}*",
                       f"{shown[:low]}?{shown[low + 1:]}", f"{shown[:low]}*{shown[high:]}",
                       "[0-9w]*", "[!s]*", "*[e-r]"])
    written = "\\" + glob if glob.startswith("!") else glob.replace("[!", rng.choice(["[!", "[^"]))
    return f'{field} ~ "{written}"', lambda line: fnmatch.fnmatchcase(line[name], glob)


def random_filter(rng: random.Random, event: str, tests: int, parent: str = "||") -> Test:
    numbers, texts = EVENTS[event]
    if rng.random() < 0.2:
        text, holds = random_filter(rng, event, tests, "!")
        return f"!{text}", lambda line: not holds(line)
    if tests == 1:
        kind = rng.random()
        if kind < 0.15 and event in NAMED_TESTS:
            return rng.choice(NAMED_TESTS[event])
        return text_test(rng, rng.choice(texts)) if kind > 0.65 else number_test(rng, rng.choice(numbers))

    joint, first = rng.choice(["&&", "||"]), rng.randrange(1, tests)
    left, left_holds = random_filter(rng, event, first, joint)
    right, right_holds = random_filter(rng, event, tests - first, joint)
    text = f"{left} {joint} {right}"
    if parent not in ("||", joint) or rng.random() < 0.3:
        text = f"({text})"
    return text, lambda line: (all if joint == "&&" else any)((left_holds(line), right_holds(line)))


def trace(request: list[dict[str, str]], seed: int) -> dict[str, list[Line]]:
    """Each event's lines, from the moment when the command first has one of NAMES."""
    with open("request", "w") as file:
        json.dump(request, file)
    subprocess.run(["perf2json", "-f", "request", "--strict", "-q", "--pages", "4096", "-o", "out",
                    "--fields", "event,comm,cpu,raw", "--", sys.executable, "-ISB", __file__, str(seed)],
                   check=True)
    with open("paths") as file:
        paths = json.load(file)
    lines: dict[str, list[Line]] = {event["name"]: [] for event in request}
    with open("out") as file:
        for row in map(json.loads, file):
            if row["comm"] not in (name[:15] for name in NAMES):
                continue
            line = {"comm": row["comm"], "cpu": row["cpu"], **row["raw"]}
            if "filename" in line:
                line["filename"] = paths[str(int(line["filename"], 16))]
            lines[row["event"]].append({key: line[key] for key in line if not key.startswith("common_")})
    return lines


def main(seed: int, count: int) -> None:
    rng = random.Random(seed)
    events = [event for event in EVENTS if event != PROBE or os.path.isdir("/sys/bus/event_source/devices/uprobe")]
    cases = [(event, *random_filter(rng, event, rng.choice([1, 1, 2, 3, 5])))
             for event in events for _ in range(count // 8 if event == PROBE else count)]
    lines = trace([{"name": event, "event": event} for event in events]
                  + [{"name": str(i), "event": case[0], "filter": case[1]} for i, case in enumerate(cases)], seed)
    wrong = selective = 0
    for i, (event, text, holds) in enumerate(cases):
        expected = list(filter(holds, lines[event]))
        selective += 0 < len(expected) < len(lines[event])
        if lines[str(i)] != expected:
            wrong += 1
            print(f"seed {seed}: {event}: {text}: {len(lines[str(i)])} hits, not {len(expected)}")
    if wrong or selective < len(cases) / 3:
        sys.exit(f"of {len(cases)} filters, {wrong} were wrong, and {selective} passed only some hits")


if __name__ == "__main__":
    if len(sys.argv) == 2:
        make_calls(int(sys.argv[1]))
    main(int(sys.argv[1]), int(sys.argv[2]))
