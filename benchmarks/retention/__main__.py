"""python3 -m benchmarks.retention: runs items.py inside the rig's isolation."""

from benchmarks.common.isolation import run_isolated

run_isolated("benchmarks.retention.items")
