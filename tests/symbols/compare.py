"""compare.py RECORDING: checks --unwind against perf script, and --lines against addr2line -i.

Prints what it compared and each difference, and fails on any that is not a known one.
"""

import collections
import functools
import json
import os
import re
import subprocess
import sys


def run(*command, text=None):
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


def our_samples(*flags):
    lines = run("perf2json", "decode", *flags, sys.argv[1]).splitlines()
    return [line["sample"] for line in map(json.loads, lines) if "frames" in line.get("sample", {})]


def perf_stacks():
    """For each sample, a list of (file offset, name, offset in the function, file)."""
    text = run("perf", "script", "-i", sys.argv[1], "--no-inline", "--max-stack", "1024",
               "-F", "tid,ip,sym,symoff,dso")  # fmt: skip
    frame = re.compile(r"^\t\s*([0-9a-f]+) (.*?)(?:\+0x([0-9a-f]+))? \((.*)\)$", re.MULTILINE)
    return [
        [(int(at, 16), name, int(off or at, 16), dso) for at, name, off, dso in frame.findall(block)]
        for block in text.split("\n\n")
        if block.strip()
    ]


def same_frame(ours, theirs, is_caller):
    """perf shows a caller at one less than its return address. Aliases may have other names."""
    at, name, offset, dso = theirs
    if ours["name"] is None:
        offset = at
    elif name == "[unknown]" or "@plt" in ours["name"] + name:
        return ours["dso"] == dso
    return ours["dso"] == dso and ours["offset"] - offset in ((0, 1) if is_caller else (0,))


@functools.cache
def segments(dso):
    loads = re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+)", run("readelf", "-lW", dso))
    return [[int(number, 16) for number in load] for load in loads]


def address_of(dso, at):
    return next(at - start + base for start, base, size in segments(dso) if 0 <= at - start < size)


def addr2line(dso, addresses):
    """For each address, its (file's last component, line) pairs, innermost first."""
    text = run("addr2line", "-aie", dso, text="".join(f"{address:#x}\n" for address in addresses))
    return [
        [(os.path.basename(file), int(line)) for file, line in re.findall(r"(.*):([1-9]\d*)", block)]
        for block in re.split(r"^0x\w+\n", text, flags=re.MULTILINE)[1:]
    ]


def by_address(frames):
    group = []
    for frame in frames:
        group.append(frame)
        if not frame.get("inlined"):
            yield group
            group = []


counts = collections.Counter()
places = collections.defaultdict(dict)
samples, stacks = our_samples("--unwind", "--lines"), perf_stacks()

for sample, stack in zip(samples, stacks, strict=True):
    groups = list(by_address(sample["frames"]))
    counts["samples"] += 1
    counts["whole in perf2json"] += "frames_cut" not in sample
    if not stack or stack[-1][1] not in ("_start", "__clone", "__clone3", "clone3"):
        continue
    counts["whole in perf"] += 1
    if len(groups) != len(stack) or not all(
        same_frame(group[-1], frame, depth > 0)
        for depth, (group, frame) in enumerate(zip(groups, stack, strict=True))
    ):
        counts["different stacks"] += 1
        print("ours:", [(g[-1]["name"], g[-1]["offset"]) for g in groups], sample.get("frames_cut"))
        print("perf:", [frame[1:3] for frame in stack])
        continue
    for group, (at, _, _, dso) in zip(groups, stack, strict=True):
        if dso.startswith("/"):
            lines = [(os.path.basename(f["file"]), f["line"]) for f in group if f["line"]]
            places[dso][address_of(dso, at)] = lines

for dso, ours in places.items():
    for (address, lines), theirs in zip(ours.items(), addr2line(dso, ours), strict=True):
        counts["addresses with lines"] += bool(theirs)
        if [line for _, line in lines] != [line for _, line in theirs]:
            counts["different lines"] += 1
            print(dso, hex(address), "ours:", lines, "addr2line:", theirs)
        elif lines != theirs:
            # Under DWARF 5, binutils 2.40 names the unit's own file for a line of its first header.
            counts["different files"] += 1

print(dict(counts))
sys.exit(counts["whole in perf"] < 50 or counts["different stacks"] + counts["different lines"] > 0)
