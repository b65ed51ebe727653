import json
import subprocess

import pytest

from orchestrate.endpoint import KEY, Endpoint
from orchestrate.sample import CONTENT


@pytest.fixture
def target(tmp_path):
    (tmp_path / "sample.bin").write_bytes(CONTENT)
    return "sample.bin"


@pytest.fixture
def serve():
    endpoints = []

    def start(*script, **options):
        endpoints.append(Endpoint(script, **options))
        return endpoints[-1]

    yield start
    for endpoint in endpoints:
        endpoint.close()


@pytest.fixture
def orchestrate(reverify, target):
    """Runs against an endpoint with --json. The result has the parsed output as `report`."""

    def run(endpoint, *args, status=0, driver="openai", targets=(target,), env=None,
            command="orchestrate"):
        keys = {"OPENAI_API_KEY": KEY, "ANTHROPIC_API_KEY": KEY}
        url = getattr(endpoint, "url", endpoint)
        done = reverify(command, *targets, "--goal", "the goal", "--driver", driver, "--base-url", url,
                        "--json", *args, status=status, env={**keys, **(env or {})})
        if len(targets) > 1:
            done.reports = {r["target"]: r for r in map(json.loads, done.stdout.splitlines())}
        elif done.stdout:
            done.report = json.loads(done.stdout)
            done.reasons = [rollover["reason"] for rollover in done.report.get("rollovers", [])]
        return done

    return run


@pytest.fixture
def in_background(build, clean_env, tmp_path):
    children = []

    def start(endpoint, *args):
        command = [build / "reverify", "orchestrate", "--goal", "the goal", "--driver", "openai",
                   "--base-url", endpoint.url, *args]
        children.append(subprocess.Popen(command, cwd=tmp_path, env={**clean_env, "OPENAI_API_KEY": KEY},
                                         stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True))
        return children[-1]

    yield start
    for child in children:
        child.kill()
        child.communicate()
