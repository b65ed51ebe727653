"""How a model fares in `reconstruct`: grounded rate, rounds, and the false claims that were caught.

Options that this script does not know go to reconstruct, such as --driver, --base-url and --model.
"""

import argparse
import json
import statistics
import subprocess
from typing import Sequence

from benchmarks.common.product import Json, program
from benchmarks.common.records import write_record
from benchmarks.common.stats import rate

TARGETS = ["/usr/bin/ls", "/usr/bin/cat", "/usr/bin/sha256sum", "/usr/bin/env"]
GOALS = ["Find what the entry point does, and where main is.",
         "Find the function that prints the usage text, and who calls it."]
VERDICTS = ("verified", "observed", "refuted", "invalidated", "inconclusive")


def trial(target: str, goal: str, flags: Sequence[str]) -> Json:
    command = [str(program()), "reconstruct", target, "--goal", goal, "--no-ledger", "--json", *flags]
    done = subprocess.run(command, capture_output=True, text=True)
    if not done.stdout:
        raise SystemExit(done.stderr.strip())
    result = json.loads(done.stdout)
    reports = [entry["report"] for entry in result["history"]]
    return {"target": target, "goal": goal, "grounded": result["grounded"], "rounds": result["rounds_used"],
            "usage": result["usage"], "error": done.stderr.strip() if done.returncode == 1 else None,
            **{verdict: sum(report[verdict] for report in reports) for verdict in VERDICTS}}


def measure(targets: Sequence[str], goals: Sequence[str], flags: Sequence[str]) -> Json:
    trials = [trial(target, goal, flags) for target in targets for goal in goals]
    rounds = [entry["rounds"] for entry in trials if entry["grounded"]]
    claims = {verdict: sum(entry[verdict] for entry in trials) for verdict in VERDICTS}
    errors = [entry["error"] for entry in trials if entry["error"]]
    print(f"grounded {len(rounds)} of {len(trials)}, in rounds {rounds}; claims {claims}; errors {errors}")
    return {"grounded": rate(len(rounds), len(trials)),
            "mean_rounds_to_grounded": statistics.mean(rounds) if rounds else None,
            "refutations_caught": rate(claims["refuted"], claims["refuted"] + claims["verified"]),
            "claims": claims, "trials": trials}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--target", action="append", help=f"may repeat (default: {' '.join(TARGETS)})")
    parser.add_argument("--goal", action="append", help="may repeat")
    parser.add_argument("--model")
    args, flags = parser.parse_known_args()
    results = measure(args.target or TARGETS, args.goal or GOALS,
                      [*flags, *(["--model", args.model] if args.model else [])])
    print(write_record("model-loop", {"model": args.model, **results}))


if __name__ == "__main__":
    main()
