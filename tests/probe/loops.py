#!/usr/bin/env python3
"""loops.py c|rust|go SEED COUNT: writes a program that calls COUNT inlined functions from random loops.

The source is loops.c, .rs or .go. expected.json has the x and y of each call of each function, for
loops.jq to compare. Every function is also called once through a pointer, so that it has a symbol.
"""

import json
import random
import sys
from pathlib import Path

TURNS = 37  # of a loop whose end the compiler cannot see

# Each has an effect on every call. In each function, @ is another number, so that no compiler
# merges two functions. The text is near enough to all three languages for translate() to mend it.
BODIES = [
    "keep(x + y + @);",
    "cells[@][x] = other[x] + y;",
    "cells[@][x] = 0;",
    "total[@] += other[x] * y;",
    "total[@] += x;",
    "total[@] += 1;",
    "total[@] = x;",
    "total[@] = total[@] * 31 + x;",
    "report(x, y, @);",
    "report(y * 3, x, @); total[@] += 1;",
    "report(x, 1, @); report(y, 2, @);",
    "keep(y); if ((x & 1) != 0) { report(x, y, @); }",
    "if (other[x] != 0) { report(x, y, @); } else { total[@] += 1; }",
    "total[@] += 1; if (y == 99) { report(x, y, @); }",
    "report(x, y, @); LOOP",
]
FIRST_STATEMENTS = [""] * 3 + ["x = y;", "y = 5;", "x = x + 1;", "x = y; y = 0;"]

# A caller's shape, by the values that i takes: "n" is TURNS, and "m" is 3.
SHAPES = [[], [], [], ["2"], ["4"], ["8"], ["64"], ["n"], ["n"], ["n"], ["m", "n"], ["m", "4"]]


def calls_of(shape: list[str]) -> list[int]:
    ends = [{"n": TURNS, "m": 3}.get(end) or int(end) for end in shape]
    return list(range(ends[-1])) * (ends[0] if len(ends) > 1 else 1) if ends else [TURNS]


def loop(language: str, counter: str, end: str, body: str) -> str:
    return {"c": f"for (int {counter} = 0; {counter} < {end}; {counter}++) {{\n{body}\n}}",
            "rust": f"for {counter} in 0..{end} {{\n{body}\n}}",
            "go": f"for {counter} := 0; {counter} < {end}; {counter}++ {{\n{body}\n}}"}[language]


def translate(language: str, body: str, number: int) -> str:
    body = body.replace("LOOP", loop(language, "k", "y", "report(x, k, @);")).replace("@", str(number))
    return body.replace("[x]", {"c": "[x]", "rust": "[x as usize & 127]", "go": "[x&127]"}[language])


FORMS = {
    "c": {
        "head": "volatile int sink, turns = %d, three = 3; int total[256], cells[256][128], other[128];\n#define keep(n) (sink = (n))\n"
                "__attribute__((weak)) void report(int x, int y, int z) { keep(x + y + z); }",
        "function": "static inline __attribute__((always_inline)) void {0}(int x, int y)\n{{\n{1}\n{2}\n}}",
        "caller": "__attribute__((weak)) void {0}(int n, int m)\n{{\n{1}\n}}",
        "call": "{0}(turns, three);",
        "pointer": "{{ void (*volatile f)(int, int) = {0}; f(100, 3); }}",
        "main": "int main(void) {{\n{0}\n}}",
    },
    "rust": {
        "head": "#![allow(warnings)]\nstatic mut SINK: i32 = 0; const TURNS: i32 = %d;\n"
                "static mut total: [i32; 256] = [0; 256]; static mut cells: [[i32; 128]; 256] = [[0; 128]; 256];\n"
                "static mut other: [i32; 128] = [0; 128];\n"
                "fn hide<T: Copy>(value: T) -> T { unsafe { std::ptr::read_volatile(&value) } }\n"
                "#[inline(always)] fn keep(n: i32) { unsafe { std::ptr::write_volatile(&mut SINK, n) } }\n"
                "#[inline(never)] fn report(x: i32, y: i32, z: i32) {\n"
                "keep(x + y + z); unsafe { hide((total.as_mut_ptr(), cells.as_mut_ptr(), other.as_mut_ptr())) }; }",
        "function": "#[inline(always)] unsafe fn {0}(mut x: i32, mut y: i32) {{\n{1}\n{2}\n}}",
        "caller": "#[inline(never)] unsafe fn {0}(n: i32, m: i32) {{\n{1}\n}}",
        "call": "{0}(hide(TURNS), hide(3));",
        "pointer": "hide({0} as unsafe fn(i32, i32))(100, 3);",
        "main": "fn main() {{ unsafe {{\n{0}\n}} }}",
    },
    "go": {
        "head": "package main\nvar sink int\nvar turns, three = %d, 3\nvar total, other [256]int\nvar cells [256][128]int\n"
                "var f func(int, int)\nfunc keep(n int) { sink = n }\n"
                "//go:noinline\nfunc report(x, y, z int) { keep(x + y + z) }",
        "function": "func {0}(x, y int) {{\n{1}\n{2}\n}}",
        "caller": "//go:noinline\nfunc {0}(n, m int) {{\n{1}\n}}",
        "call": "{0}(turns, three)",
        "pointer": "f = {0}; report(0, 0, 0); f(100, 3)",
        "main": "func main() {{\n{0}\n}}",
    },
}


def write(language: str, seed: int, count: int) -> None:
    choose, forms = random.Random(seed).choice, FORMS[language]
    lines, main, expected = [forms["head"] % TURNS], [], {}
    for n in range(count):
        name, shape, y = f"counted{n}x", choose(SHAPES), choose(["m", "m", "3"])
        body = choose(BODIES)
        first = choose(FIRST_STATEMENTS) if body.startswith(("report", "keep")) else ""
        lines.append(forms["function"].format(name, first, translate(language, body, n)))
        code = f"{name}({'i' if shape else 'n'}, {y});"
        for counter, end in zip("ij", reversed(shape), strict=False):
            code = loop(language, counter, end, code + choose(["", "", "\nreport(0, 0, 0);"]))
        lines.append(forms["caller"].format(f"caller{n}", code))
        main += [forms["call"].format(f"caller{n}"), forms["pointer"].format(name)]
        expected[name] = [[x, 3] for x in [*calls_of(shape), 100]]
    Path("loops." + {"rust": "rs"}.get(language, language)).write_text("\n".join([*lines, forms["main"].format("\n".join(main)), ""]))
    Path("expected.json").write_text(json.dumps(expected))


if __name__ == "__main__":
    write(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
