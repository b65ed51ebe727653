"""How well `reverify equiv --lang pyc` tells a right source from a wrong one, on the standard library.

    python3 -m benchmarks.equiv.bytecode [mutants] [foreign] [seeds] [layout] [--python PROGRAM]

mutants  changed sources, none of which may be PROVEN
foreign  .pyc files that came with the interpreter's package, against their sources
seeds    .pyc files written under five hash seeds, which must all get one verdict
layout   sources put through ast.unparse, against the .pyc of the original

Without --python it installs CPython 3.12 from conda-forge in a throwaway folder, with micromamba.
"""

import argparse
import ast
import json
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Optional, Sequence

from benchmarks.common.product import Json, run_json
from benchmarks.common.records import write_record
from benchmarks.common.stats import rate
from benchmarks.equiv.mutants import mutants

SKIPPED_FOLDERS = {"site-packages", "dist-packages", "test", "tests", "idle_test", "lib2to3"}
MUTATED_BYTES = range(1_000, 8_000)  # larger modules cost more and show no more
HASH_SEEDS = (1, 2, 3, 4, 5)
PREPARE = """
import ast, json, py_compile, sys
for source, pyc, unparsed in json.load(sys.stdin):
    py_compile.compile(source, pyc, doraise=True)
    if unparsed:
        open(unparsed, "w", encoding="utf-8").write(ast.unparse(ast.parse(open(source, "rb").read())))
"""


@dataclass(frozen=True)
class Library:
    """An interpreter and its modules."""

    python: str
    scratch: Path
    every: int = 1
    judge: Optional[str] = None  # the interpreter that reverify gets, if it is another release

    def ask(self, expression: str) -> str:
        code = f"import os, sys; print({expression})"
        return subprocess.check_output([self.python, "-c", code], text=True).strip()

    def modules(self) -> list[Path]:
        root = Path(self.ask("os.path.dirname(os.__file__)"))
        paths = [path for path in sorted(root.rglob("*.py")) if not SKIPPED_FOLDERS & set(path.parts)]
        return [path for path in paths if path.stat().st_size][::self.every]

    def compile(self, modules: Sequence[Path], seed: int = 0, unparse: bool = False) -> list[Path]:
        """Returns the .pyc files. With `unparse`, each has the unparsed source beside it."""
        pycs = [self.scratch / f"{number}.pyc" for number in range(len(modules))]
        jobs = [(str(module), str(pyc), unparse and str(pyc.with_suffix(".py")))
                for module, pyc in zip(modules, pycs)]
        subprocess.run([self.python, "-Wignore", "-c", PREPARE], input=json.dumps(jobs), text=True,
                       env={**os.environ, "PYTHONHASHSEED": str(seed)}, check=True)
        return pycs

    def compare(self, pyc: Path, source: Path) -> Json:
        result: Json = run_json("equiv", str(pyc), str(source), "--python", self.judge or self.python)
        return result


def rejections(modules: Sequence[Path], results: Sequence[Json]) -> Json:
    rejected = {f"{module.parent.name}/{module.name}": result["detail"]
                for module, result in zip(modules, results) if result["verdict"] != "VERIFIED"}
    return {"rejected": rate(len(rejected), len(results)), "details": rejected}


def try_mutants(library: Library, wanted: int = 2000, per_module: int = 16) -> Json:
    """A module takes part only if its unchanged, unparsed source is PROVEN: else rejecting is no feat."""
    chance = random.Random(0)
    modules = [module for module in library.modules() if module.stat().st_size in MUTATED_BYTES]
    chance.shuffle(modules)
    kinds: Counter[str] = Counter()
    survivors: list[str] = []
    uncompiled = 0
    path = library.scratch / "mutant.py"
    for module in modules:
        if kinds.total() >= wanted:
            break
        print(f"{kinds.total()} mutants so far, {len(survivors)} survived", file=sys.stderr)
        (pyc,) = library.compile([module])
        try:
            path.write_text(ast.unparse(ast.parse(module.read_bytes())))
        except SyntaxError:  # newer than the Python that runs this
            continue
        if library.compare(pyc, path)["verdict"] != "VERIFIED":
            continue
        for kind, line, source in mutants(module.read_bytes(), per_module, chance):
            path.write_text(source)
            result = library.compare(pyc, path)
            if "functions" not in result["evidence"]:
                uncompiled += 1
                continue
            kinds[kind] += 1
            if result["verdict"] == "VERIFIED":
                survivors.append(f"{module.name}:{line}: {kind}")
    return {"survived": rate(len(survivors), kinds.total()), "kinds": kinds, "survivors": survivors,
            "did_not_compile": uncompiled}


def try_foreign(library: Library) -> Json:
    tag = library.ask("sys.implementation.cache_tag")
    pairs = [(module.parent / "__pycache__" / f"{module.stem}.{tag}.pyc", module)
             for module in library.modules()]
    pairs = [(pyc, module) for pyc, module in pairs if pyc.exists()]
    return rejections([module for _, module in pairs], [library.compare(*pair) for pair in pairs])


def has_constant_set(module: Path) -> bool:
    try:
        return any(isinstance(node, ast.Set) for node in ast.walk(ast.parse(module.read_bytes())))
    except SyntaxError:
        return False


def try_seeds(library: Library) -> Json:
    modules = [module for module in library.modules() if has_constant_set(module)]
    verdicts: list[set[str]] = [set() for _ in modules]
    contents: list[set[bytes]] = [set() for _ in modules]
    for seed in HASH_SEEDS:
        for number, pyc in enumerate(library.compile(modules, seed)):
            verdicts[number].add(library.compare(pyc, modules[number])["verdict"])
            contents[number].add(pyc.read_bytes())
    return {"verdict_changed": rate(sum(len(seen) > 1 for seen in verdicts), len(modules)),
            "pyc_changed": sum(len(seen) > 1 for seen in contents)}


def try_layout(library: Library) -> Json:
    modules = library.modules()
    results = [library.compare(pyc, pyc.with_suffix(".py")) for pyc in library.compile(modules, unparse=True)]
    differ = sum(result["verdict"] != "VERIFIED" or result["evidence"]["relaid"] for result in results)
    return {**rejections(modules, results), "rejected_as_written": rate(differ, len(results))}


PARTS: dict[str, Callable[[Library], Json]] = {
    "mutants": try_mutants, "foreign": try_foreign, "seeds": try_seeds, "layout": try_layout,
}


def install_python(folder: Path) -> str:
    command = ["micromamba", "create", "-q", "-y", "-p", str(folder), "-c", "conda-forge", "python=3.12"]
    subprocess.run(command, check=True)
    return str(folder / "bin/python")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--python")
    parser.add_argument("--judge", help="give reverify this interpreter: another patch release")
    parser.add_argument("--every", type=int, default=1, help="take only every Nth module")
    options = parser.parse_args()
    if not set(options.parts) <= set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}")
    results: Json = {}
    with tempfile.TemporaryDirectory() as folder:
        python = options.python or install_python(Path(folder, "python"))
        library = Library(python, Path(folder), options.every, options.judge)
        version = library.ask("sys.version.split()[0]")
        for part in options.parts:
            results[part] = PARTS[part](library)
            for name, value in results[part].items():
                is_rate = isinstance(value, dict) and "hits" in value
                shown = f"{value['hits']} of {value['trials']}" if is_rate else value
                print(f"Python {version}, {part}, {name}: {shown}", flush=True)
    print("record:", write_record(f"equiv-bytecode-{version}", results))
    return 1 if results.get("mutants", {}).get("survivors") else 0


if __name__ == "__main__":
    raise SystemExit(main())
