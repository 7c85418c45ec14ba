#!/usr/bin/env python3
"""page.py RESULTS PAGE HEADER: rewrites the atlas's tables from what atlas/measure has saved.

RESULTS has a directory for each series. Each table of PAGE follows a line <!-- NAME -->. HEADER gets
the rows for lib/diagnose/atlas.c. perf2json must be on PATH.
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

OPENS = ""
BRANCH_PREFIX = "PERF_SAMPLE_BRANCH_"

# The survey gives this setting to every kind of event but "counter".
BASE_SETTING = "PERF_SAMPLE_TID"

# HEADER gets a row, for refusals to quote, only if the row holds for all of these kinds.
SAMPLED_KINDS = ("software", "clock", "breakpoint", "tracepoint")

Settings = tuple[str, ...]
Row = list[str]


class Variant(NamedTuple):
    user: str
    kind: str
    settings: Settings


class Series:
    """One kernel's results. An answer is an errno's name, or OPENS."""

    def __init__(self, directory: Path) -> None:
        header, *lines = map(json.loads, (directory / "answers.jsonl").read_text().splitlines())
        names: list[str] = header["settings"]
        self.name = directory.name
        self.release: str = header["release"]
        self.layouts = directory / "layouts.jsonl"
        self.answers: dict[Variant, str] = {}
        for line in lines:
            self.answers[Variant(line["user"], line["kind"], ())] = line["plain"]
            for first, row in enumerate(line["rows"]):
                for later, answer in enumerate(row):
                    settings = (names[first], names[first + later]) if later else (names[first],)
                    if answer is not None:
                        self.answers[Variant(line["user"], line["kind"], settings)] = answer
        tried = {s for variant in self.answers for s in variant.settings}
        self.names = [name for name in names if name in tried]
        self.taken = {s for v, answer in self.answers.items() if answer == OPENS for s in v.settings}

    def opens(self, variant: Variant) -> bool:
        return self.answers.get(variant) == OPENS


def read_series(results: Path) -> list[Series]:
    directories = [d for d in results.iterdir() if re.fullmatch(r"\d+\.\d+", d.name)]
    directories.sort(key=lambda d: [int(part) for part in d.name.split(".")])
    series = [Series(d) for d in directories]
    if not series or any(s.names != series[0].names for s in series):
        sys.exit(f"{results} has no results, or those of different surveys: remove it, and run make atlas")
    return series


def quoted(settings: Settings | list[str], separator: str) -> str:
    return separator.join(f"`{s}`" for s in settings)


def describe_layouts(old: Series, new: Series) -> Row:
    """How many tracepoints came, went, and had a field moved, retyped or removed."""
    run = subprocess.run(["perf2json", "diff", old.layouts, new.layouts], stdout=subprocess.PIPE, check=False)
    if run.returncode > 1:
        sys.exit(run.returncode)
    lines = [json.loads(line) for line in run.stdout.splitlines()]
    whole = [line["change"] for line in lines if line["field"] is None]
    broken = {line["event"] for line in lines if line["field"] and line["change"] != "added"}
    return [str(whole.count("added")), str(whole.count("removed")), str(len(broken))]


def kernels_table(series: list[Series]) -> Iterator[Row]:
    yield ["Kernel", "Variants", "Of which open", "Tracepoints", "New", "Gone", "With a field moved, retyped or gone"]
    for i, s in enumerate(series):
        counts = [len(s.answers), list(s.answers.values()).count(OPENS), len(s.layouts.read_text().splitlines())]
        yield [s.release, *(f"{n:,}" for n in counts), *(describe_layouts(series[i - 1], s) if i else [""] * 3)]


def first_table(series: list[Series]) -> Iterator[Row]:
    yield ["First series", "Settings"]
    left = [name for name in series[0].names if name not in series[0].taken]
    for s in series[1:]:
        if new := [name for name in left if name in s.taken]:
            yield [s.name, quoted(new, ", ")]
        left = [name for name in left if name not in s.taken]
    if not any(name.startswith(BRANCH_PREFIX) for s in series for name in s.taken):
        left = [name for name in left if not name.startswith(BRANCH_PREFIX)] + [BRANCH_PREFIX + "*"]
    yield ["none", quoted(left, ", ")]


def changes(old: Series, new: Series) -> Iterator[Variant]:
    """The variants whose answer changes, unless it also changes for a subset of their settings."""
    changed = {v for v, answer in new.answers.items() if old.answers.get(v, answer) != answer}
    for variant in new.answers:
        if variant in changed:
            parts = [(), *((s,) for s in variant.settings)]
            if not any(p != variant.settings and variant._replace(settings=p) in changed for p in parts):
                yield variant


def describe_places(places: list[Variant], series: Series) -> str:
    """Which users see a change, and on which kinds of event."""
    users_by_kinds: dict[str, list[str]] = defaultdict(list)
    plain = [v for v in series.answers if not v.settings and series.opens(v)]
    for user in dict.fromkeys(v.user for v in places):
        kinds = [v.kind for v in places if v.user == user]
        tried = [v.kind for v in plain if v.user == user and v._replace(settings=places[0].settings) in series.answers]
        users_by_kinds["every kind" if set(tried) <= set(kinds) else ", ".join(kinds)].append(user)
    return "; ".join(f"{' and '.join(users)}: {kinds}" for kinds, users in users_by_kinds.items())


def changes_table(series: list[Series], before_opens: bool, after_opens: bool) -> Iterator[Row]:
    """The changed answers, without what first_table() says, or a mere change of errno for a pair of settings."""
    yield ["Series", "Settings", "Before", "From then on", "For"]
    for old, new in zip(series, series[1:], strict=False):
        groups: dict[tuple[Settings, str, str], list[Variant]] = defaultdict(list)
        for v in changes(old, new):
            if (old.opens(v), new.opens(v)) != (before_opens, after_opens):
                continue
            if v.settings and not new.opens(v._replace(settings=())):
                continue
            if not before_opens and (set(v.settings) & (new.taken - old.taken) or (not after_opens and v.settings[1:])):
                continue
            groups[v.settings, old.answers[v], new.answers[v]].append(v)
        rows: dict[tuple[str, str, str], list[str]] = defaultdict(list)
        for (settings, before, after), places in groups.items():
            rows[before, after, describe_places(places, new)].append(quoted(settings, " with ") or "any")
        for (before, after, where), names in rows.items():
            yield [new.name, ", ".join(names), before or "opens", after or "opens", where]


def header_rows(series: list[Series]) -> Iterator[str]:
    """The smallest sets of settings that a series and all later ones accept, but the series before refuses."""
    for i, (old, new) in enumerate(zip(series, series[1:], strict=False)):
        for variant in changes(old, new):
            if variant[:2] != ("root", SAMPLED_KINDS[0]) or old.opens(variant):
                continue
            tried = [v for kind in SAMPLED_KINDS if (v := variant._replace(kind=kind)) in new.answers]
            if not all(s.opens(v) for s in series[i + 1 :] for v in tried):
                continue
            settings = variant.settings
            if not all(s.opens(variant._replace(kind="counter")) for s in series[i + 1 :]):
                settings += (BASE_SETTING,)
            yield f'{{ "{new.name}", {{ {", ".join(map(json.dumps, settings))} }} }},\n'


def markdown(rows: Iterator[Row]) -> str:
    heading, *body = (f"| {' | '.join(row)} |\n" for row in rows)
    return heading + "|---" * (heading.count("|") - 1) + "|\n" + "".join(body)


def main(results: Path, page: Path, header: Path) -> None:
    series = read_series(results)
    tables = {
        "kernels": kernels_table(series),
        "first": first_table(series),
        "taken": changes_table(series, False, True),
        "refused": changes_table(series, True, False),
        "errno": changes_table(series, False, False),
    }
    page.write_text(
        re.sub(r"(<!-- (\w+) -->\n)(\|.*\n)*", lambda m: m[1] + markdown(tables[m[2]]), page.read_text())
    )
    opening = "/* The rows of atlas.c, oldest first. `make atlas` writes this file. */\n/* clang-format off */\n"
    header.write_text(opening + "".join(header_rows(series)))


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
