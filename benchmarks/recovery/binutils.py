"""What binutils and LLVM say about a binary that still has its symbols."""

import re
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from benchmarks.corpus.build import Built

_LINE = re.compile(r"^ *([0-9a-f]+):\s+(\S.*)$", re.MULTILINE)
_FILL = re.compile(r"add +%al,\(%[er]ax\)|andeq\tr0, r0, r0|udf\t#")  # what zeros decode as
_DATA_IN_TEXT = ("__CTOR_LIST__", "___CTOR_LIST__")  # mingw keeps these lists after its code


@dataclass(frozen=True)
class Symbol:
    name: str
    va: int
    size: int  # 0 if the file does not say


def output_of(*command: object) -> str:
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True).stdout


def _unwind_sizes(built: Built) -> dict[int, int]:
    """mingw's libraries have lost their local symbols, so a symbol does not run to the next one."""
    if built.toolchain.arch == "x86":
        frames = output_of(built.toolchain.tool("objdump"), "--dwarf=frames", built.path)
        ranges = re.findall(r"pc=(\w+)\.\.(\w+)", frames)
    else:
        unwind = output_of("llvm-readobj", "--unwind", built.path)
        ranges = re.findall(r"StartAddress:.*\((0x\w+)\)\s+EndAddress:.*\((0x\w+)\)", unwind)
    return {int(start, 16): int(end, 16) - int(start, 16) for start, end in ranges}


@cache
def function_symbols(built: Built) -> list[Symbol]:
    """By address, without the Thumb bit. Parts that a compiler split off (.cold) are among them."""
    found = set()
    if built.toolchain.format == "elf":
        for line in output_of("readelf", "--wide", "--syms", built.path).splitlines():
            fields = line.split()
            if len(fields) >= 8 and fields[3] in ("FUNC", "IFUNC") and fields[6] != "UND":
                va = int(fields[1], 16) & ~(built.toolchain.arch in ("arm", "thumb"))
                found.add(Symbol(fields[-1], va, int(fields[2], 0)))
    else:
        sizes = _unwind_sizes(built) if built.toolchain.format == "pe" else None
        for line in output_of("llvm-nm", "--defined-only", built.path).splitlines():
            address, kind, name = line.split(maxsplit=2)
            if kind in "tT" and not name.startswith((".", "__mh_")) and "TOR_LIST__" not in name:
                va = int(address, 16)
                found.add(Symbol(name, va, 0 if sizes is None else sizes.get(va, 1)))
    return sorted(found, key=lambda symbol: (symbol.va, symbol.name))


def section_ends(built: Built) -> list[int]:
    rows = re.findall(r"^ *\d+ \S+ +(\w+) (\w+)", output_of("llvm-objdump", "-h", built.path), re.MULTILINE)
    return sorted(int(size, 16) + int(va, 16) for size, va in rows if int(va, 16))


def listing(built: Built) -> list[tuple[int, str]]:
    """Each instruction's address and text, by linear sweep from every symbol."""
    text = output_of(built.toolchain.tool("objdump"), "-d", "--no-show-raw-insn", built.path)
    for name in _DATA_IN_TEXT:
        text = re.sub(rf"<{name}>:\n.*?(?=\nDisassembly of|\Z)", "", text, flags=re.DOTALL)
    return [(int(address, 16), rest) for address, rest in _LINE.findall(text) if not _FILL.match(rest)]


def write_truth(built: Built, path: Path) -> None:
    """A panginedb file. It is exact where the compiler keeps data out of code, as on x86 ELF."""
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE insn(offset INTEGER PRIMARY KEY, supplementary TEXT)")
        database.executemany("INSERT INTO insn VALUES (?, '')", [(va,) for va, _ in listing(built)])
