"""Reads references and their candidates, in any of three layouts, as claims for the verifier."""

import json
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator, Optional

from benchmarks.common.product import Json

CORPUS = sorted((Path(__file__).parent / "corpus").glob("*.toml"))

# Turns a `main` of asserts into a program that prints 1 if they all hold, and 0 at the first that
# does not. Whatever the test itself prints is dropped.
ASSERT_HARNESS = """
#undef main
#include <stdio.h>
#include <stdlib.h>
static FILE *harness_out;
static _Noreturn void harness_finish(int passed) {
    fclose(stdout);
    stdout = harness_out;
    printf("%d\\n", passed);
    exit(0);
}
void __assert_fail(const char *text, const char *file, unsigned line, const char *function) {
    harness_finish(0);
}
int main(void) {
    harness_out = stdout;
    stdout = fopen("/dev/null", "w");
    test_main();
    harness_finish(1);
}
"""


@dataclass(frozen=True)
class Task:
    name: str
    group: str  # the language, or LLM4Decompile's optimisation level
    claim: Json
    faithful: Optional[bool] = None  # None where nobody has said
    same_as_reference: bool = False  # then it checks only the harness


def from_record(record: Json) -> Iterator[Task]:
    """{"name", "lang", "function"?, "nargs"?, "inputs"?, "reference", "candidates": [...]}

    A candidate is its source, or {"source", "faithful"?, "label"?}."""
    shared = {key: record[key] for key in ("lang", "function", "nargs", "inputs") if key in record}
    for number, candidate in enumerate(record["candidates"], 1):
        candidate = {"source": candidate} if isinstance(candidate, str) else candidate
        sources = {"reference": record["reference"], "candidate": candidate["source"]}
        yield Task(
            f"{record.get('name', record.get('function'))}: {candidate.get('label', number)}",
            record.get("lang", "c"),
            {"kind": "functions_equiv", **shared, **sources},
            candidate.get("faithful"),
            candidate["source"] == record["reference"],
        )


def from_llm4decompile(record: Json, candidate_key: str) -> Task:
    """{"task_id", "type", "c_func", "c_test"}, with a model's output under `candidate_key`."""
    candidate = record.get(candidate_key, record["c_func"])
    lines = (record["c_func"] + "\n" + record["c_test"]).splitlines()
    includes = [line for line in lines if line.lstrip().startswith("#include")]
    source = "\n".join([*includes, candidate, "#define main test_main", record["c_test"], ASSERT_HARNESS])
    claim = {"kind": "exebench", "c_source": source, "record": {"test_cases": [{"input": [], "expected": 1}]}}
    name = f"{record['task_id']} {record['type']}"
    return Task(name, record["type"], claim, same_as_reference=candidate == record["c_func"])


def corpus_records(path: Path) -> Iterator[Json]:
    """Our own corpus, where a mistake is one edit of the faithful rewrite."""
    functions = tomllib.loads(path.read_text())
    language, prelude = functions.pop("language"), functions.pop("prelude")
    for name, entry in functions.items():
        candidates = [{"label": "rewrite", "faithful": True, "source": prelude + entry["rewrite"]}]
        for kind, old, new in entry["mistakes"]:
            if old not in entry["rewrite"]:
                raise ValueError(f"{path}: the rewrite of {name} has no {old!r}")
            source = prelude + entry["rewrite"].replace(old, new, 1)
            candidates.append({"label": f"{kind} ({old} -> {new})", "faithful": False, "source": source})
        yield {"lang": language, "function": name, "reference": prelude + entry["reference"],
               "candidates": candidates}


def read_tasks(path: Path, candidate_key: str = "candidate") -> list[Task]:
    """A corpus file, a JSON array of records, or JSON Lines."""
    if path.suffix == ".toml":
        records = list(corpus_records(path))
    elif (text := path.read_text(encoding="utf-8-sig")).lstrip().startswith("["):
        records = json.loads(text)
    else:
        records = [json.loads(line) for line in text.splitlines() if line.strip()]
    tasks: list[Task] = []
    for record in records:
        tasks += [from_llm4decompile(record, candidate_key)] if "c_test" in record else from_record(record)
    return tasks
