#!/usr/bin/env python3
"""Measures the checks on a kernel of our own: the lines that they run, and the faults that they catch."""

import argparse
import base64
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import seed

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
WORK = ROOT / "build/gcov"
TREE = WORK / "linux"
EVENTS = TREE / "kernel/events"
PERF2JSON = ROOT / "build/release/perf2json"

FILES = ("core.c", "ring_buffer.c")
LEAST_SHARE_RUN = 0.8
FAULTS = 30
LEAST_SHARE_CAUGHT = 0.8

# --kernel runs a command under an event. This one is never enabled, and no child inherits it.
IDLE_REQUEST = '{"config": "dummy", "disabled": true}'


def output(*command: str | Path, **options) -> str:
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE, **options).stdout


def is_failure(line: str) -> bool:
    return line.startswith("not ok") and " # TODO " not in line


def source_of(file: str) -> list[str]:
    """The file's lines as Debian has them."""
    original = EVENTS / f"{file}.original"
    if not original.exists():
        shutil.copy(EVENTS / file, original)
    return original.read_text().splitlines()


def build(name: str, text_of: Callable[[str], str]) -> list[str | Path]:
    """Builds the image NAME with that text in each file, and returns the options that boot it."""
    output(HERE / "prepare", TREE)
    for file in FILES:
        text = text_of(file)
        if text != (EVENTS / file).read_text():
            (EVENTS / file).write_text(text)
    output("sh", "-c", 'MAKEFLAGS= make -s -j"$(nproc)" bzImage modules', cwd=TREE)
    image = shutil.copy(TREE / "arch/x86/boot/bzImage", WORK / name)
    return ["--kernel", image, "--module", output(HERE.parent / "mock_pmu/build", TREE, WORK / "mock_pmu").strip()]


def gcov(file: str) -> list[dict]:
    """The compiled lines of FILE, with their counts. FILE.gcov gets them beside the source."""
    (WORK / f"{file}.gcov").write_text(output("gcov", "--stdout", f"kernel/events/{file}", cwd=TREE))
    report = json.loads(output("gcov", "--stdout", "--json-format", f"kernel/events/{file}", cwd=TREE))
    return next(part["lines"] for part in report["files"] if part["file"] == f"kernel/events/{file}")


def coverage(checks: list[str]) -> bool:
    kernel = build("coverage.bzImage", lambda file: "\n".join(source_of(file)) + "\n")
    with tempfile.TemporaryDirectory(dir=WORK) as root:
        output(HERE.parent / "make-root", "own", root, *checks)
        shutil.copy(HERE / "dump-counts", root)
        printed = output(
            PERF2JSON, *kernel, "--root", root, "-q", "--exact", "-o", "/dev/null", "--", "/dump-counts",
            input=IDLE_REQUEST,
        )  # fmt: skip

    for name, counts in re.findall(r"^gcda (\S+) (\S+)\n", printed, re.M):
        (EVENTS / name).write_bytes(base64.b64decode(counts))
    tap = [line for line in printed.splitlines() if not line.startswith("gcda ")]
    (WORK / "coverage.tap").write_text("\n".join(tap) + "\n")
    failures = list(filter(is_failure, tap))
    print(*failures, *(line for line in tap if re.match(r"# (\d+ passed|the checks took)", line)), sep="\n")

    lines = {file: gcov(file) for file in FILES}
    (WORK / "lines.json").write_text(json.dumps(lines))
    shares = []
    for file in FILES:
        compiled = {line["line_number"] for line in lines[file]}
        ran = {line["line_number"] for line in lines[file] if line["count"]}
        shares.append(len(ran) / len(compiled))
        print(f"{file}: {len(ran)} of {len(compiled)} lines ran, {shares[-1]:.1%}; see {WORK / file}.gcov")
    return not failures and min(shares) >= LEAST_SHARE_RUN


def verdict(kernel: list[str | Path], number: int, checks: list[str]) -> str:
    """Runs the checks with that fault switched on, and ends the guest at the first failure."""
    # check reports a warning only at the end of a run, and a panic at once.
    boot = f"{seed.SWITCH}={number} sysctl.kernel.panic_on_warn=1 oops=panic"
    command = [PERF2JSON, "check", *kernel, "--boot", boot, "--guest-timeout", "20s", *checks]
    with (
        (WORK / f"fault-{number}.tap").open("w", buffering=1) as log,
        subprocess.Popen(command, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as check,
    ):
        for line in check.stdout or []:
            log.write(line)
            if is_failure(line) or re.match(r"Bail out! .* while it ran ", line):
                check.kill()
                return f"caught: {line.strip()}"
            if line.startswith("Bail out!"):
                return f"missed, since no check could run: {line.strip()}"
    if check.returncode:
        sys.exit(f"check ended with status {check.returncode}; see {log.name}")
    return "missed"


def faults(checks: list[str], key: str, only: list[int]) -> bool:
    if not (WORK / "lines.json").exists():
        sys.exit("run `make kernel-coverage` first, to find the lines that are compiled and those that run")
    lines = json.loads((WORK / "lines.json").read_text())
    ran = {(file, line["line_number"]) for file in FILES for line in lines[file] if line["count"]}
    candidates: list[seed.Fault] = []
    for file in FILES:
        functions = {line["line_number"]: line.get("function_name", "") for line in lines[file]}
        candidates += seed.candidates(file, source_of(file), functions, key)
    chosen = sorted(candidates, key=lambda fault: fault.rank)[:FAULTS]
    print(f"{FAULTS} faults, of {len(candidates)} candidates", flush=True)

    kernel = build("faults.bzImage", lambda file: seed.seeded(file, source_of(file), chosen))
    if not only and (said := verdict(kernel, 0, checks)) != "missed":
        sys.exit(f"the checks must pass with no fault switched on, but: {said}")

    numbers = only or range(1, FAULTS + 1)
    caught = 0
    for number in numbers:
        fault = chosen[number - 1]
        print(f"{number}. {fault}", flush=True)
        said = verdict(kernel, number, checks) if (fault.file, fault.line) in ran else "missed: the line never runs"
        print(f"    {said}", flush=True)
        caught += said.startswith("caught")
    print(f"{caught} of {len(numbers)} caught")
    return caught >= LEAST_SHARE_CAUGHT * len(numbers)


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["coverage", "faults"])
    parser.add_argument("checks", nargs="+", help="files and directories")
    parser.add_argument("--seed", default="1", help="any text; each chooses other faults")
    parser.add_argument("--only", type=int, action="append", default=[], choices=range(1, FAULTS + 1), metavar="FAULT")
    args = parser.parse_args()
    return coverage(args.checks) if args.measure == "coverage" else faults(args.checks, args.seed, args.only)


if __name__ == "__main__":
    sys.exit(not main())
