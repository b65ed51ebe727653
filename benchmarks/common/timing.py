"""Time and memory of whole processes, with rivals measured in turn so that they share the noise."""

import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from typing import Collection, Mapping, Optional, Sequence

Command = Sequence[str]
Environment = Optional[Mapping[str, str]]


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float  # user and system, with the children that it waited for
    peak_kib: int


def _run(command: Command, statuses: Collection[int], env: Environment) -> tuple[float, float]:
    start = time.perf_counter()
    child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, env=env)
    _, status, usage = os.wait4(child.pid, 0)
    wall_s = time.perf_counter() - start
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in statuses:
        raise subprocess.CalledProcessError(child.returncode, list(command))
    return wall_s, usage.ru_utime + usage.ru_stime


def peak_kib(command: Command, statuses: Collection[int] = (0,), env: Environment = None) -> int:
    """Peak resident size, through GNU time: a child of Python inherits Python's own peak."""
    with tempfile.NamedTemporaryFile("r") as report:
        _run(["/usr/bin/time", "-q", "-f", "%M", "-o", report.name, *command], statuses, env)
        return int(report.read())


def compare(
    commands: Mapping[str, Command],
    rounds: int = 5,
    statuses: Collection[int] = (0,),
    env: Environment = None,
) -> dict[str, Cost]:
    """Each command's median cost. The run that measures memory also warms the caches."""
    peaks = {name: peak_kib(command, statuses, env) for name, command in commands.items()}
    times: dict[str, list[tuple[float, float]]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            times[name].append(_run(command, statuses, env))
    return {
        name: Cost(
            statistics.median(wall for wall, _ in runs),
            statistics.median(cpu for _, cpu in runs),
            peaks[name],
        )
        for name, runs in times.items()
    }
