"""The time to check a hand-off and build the opening, beside `git status`, in 50,000 files.

This script plays Claude Code's part: it writes the transcript and calls the real hook program.
"""

import json
import os
import re
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.common.records import write_record
from benchmarks.retention.dialogue import handoff_text, sections_of

FOLDERS, FILES_PER_FOLDER = 500, 100
SESSIONS, MESSAGES_PER_SESSION, SAMPLE = 100, 10, 10
PROJECT = Path.home() / "project"


def git(*args: str) -> str:
    identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
    return subprocess.run(["git", *identity, *args], cwd=PROJECT, check=True, capture_output=True, text=True).stdout


def make_repository() -> None:
    for folder in range(FOLDERS):
        (PROJECT / f"d{folder}").mkdir(parents=True)
        for file in range(FILES_PER_FOLDER):
            (PROJECT / f"d{folder}/f{file}.c").write_text(f"int function_{file}(void) {{ return {file}; }}\n")
    time.sleep(1)  # git reads a file again while it is as new as the index
    git("init", "-q")
    git("add", ".")
    git("commit", "-qm", "Start")


class Clock(NamedTuple):
    wall_ms: float
    cpu_ms: float  # of all our children that have ended, and of theirs

    @staticmethod
    def now() -> "Clock":
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        return Clock(time.perf_counter() * 1000, (used.ru_utime + used.ru_stime) * 1000)


class Session:
    def __init__(self, number: int) -> None:
        self.number = number
        self.transcript = Path.home() / f"session-{number}.jsonl"
        self.transcript.touch()

    def hook(self, event: str, **fields: Any) -> str:
        message = {"hook_event_name": event, "session_id": f"session-{self.number}", "cwd": str(PROJECT),
                   "transcript_path": str(self.transcript), **fields}
        return subprocess.run(["reverify-hook", "claude"], input=json.dumps(message), cwd=PROJECT, check=True,
                              stdout=subprocess.PIPE, text=True).stdout

    def exchange(self, prompt: str, tokens: int) -> None:
        answer = {"content": [{"type": "text", "text": "Done."}], "usage": {"input_tokens": tokens}}
        with self.transcript.open("a") as file:
            print(json.dumps({"type": "user", "message": {"content": prompt}}), file=file)
            print(json.dumps({"type": "assistant", "message": answer}), file=file)

    def handoff(self) -> str:
        """Ten claims, one path and one commit for the hook to check."""
        folder = f"d{self.number}"
        claims: list[dict[str, Any]] = [
            *({"kind": "file_contains", "path": f"{folder}/f{n}.c", "text": f"return {n};"} for n in range(6)),
            *({"kind": "symbol_defined", "path": f"{folder}/f{n}.c", "name": f"function_{n}"} for n in (6, 7)),
            {"kind": "file_exists", "path": f"{folder}/f8.c"},
            {"kind": "git_state", "clean": False},
        ]
        return handoff_text(claims, identifiers=f"{folder}/f9.c, commit {git('rev-parse', 'HEAD')}")

    def roll_over(self, opening: str) -> tuple[str, dict[str, float]]:
        """Works, hands off, and returns the next opening with the times in milliseconds."""
        self.hook("SessionStart", source="clear" if opening else "startup")
        self.hook("UserPromptSubmit", prompt=opening or "Start.")
        self.exchange(opening or "Start.", 9000)
        for n in range(MESSAGES_PER_SESSION):
            self.exchange(f"Message {n} of session {self.number}: please look at the next part. " * 3, 210_000)
        (PROJECT / f"d{self.number % 5}/f99.c").write_text(f"int edited = {self.number};\n")
        Path(re.findall(r"Hand-off file: (/[^\s\\]+)", self.hook("Stop"))[0]).write_text(self.handoff())
        start = Clock.now()
        self.hook("Stop")
        opening = json.loads(self.hook("ModTurnComplete"))["prompt"]
        built = Clock.now()
        git("status")
        end = Clock.now()
        if f"d{self.number}/f5.c" not in sections_of(opening)["ESTABLISHED"]:
            raise RuntimeError(f"the hand-off's claims were not established:\n{opening}")
        return opening, {
            "wall": built.wall_ms - start.wall_ms, "git_status_wall": end.wall_ms - built.wall_ms,
            "cpu": built.cpu_ms - start.cpu_ms, "git_status_cpu": end.cpu_ms - built.cpu_ms,
        }


def medians(times: list[dict[str, float]]) -> dict[str, float]:
    found = {name: statistics.median(t[name] for t in times) for name in times[0]}
    allowed = {f"allowed_{clock}": 3 * found[f"git_status_{clock}"] + 100 for clock in ("wall", "cpu")}
    return {name: round(value) for name, value in {**found, **allowed}.items()}


def main() -> None:
    os.environ["CLAUDE_CODE_ENTRYPOINT"] = "cli"
    make_repository()
    Session(1).hook("ModReady")
    opening, times = "", []
    for number in range(1, SESSIONS + 1):
        opening, spent = Session(number).roll_over(opening)
        times.append(spent)
        print(f"session {number}: {medians([spent])}", file=sys.stderr)
    results = {f"sessions {first + 1}-{first + SAMPLE}": medians(times[first:first + SAMPLE])
               for first in (0, SAMPLE, SESSIONS - SAMPLE)}
    print(json.dumps(results, indent=1))
    write_record("opening_speed", {"files": FOLDERS * FILES_PER_FOLDER, "milliseconds": results})


if __name__ == "__main__":
    main()
