"""Several targets at once."""

import json
import os
import subprocess
import threading

import pytest

from orchestrate.endpoint import Say, error
from orchestrate.sample import CONTENT, GROUNDED


@pytest.fixture
def files(tmp_path):
    """Each has its own size, which the fact sheet shows."""
    for number in range(6):
        (tmp_path / f"file {number}").write_bytes(CONTENT + bytes(number))
    return [f"file {number}" for number in range(6)]


def number_of(request):
    return json.loads(request.section("FACT SHEET"))["size"] - len(CONTENT)


def test_jobs_run_at_once(serve, orchestrate, files):
    together = threading.Barrier(3, timeout=120)
    endpoint = serve(lambda request: (together.wait(), GROUNDED)[1])
    reports = orchestrate(endpoint, "--jobs", "3", targets=[*files, f"./{files[0]}"]).reports
    assert sorted(reports) == files and len({report["task"] for report in reports.values()}) == 6


def test_one_failure_stops_no_other_and_a_rerun_does_only_what_is_left(serve, orchestrate, files):
    filtered = error(400, "no", code="content_filter")
    endpoint = serve(lambda request: filtered if number_of(request) == 1 else GROUNDED)
    done = orchestrate(endpoint, "--task", "t", "--jobs", "2", targets=["missing", *files], status=1)
    assert {name for name, report in done.reports.items() if report["error"]} == {"missing", files[1]}
    assert sum(report["grounded"] for report in done.reports.values()) == 5
    again = serve(GROUNDED)
    orchestrate(again, "--task", "t", targets=files[::-1])
    assert [number_of(request) for request in again.requests] == [1]


def test_a_bad_key_stops_the_run_with_one_line(serve, orchestrate, files):
    endpoint = serve(error(401, "bad key"))
    done = orchestrate(endpoint, "--jobs", "2", targets=files, status=1)
    assert len(endpoint.requests) <= 2 and done.stderr.count("\n") == 1 and sorted(done.reports) == files


def test_a_rate_limit_holds_every_job_back(serve, orchestrate, files):
    together, answered = threading.Barrier(2, timeout=120), threading.Event()

    def first_round(request):
        together.wait()
        if number_of(request) == 0:
            answer = error(429, "slow down", {"Retry-After": "1"})
            answer.parts.append(lambda: threading.Timer(0.5, answered.set).start())
            return answer
        answered.wait(120)
        return {"note": "n"}

    endpoint = serve(first_round, first_round, GROUNDED)
    orchestrate(endpoint, "--jobs", "2", targets=files[:2])
    began = max(request.at for request in endpoint.requests[:2])
    assert [request.at - began >= 0.98 for request in endpoint.requests[2:]] == [True, True]


def test_max_tokens_caps_the_whole_run(serve, orchestrate, files):
    endpoint = serve(lambda request: Say({"note": "n"}, len(request.text) // 3))
    done = orchestrate(endpoint, "--jobs", "6", "--max-tokens", "30k", targets=files, status=2)
    usage = [report["usage"] for report in done.reports.values()]
    assert 20000 < sum(u["input_tokens"] + u["output_tokens"] for u in usage) <= 30000
    assert "--max-tokens" in done.stderr


def test_a_run_spread_with_gnu_parallel_merges(serve, build, reverify, clean_env, files, tmp_path):
    endpoint = serve(GROUNDED)
    script = f"""
        parallel --halt now,fail=1 'reverify orchestrate {{}} --goal g --ledger part-{{%}} \\
            --driver openai --base-url {endpoint.url}' ::: file*
        parallel reverify ledger export --dir ::: part-* | reverify ledger import -"""
    subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=tmp_path, check=True, capture_output=True,
                   env={**clean_env, "PATH": f"{build}{os.pathsep}{clean_env['PATH']}"})
    merged = json.loads(reverify("ledger", "--json", status=0).stdout)
    assert [item["facts"] for item in merged] == [1] * 6
