"""Re-executability: how many candidates behave as their reference does, and whether we say so rightly.

    REVERIFY_ALLOW_NATIVE_EXEC=1 python3 -m benchmarks.equiv.reexecute [FILE...]

Without files it runs our own corpus. It fails if a candidate labelled wrong is accepted, or one
labelled faithful is refuted.
"""

import argparse
import json
import os
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Optional, Sequence

from benchmarks.common.product import Json, program
from benchmarks.common.records import sha256, write_record
from benchmarks.common.stats import rate
from benchmarks.equiv.tasks import CORPUS, Task, read_tasks

TASKS_PER_PROCESS = 24  # one process builds the runner and each reference once


def judge(tasks: Sequence[Task], count: Optional[int] = None, seed: int = 0,
          env: Optional[dict[str, str]] = None) -> list[Json]:
    """The verifier's result for each task."""
    def run(batch: Sequence[Task]) -> list[Json]:
        claims = [task.claim | ({"count": count} if count and "reference" in task.claim else {})
                  for task in batch]
        command = [str(program()), "verify", "00", "--claims-file", "/dev/stdin", "--json", f"--seed={seed}"]
        done = subprocess.run(command, input=json.dumps(claims), env=env, capture_output=True, text=True)
        if done.returncode not in (0, 2, 3):
            raise RuntimeError(f"status {done.returncode}: {done.stderr}")
        results: list[Json] = json.loads(done.stdout)["results"]
        return results

    batches = [tasks[at:at + TASKS_PER_PROCESS] for at in range(0, len(tasks), TASKS_PER_PROCESS)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return [result for results in pool.map(run, batches) for result in results]


def errors(tasks: Sequence[Task], results: Sequence[Json]) -> list[str]:
    """The verdicts that contradict a label."""
    wrong = {True: "REFUTED", False: "VERIFIED", None: None}
    return [f"{task.group} {task.name}: {result['verdict']}: {result['detail']}"
            for task, result in zip(tasks, results) if result["verdict"] == wrong[task.faithful]]


def summarise(tasks: Sequence[Task], results: Sequence[Json]) -> Json:
    labels = {True: "faithful", False: "wrong", None: "unlabelled"}
    tallies: dict[str, Counter[str]] = {}
    for task, result in zip(tasks, results):
        label = "harness check, not evidence" if task.same_as_reference else labels[task.faithful]
        tallies.setdefault(f"{task.group}, {label}", Counter())[result["verdict"]] += 1
    return {name: {**tally, "accepted": rate(tally["VERIFIED"], tally.total())}
            for name, tally in sorted(tallies.items())}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path, default=CORPUS)
    parser.add_argument("--candidate-key", default="candidate", help="in LLM4Decompile's layout")
    parser.add_argument("--count", type=int, help="inputs for each comparison")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if os.environ.get("REVERIFY_ALLOW_NATIVE_EXEC") != "1":
        parser.error("this runs the candidates in a sandbox; set REVERIFY_ALLOW_NATIVE_EXEC=1")
    tasks = [task for path in options.files for task in read_tasks(path, options.candidate_key)]
    results = judge(tasks, options.count, options.seed)
    summary, contradictions = summarise(tasks, results), errors(tasks, results)
    path = write_record("equiv-reexecute", {
        "files": {file.name: sha256(file) for file in options.files},
        "seed": options.seed,
        "summary": summary,
        "verdicts": [{"group": task.group, "name": task.name, "verdict": result["verdict"],
                      "detail": result["detail"]} for task, result in zip(tasks, results)],
    })
    for name, tally in summary.items():
        counts = (f"{tally.get(verdict, 0)} {verdict}" for verdict in ("VERIFIED", "REFUTED", "INCONCLUSIVE"))
        print(f"{name}: {', '.join(counts)}")
    print(*contradictions, f"record: {path}", sep="\n")
    return 1 if contradictions else 0


if __name__ == "__main__":
    raise SystemExit(main())
