"""Recording and building an opening, with a million facts in the ledger beside a thousand."""

import argparse
import json
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Callable

from benchmarks.common.product import program, run_json
from benchmarks.common.records import write_record

WINDOW, BATCH, CLAIMS_A_TURN = 8, 50_000, 20


class Ledger:
    """Is filled through the product. All facts are about one target, which is the worst case."""

    def __init__(self, folder: Path, target: Path, facts: int) -> None:
        self.folder, self.target, self.content, self.count = folder, target, target.read_bytes(), 0
        while self.count < facts:
            self.record(min(BATCH, facts - self.count))
        self.facts = run_json("ledger", str(target), "--dir", str(folder))["facts"]
        if self.facts < facts:
            raise SystemExit(f"only {self.facts} of {facts} facts were recorded")

    def run(self, *args: str, stdin: str = "") -> float:
        start = time.perf_counter()
        done = subprocess.run([str(program()), *args], input=stdin, text=True, capture_output=True,
                              env={"REVERIFY_LEDGER_DIR": str(self.folder)})
        if done.returncode not in (0, 2):
            raise SystemExit(f"reverify {args[0]} failed: {done.stderr}")
        return time.perf_counter() - start

    def record(self, count: int = CLAIMS_A_TURN) -> float:
        offsets = range(self.count, self.count + count)
        self.count += count
        claims = [{"kind": "bytes_at", "offset": at, "expected": self.content[at:at + WINDOW].hex()}
                  for at in offsets]
        return self.run("verify", str(self.target), "--record", "--claims-file", "-",
                        stdin=json.dumps(claims))

    def view(self) -> float:
        return self.run("ledger", str(self.target), "--context", "--full")

    def session(self) -> float:
        """An opening, one turn that is recorded, a receipt and the closing view."""
        return self.run("orchestrate", str(self.target), "--goal", "survey", "--max-turns", "1",
                        "--max-sessions", "1", "--task", f"t{time.monotonic_ns()}", "--json")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--facts", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=31)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        target = folder / "target.bin"
        target.write_bytes(random.Random(1).randbytes(args.facts + 100_000))
        small, large = Ledger(folder / "small", target, 1000), Ledger(folder / "large", target, args.facts)
        results: dict[str, object] = {"facts": [small.facts, large.facts],
                                      "large_bytes": (large.folder / "ledger.db").stat().st_size}
        steps: list[Callable[[Ledger], float]] = [Ledger.record, Ledger.view, Ledger.session]
        for step in steps:
            pairs = [(step(small), step(large)) for _ in range(args.rounds)]
            few, many = (statistics.median(runs) * 1000 for runs in zip(*pairs))
            results[step.__name__] = {"small_ms": few, "large_ms": many, "ratio": many / few}
            print(f"{step.__name__}: {few:.1f} ms with {small.facts} facts, {many:.1f} ms with "
                  f"{large.facts} ({many / few:.2f}x)")
    print(write_record("ledger-size", results))


if __name__ == "__main__":
    main()
