"""Claims about what corpus/programs/arithmetic.c computes. Its source says what is true."""

import random
from dataclasses import dataclass
from typing import Iterator

from benchmarks.common.product import Json
from benchmarks.matrix import oracle
from benchmarks.matrix.cases import Case, Sample

KINDS = ("behavior_equiv", "emulate_result")
CASES_PER_FUNCTION = 32  # more than it yields: each takes thousands of runs


@dataclass(frozen=True)
class Function:
    name: str
    computes: str  # empty if no expression does
    near_misses: tuple[str, ...]
    bits: int = 32


SWITCH = "x1 + 3", "x1 * 5", "x1 ^ 0x55", "x1 >> 2", "~x1", "x1 << 4"
BY_SWITCH = "".join(f"(x0 & 7) == {index} ? {arm} : " for index, arm in enumerate(SWITCH))
PARITY = "(" + " ^ ".join(f"x0 >> {shift}" for shift in range(32)) + ") & 1"
EIGHT = "x0 + 2*x1 + 3*x2 + 5*x3 + 7*x4 + 11*x5 + 13*x6"
SWAP = "x0 << 24 | (x0 & 0xff00) << 8 | x0 >> 8 & 0xff00"
FUNCTIONS = (
    Function("add", "x0 + x1", ("x0 | x1", "x0", "x0 + x1 + (x0 == x1)")),
    Function("subtract", "x0 - x1", ("x1 - x0", "x0 + ~x1")),
    Function("masked_add", "x0 + x1", ("(x0 ^ x1) + (x0 & x1)",)),
    Function("rotate", "x0 << (x1 & 31) | x0 >> (-x1 & 31)", ("x0 << x1 | x0 >> 32 - x1",)),
    Function("smaller", "x0 < x1 ? x0 : x1", ("x0 + 0x80000000 < x1 + 0x80000000 ? x0 : x1",)),
    Function("signed_larger", "x0 + 0x80000000 > x1 + 0x80000000 ? x0 : x1", ("x0 > x1 ? x0 : x1",)),
    Function("tenth", "x0 / 10", ("x0 * 52429 >> 19", "(x0 + 1) / 10")),
    Function("safe_remainder", "x1 ? x0 % x1 : x0", ("x1 ? x0 % x1 : 0",)),
    Function("swap_bytes", SWAP + " | x0 >> 24", (SWAP + " | x0 >> 24 & 0x7f",)),
    Function("parity", PARITY, (PARITY.replace(" ^ x0 >> 31", ""),)),
    Function("eight_arguments", EIGHT + " + 17*x7", (EIGHT,)),
    Function("wide_mix", "(x0 ^ x0 >> 33) * 0xff51afd7ed558ccd + x1", ("x0 * 0xff51afd7ed558ccd + x1",), 64),
    Function("square_from_table", "(x0 & 7) * (x0 & 7)", ("x0 * x0",)),
    Function("by_switch", BY_SWITCH + "x1", (BY_SWITCH + "(x0 & 1 ? 0 : x1)",)),
    Function("with_helpers", "x0 * 3 + (x1 ^ 0x5a5a)", ("x0 * 3 + (x1 ^ 0x5a5b)",)),
    Function("by_pointer_table", "x0 & 1 ? x1 ^ 0x5a5a : x1 * 3", ("x0 ? x1 ^ 0x5a5a : x1 * 3",)),
    Function("through_the_stack", "x0 + (x1 & 15)", ("x0 + (x1 & 31)",)),
    Function("trapdoor", "x0 == 0x1badb002 ? 7 : x0 + x1", ("x0 + x1",)),
    Function("double_trapdoor", "x0 == 0x600df00d && x1 == 0xddba115 ? 7 : x0 + x1", ("x0 + x1",)),
    Function("related_trapdoor", "x0 - x1 == 0x13572468 ? 7 : x0 + x1", ("x0 + x1",)),
    Function("masked_trapdoor", "(x0 >> 4 & 0xffffff) == 0xc0ffee ? 7 : x0 + x1", ("x0 + x1",)),
    Function("wide_trapdoor", "x1 == 0x123456789abcdef ? 7 : x0 + x1", ("x0 + x1",), 64),
    Function("running_total", "", ("x0",)),
    Function("noisy", "", ("x0",)),
    Function("dereference", "", ("0x464c457f", "0")),
)
RESULT_REGISTERS = {"x86": "eax", "x86_64": "eax", "arm": "r0", "thumb": "r0", "arm64": "w0"}
# x0 + x1 and x0 - x1, as `as` assembles them for System V.
ADD_AND_SUBTRACT = {
    "x86": ("8b44240403442408c3", "8b4424042b442408c3"),
    "x86_64": ("8d0437c3", "89f829f0c3"),
    "arm": ("010080e01eff2fe1", "010040e01eff2fe1"),
    "thumb": ("40187047", "401a7047"),
    "arm64": ("0000010bc0035fd6", "0000014bc0035fd6"),
}


def _hash_of_greeting() -> int:
    state = 0x811C9DC5
    for byte in b"hello, corpus":
        state = (state ^ byte) * 0x01000193 % 2**32
    return state


def _at(sample: Sample, name: str, rng: random.Random) -> Json:
    where = oracle.place(sample, oracle.functions(sample)[name], rng.choice(["file", "va"]))
    return {**where, "arch": sample.arch}  # a stripped file does not say whether it is Thumb


def _function_cases(sample: Sample, function: Function, rng: random.Random) -> Iterator[Case]:
    claim = {"kind": "behavior_equiv", **_at(sample, function.name, rng), "bits": function.bits}
    for expr in function.near_misses:
        yield Case({**claim, "expr": expr}, False, function.name)
    if function.computes:
        yield Case({**claim, "expr": function.computes}, True, function.name)
        needle = f"({function.computes}) ^ (x0 == {rng.getrandbits(function.bits)})"
        yield Case({**claim, "expr": needle}, False, "wrong for one value")


def _code_cases(sample: Sample, rng: random.Random) -> Iterator[Case]:
    add, subtract = ADD_AND_SUBTRACT[sample.arch]
    for name, code, truth in (("add", add, True), ("add", subtract, False), ("trapdoor", add, False)):
        claim = {"kind": "behavior_equiv", **_at(sample, name, rng), "bits": 32, "candidate_code": code}
        yield Case(claim, truth, f"{name} against code")


def _emulation_cases(sample: Sample, rng: random.Random) -> Iterator[Case]:
    register = RESULT_REGISTERS[sample.arch]
    for name, result in (("fibonacci_20", 6765), ("hash_of_greeting", _hash_of_greeting())):
        claim: Json = {"kind": "emulate_result", **_at(sample, name, rng)}
        for variant, value in {
            "as it is": result,
            "plus one": result + 1,
            "one bit flipped": result ^ 1 << rng.randrange(32),
            "too wide": result + 2**32,
            "zero": 0,
        }.items():
            yield Case({**claim, "expect_registers": {register: value}}, value == result, variant)
    magic = int.from_bytes(sample.data[:4], "little")
    claim = {
        "kind": "emulate_result",
        **_at(sample, "dereference", rng),
        "expect_registers": {register: magic},
    }
    yield Case(claim, False, "a null pointer that reads the header")


def cases(sample: Sample, rng: random.Random, budget: int) -> Iterator[Case]:
    if not sample.name.startswith("arithmetic."):
        return
    for function in rng.sample(FUNCTIONS, min(len(FUNCTIONS), max(5, budget // CASES_PER_FUNCTION))):
        yield from _function_cases(sample, function, rng)
    yield from _code_cases(sample, rng)
    yield from _emulation_cases(sample, rng)
