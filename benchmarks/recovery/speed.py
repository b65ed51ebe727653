"""`reverify functions` beside angr's CFGFast and `objdump -d`, on libc and on a large library.

    python3 -m benchmarks.recovery.speed [--angr VENV] [--large FILE]
"""

import argparse
import subprocess
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Optional

from benchmarks.common.peer import peer
from benchmarks.common.product import Json, program
from benchmarks.common.records import sha256, tool_version, write_record
from benchmarks.common.timing import Command, Cost, compare
from benchmarks.recovery.binutils import output_of

LIBC = Path("/lib/x86_64-linux-gnu/libc.so.6")
LARGE = Path("/usr/lib/x86_64-linux-gnu/libLLVM-14.so.1")
# CFGFast of 9.2.213 fails an assertion on libc, and angr does not start with newer versions of the others.
ANGR = ("angr==9.2.160", "bitstring<4.4", "pycparser<3")
# Times CFGFast alone, which leaves out angr's start-up and loading.
CFG_FAST = """
import logging, sys, time
logging.disable()
import angr
project = angr.Project(sys.argv[1], auto_load_libs=False)
start = time.process_time()
cfg = project.analyses.CFGFast()
print(angr.__version__, time.process_time() - start, len(cfg.kb.functions))
"""


def functions(path: Path) -> Command:
    return [str(program()), "functions", str(path)]


def run_once(command: Command) -> tuple[Cost, str]:
    """For what is too slow to repeat."""
    with tempfile.NamedTemporaryFile("r") as report:
        printed = output_of("/usr/bin/time", "-f", "%e %U %S %M", "-o", report.name, *command)
        wall, user, system, peak = report.read().split()
    return Cost(float(wall), float(user) + float(system), int(peak)), printed


def measure_angr(existing: Optional[Path]) -> Optional[Json]:
    with peer(ANGR[0], existing) as programs:
        if not programs:
            return None
        if not existing:
            subprocess.run([programs / "pip", "install", "--quiet", *ANGR], check=True)
        cost, printed = run_once([str(programs / "python"), "-c", CFG_FAST, str(LIBC)])
    version, cpu_s, count = printed.split()
    return {"version": version, "cfg_fast_cpu_s": float(cpu_s), "functions": int(count), **asdict(cost)}


def describe(path: Path, cost: Cost) -> Json:
    sections = [line.split() for line in output_of("size", "-A", path).splitlines()]
    code_bytes = next(int(fields[1]) for fields in sections if fields[:1] == [".text"])
    return {
        "file": path.name,
        "sha256": sha256(path),
        "bytes": path.stat().st_size,
        "code_bytes": code_bytes,
        "cpu_s_per_code_mb": cost.cpu_s / code_bytes * 1e6,
        **asdict(cost),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--angr", type=Path, help="a venv that already has angr")
    parser.add_argument("--large", type=Path, default=LARGE)
    options = parser.parse_args()
    angr = measure_angr(options.angr)
    costs = compare({"reverify": functions(LIBC), "objdump": ["objdump", "-d", str(LIBC)]})
    ours = costs["reverify"]
    results: Json = {
        "libc": describe(LIBC, ours),
        "objdump": {"version": tool_version("objdump"), **asdict(costs["objdump"])},
        "large": describe(options.large, run_once(functions(options.large))[0]),
        "angr": angr,
    }
    for name, result in results.items():
        print(name, result)
    print(f"CPU time on libc: objdump takes {costs['objdump'].cpu_s / ours.cpu_s:.2f} times ours")
    if results["angr"]:
        print(f"CFGFast takes {results['angr']['cfg_fast_cpu_s'] / ours.cpu_s:.0f} times ours")
    print(write_record("recovery-speed", results))


if __name__ == "__main__":
    main()
