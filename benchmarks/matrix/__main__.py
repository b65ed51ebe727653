"""Runs the confusion matrix. Exits with 1 if a false claim is verified or a true one refuted."""

import argparse
import json
import sys
from pathlib import Path

from benchmarks.common.records import tool_version, write_record
from benchmarks.matrix.samples import FULL_BUDGET, SHORT_BUDGET, full_samples, short_samples
from benchmarks.matrix.tally import Tally, all_families, measure

COLUMNS = (
    "false_verified",
    "false_refuted",
    "false_undecided",
    "true_verified",
    "true_refuted",
    "true_undecided",
)
ORACLES = ("readelf", "objdump", "llvm-readobj", "protoc", "gcc", "clang")


def print_table(tally: Tally) -> None:
    print(f"{'':22}" + "".join(f"{column:>17}" for column in COLUMNS))
    for kind, counts in [*sorted(tally.kinds.items()), ("total", tally.total())]:
        print(f"{kind:22}" + "".join(f"{counts[column]:17,}" for column in COLUMNS))
    for entry in tally.wrong[:20]:
        print("WRONG", json.dumps(entry))


def main() -> int:
    names = list(all_families())
    parser = argparse.ArgumentParser(prog="python3 -m benchmarks.matrix", description=__doc__)
    parser.add_argument("--short", action="store_true", help="the form that the tests run")
    parser.add_argument("--family", action="append", choices=names, help="only this family; may repeat")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--record", type=Path, help="where to write the JSON record")
    args = parser.parse_args()

    samples, budget = (short_samples(), SHORT_BUDGET) if args.short else (full_samples(), FULL_BUDGET)
    tally = measure(samples, args.family or names, budget, args.seed)
    print_table(tally)
    results = {"seed": args.seed, "tools": {tool: tool_version(tool) for tool in ORACLES}, **tally.to_json()}
    print("false claims verified:", results["false_verified"])
    print("record:", write_record("matrix", results, args.record))
    return 1 if tally.wrong else 0


if __name__ == "__main__":
    sys.exit(main())
