"""Chooses one-line faults in the kernel's source by rule, and writes them into it.

A candidate is a compiled line outside __init functions that is either the whole head of an `if`,
which is negated, or a whole assignment or call, which is dropped. Lines that lock, order memory,
assert or free memory are left out, since only a race or a leak would show their faults. Candidates
are ranked by the SHA-256 of the seed, the function and the line's text, so that a change elsewhere
in the file does not choose others.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

CONDITION = re.compile(r"(\s+(?:\} )?(?:else )?if )(\(.*\))( \{)?")
STATEMENT = re.compile(r"(\s+)([*(]*[\w.>\[\]-]+\)?(?: [-+|&^<>]*= .*|\(.*\)|\+\+|--);)")
UNSEEN = re.compile(
    r"_(un)?lock|lockdep|guard\(|rcu_read|synchronize_|preempt_|local_irq_|barrier|smp_[rw]?mb"
    r"|WARN|BUG|kfree|vfree|free_page|free_percpu|kmem_cache_free"
)
KEYWORD = re.compile(r"\s+(return|goto|for|while|switch)\b")

SWITCH = "perf_fault"


@dataclass(frozen=True)
class Fault:
    file: str
    line: int
    function: str
    text: str
    rank: bytes

    def __str__(self) -> str:
        kind = "negate" if CONDITION.fullmatch(self.text) else "drop"
        return f"{self.file}:{self.line} {self.function}: {kind} `{self.text.strip()}`"

    def switched(self, number: int) -> str:
        """The line, at fault only in a kernel that was booted with perf_fault=NUMBER."""
        if head := CONDITION.fullmatch(self.text):
            return f"{head[1]}(!!{head[2]} != ({SWITCH} == {number})){head[3] or ''}"
        return f"do {{ if ({SWITCH} != {number}) {self.text.strip()} }} while (0);"


def is_whole(text: str, before: str) -> bool:
    """Whether TEXT neither continues the line BEFORE it, nor is continued."""
    return text.count("(") == text.count(")") and not re.search(r"[,=(|&+?\\-]$", before)


def candidates(file: str, source: list[str], functions: dict[int, str], seed: str) -> Iterator[Fault]:
    """FUNCTIONS has the function of each compiled line, by the line's number."""
    early = set(re.findall(r"\b__init\b[\w\s*]*?(\w+)\(", "\n".join(source)))
    seen: Counter[str] = Counter()
    for line, function in sorted(functions.items()):
        text = source[line - 1]
        if function in early or UNSEEN.search(text) or KEYWORD.match(text):
            continue
        if (CONDITION.fullmatch(text) or STATEMENT.fullmatch(text)) and is_whole(text, source[line - 2]):
            key = f"{seed} {function} {text.strip()}"
            seen[key] += 1
            yield Fault(file, line, function, text, hashlib.sha256(f"{key} {seen[key]}".encode()).digest())


def seeded(file: str, source: list[str], faults: list[Fault]) -> str:
    """The text of FILE with its share of FAULTS, which are numbered from 1. No line moves."""
    lines = list(source)
    for number, fault in enumerate(faults, 1):
        if fault.file == file:
            lines[fault.line - 1] = fault.switched(number)
    lines[0] = f"extern int {SWITCH}; {lines[0]}"
    if file == "core.c":
        lines.append(f"int {SWITCH}; core_param({SWITCH}, {SWITCH}, int, 0444);")
    return "\n".join(lines) + "\n"
