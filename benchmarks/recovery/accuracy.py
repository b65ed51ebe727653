"""Precision and recall of instruction and function recovery on stripped programs.

    python3 -m benchmarks.recovery.accuracy [--part tuning|held-out] [--disasm objdump]
"""

import argparse
import itertools
import tempfile
from collections import Counter
from pathlib import Path
from typing import Sequence

from benchmarks.common.product import Json, run_json
from benchmarks.common.records import sha256, write_record
from benchmarks.corpus.build import Built
from benchmarks.recovery.binutils import function_symbols
from benchmarks.recovery.programs import GROUPS, LEVELS, PARTS, lay_out, program

# For information: these have no target, so one level of one program is enough.
OTHER_GROUPS = {"x86": ("gcc-x86", "clang-x86"), "pe": ("mingw-x86_64", "mingw-x86")}
TARGETS = {"x86_64": (0.999, 0.999), "arm64": (0.999, 0.999), "arm": (0.995, 0.99)}


def programs_of(part: str, group: str) -> list[Built]:
    if group in OTHER_GROUPS:
        ways = itertools.product(PARTS[part][:1], OTHER_GROUPS[group], ["-O2"], (False, True))
    else:
        ways = itertools.product(PARTS[part], GROUPS[group], LEVELS, (False, True))
    return [program(*way) for way in ways]


def score_instructions(folder: Path, disassembler: str) -> Json:
    result: Json = run_json("score", str(folder), "--disasm", disassembler)
    for row in result["binaries"]:
        row["path"] = Path(row["path"]).name
    for measure in ("precision", "recall"):
        result[f"lowest_{measure}"] = min(row.get(measure, 0) for row in result["binaries"])
    return result


def score_functions(programs: Sequence[Built]) -> Json:
    """Against the symbols that were stripped. A part that was split off is no function."""
    counts: Counter[str] = Counter()
    for built in programs:
        real = {symbol.va for symbol in function_symbols(built) if ".cold" not in symbol.name}
        listed = run_json("functions", str(built.stripped), "--limit", "0")["functions"]
        found = {int(function["va"], 16) for function in listed}
        certain = {int(function["va"], 16) for function in listed if function["certain"]}
        counts.update(real=len(real), listed=len(found), listed_real=len(found & real))
        counts.update(certain=len(certain), certain_real=len(certain & real))
    return dict(counts)


def measure(part: str, group: str, disassembler: str) -> Json:
    programs = programs_of(part, group)
    with tempfile.TemporaryDirectory() as scratch:
        folder = lay_out(programs, Path(scratch) / group)
        score = score_instructions(folder, disassembler)
    files = {built.name: sha256(built.path) for built in programs}
    functions = score_functions(programs) if disassembler == "reverify" else None
    return {"part": part, "group": group, "files": files, "score": score, "functions": functions}


def report(row: Json) -> None:
    ours = row["score"]
    print(
        f"{row['part']:9}{row['group']:7}{len(row['files']):3} files {ours['tp'] + ours['fn']:8} instructions"
        f"  precision {ours['precision']:.5f} (lowest {ours['lowest_precision']:.5f})"
        f"  recall {ours['recall']:.5f} (lowest {ours['lowest_recall']:.5f})"
        f"  wrong {ours['fp']} missed {ours['fn']} failed {ours['failures']}  functions {row['functions']}",
        flush=True,
    )


def meets_target(row: Json) -> bool:
    precision, recall = TARGETS.get(row["group"], (0, 0))
    ours = row["score"]
    return bool(ours["failures"] == 0 and ours["precision"] >= precision and ours["recall"] >= recall)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=PARTS)
    parser.add_argument("--disasm", default="reverify", help="as for reverify score")
    options = parser.parse_args()
    chosen = options.part
    rows = []
    for part, group in itertools.product([chosen] if chosen else PARTS, [*GROUPS, *OTHER_GROUPS]):
        rows.append(measure(part, group, options.disasm))
        report(rows[-1])
    print(write_record("recovery-accuracy", {"groups": rows}))
    return 0 if all(map(meets_target, rows)) else 2


if __name__ == "__main__":
    raise SystemExit(main())
