"""Time and memory of `verify`, beside the Python tool and beside hashing the same file.

    python3 -m benchmarks.speed [--peer VENV] [--rounds N]
"""

import argparse
import json
import random
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Optional, Sequence

from benchmarks.common.peer import PYTHON_REVERIFY, peer
from benchmarks.common.product import Json, program, run_json
from benchmarks.common.records import sha256, write_record
from benchmarks.common.timing import compare

LIBC = Path("/usr/lib/x86_64-linux-gnu/libc.so.6")
BATCH_CLAIMS = 10_000
LARGE_BYTES = 10**9
SPEED_GOAL = 25
MEMORY_GOAL = 0.25


def byte_claims(data: bytes, count: int) -> list[Json]:
    """Runs of 4 to 16 bytes from anywhere in `data`. Every tenth claim has one wrong bit."""
    rng = random.Random(1)
    claims = []
    for index in range(count):
        offset = rng.randrange(len(data) - 16)
        end = offset + rng.randint(4, 16)
        expected = bytearray(data[offset:end])
        expected[0] ^= index % 10 == 9
        claims.append({"kind": "bytes_at", "offset": offset, "expected": expected.hex()})
    return claims


def write_large_file(path: Path, filler: bytes, claim: bytes) -> None:
    """Real machine code over and over, then `claim`: counting it takes a pass over the whole."""
    with path.open("wb") as file:
        while (left := LARGE_BYTES - len(claim) - file.tell()) > 0:
            file.write(filler[:left])
        file.write(claim)


def measure(target: Path, claims: Sequence[Json], rival: Optional[Path], rounds: int) -> Json:
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump(claims, file)
        file.flush()
        args = ("verify", str(target), "--claims-file", file.name)
        verifiers = {"reverify": program(), **({"peer": rival} if rival else {})}
        reports = {name: run_json(*args, using=path) for name, path in verifiers.items()}
        commands = {name: [str(path), *args, "--json"] for name, path in verifiers.items()}
        commands["sha256sum"] = ["sha256sum", str(target)]
        commands["openssl"] = ["openssl", "sha256", str(target)]
        costs = compare(commands, rounds, statuses=(0, 2))
    verdicts = {
        tuple(result["verdict"] for result in report["results"]) for report in reports.values()
    }
    if len(verdicts) != 1:
        raise SystemExit("the two tools disagree, so their times cannot be compared")
    ours = costs["reverify"]
    return {
        "target": {"sha256": sha256(target), "size": target.stat().st_size},
        "verdicts": {key: reports["reverify"][key] for key in ("verified", "refuted")},
        "costs": {name: asdict(cost) for name, cost in costs.items()},
        "ratios": {
            name: {
                "wall_speedup": cost.wall_s / ours.wall_s,
                "cpu_speedup": cost.cpu_s / ours.cpu_s,
                "memory_share": ours.peak_kib / cost.peak_kib,
            }
            for name, cost in costs.items()
            if name != "reverify"
        },
    }


def measure_all(rival: Optional[Path], rounds: int) -> dict[str, Json]:
    data = LIBC.read_bytes()
    cases = {
        "one claim on libc": measure(LIBC, byte_claims(data, 1), rival, rounds),
        "10,000 claims on libc": measure(LIBC, byte_claims(data, BATCH_CLAIMS), rival, rounds),
    }
    with tempfile.TemporaryDirectory() as folder:
        large, tail = Path(folder) / "large", b"the last bytes of a large file"
        write_large_file(large, data, tail)
        claim = {"kind": "bytes_at", "offset": LARGE_BYTES - len(tail), "expected": tail.hex()}
        cases["one claim on 1 GB"] = measure(large, [claim], None, rounds)
    return cases


def print_case(title: str, case: Json) -> None:
    print(title)
    for name, cost in case["costs"].items():
        line = f"  {name:10} {cost['wall_s']:8.3f} s wall {cost['cpu_s']:8.3f} s CPU"
        line += f" {cost['peak_kib'] / 1024:7.1f} MiB"
        if ratio := case["ratios"].get(name):
            line += f"   {ratio['wall_speedup']:.2f}x our wall time, {ratio['cpu_speedup']:.2f}x our CPU"
        print(line)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", type=Path, help="a venv that has the Python tool")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with peer(PYTHON_REVERIFY, options.peer) as programs:
        cases = measure_all(programs / "reverify" if programs else None, options.rounds)
    for title, case in cases.items():
        print_case(title, case)
    print(write_record("speed", {"peer": PYTHON_REVERIFY if programs else None, "cases": cases}))
    ratios = [case["ratios"]["peer"] for case in cases.values() if "peer" in case["ratios"]]
    if not ratios:
        print("The Python tool could not be installed, so only hashing was compared.")
    missed = [r for r in ratios if r["wall_speedup"] < SPEED_GOAL or r["memory_share"] > MEMORY_GOAL]
    if missed:
        print(f"Missed the goal: {SPEED_GOAL} times as fast, in {MEMORY_GOAL:.0%} of the memory.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
