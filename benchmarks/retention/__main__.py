"""python3 -m benchmarks.retention [items|speed]: runs a benchmark inside the rig's isolation."""

import argparse
import os
import sys

from benchmarks.common.product import ROOT, program


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", nargs="?", choices=["items", "speed"], default="items")
    module = f"benchmarks.retention.{parser.parse_args().benchmark}"
    build = program().parent
    os.environ.update(AGENT_CLIS=str(ROOT / "tests/agents/node_modules/.bin"), RIG_PATH=str(build))
    os.chdir(ROOT)
    isolate = str(ROOT / "tests/rig/isolate")
    inside = ["PYTHONPATH=.:tests/rig", f"REVERIFY_BUILD={build}", sys.executable, "-m", module]
    os.execv(isolate, [isolate, "env", *inside])


main()
