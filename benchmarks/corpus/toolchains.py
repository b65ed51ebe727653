"""The compilers that build the corpus: one row for each format, architecture and linker."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Toolchain:
    name: str
    format: str  # elf, pe or macho
    arch: str  # x86, x86_64, arm, thumb or arm64
    compiler: tuple[str, ...]
    binutils: str  # what goes before "objdump", "nm" and "strip"

    def tool(self, name: str) -> str:
        return self.binutils + name


def _gcc(name: str, form: str, arch: str, triple: str, *flags: str) -> Toolchain:
    return Toolchain(name, form, arch, (f"{triple}-gcc", *flags), f"{triple}-")


def _clang(name: str, arch: str, triple: str, *flags: str) -> Toolchain:
    compiler = ("clang", f"--target={triple}", "-fuse-ld=lld", *flags)
    return Toolchain(name, "elf", arch, compiler, f"{triple}-")


def _apple(name: str, arch: str, *flags: str) -> Toolchain:
    """There is no SDK: programs declare what they use, and a stub stands in for libSystem."""
    stub = str(Path(__file__).with_name("libSystem.tbd"))
    target = f"--target={arch}-apple-macos12"
    linker = ("-fuse-ld=lld", "-mlinker-version=609", "-nostdlib", f"-Wl,{stub}")
    return Toolchain(name, "macho", arch, ("clang", target, *linker, *flags), "llvm-")


TOOLCHAINS = {
    toolchain.name: toolchain
    for toolchain in (
        _gcc("gcc-x86_64", "elf", "x86_64", "x86_64-linux-gnu"),
        _gcc("gcc-x86", "elf", "x86", "i686-linux-gnu"),
        _gcc("gcc-arm64", "elf", "arm64", "aarch64-linux-gnu"),
        _gcc("gcc-arm", "elf", "arm", "arm-linux-gnueabihf", "-marm"),
        _gcc("gcc-thumb", "elf", "thumb", "arm-linux-gnueabihf", "-mthumb"),
        _clang("clang-x86_64", "x86_64", "x86_64-linux-gnu"),
        _clang("clang-x86", "x86", "i686-linux-gnu"),
        _clang("clang-arm64", "arm64", "aarch64-linux-gnu"),
        _clang("clang-arm", "arm", "arm-linux-gnueabihf", "-marm"),
        _clang("clang-thumb", "thumb", "arm-linux-gnueabihf", "-mthumb"),
        _gcc("mingw-x86_64", "pe", "x86_64", "x86_64-w64-mingw32"),
        _gcc("mingw-x86", "pe", "x86", "i686-w64-mingw32"),
        _apple("macho-x86_64", "x86_64"),
        _apple("macho-arm64", "arm64"),
        # lld writes chained fixups from version 16 on.
        _apple(
            "macho-arm64-chained",
            "arm64",
            "--ld-path=/usr/lib/llvm-16/bin/ld64.lld",
            "-Wl,-fixup_chains",
        ),
    )
}
