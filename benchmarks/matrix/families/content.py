"""Claims about bytes. The raw file says what is true; readelf and LLVM say where addresses lie."""

import random
import re
from typing import Iterator

from benchmarks.common.product import Json
from benchmarks.matrix import oracle
from benchmarks.matrix.cases import Case, Sample

KINDS = ("bytes_at", "u16_at", "u32_at", "u64_at", "pattern_present", "string_present")
CASES_PER_ROUND = 32


def _flip_a_bit(data: bytes, rng: random.Random) -> bytes:
    changed = bytearray(data)
    changed[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
    return bytes(changed)


def _somewhere(sample: Sample, rng: random.Random, room: int) -> tuple[int, Json]:
    """A file offset with `room` bytes after it, and parameters that name it in some space."""
    sections = [s for s in oracle.tables(sample).sections if s.loaded and s.size > room]
    if not sections or rng.random() < 0.4:
        at = rng.randrange(len(sample.data) - room)
        return at, {"offset": rng.choice([at, hex(at)])}
    section = rng.choice(sections)
    into = rng.randrange(section.size - room)
    return section.offset + into, oracle.place(sample, section.va + into, rng.choice(["va", "rva"]))


def _bytes_cases(sample: Sample, rng: random.Random) -> Iterator[Case]:
    size = rng.choice([1, 2, 3, 4, 8, 16, 17, 32, 33, 64])
    at, where = _somewhere(sample, rng, size + 1)
    real = sample.data[at:at + size]
    for variant, claimed in {
        "as it is": real,
        "one bit flipped": _flip_a_bit(real, rng),
        "last byte changed": real[:-1] + bytes([real[-1] ^ 0x80]),
        "off by one": sample.data[at + 1:at + 1 + size],
        "reversed": real[::-1],
        "random": rng.randbytes(size),
    }.items():
        spelled = rng.choice([claimed.hex(), claimed.hex(" ").upper()])
        yield Case({"kind": "bytes_at", **where, "expected": spelled}, claimed == real, variant)
    past = {"offset": len(sample.data) - size, "expected": (sample.data[-size:] + b"\0").hex()}
    yield Case({"kind": "bytes_at", **past}, False, "runs past the end")
    yield Case({"kind": "bytes_at", "offset": at + 2**32, "expected": real.hex()}, False, "offset wraps")


def _integer_cases(sample: Sample, rng: random.Random) -> Iterator[Case]:
    size = rng.choice([2, 4, 8])
    at, where = _somewhere(sample, rng, size)
    raw = sample.data[at:at + size]
    little, big = int.from_bytes(raw, "little"), int.from_bytes(raw, "big")
    endian, real, swapped = rng.choice([("le", little, big), ("be", big, little)])
    for variant, claimed in {
        "as it is": real,
        "plus one": real + 1,
        "lowest bit flipped": real ^ 1,
        "highest bit flipped": real ^ 1 << 8 * size - 1,
        "other byte order": swapped,
        "too wide": real + (1 << 8 * size),
        "rounded to a double": int(float(real)),
    }.items():
        claim = {"kind": f"u{8 * size}_at", **where, "endian": endian}
        yield Case({**claim, "expected": rng.choice([claimed, hex(claimed)])}, claimed == real, variant)


def _pattern_cases(sample: Sample, rng: random.Random) -> Iterator[Case]:
    size = rng.randrange(4, 20)
    at, where = _somewhere(sample, rng, size + 1)
    real = sample.data[at:at + size]
    holes = set(rng.sample(range(1, size), rng.randrange(size // 2)))

    def spell(data: bytes) -> Json:
        pattern = " ".join("??" if i in holes else f"{byte:02x}" for i, byte in enumerate(data))
        return {"kind": "pattern_present", "pattern": pattern}

    def compiled(data: bytes) -> re.Pattern[bytes]:
        parts = [b"." if i in holes else re.escape(bytes([byte])) for i, byte in enumerate(data)]
        return re.compile(parts[0] + b"(?=" + b"".join(parts[1:]) + b")", re.S)

    count = len(compiled(real).findall(sample.data))
    yield Case(spell(real), True, "as it is")
    yield Case({**spell(real), **where, "count": count}, True, "placed and counted")
    yield Case({**spell(real), "count": count + 1}, False, "one match too many")
    yield Case({**spell(real), **where, "count": count - 1}, False, "one match too few")
    yield Case(
        {**spell(real), "offset": at + 1}, bool(compiled(real).match(sample.data, at + 1)), "off by one"
    )
    for _ in range(2):
        near = _flip_a_bit(real, rng)
        yield Case(spell(near), bool(compiled(near).search(sample.data)), "one bit flipped")
        yield Case(
            {**spell(near), **where}, bool(compiled(near).match(sample.data, at)), "placed, one bit flipped"
        )


def _string_cases(sample: Sample, rng: random.Random, found: list[re.Match[bytes]]) -> Iterator[Case]:
    match = rng.choice(found)
    real = match[0].decode()
    middle = len(real) // 2
    for variant, value, encoding in (
        ("as it is", real, "utf-8"),
        ("other case", real.swapcase(), "utf-8"),
        ("a letter dropped", real[:middle] + real[middle + 1:], "utf-8"),
        ("a letter added", real + rng.choice("aeiou_"), "utf-8"),
        ("a look-alike letter", real.replace("e", "\u0435").replace("o", "\u03bf"), "utf-8"),
        ("other encoding", real, rng.choice(["utf-16le", "utf-16be"])),
    ):
        claim = {"kind": "string_present", "value": value, "encoding": encoding}
        yield Case(claim, value.encode(encoding) in sample.data, variant)
    for variant, at in (("placed", match.start()), ("off by one", match.start() + 1)):
        claim = {"kind": "string_present", "value": real, "offset": hex(at)}
        yield Case(claim, sample.data.startswith(match[0], at), variant)


def cases(sample: Sample, rng: random.Random, budget: int) -> Iterator[Case]:
    strings = list(re.finditer(rb"[ -~]{6,80}", sample.data))
    for _ in range(max(1, budget // CASES_PER_ROUND)):
        yield from _bytes_cases(sample, rng)
        yield from _integer_cases(sample, rng)
        yield from _pattern_cases(sample, rng)
        yield from _string_cases(sample, rng, strings)
