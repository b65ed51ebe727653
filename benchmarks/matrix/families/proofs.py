"""Identities for the solver. A true one is a textbook rewrite; a false one has a known witness."""

import random
import re
from typing import Iterator

from benchmarks.matrix.cases import Case, Sample

KINDS = ("prove_equiv",)
# Fully parenthesised, and with only the operators that Python and C agree on modulo a power of 2.
IDENTITIES = (
    ("({a} + {b})", "(({a} ^ {b}) + (2 * ({a} & {b})))"),
    ("({a} + {b})", "(({a} | {b}) + ({a} & {b}))"),
    ("({a} - {b})", "(({a} + (~{b})) + 1)"),
    ("({a} - {b})", "(({a} & (~{b})) - ((~{a}) & {b}))"),
    ("({a} ^ {b})", "(({a} | {b}) - ({a} & {b}))"),
    ("({a} | {b})", "(({a} & (~{b})) + {b})"),
    ("({a} & {b})", "(~((~{a}) | (~{b})))"),
    ("(({a} * 8) + {b})", "(({a} << 3) + {b})"),
)
OPERANDS = ("x0", "x1", "x2", "(~x0)", "(x1 & 85)", "(x2 | 3)", "(x0 ^ x2)")
SLIPS = {" + ": " - ", " - ": " + ", " & ": " | ", " | ": " ^ ", " ^ ": " | ", "~": "-"}


def _differ(a: str, b: str, bits: int, rng: random.Random) -> bool:
    for _ in range(64):
        values = {f"x{index}": rng.getrandbits(bits) for index in range(3)}
        if eval(f"({a}) - ({b})", values) % 2**bits:
            return True
    return False


def _slip(expression: str, rng: random.Random) -> str:
    match = rng.choice(list(re.finditer("|".join(map(re.escape, SLIPS)), expression)))
    return expression[: match.start()] + SLIPS[match[0]] + expression[match.end():]


def cases(sample: Sample, rng: random.Random, budget: int) -> Iterator[Case]:
    for _ in range(max(1, budget // 400)):
        bits = rng.choice([8, 16, 32, 64])
        first, second = rng.sample(OPERANDS, 2)
        a, b = (side.format(a=first, b=second) for side in rng.choice(IDENTITIES))
        claim = {"kind": "prove_equiv", "a": a, "bits": bits}
        yield Case({**claim, "b": b}, True, "a rewrite")
        needle = f"(x0 == {rng.getrandbits(bits)} && x1 == {rng.getrandbits(bits)})"
        yield Case({**claim, "b": f"{b} + {needle}"}, False, "wrong for one pair of values")
        yield Case({**claim, "b": f"{b} ^ {1 << bits - 1}"}, False, "highest bit flipped")
        yield Case({**claim, "b": f"{b} + {1 << bits}"}, False, "a constant that is too wide")
        yield Case(
            {**claim, "b": f"{b} + 0 * (1 / (x0 ^ {rng.getrandbits(bits)}))"},
            False,
            "undefined for one value",
        )
        for slipped in {_slip(b, rng): None for _ in range(4)}:
            if _differ(a, slipped, bits, rng):
                yield Case({**claim, "b": slipped}, False, "one operator changed")
