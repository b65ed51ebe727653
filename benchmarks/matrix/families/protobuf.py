"""Claims about messages that protoc encodes from values chosen here."""

import random
import subprocess
from pathlib import Path
from typing import Iterator, Union

from benchmarks.matrix.cases import Case, Sample

KINDS = ("protobuf_field",)
SCHEMA = Path(__file__).with_name("sample.proto")
CASES_PER_MESSAGE = 150  # more than it yields, to keep this family's share small
Value = Union[int, str]


def _encode(text: str) -> bytes:
    command = ["protoc", f"--proto_path={SCHEMA.parent}", "--encode=Sample", SCHEMA.name]
    return subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout


def _message(rng: random.Random) -> tuple[bytes, dict[int, tuple[str, Value]]]:
    """A message, and the wire type and value of each of its fields."""
    count, balance = rng.getrandbits(rng.choice([6, 31, 63])) | 2, -rng.randrange(2, 2**40)
    tag, stamp, inner = rng.getrandbits(31) | 2, rng.getrandbits(63) | 2, rng.randrange(2, 128)
    name, blob = "".join(rng.choices("abcdefghijklmnop é", k=12)), b"\xff" + rng.randbytes(5)
    escaped = "".join(f"\\x{byte:02x}" for byte in blob)
    text = (
        f'count: {count} balance: {balance} tag: {tag} stamp: {stamp} name: "{name}" '
        f'blob: "{escaped}" inner {{ hidden: {inner} }}'
    )
    return _encode(text), {
        1: ("varint", count),
        2: ("varint", balance),
        3: ("fixed32", tag),
        16: ("fixed64", stamp),
        17: ("string", name),
        2047: ("bytes", blob.hex()),
        536870911: ("nested_message", bytes([9 << 3, inner]).hex()),
    }


def _near_miss(value: Value, rng: random.Random) -> Value:
    if isinstance(value, int):
        return value + rng.choice([1, -1, 2**32, 2**64 if value > 0 else -(2**64)])
    return rng.choice([value[:-2], value + "00", value[2:]])


def cases(sample: Sample, rng: random.Random, budget: int) -> Iterator[Case]:
    for _ in range(max(1, budget // CASES_PER_MESSAGE)):
        message, fields = _message(rng)
        claim = {"kind": "protobuf_field", "data": message.hex()}
        yield Case({**claim, "field": 9}, False, "a field of the inner message")
        yield Case({**claim, "field": 1 + 2**32}, False, "a field number that wraps")
        for number, (wire_type, value) in fields.items():
            typed = {**claim, "field": number, "type": wire_type}
            other_type = "varint" if wire_type != "varint" else rng.choice(["fixed64", "string"])
            yield Case({**typed, "value": value}, True, "as it is")
            yield Case({**typed, "value": _near_miss(value, rng)}, False, "a near value")
            yield Case({**typed, "type": other_type}, False, "another type")
            yield Case({**typed, "field": 4, "value": value}, False, "an absent field")
        yield Case({**claim, "field": 1, "value": fields[16][1]}, False, "another field's value")
        yield Case({**claim, "field": 2047, "type": "string"}, False, "bytes that are not text")
