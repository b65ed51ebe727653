"""Runs a benchmark that starts agent CLIs inside the rig's isolation."""

import os
import sys
from typing import NoReturn

from benchmarks.common.product import ROOT, program


def isolated_command(module: str, *args: str) -> list[str]:
    """Runs `module` in a throwaway HOME of its own. Start it in ROOT."""
    build = program().parent
    outside = [f"AGENT_CLIS={ROOT}/tests/agents/node_modules/.bin", f"RIG_PATH={build}"]
    inside = ["PYTHONPATH=.:tests/rig", f"REVERIFY_BUILD={build}", sys.executable, "-m", module, *args]
    return ["env", *outside, str(ROOT / "tests/rig/isolate"), "env", *inside]


def run_isolated(module: str, *args: str) -> NoReturn:
    os.chdir(ROOT)
    os.execvp("env", isolated_command(module, *args))
