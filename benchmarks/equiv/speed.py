"""The time of 10,000 inputs in C, beside the time that compiling the two sources takes.

    python3 -m benchmarks.equiv.speed
"""

import os
import tempfile
from pathlib import Path

from benchmarks.common.product import Json, program
from benchmarks.common.records import write_record
from benchmarks.common.timing import compare
from benchmarks.equiv.tasks import CORPUS, corpus_records

FUNCTIONS = ("mix", "sum_array", "count_words", "interpolate", "triangle")
PROGRAM = """#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) { long a = atol(argv[1]), b = atol(argv[2]); printf("%%ld\\n", %s); }
"""


def measure(reference: str, candidate: str, *flags: str) -> Json:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("reference.c", "candidate.c")]
        for path, source in zip(paths, (reference, candidate)):
            path.write_text(source)
        compile_both = 'for source; do gcc -shared -fPIC "$source" -o "$source.so" -lm || exit; done'
        costs = compare(
            {"compile": ["sh", "-c", compile_both, "sh", *map(str, paths)],
             "equiv": [str(program()), "equiv", *map(str, paths), "--count=10000", *flags]},
            env={**os.environ, "REVERIFY_ALLOW_NATIVE_EXEC": "1"},
        )
    compile_s, equiv_s = costs["compile"].wall_s, costs["equiv"].wall_s
    return {"compile_s": compile_s, "equiv_s": equiv_s, "share_of_budget": equiv_s / (2 * compile_s + 1)}


def main() -> int:
    results = {"a program": measure(PROGRAM % "a ^ b", PROGRAM % "(a | b) & ~(a & b)")}
    for record in corpus_records(next(path for path in CORPUS if path.stem == "c")):
        if (name := record["function"]) in FUNCTIONS:
            rewrite = record["candidates"][0]["source"]
            results[name] = measure(record["reference"], rewrite, f"--function={name}")
    for name, row in results.items():
        print(f"{name}: compiling {row['compile_s']:.2f} s, equiv {row['equiv_s']:.2f} s, "
              f"{row['share_of_budget']:.0%} of twice the compile time plus a second")
    print("record:", write_record("equiv-speed", {"results": results}))
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
