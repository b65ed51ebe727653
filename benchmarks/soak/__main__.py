"""python3 -m benchmarks.soak [ROLLOVERS]: one launcher through many rollovers of the real Codex."""

import sys

from benchmarks.common.isolation import run_isolated

run_isolated("benchmarks.soak.launcher", *sys.argv[1:])
