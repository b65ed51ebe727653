"""The JSON record that a benchmark leaves: what ran, on what, and what came out."""

import hashlib
import json
import os
import platform
import subprocess
from datetime import datetime, timezone
from pathlib import Path
from typing import Mapping, Optional

from benchmarks.common.product import ROOT, program, run_json

RECORD_VERSION = 1
RECORDS = ROOT / "build" / "records"


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def tool_version(*command: str) -> str:
    """The first line that `command --version` prints."""
    done = subprocess.run([*command, "--version"], capture_output=True, text=True, check=True)
    return done.stdout.strip().splitlines()[0]


def machine() -> dict[str, object]:
    """The hardware, and how busy it was."""
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = [line.split(":", 1)[1].strip() for line in lines if line.startswith("model name")]
    return {
        "cpu": models[0] if models else platform.machine(),
        "cores": os.cpu_count(),
        "system": platform.freedesktop_os_release().get("PRETTY_NAME"),
        "load_average": round(os.getloadavg()[0], 2),
    }


def write_record(name: str, results: Mapping[str, object], path: Optional[Path] = None) -> Path:
    """Writes `results` with versions and hardware, by default to build/records/NAME.json."""
    record = {
        "version": RECORD_VERSION,
        "benchmark": name,
        "at": datetime.now(timezone.utc).isoformat(timespec="seconds"),
        "reverify": tool_version(str(program())),
        "engines": run_json("verify", "00", "--claim", '{"kind": "bytes_at", "offset": 0}')[
            "receipt"
        ]["engines"],
        "machine": machine(),
        **results,
    }
    path = path or RECORDS / f"{name}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(record, indent=1) + "\n")
    return path
