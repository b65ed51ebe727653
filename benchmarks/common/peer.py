"""Installs a peer from PyPI where it cannot touch the system."""

import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator, Optional

PYTHON_REVERIFY = "reverify[full]==0.10.0"


@contextmanager
def peer(requirement: str, existing: Optional[Path] = None) -> Iterator[Optional[Path]]:
    """Yields the bin/ of a throwaway venv that has `requirement`, or None if pip cannot get it.

    `existing` names a venv to use instead.
    """
    if existing:
        yield existing / "bin"
        return
    with tempfile.TemporaryDirectory(prefix="reverify-peer-") as folder:
        programs = Path(folder) / "bin"
        steps = (
            [sys.executable, "-m", "venv", folder],
            [str(programs / "pip"), "install", "--quiet", requirement],
        )
        installed = all(subprocess.run(step).returncode == 0 for step in steps)
        if not installed:
            print(f"could not install {requirement}; going on without it", file=sys.stderr)
        yield programs if installed else None
