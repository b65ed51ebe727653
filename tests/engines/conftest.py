import json
import subprocess

import pytest


@pytest.fixture
def judge(reverify):
    """Judges claims in one run. Gives the one result, or a list for several."""

    def run(*claims, target="00", flags=(), env=None):
        done = reverify(
            "verify", target, "--claims-file", "-", "--json", *flags, input=json.dumps(claims), env=env
        )
        assert done.returncode in (0, 2, 3), done.stderr
        results = json.loads(done.stdout)["results"]
        return results[0] if len(claims) == 1 else results

    return run


@pytest.fixture
def compile_c(tmp_path):
    """Builds C or assembly. Gives the file, and a function from a symbol to a claim's parameters."""

    def run(source, *flags, compiler="gcc", suffix=".c"):
        (tmp_path / f"sample{suffix}").write_text(source)
        subprocess.run([compiler, f"sample{suffix}", *flags, "-o", "sample.bin"], cwd=tmp_path, check=True)
        listing = subprocess.check_output(
            ["llvm-nm", "--defined-only", "sample.bin"], cwd=tmp_path, text=True
        )
        addresses = {line.split()[2]: int(line.split()[0], 16) for line in listing.splitlines()}
        return tmp_path / "sample.bin", lambda name: {"offset": addresses[name], "space": "va"}

    return run
