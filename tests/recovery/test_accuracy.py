"""The gate on instruction recovery: a slice of the corpus against benchmarks/recovery/expected."""

from pathlib import Path

import pytest

from benchmarks.recovery import programs

EXPECTED = Path(programs.__file__).with_name("expected")
# Toolchain, level, static: each compiler, mode, level and way of linking at least once a group.
SLICE = {
    "x86_64": [("gcc-x86_64", "-O2", True), ("clang-x86_64", "-O0", False), ("gcc-x86_64", "-Os", False)],
    "arm64": [("gcc-arm64", "-Os", True), ("clang-arm64", "-O2", False), ("gcc-arm64", "-O0", False)],
    "arm": [("gcc-thumb", "-O2", True), ("gcc-arm", "-O0", False), ("clang-thumb", "-Os", False),
            ("clang-arm", "-O2", False)],
}


@pytest.mark.parametrize("group", SLICE)
def test_recovery_is_no_worse_than_expected(reverify, tmp_path, group):
    folder = programs.lay_out([programs.program("text", *way) for way in SLICE[group]], tmp_path / group)
    done = reverify("score", folder, "--expected-metrics", EXPECTED / f"{group}.txt", status=0)
    assert done.stderr == ""
