"""What binutils and LLVM say of a binary. Nothing here runs reverify."""

import functools
import re
import subprocess
from dataclasses import dataclass
from typing import Optional

from benchmarks.matrix.cases import Sample

LISTED_BYTES = 0x3000
_ELF_BINUTILS = {
    "x86": "x86_64-linux-gnu-",
    "x86_64": "x86_64-linux-gnu-",
    "arm": "arm-linux-gnueabihf-",
    "thumb": "arm-linux-gnueabihf-",
    "arm64": "aarch64-linux-gnu-",
}


@dataclass(frozen=True)
class Section:
    name: str
    va: int
    size: int  # of what the file holds
    offset: int
    loaded: bool


@dataclass(frozen=True)
class Import:
    name: str
    library: Optional[str]  # None where the file does not say
    version: Optional[str] = None


@dataclass(frozen=True)
class Tables:
    image_base: int
    entry: Optional[int]  # with the Thumb bit
    sections: list[Section]
    libraries: list[str]
    imports: list[Import]
    exports: list[str]


@dataclass(frozen=True)
class Instruction:
    va: int
    size: int
    arch: str
    mnemonic: str
    operands: str


def _output(*command: object) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, check=True)
    return done.stdout.decode(errors="replace")


def _number(pattern: str, text: str) -> Optional[int]:
    match = re.search(pattern, text)
    return int(match[1], 0) if match else None


def _elf_version_owners(text: str) -> dict[str, str]:
    """The library that each needed version's index belongs to."""
    owners, library = {}, ""
    for file, index in re.findall(r"File: (\S+) +Cnt|Flags: .* Version: (\d+)$", text, re.M):
        library = file or library
        if index:
            owners[index] = library
    return owners


def _elf_tables(sample: Sample) -> Tables:
    text = _output("readelf", "-W", "-h", "-l", "-S", "-d", "-V", "--dyn-syms", sample.path)
    row = r"^ *\[ *[1-9]\d*\] (\S+) +(\S+) +([0-9a-f]{8,}) (\w+) (\w+) \w\w +([A-Za-z]*) +\d"
    sections = [
        Section(name, int(va, 16), 0 if kind == "NOBITS" else int(size, 16), int(at, 16), "A" in flags)
        for name, kind, va, at, size, flags in re.findall(row, text, re.M)
    ]
    owners = _elf_version_owners(text)
    imports, exports = [], []
    symbol = (
        r"^ *\d+: \w+ +\w+ \w+ +(?:GLOBAL|WEAK|UNIQUE) +(\w+) +(?:\[\w+\] +)?(\w+) "
        r"([^@\s]+)@*(\S*)(?: \((\d+)\))?"
    )
    for visibility, section, name, version, index in re.findall(symbol, text, re.M):
        if section == "UND":
            imports.append(Import(name, owners.get(index), version or None))
        elif section != "ABS" and visibility in ("DEFAULT", "PROTECTED"):
            exports.append(name)
    return Tables(
        (_number(r"LOAD +\w+ (\w+)", text) or 0) & ~0xFFF,
        _number(r"Entry point address: +(\w+)", text) or None,
        sections,
        re.findall(r"\(NEEDED\).*\[(.*)\]", text),
        imports,
        exports,
    )


def _pe_tables(sample: Sample) -> Tables:
    text = _output("llvm-readobj", "-h", "-S", "--coff-imports", "--coff-exports", sample.path)
    base = _number(r"ImageBase: (\w+)", text) or 0
    entry = _number(r"AddressOfEntryPoint: (\w+)", text)
    row = r"Name: (\S+) \(.*\s+VirtualSize: (\w+)\s+VirtualAddress: (\w+)\s+RawDataSize: (\w+)\s+\w+: (\w+)"
    sections = [
        Section(name, base + int(rva, 0), min(int(size, 0), int(raw, 0)), int(at, 0), True)
        for name, size, rva, raw, at in re.findall(row, text)
    ]
    blocks = re.findall(r"^(?:Delay)?Import \{\s+Name: (\S+)(.*?)^\}", text, re.M | re.S)
    imports = [
        Import(name, library) for library, body in blocks for name in re.findall(r"Symbol: ([^\s(]+)", body)
    ]
    exports = re.findall(r"Ordinal: \d+\n +Name: (\S+)", text)
    return Tables(
        base, base + entry if entry else None, sections, [name for name, _ in blocks], imports, exports
    )


def _macho_tables(sample: Sample) -> Tables:
    text = _output("llvm-objdump", "--macho", "--private-headers", sample.path)
    row = r"sectname (\S+)\s+segname \S+\s+addr (\w+)\s+size (\w+)\s+offset (\d+)"
    sections = [
        Section(name, int(va, 0), int(size, 0) if int(at) else 0, int(at), True)
        for name, va, size, at in re.findall(row, text)
    ]
    base = _number(r"segname __TEXT\s+vmaddr (\w+)", text) or 0
    entry = _number(r"entryoff (\d+)", text)
    libraries = re.findall(r"cmd LC_LOAD_DYLIB\s+cmdsize \d+\s+name (\S+)", text)
    by_short_name = {path.split("/")[-1].split(".")[0]: path for path in libraries}
    symbols = _output("llvm-nm", "-m", sample.path)
    imports = [
        Import(name, by_short_name[short])
        for name, short in re.findall(r"\(undefined\) external (\S+) \(from (\S+)\)", symbols)
    ]
    exports = re.findall(r"\(__\w+,__\w+\) (?:\[.*\] )?external (\S+)", symbols)
    return Tables(base, base + entry if entry else None, sections, libraries, imports, exports)


@functools.lru_cache(maxsize=4)
def tables(sample: Sample) -> Tables:
    return {"elf": _elf_tables, "pe": _pe_tables, "macho": _macho_tables}[sample.format](sample)


def file_offset(sample: Sample, va: int) -> Optional[int]:
    for section in tables(sample).sections:
        if section.loaded and 0 <= va - section.va < section.size:
            return section.offset + va - section.va
    return None


def place(sample: Sample, va: int, space: str) -> dict[str, object]:
    """The parameters that name `va` in a claim."""
    address = {"va": va, "rva": va - tables(sample).image_base, "file": file_offset(sample, va)}
    return {"offset": address[space], "space": space}


@functools.lru_cache(maxsize=4)
def functions(sample: Sample) -> dict[str, int]:
    """The address of each global function, by its name in C."""
    dynamic = ["-D"] if sample.format == "elf" and not sample.built else []
    text = _output("llvm-nm", *dynamic, sample.symbols_path)
    decorated = sample.format == "macho" or (sample.format, sample.arch) == ("pe", "x86")
    return {
        name.removeprefix("_") if decorated else name: int(va, 16)
        for va, name in re.findall(r"^(\w+) T ([^@\s]+)", text, re.M)
    }


def _disassembler(sample: Sample) -> list[str]:
    is_x86 = sample.arch.startswith("x86")
    if sample.format == "macho":
        return ["llvm-objdump", *(["--x86-asm-syntax=intel"] if is_x86 else [])]
    return [_ELF_BINUTILS[sample.arch] + "objdump", *(["-Mintel", "--insn-width=16"] if is_x86 else [])]


def instructions(sample: Sample, start: Optional[int] = None, size: int = LISTED_BYTES) -> list[Instruction]:
    """A linear listing, by default from the start of the code."""
    if start is None:
        code = [section for section in tables(sample).sections if section.name in (".text", "__text")]
        if not code:
            return []
        start, size = code[0].va, min(size, code[0].size)
    limits = (f"--start-address={start}", f"--stop-address={start + size}")
    text = _output(*_disassembler(sample), "-d", *limits, sample.symbols_path)
    listing = []
    for va, raw, mnemonic, operands in re.findall(r"^ *(\w+):\s([0-9a-f ]+?) *\t(\S+)[ \t]*(.*)", text, re.M):
        arch = sample.arch
        if arch in ("arm", "thumb"):
            arch = "arm" if len(raw.split()[0]) == 8 else "thumb"
        listing.append(
            Instruction(int(va, 16), len(raw.replace(" ", "")) // 2, arch, mnemonic, operands.strip())
        )
    return listing
