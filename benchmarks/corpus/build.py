"""Compiles C sources into a binary and its stripped twin, cached by content under build/corpus."""

import functools
import hashlib
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

from benchmarks.common.product import ROOT
from benchmarks.common.records import tool_version
from benchmarks.corpus.toolchains import Toolchain

PROGRAMS = Path(__file__).with_name("programs")
CACHE = ROOT / "build" / "corpus"
_SUFFIXES = {"elf": ("", ".so"), "pe": (".exe", ".dll"), "macho": ("", ".dylib")}


@dataclass(frozen=True)
class Built:
    name: str  # says how it was built, as in "arithmetic.gcc-arm64-O2.so"
    path: Path  # with symbols
    stripped: Path
    toolchain: Toolchain
    opt: str


@functools.cache
def compiler_version(toolchain: Toolchain) -> str:
    compiler = toolchain.compiler[0]
    if not shutil.which(compiler):
        raise SystemExit(f"{compiler} is missing; scripts/test installs it")
    return tool_version(compiler)


def build(
    sources: Sequence[Path],
    toolchain: Toolchain,
    opt: str = "-O2",
    static: bool = False,
    shared: bool = False,
    extra: Sequence[str] = (),
) -> Built:
    """`extra` follows the sources, so it may name libraries. Included files are not tracked."""
    linkage = ["-static"] if static else ["-shared", "-fPIC"] if shared else []
    command = [*toolchain.compiler, opt, *linkage, *map(str, sources), *extra]
    digest = hashlib.sha256(repr((compiler_version(toolchain), command)).encode())
    for source in sources:
        digest.update(source.read_bytes())
    suffix = ("-static" if static else "") + _SUFFIXES[toolchain.format][shared]
    name = f"{sources[0].stem}.{toolchain.name}{opt}{suffix}"
    folder = CACHE / digest.hexdigest()[:16]
    if not folder.exists():
        _compile(command, toolchain, name, folder)
    return Built(name, folder / name, folder / "stripped" / name, toolchain, opt)


def _compile(command: list[str], toolchain: Toolchain, name: str, folder: Path) -> None:
    """The folder appears whole or not at all, so that parallel runs can share the cache."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        draft = Path(scratch) / "draft"
        (draft / "stripped").mkdir(parents=True)
        subprocess.run([*command, "-o", name], cwd=draft, check=True)
        # Without -x, llvm-strip also drops the Mach-O symbols that the loader needs.
        keep = ["-x"] if toolchain.format == "macho" else []
        strip = [toolchain.tool("strip"), *keep, name, "-o", f"stripped/{name}"]
        subprocess.run(strip, cwd=draft, check=True)
        try:
            draft.rename(folder)
        except OSError:
            if not folder.exists():
                raise
