"""Samples the launcher's memory and descriptors in each session, and counts what is left behind."""

import shlex
import subprocess
import sys
from pathlib import Path

from benchmarks.common.records import write_record
from model import Reply, Turn
from rollover_check import FINISHED, REQUEST, Agent, Run

STUBBORN = "trap '' TERM HUP; while :; do sleep 1; done # stubborn"
MEMORY_FIELDS = {"resident_kib": "VmRSS:", "private_kib": "RssAnon:", "peak_kib": "VmHWM:"}


def stubborn_processes() -> int:
    found = subprocess.run(["pgrep", "-fc", "^sh -c .*# stubborn$"], capture_output=True, text=True)
    return int(found.stdout)


class Soak(Agent):
    """Every fifth session detaches a process that ignores SIGTERM."""

    def __init__(self, rollovers: int) -> None:
        super().__init__(rollovers)
        self.launcher = 0
        self.samples: list[dict[str, int]] = []

    def work(self, part: int) -> list[str]:
        detach = f"; setsid -f sh -c {shlex.quote(STUBBORN)} > /dev/null 2>&1; echo x >> detached"
        return [f"echo {part} > part.txt" + (detach if part % 5 == 0 else "")]

    def __call__(self, turn: Turn) -> Reply:
        if not any(role == "tool" for role, _ in turn.messages):
            process = Path(f"/proc/{self.launcher}")
            status = (process / "status").read_text()
            memory = {name: int(status.partition(field)[2].split()[0]) for name, field in MEMORY_FIELDS.items()}
            self.samples.append({**memory, "descriptors": len(list(process.glob("fd/*"))),
                                 "left_over": stubborn_processes()})
        return super().__call__(turn)


def main() -> int:
    rollovers = int(sys.argv[1]) if sys.argv[1:] else 500
    agent = Soak(rollovers)
    run = Run("codex", agent)
    bystander = subprocess.Popen(["sleep", "infinity"])
    launcher = subprocess.Popen(
        ["reverify", "rollover", f"--max-rollovers={rollovers}", "codex", "exec", "-s", "danger-full-access", REQUEST],
        cwd=run.project, env=run.env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
        text=True)
    agent.launcher = launcher.pid
    finished = FINISHED in launcher.communicate()[0]
    results = {
        "rollovers": len(agent.samples) - 1,
        "faults": run.faults(REQUEST),
        "detached": len((run.project / "detached").read_text().split()),
        "left_over": sum(sample["left_over"] for sample in agent.samples) + stubborn_processes(),
        "bystander_alive": bystander.poll() is None,
        "samples": {number: agent.samples[number] for number in range(len(agent.samples))
                    if number in (1, 10) or number % 100 == 0},
    }
    print(results, write_record("soak", results), sep="\n")
    return 0 if finished and not results["faults"] and not results["left_over"] else 1


if __name__ == "__main__":
    sys.exit(main())
