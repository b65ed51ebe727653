"""A case writes an input of a given size into the working folder, and names the command that reads it."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable, Iterable, Sequence, Union


@dataclass(frozen=True)
class Job:
    argv: Sequence[str]
    proof: str  # in the output of a run that did the work
    stdin: str = os.devnull
    env: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Case:
    name: str
    usual: int
    prepare: Callable[[int], Job]
    steps: int = 3  # 2 where a hundred times the usual size is past a limit, or takes minutes


def put(path: str, content: Union[str, bytes]) -> str:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def json_lines(values: Iterable[object]) -> str:
    return "".join(json.dumps(value, separators=(",", ":")) + "\n" for value in values)


def many_keys(count: int) -> dict[str, int]:
    return {f"key{i}": i for i in range(count)}
