"""Binaries that the machine already has."""

import random
from pathlib import Path

FOLDERS = (
    "/usr/bin",
    "/usr/lib/x86_64-linux-gnu",
    "/usr/aarch64-linux-gnu/lib",
    "/usr/arm-linux-gnueabihf/lib",
    "/usr/i686-linux-gnu/lib",
    "/usr/lib/gcc/x86_64-w64-mingw32/12-win32",
    "/usr/lib/gcc/i686-w64-mingw32/12-win32",
)
MAX_BYTES = 3 << 20


def _is_linked_binary(path: Path) -> bool:
    if path.is_symlink() or not path.is_file() or not 4096 <= path.stat().st_size <= MAX_BYTES:
        return False
    with path.open("rb") as file:
        head = file.read(18)
    return head[:2] == b"MZ" or (head[:4] == b"\x7fELF" and head[16] in (2, 3))


def system_binaries(count: int, seed: int = 0) -> list[Path]:
    """Up to `count` programs and libraries, drawn from each of FOLDERS in turn."""
    rng = random.Random(seed)
    ranked: list[tuple[int, Path]] = []
    for folder in FOLDERS:
        paths = [path for path in sorted(Path(folder).glob("*")) if _is_linked_binary(path)]
        rng.shuffle(paths)
        ranked += enumerate(paths)
    return [path for _, path in sorted(ranked)[:count]]
