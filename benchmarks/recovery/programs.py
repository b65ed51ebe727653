"""The corpus for instruction recovery: real library code, built in many ways."""

from pathlib import Path
from typing import Iterable

from benchmarks.corpus.build import Built, build
from benchmarks.corpus.toolchains import TOOLCHAINS
from benchmarks.recovery.binutils import write_truth

SOURCES = Path(__file__).with_name("corpus")
# Look at the errors on the tuning part as much as you like, and never at those on the other.
PARTS = {"tuning": ("text", "image"), "held-out": ("font", "shell")}
GROUPS = {
    "arm": ("gcc-arm", "gcc-thumb", "clang-arm", "clang-thumb"),
    "arm64": ("gcc-arm64", "clang-arm64"),
    "x86_64": ("gcc-x86_64", "clang-x86_64"),
}
LEVELS = ("-O0", "-O2", "-Os")


def program(name: str, toolchain: str, level: str, static: bool) -> Built:
    """Compiles once for both ways of linking."""
    chosen = TOOLCHAINS[toolchain]
    compiled = build([SOURCES / f"{name}.c"], chosen, level, extra=["-c", "-w", "-I/usr/include/stb"])
    return build([compiled.path], chosen, level, static=static, extra=["-lm"])


def lay_out(programs: Iterable[Built], folder: Path) -> Path:
    """Fills a folder for `reverify score`. ARM files carry their own truth, in mapping symbols."""
    folder.mkdir(parents=True)
    for built in programs:
        (folder / built.name).symlink_to(built.path)
        if built.toolchain.arch.startswith("x86"):
            write_truth(built, folder / f"{built.name}.sqlite")
    return folder
