"""Runs a benchmark that starts agent CLIs inside the rig's isolation."""

import os
import sys
from typing import NoReturn

from benchmarks.common.product import ROOT, program


def run_isolated(module: str, *args: str) -> NoReturn:
    build = program().parent
    os.environ.update(AGENT_CLIS=str(ROOT / "tests/agents/node_modules/.bin"), RIG_PATH=str(build))
    os.chdir(ROOT)
    isolate = str(ROOT / "tests/rig/isolate")
    inside = ["PYTHONPATH=.:tests/rig", f"REVERIFY_BUILD={build}", sys.executable, "-m", module, *args]
    os.execv(isolate, [isolate, "env", *inside])
