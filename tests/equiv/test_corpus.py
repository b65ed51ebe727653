"""The gate: over our corpus, no wrong candidate is accepted and no faithful one refuted."""

import json

import pytest

from benchmarks.equiv.reexecute import errors, judge, summarise
from benchmarks.equiv.tasks import CORPUS, Task, read_tasks


@pytest.fixture
def env(clean_env):
    return {**clean_env, "REVERIFY_ALLOW_NATIVE_EXEC": "1"}


@pytest.mark.parametrize("path", CORPUS, ids=lambda path: path.stem)
def test_no_verdict_contradicts_the_corpus(path, env):
    tasks = read_tasks(path)
    results = judge(tasks, count=1000, env=env)
    assert errors(tasks, results) == []
    assert sum(task.faithful for task in tasks) >= 40
    # Saying INCONCLUSIVE to everything would contradict no label.
    assert [result["detail"] for result in results if result["verdict"] == "INCONCLUSIVE"] == []


def test_the_gate_notices_both_kinds_of_error():
    tasks = [Task("a", "c", {}, faithful=True), Task("b", "c", {}, faithful=False)]
    results = [{"verdict": verdict, "detail": ""} for verdict in ("REFUTED", "VERIFIED")]
    assert len(errors(tasks, results)) == 2


def test_reads_json_records_and_the_layout_of_llm4decompile(tmp_path, env):
    task = {
        "task_id": 0, "type": "O2",
        "c_func": "#include <string.h>\nint func0(const char *s) { return strlen(s); }",
        "c_test": '#include <assert.h>\n#include <stdio.h>\n'
                  'int main() { assert(func0("") == 0); assert(func0("abc") == 3); puts("ok"); return 0; }',
    }
    candidates = ["int func0(const char *s) { return *s ? 1 + func0(s + 1) : 0; }",
                  "int func0(const char *s) { return *s != 0; }",
                  "void exit(int); int func0(const char *s) { exit(0); }"]
    own = {"function": "f", "reference": "int f(char x) { return x * 2; }",
           "candidates": ["int f(char x) { return x + x; }"]}
    path = tmp_path / "tasks.json"
    path.write_text(json.dumps([task, *({**task, "candidate": source} for source in candidates), own]))
    tasks = read_tasks(path)
    results = judge(tasks, env=env)
    assert [result["verdict"] for result in results] == [*["VERIFIED"] * 2, *["REFUTED"] * 2, "VERIFIED"]
    summary = summarise(tasks, results)
    assert summary["O2, unlabelled"]["accepted"]["trials"] == 3
    assert summary["O2, harness check, not evidence"]["VERIFIED"] == 1
