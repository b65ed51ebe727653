"""Fixtures for every end-to-end test. REVERIFY_BUILD names the build under test (default: build).

A test marked `isolated` is run again, alone, inside rig/isolate: a throwaway HOME, an empty
environment, loopback only, and the build and the pinned agent CLIs on PATH. Every test that starts
the launcher, the installer, a hook or an agent CLI must carry that mark. Its keyword arguments are
variables for rig/isolate.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = (ROOT / os.environ.get("REVERIFY_BUILD", "build")).resolve()
INSIDE_ISOLATE = "REVERIFY_TEST_ISOLATED" in os.environ
# A sanitizer's report must not pass for one of the program's own exit statuses.
SANITIZERS = {"ASAN_OPTIONS": "exitcode=99", "UBSAN_OPTIONS": "exitcode=99:print_stacktrace=1"}


class IsolatedTest(pytest.Item):
    def runtest(self):
        agents = ROOT / "tests/agents/node_modules/.bin"
        if not agents.is_dir():
            pytest.fail("the agent CLIs are not installed; run scripts/test", pytrace=False)
        inside = {"REVERIFY_TEST_ISOLATED": "1", "REVERIFY_BUILD": BUILD, **SANITIZERS,
                  "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "REVERIFY_SWEEP": os.environ.get("REVERIFY_SWEEP", "")}
        done = subprocess.run(
            [ROOT / "tests/rig/isolate", "env", *(f"{name}={value}" for name, value in inside.items()),
             sys.executable, "-m", "pytest", "-q", "--tb=short", self.nodeid],
            cwd=ROOT, env={**os.environ, "AGENT_CLIS": str(agents), "RIG_PATH": str(BUILD), **self.rig},
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            text=True, errors="replace", timeout=900,
        )
        if done.returncode != 0 or "1 passed" not in done.stdout:
            pytest.fail(done.stdout, pytrace=False)

    def reportinfo(self):
        return self.path, 0, self.name


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    for index, item in enumerate(items):
        if item.get_closest_marker("isolated") and not INSIDE_ISOLATE:
            items[index] = IsolatedTest.from_parent(item.parent, name=item.name)
            items[index].rig = item.get_closest_marker("isolated").kwargs


@pytest.fixture(scope="session")
def build():
    """The folder that holds the programs under test."""
    assert (BUILD / "reverify").is_file(), f"{BUILD} holds no build; run scripts/test"
    return BUILD


@pytest.fixture
def clean_env(tmp_path):
    """An environment with none of the developer's settings, keys or proxies."""
    if INSIDE_ISOLATE:
        return dict(os.environ)
    home = tmp_path / "home"
    home.mkdir(exist_ok=True)
    return {"PATH": "/usr/bin:/bin", "HOME": str(home), "LANG": "C.UTF-8", **SANITIZERS}


@pytest.fixture
def reverify(build, clean_env, tmp_path):
    """Runs the program in the test's folder. `status`, if given, is the exit status to expect."""

    def run(*args, status=None, input="", env=None, cwd=tmp_path, timeout=300):
        done = subprocess.run(
            [build / "reverify", *map(str, args)], cwd=cwd, env={**clean_env, **(env or {})},
            input=input.encode() if isinstance(input, str) else input, capture_output=True, timeout=timeout,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert done.returncode >= 0 and done.returncode != 99, f"crashed:\n{done.stderr}"
        assert status in (None, done.returncode), f"exit {done.returncode}:\n{done.stdout}{done.stderr}"
        return done

    return run
