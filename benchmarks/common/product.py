"""Finds and runs the reverify under test."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any, Optional, Sequence

ROOT = Path(__file__).resolve().parents[2]
Json = dict[str, Any]


def program() -> Path:
    """The program in $REVERIFY_BUILD, or else in build/."""
    path = ROOT / os.environ.get("REVERIFY_BUILD", "build") / "reverify"
    if not path.is_file():
        raise SystemExit(f"{path} is missing; build it with scripts/run --version")
    return path


def run_json(*args: str, stdin: Optional[str] = None, using: Optional[Path] = None) -> Any:
    """Runs a command with --json. A refuted or undecided claim is a result, not a failure."""
    done = subprocess.run(
        [str(using or program()), *args, "--json"], input=stdin, capture_output=True, text=True
    )
    if done.returncode not in (0, 2, 3):
        raise RuntimeError(f"reverify {' '.join(args)}: status {done.returncode}: {done.stderr}")
    return json.loads(done.stdout)


def verify(target: Path, claims: Sequence[Json], *flags: str, using: Optional[Path] = None) -> Json:
    """The report on `claims`."""
    args = ("verify", str(target), "--claims-file", "/dev/stdin", *flags)
    report: Json = run_json(*args, stdin=json.dumps(list(claims)), using=using)
    return report
