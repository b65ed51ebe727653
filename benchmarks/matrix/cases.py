"""What a family is given, and what it gives back."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Optional

from benchmarks.common.product import Json
from benchmarks.corpus.build import Built


@dataclass(frozen=True)
class Case:
    claim: Json
    truth: bool
    variant: str  # how the claim was made, as in "one bit flipped"


@dataclass(frozen=True)
class Sample:
    """A binary to make claims about."""

    name: str
    path: Path  # the file that is judged
    format: str  # elf, pe or macho
    arch: str  # x86, x86_64, arm, thumb or arm64
    built: Optional[Built] = None  # None for one of the system's binaries

    @staticmethod
    def of_built(built: Built) -> "Sample":
        toolchain = built.toolchain
        return Sample(built.name, built.stripped, toolchain.format, toolchain.arch, built)

    @staticmethod
    def of_file(path: Path) -> "Sample":
        """For a little-endian ELF or PE file."""
        data = path.read_bytes()
        if data[:2] == b"MZ":
            form, at = "pe", int.from_bytes(data[0x3C:0x40], "little") + 4
        else:
            form, at = "elf", 18
        arch = _MACHINES[int.from_bytes(data[at:][:2], "little")]
        return Sample(str(path), path, form, arch)

    @cached_property
    def data(self) -> bytes:
        return self.path.read_bytes()

    @property
    def symbols_path(self) -> Path:
        """The same binary before it was stripped, where we have it."""
        return self.built.path if self.built else self.path


_MACHINES = {3: "x86", 62: "x86_64", 40: "arm", 183: "arm64", 0x14C: "x86", 0x8664: "x86_64"}
