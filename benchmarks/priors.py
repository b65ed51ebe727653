"""Blind priors: how often the guesses that textbooks teach are wrong, and what becomes of them.

No model takes part. Each guess is a fixed claim, and a refuted one is revised once, by a rule that
sees only the evidence. Exits with 1 if a verdict or a revision contradicts the independent tools.
"""

import argparse
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable, Iterator, Optional

from benchmarks.common.product import Json, verify
from benchmarks.common.records import sha256, write_record
from benchmarks.common.stats import rate
from benchmarks.matrix import oracle
from benchmarks.matrix.cases import Sample
from benchmarks.matrix.samples import full_samples, short_samples

PROLOGUES = {"x86": bytes.fromhex("5589e5"), "x86_64": bytes.fromhex("554889e5")}
MD5_FIRST_SINE = (0xD76AA478).to_bytes(4, "little")
EXPORTS_PER_FILE = 30


@dataclass(frozen=True)
class Guess:
    prior: str
    claim: Json
    truth: bool
    # What a revision should arrive at; None where a refutation leaves nothing to correct.
    correction: Optional[str] = None


def _prologue(sample: Sample, prior: str, va: Optional[int]) -> Iterator[Guess]:
    at = oracle.file_offset(sample, va) if va else None
    if at is not None and sample.arch in PROLOGUES:
        guessed = PROLOGUES[sample.arch]
        real = sample.data[at:at + len(guessed)]
        claim = {"kind": "bytes_at", "offset": va, "space": "va", "expected": guessed.hex()}
        yield Guess(prior, claim, real == guessed, real.hex())


def _layout(sample: Sample) -> Iterator[Guess]:
    tables = oracle.tables(sample)
    for code in (section for section in tables.sections if section.name in (".text", "__text")):
        address = code.va - (tables.image_base if sample.format == "pe" else 0)
        claim = {"kind": "section_present", "name": code.name, "virtual_address": 0x1000}
        yield Guess("code section at 0x1000", claim, address == 0x1000, hex(address))
    if sample.format == "elf":
        at, size = (0x28, 8) if sample.data[4] == 2 else (0x20, 4)  # e_shoff
        real = int.from_bytes(sample.data[at:at + size], "little")
        claim = {"kind": f"u{8 * size}_at", "offset": at, "expected": 0x1000}
        yield Guess("section table at 0x1000", claim, real == 0x1000, hex(real))


def guesses(sample: Sample) -> Iterator[Guess]:
    tables, functions = oracle.tables(sample), oracle.functions(sample)
    yield from _prologue(sample, "prologue at the entry", tables.entry)
    origin = f"built at {sample.built.opt}" if sample.built else "system"
    exported = {name.removeprefix("_") if sample.format == "macho" else name for name in tables.exports}
    for name in sorted(exported & set(functions))[:EXPORTS_PER_FILE]:
        yield from _prologue(sample, f"prologue at exports, {origin}", functions[name])
    pattern = {"kind": "pattern_present", "pattern": MD5_FIRST_SINE.hex()}
    yield Guess("has the MD5 constant", pattern, MD5_FIRST_SINE in sample.data)
    has_gets = any(entry.name in ("gets", "_gets") for entry in tables.imports)
    yield Guess("imports gets", {"kind": "import_present", "function": "gets"}, has_gets)
    has_rodata = any(section.name == ".rodata" for section in tables.sections)
    yield Guess("has .rodata", {"kind": "section_present", "name": ".rodata"}, has_rodata)
    yield from _layout(sample)


def revise(claim: Json, evidence: Json) -> tuple[Json, str]:
    """The claim that the evidence points to, and the value that it puts in."""
    if claim["kind"] == "section_present":
        key, value = "virtual_address", evidence["section"]["virtual_address"]
    else:
        key, value = "expected", evidence["actual"]
    return {**claim, key: value}, value


def _judge(sample: Sample, counts: defaultdict[str, Counter[str]]) -> None:
    made = list(guesses(sample))
    revisions = []
    for guess, result in zip(made, verify(sample.path, [guess.claim for guess in made])["results"]):
        row, verdict = counts[guess.prior], result["verdict"]
        row["guesses"] += 1
        row["wrong"] += not guess.truth
        row["refuted"] += not guess.truth and verdict == "REFUTED"
        row["misjudged"] += verdict == ("REFUTED" if guess.truth else "VERIFIED")
        if verdict == "REFUTED" and guess.correction:
            revisions.append((guess, *revise(guess.claim, result["evidence"])))
    results = verify(sample.path, [claim for _, claim, _ in revisions])["results"] if revisions else []
    for (guess, _, value), result in zip(revisions, results):
        row, verified = counts[guess.prior], result["verdict"] == "VERIFIED"
        row["revised"] += 1
        row["corrected"] += verified and value == guess.correction
        row["misjudged"] += verified and value != guess.correction


def measure(samples: Iterable[Sample]) -> dict[str, Counter[str]]:
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for sample in samples:
        _judge(sample, counts)
    return dict(sorted(counts.items()))


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m benchmarks.priors", description=__doc__)
    parser.add_argument("--short", action="store_true", help="the form that the tests run")
    parser.add_argument("--record", type=Path, help="where to write the JSON record")
    args = parser.parse_args()
    samples = short_samples() if args.short else full_samples()
    counts = measure(samples)

    columns = ("guesses", "wrong", "refuted", "misjudged", "revised", "corrected")
    print(f"{'':36}" + "".join(f"{column:>11}" for column in columns))
    for prior, row in counts.items():
        print(f"{prior:36}" + "".join(f"{row[column]:11,}" for column in columns))
    priors = {
        prior: {
            "counts": row,
            "wrong": rate(row["wrong"], row["guesses"]),
            "caught": rate(row["refuted"], row["wrong"]),
            "corrected": rate(row["corrected"], row["revised"]),
        }
        for prior, row in counts.items()
    }
    files = [{"name": sample.name, "sha256": sha256(sample.path)} for sample in samples]
    print("record:", write_record("priors", {"priors": priors, "files": files}, args.record))
    return 1 if any(row["misjudged"] for row in counts.values()) else 0


if __name__ == "__main__":
    sys.exit(main())
