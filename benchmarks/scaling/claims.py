"""Claims, and what is made of them: reports, ledgers and MCP messages."""

import json
import random
import subprocess

from benchmarks.common.product import Json
from benchmarks.scaling.case import Case, Job, json_lines, many_keys, put

CONTENT = random.Random(1).randbytes(1 << 17)


def byte_claims(count: int) -> list[Json]:
    return [{"kind": "bytes_at", "offset": i, "expected": CONTENT[i:i + 8].hex()} for i in range(count)]


def verify(claims: list[Json], proof: str, *flags: str, target: str = "") -> Job:
    target = target or put("target", CONTENT)
    return Job(["reverify", "verify", target, "--claims-file", put("claims", json_lines(claims)), *flags], proof)


def all_hold(claims: list[Json], *flags: str, target: str = "") -> Job:
    return verify(claims, f"{len(claims)} of {len(claims)} verified", *flags, target=target)


def output_of(job: Job) -> bytes:
    return subprocess.run(job.argv, stdout=subprocess.PIPE, check=True).stdout


def chained(count: int) -> Job:
    """Each rests on the next, and the last is false."""
    claims = [{**claim, "id": i, "depends_on": i + 1} for i, claim in enumerate(byte_claims(count))]
    last = {"kind": "bytes_at", "offset": 0, "expected": "00000000", "id": count}
    return verify([*claims, last], f"{count} invalidated")


def resting_on_many(count: int) -> Job:
    claims = [{**claim, "id": i} for i, claim in enumerate(byte_claims(count))]
    return all_hold([*claims, {**byte_claims(1)[0], "depends_on": list(range(count))}])


def blank_lines(count: int) -> Job:
    job = all_hold(byte_claims(count))
    put("claims", json_lines(byte_claims(count)) + "\n" * count)
    return job


def long_value(size: int) -> Job:
    return all_hold([{"kind": "bytes_at", "offset": 0, "expected": "41" * size}],
                    target=put("letters", "A" * 500_000))


def long_expression(terms: int) -> Job:
    parts = [f"(x0 ^ {i})" for i in range(terms)]
    return all_hold([{"kind": "prove_equiv", "a": " + ".join(parts), "b": " + ".join(parts) + " + 0"}])


def saved_report(count: int) -> Job:
    report = put("report", output_of(all_hold(byte_claims(count), "--json")))
    return Job(["reverify", "replay", report, "target"], "the report stands")


def ledger_import(count: int) -> Job:
    output_of(all_hold(byte_claims(count), "--record"))
    export = put("export", output_of(Job(["reverify", "ledger", "export"], "")))
    return Job(["reverify", "ledger", "import", export, "--dir", "other", "--json"], f": {count},")


def missing_targets(count: int) -> Job:
    headers = ({"version": 1, "sha256": f"{i:064x}", "path": f"gone/{i}", "size": 1} for i in range(count))
    return Job(["reverify", "ledger", "import", put("export", json_lines(headers)), "--json"], f"gone/{count - 1}")


def mcp(requests: list[Json]) -> Job:
    lines = json_lines({"jsonrpc": "2.0", "id": i + 1, **request} for i, request in enumerate(requests))
    return Job(["reverify", "mcp"], f'"id":{len(requests)},"result"', put("requests", lines))


def checkpoint(items: int) -> Job:
    arguments = {"action": "save", "todo": [f"item {i}" for i in range(items)]}
    return mcp([{"method": "tools/call", "params": {"name": "re_checkpoint", "arguments": arguments}}])


def equiv_inputs(count: int) -> Job:
    source = put("f.py", "def f(a, b):\n    return a + b\n")
    inputs = put("inputs", json.dumps([[i, 1] for i in range(count)]))
    return Job(["reverify", "equiv", source, source, "--function", "f", "--inputs", inputs], "VERIFIED",
               env={"REVERIFY_ALLOW_NATIVE_EXEC": "1"})


def python_module(functions: int) -> Job:
    source = put("m.py", "".join(f"def f{i}(a):\n    return a + {i}\n" for i in range(functions)))
    compile_it = "import py_compile; py_compile.compile('m.py', 'm.pyc')"
    subprocess.run(["python3", "-c", compile_it], check=True)
    return Job(["reverify", "equiv", "m.pyc", source], "VERIFIED")


CASES = [
    Case("Claims", 500, lambda n: all_hold(byte_claims(n))),
    Case("Claims, then as many blank lines", 500, blank_lines),
    Case("Claims, all the same", 500, lambda n: all_hold(byte_claims(1) * n)),
    Case("Claims in one chain of `depends_on`", 500, chained),
    Case("Claims that one claim depends on", 500, resting_on_many),
    Case("Claims with `--record`", 300, lambda n: all_hold(byte_claims(n), "--record")),
    Case("Keys in a claim", 1000, lambda n: verify([{"kind": "bytes_at", **many_keys(n)}], "1 inconclusive")),
    Case("Bytes in a claim's value", 5000, long_value),
    Case("Terms in an expression", 15, long_expression, steps=2),
    Case("Claims in a saved report", 300, saved_report),
    Case("Claims in a ledger import", 300, ledger_import),
    Case("Missing targets in a ledger import", 500, missing_targets),
    Case("MCP messages", 1000, lambda n: mcp([{"method": "ping"}] * n)),
    Case("Keys in an MCP message", 5000, lambda n: mcp([{"method": "ping", "params": many_keys(n)}])),
    Case("Items in a checkpoint", 900, checkpoint),
    Case("Inputs of `equiv`", 500, equiv_inputs),
    Case("Functions in a `.pyc`", 100, python_module),
]
