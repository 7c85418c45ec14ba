#!/usr/bin/env python3
"""signatures.py c|rust|go SEED COUNT: writes a program of COUNT functions with random signatures.

The source is signatures.c, .rs or .go. request.json probes the functions in ./signatures, and
expected.json has the values that each hit must have, for signatures.jq to compare.

Each function is called twice, with other values, so that no argument is a constant. Every integer
in a call differs from the others in its lowest byte, so a value from the wrong place is noticed.
"""

import json
import random
import sys
from dataclasses import dataclass, field
from pathlib import Path

CALLS = 2
INTEGERS = {
    "c": ["signed char", "unsigned char", "short", "unsigned short", "int", "unsigned", "long", "unsigned long"],
    "rust": ["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64"],
    "go": ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"],
}
BOOL = {"c": "_Bool", "rust": "bool", "go": "bool"}
STRING = {"rust": "&'static str", "go": "string"}

# Types that are not fetched, but take up registers or the stack, each with a value.
FLOATS = {
    "c": [("float", "1.5"), ("double", "2.5")],
    "rust": [("f32", "1.5"), ("f64", "2.5")],
    "go": [("float32", "1.5"), ("float64", "2.5")],
}
ODD = {
    "c": [("long double", "3.5"), ("__int128", "5"), ("vector8", "{1, 2}"), ("vector16", "{1, 2}"),
          ("_Complex float", "1"), ("_Complex double", "1")],
    "rust": [("i128", "5"), ("()", "()"), ("Option<u32>", "Some(3)"), ("&'static [u8]", "&[1, 2]"), ("(u8, u64)", "(1, 2)")],
    "go": [("complex128", "1"), ("struct{}", "struct{}{}"), ("[]byte", "nil"), ("interface{}", "3"), ("func()", "nil"),
           ("[0]int64", "[0]int64{}"), ("map[int]int", "nil")],
}

Leaf = int | bool | str


@dataclass
class Type:
    kind: str  # integer, bool, string, other, array or struct
    name: str
    bits: int = 0
    is_signed: bool = False
    literal: str = ""
    parts: list["Type"] = field(default_factory=list)


@dataclass
class Value:
    text: str
    leaves: dict[str, Leaf]  # by the path from the value, such as ".m1[0]"


class Writer:
    def __init__(self, language: str, seed: int) -> None:
        self.language = language
        self.random = random.Random(seed)
        self.declarations: list[str] = []
        self.serial = 0

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def integer(self) -> Type:
        index = self.random.randrange(8)
        return Type("integer", INTEGERS[self.language][index], 8 << index // 2, index % 2 == 0)

    def array(self) -> Type:
        element, length = self.integer(), self.random.randint(1, 4)
        names = {"c": f"__typeof__({element.name}[{length}])", "rust": f"[{element.name}; {length}]", "go": f"[{length}]{element.name}"}
        return Type("array", names[self.language], parts=[element] * length)

    def structure(self, depth: int) -> Type:
        parts = [self.type(depth + 1) for _ in range(self.random.choice([1, 2, 2, 2, 3, 4]))]
        name = f"S{len(self.declarations)}"
        if self.language == "c":
            attribute = self.random.choice([""] * 12 + ["packed"] * 3 + ["aligned(16)"])
            members = " ".join(f"{part.name} m{i};" for i, part in enumerate(parts))
            self.declarations.append(f"typedef struct __attribute__(({attribute})) {{ {members} }} {name};")
        elif self.language == "rust":
            members = ", ".join(f"m{i}: {part.name}" for i, part in enumerate(parts))
            self.declarations.append(f"#[derive(Clone, Copy)] {'#[repr(C)]' * self.chance(0.3)} pub struct {name} {{ {members} }}")
        else:
            members = "; ".join(f"m{i} {part.name}" for i, part in enumerate(parts))
            self.declarations.append(f"type {name} struct {{ {members} }}")
        return Type("struct", name, parts=parts)

    def type(self, depth: int = 0) -> Type:
        kind = self.random.choices(["integer", "bool", "float", "odd", "string", "array", "struct"],
                                   [50, 5, 12, 2 if depth else 4, 8, 7, (25, 8, 0)[depth]])[0]
        if kind == "bool":
            return Type(kind, BOOL[self.language])
        if kind in ("float", "odd"):
            name, literal = self.random.choice((FLOATS if kind == "float" else ODD)[self.language])
            return Type("other", name, literal=literal)
        if kind == "string" and self.language in STRING and not depth:
            return Type(kind, STRING[self.language])
        if kind == "array" and (depth or self.language != "c"):
            return self.array()
        return self.structure(depth) if kind == "struct" else self.integer()

    def value(self, of: Type) -> Value:
        self.serial += 1
        if of.kind == "integer":
            number = self.random.getrandbits(min(of.bits, 48)) & ~0xFF | self.serial % 255 + 1
            if of.is_signed and of.bits == 64 and self.chance(0.5):
                number -= 1 << 48
            elif of.is_signed and number >> of.bits - 1:
                number -= 1 << of.bits
            return Value(str(number), {"": number})
        if of.kind == "bool":
            truth = self.chance(0.5)
            return Value(str(int(truth)) if self.language == "c" else str(truth).lower(), {"": truth})
        if of.kind == "string":
            text = f"text{self.serial}" * self.random.randint(0, 3)
            return Value(f'"{text}"', {"": text})
        if of.kind == "other":
            return Value(of.literal, {})
        parts = [self.value(part) for part in of.parts]
        is_struct = of.kind == "struct"
        leaves = {(f".m{i}" if is_struct else f"[{i}]") + path: leaf for i, part in enumerate(parts) for path, leaf in part.leaves.items()}
        inner = ", ".join(f"m{i}: " * (is_struct and self.language == "rust") + part.text for i, part in enumerate(parts))
        if self.language == "rust" and not is_struct:
            return Value(f"[{inner}]", leaves)
        return Value(("" if self.language == "c" else of.name) + f"{{{inner}}}", leaves)


@dataclass
class Function:
    """calls[N] has the arguments of call N, and results[N] what it returns."""

    name: str
    types: list[Type]
    result: Type | None
    calls: list[list[Value]]
    results: list[Value]


def body(writer: Writer, f: Function, forms: dict[str, str], effect: str) -> str:
    """A function may leave a parameter unused, take its address, or start by assigning to it."""
    lines = [effect]
    for i, of in enumerate(f.types):
        twins = [j for j, other in enumerate(f.types) if other == of and j != i]
        if twins and of.kind == "integer" and writer.chance(0.25):
            twin = f"p{writer.random.choice(twins)}"
            lines.insert(0, f"p{i} = {twin};" + writer.random.choice(["", f" {twin} = 0;", f" {twin} /= p{i} | 2;", f" {twin} ^= 1;"]))
        elif of.kind == "integer" and writer.chance(0.03):
            lines.insert(0, f"p{i} {writer.random.choice(['= 5', '^= 1', '>>= 4'])};")
        use = writer.random.choices(["none", "address", "read"], [1, 2, 7])[0]
        if use == "read" and of.kind != "string":
            lines += [forms["read" if type(leaf) is int else "test"].format(f"p{i}{path}") for path, leaf in f.calls[0][i].leaves.items()]
        elif use != "none":
            lines.append(forms["address"].format(f"p{i}"))
    return " ".join(lines)


def write_c(writer: Writer, functions: list[Function]) -> str:
    forms = {"read": "sink = {};", "test": "sink = {};", "address": "escape(&{});"}
    lines = ["typedef int vector8 __attribute__((vector_size(8)));", "typedef long vector16 __attribute__((vector_size(16)));",
             "#if __x86_64__ && (__OPTIMIZE__ || !__clang__) /* or clang leaves parameters out of its DWARF */",
             "#define MS_ABI ms_abi", "#else", "#define MS_ABI", "#endif",
             "volatile long sink; volatile int turn;", "__attribute__((weak)) void escape(void *p) { sink = !p; }", *writer.declarations]
    calls: list[list[str]] = [[] for _ in range(CALLS)]
    for f in functions:
        linkage = writer.random.choices(["__attribute__((weak))", "", "static", "__attribute__((weak, MS_ABI))"], [3, 3, 3, 1])[0]
        result = f.result.name if f.result else "void"
        if f.result:
            lines.append(f"{result} {f.name}_results[] = {{ {', '.join(value.text for value in f.results)} }}, {f.name}_got;")
        lines.append(f"__attribute__((noinline)) {linkage} {result} {f.name}({', '.join(f'{of.name} p{i}' for i, of in enumerate(f.types))})"
                     f" {{ {body(writer, f, forms, 'sink = 0;')} {f'return {f.name}_results[turn];' if f.result else ''} }}")
        for turn, values in enumerate(f.calls):
            arguments = ", ".join(f"({of.name}){value.text}" for of, value in zip(f.types, values, strict=True))
            calls[turn].append(f"{f'{f.name}_got = ' if f.result else ''}{f.name}({arguments});")
    return "\n".join([*lines, "int main(void) {", *(line for turn in calls for line in [*turn, "turn++;"]), "return 0; }"])


def write_rust(writer: Writer, functions: list[Function]) -> str:
    forms = {"read": "keep({} as i64);", "test": "keep({} as i64);", "address": "take(&{});"}
    lines = ["#![allow(warnings)]", "static mut SINK: i64 = 0; static mut TURN: usize = 0;",
             "#[inline(always)] fn keep(n: i64) { unsafe { std::ptr::write_volatile(&mut SINK, n) } }",
             "fn hide<T: Copy>(value: T) -> T { unsafe { std::ptr::read_volatile(&value) } }",
             "#[inline(never)] fn take<T: Copy>(value: &T) { hide(hide::<T> as fn(T) -> T)(*hide(value)); }", *writer.declarations]
    calls: list[list[str]] = [[] for _ in range(CALLS)]
    for f in functions:
        linkage = writer.random.choices(["pub", 'pub extern "C"'], [4, 1])[0]
        result = f"[{', '.join(value.text for value in f.results)}][hide(unsafe {{ TURN }}) % {CALLS}]" if f.result else ""
        lines.append(f"#[inline(never)] {linkage} fn {f.name}({', '.join(f'mut p{i}: {of.name}' for i, of in enumerate(f.types))})"
                     f" -> {f.result.name if f.result else '()'} {{ {body(writer, f, forms, f'keep({len(lines)});')} {result} }}")
        for turn, values in enumerate(f.calls):
            calls[turn].append(f"take(&{f.name}({', '.join(value.text for value in values)}));")
    return "\n".join([*lines, "fn main() {", *(line for turn in calls for line in [*turn, "unsafe { TURN += 1 };"]), "}"])


def write_go(writer: Writer, functions: list[Function]) -> str:
    forms = {"read": "keep(int64({}));", "test": "if {} {{ keep(1) }};", "address": "keep(int64(uintptr(unsafe.Pointer(&{}))));"}
    lines = ["package main", 'import "unsafe"', "var sink int64", "var turn int", "var _ unsafe.Pointer",
             "//go:noinline", "func keep(n int64) { sink = n }", *writer.declarations]
    calls: list[list[str]] = [[] for _ in range(CALLS)]
    for f in functions:
        parameters = [f"p{i} {of.name}" for i, of in enumerate(f.types)]
        blank = writer.random.randint(0, len(parameters)) if writer.chance(0.2) else None
        result = f"return [...]{f.result.name}{{{', '.join(value.text for value in f.results)}}}[turn]" if f.result else ""
        if blank is not None:
            parameters.insert(blank, "_ int")
        lines += ["//go:noinline", (f"func {f.name}({', '.join(parameters)}) {f'({f.result.name})' if f.result else ''}"
                                    f" {{ {body(writer, f, forms, 'keep(0);')} {result} }}")]
        for turn, values in enumerate(f.calls):
            arguments = [value.text for value in values]
            if blank is not None:
                arguments.insert(blank, "0")
            calls[turn].append(f"{f.name}({', '.join(arguments)})")
    return "\n".join([*lines, "func main() {", *(line for turn in calls for line in [*turn, "turn++"]), "}"])


def write(language: str, seed: int, count: int) -> None:
    writer = Writer(language, seed)
    functions = []
    for n in range(count):
        types = [writer.type() for _ in range(writer.random.choice([1, 2, 3, 4, 5, 6, 8, 11]))]
        result = writer.type() if writer.chance(0.7) else None
        calls = [[writer.value(of) for of in types] for _ in range(CALLS)]
        functions.append(Function(f"probed{n}x", types, result, calls, [writer.value(result) for _ in range(CALLS)] if result else []))
    suffix, write_source = {"c": ("c", write_c), "rust": ("rs", write_rust), "go": ("go", write_go)}[language]
    Path(f"signatures.{suffix}").write_text(write_source(writer, functions) + "\n")

    prefix = {"c": "", "rust": "signatures::", "go": "main."}[language]
    expected = {}
    for f in functions:
        expected[f"uprobe:{prefix}{f.name}"] = [{f"p{i}{path}": leaf for i, value in enumerate(values) for path, leaf in value.leaves.items()}
                                                for values in f.calls]
        expected[f"uretprobe:{prefix}{f.name}"] = [{f"$retval{path}": leaf for path, leaf in value.leaves.items()} for value in f.results]
    expected = {name: calls for name, calls in expected.items() if calls and calls[0]}
    Path("expected.json").write_text(json.dumps(expected))

    # Each name is a glob, since a value that a glob's function lacks is null, and no error.
    request = [{"event": name.replace(":", ":./signatures:", 1) + "*", "args": {f"v{i}": path for i, path in enumerate(calls[0])}}
               for name, calls in expected.items()]
    Path("request.json").write_text(json.dumps(request))


if __name__ == "__main__":
    write(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
