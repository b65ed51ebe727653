"""Claims about instructions, in objdump's own words. objdump says what is true."""

import random
import re
from typing import Iterator, Optional, Sequence

from benchmarks.common.product import Json
from benchmarks.matrix import oracle
from benchmarks.matrix.cases import Case, Sample
from benchmarks.matrix.oracle import Instruction

KINDS = ("instructions",)
CASES_PER_RUN = 7

# Each differs in meaning from the other, under any spelling.
OPPOSITES = {
    "add": "sub",
    "sub": "add",
    "push": "pop",
    "pop": "push",
    "call": "jmp",
    "jmp": "call",
    "je": "jne",
    "jne": "je",
    "xor": "or",
    "and": "or",
    "shl": "shr",
    "shr": "sar",
    "cmp": "test",
    "test": "cmp",
    "lea": "mov",
    "movzx": "movsx",
    "ldr": "str",
    "str": "ldr",
    "ldp": "stp",
    "stp": "ldp",
    "bl": "b",
    "b": "bl",
    "eor": "orr",
    "lsl": "lsr",
    "cbz": "cbnz",
    "beq": "bne",
    "b.eq": "b.ne",
    "adds": "add",
    "mov": "xor",
    "ret": "call",
    "ldrb": "ldr",
}
# objdump prints these prefixes and marks where it would print a mnemonic.
NOT_A_MNEMONIC = re.compile(r"rep.*|lock|notrack|bnd|data16|addr\d+|[c-gs]s|rex.*|\W.*")
REGISTER = r"(?:[re]?[a-d]x|[re]?[sd]i|[re]bp|r(?:[0-8]|1[0-5])|[wx]\d+)"


def _runs(listing: Sequence[Instruction], rng: random.Random, count: int) -> Iterator[Sequence[Instruction]]:
    for _ in range(count):
        start = rng.randrange(len(listing))
        run = listing[start:start + rng.randrange(1, 6)]
        adjacent = all(a.va + a.size == b.va and a.arch == b.arch for a, b in zip(run, run[1:]))
        if adjacent and not any(NOT_A_MNEMONIC.fullmatch(step.mnemonic) for step in run):
            yield run


def _in_it_block(listing: Sequence[Instruction], va: int) -> bool:
    """There objdump's spelling rests on an earlier instruction, which the claim does not cover."""
    return any(re.fullmatch("it[te]*", step.mnemonic) and 0 < va - step.va <= 16 for step in listing)


def _plain_operands(step: Instruction) -> Optional[str]:
    """Operands that are only registers are spelled alike by every tool."""
    plain = re.fullmatch(rf"{REGISTER}(, ?{REGISTER})*", step.operands)
    return step.operands if plain else None


def _operand_cases(claim: Json, run: Sequence[Instruction]) -> Iterator[Case]:
    operands = [_plain_operands(step) for step in run]
    for index, text in enumerate(operands):
        if text is None:
            continue
        yield Case({**claim, "operands": operands}, True, "with operands")
        first, *others = re.split(", ?", text)
        another = {"r": "r7", "e": "edi", "w": "w7", "x": "x7"}.get(first[0], first)
        if run[index].arch.startswith("x86") and first[0] == "r":
            another = "rdi"
        if another != first:
            changed = [*operands[:index], ", ".join([another, *others]), *operands[index + 1:]]
            yield Case({**claim, "operands": changed}, False, "another register")
        return


def _run_cases(sample: Sample, run: Sequence[Instruction], rng: random.Random) -> Iterator[Case]:
    real = [step.mnemonic for step in run]
    claim: Json = {
        "kind": "instructions",
        **oracle.place(sample, run[0].va, rng.choice(["file", "va"])),
        "mnemonics": real,
    }
    if run[0].arch in ("arm", "thumb"):
        claim["arch"] = run[0].arch
    within = {"length": sum(step.size for step in run), "mode": "contains"}
    yield Case(claim, True, "as it is")
    yield Case({**claim, **within, "mnemonics": real[::2]}, True, "a subsequence")
    yield Case({**claim, **within, "mnemonics": [*real, real[-1]]}, False, "a subsequence that is too long")
    yield from _operand_cases(claim, run)
    for index, mnemonic in enumerate(real):
        if mnemonic in OPPOSITES:
            changed = [*real[:index], OPPOSITES[mnemonic], *real[index + 1:]]
            yield Case({**claim, "mnemonics": changed}, False, "one mnemonic changed")
    if real[0] != real[-1] and {real[0], real[-1]} <= {
        "add",
        "push",
        "pop",
        "call",
        "ldr",
        "str",
        "ret",
        "mov",
        "bl",
    }:
        yield Case({**claim, "mnemonics": real[::-1]}, False, "reversed")
    other_arch = "arm64" if sample.arch.startswith("x86") else "x86_64"
    yield Case({**claim, "arch": other_arch}, False, "another architecture")


def cases(sample: Sample, rng: random.Random, budget: int) -> Iterator[Case]:
    if sample.arch == "arm" and not sample.built:
        return  # without mapping symbols, objdump guesses between ARM and Thumb
    listing = oracle.instructions(sample)[:-1]  # the last one may be cut short
    for run in _runs(listing, rng, budget // CASES_PER_RUN if listing else 0):
        if run[0].arch != "thumb" or not _in_it_block(listing, run[0].va):
            yield from _run_cases(sample, run, rng)
