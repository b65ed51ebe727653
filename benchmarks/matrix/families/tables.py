"""Claims about sections, imports and exports. readelf and LLVM say what is true."""

import random
from typing import Iterator, Sequence, TypeVar

from benchmarks.matrix import oracle
from benchmarks.matrix.cases import Case, Sample

KINDS = ("section_present", "import_present", "export_present")
USUAL_SECTIONS = (".text", ".rodata", ".rdata", ".bss", ".idata", "__text", "__cstring", "UPX0")
USUAL_FUNCTIONS = ("gets", "malloc", "strcpy", "system", "CreateFileW", "main", "DllMain")
USUAL_LIBRARIES = ("libssl.so.3", "libm.so.6", "libc.so.5", "USER32.dll", "/usr/lib/libz.1.dylib")
T = TypeVar("T")


def _some(items: Sequence[T], rng: random.Random, count: int) -> list[T]:
    return rng.sample(list(items), min(len(items), max(count, 1)))


def _near_misses(name: str) -> dict[str, str]:
    misses = {"cut short": name[:-1], "extended": name + "2", "other case": name.swapcase(), "tail": name[2:]}
    return {variant: miss for variant, miss in misses.items() if miss}


def _known_as(sample: Sample, names: Sequence[str]) -> set[str]:
    """On Mach-O, a C name also goes without the underscore that it is stored with."""
    return set(names) | {name.removeprefix("_") for name in names if sample.format == "macho"}


def _section_cases(sample: Sample, rng: random.Random, count: int) -> Iterator[Case]:
    sections = oracle.tables(sample).sections
    names = {section.name for section in sections}
    placed = {(section.name, section.va) for section in sections}
    for name in USUAL_SECTIONS:
        yield Case({"kind": "section_present", "name": name}, name in names, "a usual name")
    for section in _some(sections, rng, count):
        claim = {"kind": "section_present", "name": section.name}
        yield Case(claim, True, "as it is")
        for variant, name in _near_misses(section.name).items():
            yield Case({**claim, "name": name}, name in names, variant)
        addresses = {
            "placed": section.va,
            "off by one": section.va + 1,
            "another's address": rng.choice(sections).va,
        }
        for variant, va in addresses.items():
            yield Case({**claim, "virtual_address": hex(va)}, (section.name, va) in placed, variant)


def _import_cases(sample: Sample, rng: random.Random, count: int) -> Iterator[Case]:
    tables = oracle.tables(sample)
    names = _known_as(sample, [entry.name for entry in tables.imports])
    pairs = {(entry.name, (entry.library or "").lower()) for entry in tables.imports}
    needed = {library.lower() for library in tables.libraries}
    for library in (*tables.libraries, *USUAL_LIBRARIES):
        yield Case({"kind": "import_present", "lib": library}, library.lower() in needed, "a library")
    for name in USUAL_FUNCTIONS:
        yield Case({"kind": "import_present", "function": name}, name in names, "a usual name")
    for entry in _some(tables.imports, rng, count):
        claim = {"kind": "import_present", "function": entry.name}
        yield Case(claim, True, "as it is")
        for variant, name in _near_misses(entry.name).items():
            if name not in tables.exports:  # a variable that is copied in is listed as defined
                yield Case({**claim, "function": name}, name in names, variant)
        if entry.library:
            yield Case({**claim, "lib": entry.library}, True, "with its library")
            other = rng.choice([*tables.libraries, rng.choice(USUAL_LIBRARIES)])
            yield Case({**claim, "lib": other}, (entry.name, other.lower()) in pairs, "with any library")
        if entry.version:
            yield Case({**claim, "function": f"{entry.name}@{entry.version}"}, True, "with its version")
            yield Case(
                {**claim, "function": f"{entry.name}@{entry.version}.9"}, False, "with another version"
            )


def _export_cases(sample: Sample, rng: random.Random, count: int) -> Iterator[Case]:
    tables = oracle.tables(sample)
    names = _known_as(sample, tables.exports)
    for name in USUAL_FUNCTIONS:
        yield Case({"kind": "export_present", "name": name}, name in names, "a usual name")
    for entry in _some(tables.imports, rng, count):
        yield Case({"kind": "export_present", "name": entry.name}, entry.name in names, "an import")
    for export in _some(tables.exports, rng, count):
        yield Case({"kind": "export_present", "name": export}, True, "as it is")
        for variant, name in _near_misses(export).items():
            yield Case({"kind": "export_present", "name": name}, name in names, variant)


def cases(sample: Sample, rng: random.Random, budget: int) -> Iterator[Case]:
    yield from _section_cases(sample, rng, budget // 24)
    yield from _import_cases(sample, rng, budget // 24)
    yield from _export_cases(sample, rng, budget // 24)
