"""A target too large to copy, which another program changes while reverify reads it."""

import json
import os
import subprocess

import pytest

from tests.verifier.claims import TRUE, UNDECIDED, bytes_at, claim

SIZE = 33 << 20
CHANGES = {
    "cut short": "truncate -s 100 large",
    "rewritten": "printf B | dd of=large conv=notrunc; touch -d @1 large",
    "replaced": "echo B > new; mv new large",
}


@pytest.fixture
def large(tmp_path):
    path = tmp_path / "large"
    path.write_bytes(b"A")
    os.truncate(path, SIZE)
    os.utime(path, (1, 1))
    return path


@pytest.mark.parametrize("change", CHANGES)
def test_no_verdict_is_about_other_bytes_than_the_hashed_ones(reverify, large, tmp_path, change):
    """The change is made by a stand-in for bubblewrap, which the second claim starts."""
    (tmp_path / "bwrap").write_text(f"#!/bin/sh\nPATH=/usr/bin:/bin\ncd {tmp_path}\n{CHANGES[change]}\nexit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    claims = [bytes_at(0, "41"), claim("functions_equiv", reference="a", candidate="a"), bytes_at(SIZE - 1, "00")]
    done = reverify("verify", large, "--json", "--claim", json.dumps(claims),
                    env={"PATH": str(tmp_path), "REVERIFY_ALLOW_NATIVE_EXEC": "1"})
    if change == "replaced":
        report = json.loads(done.stdout)
        assert [result["verdict"] for result in report["results"]] == [TRUE, UNDECIDED, TRUE]
        assert report["receipt"]["binary_size"] == SIZE != large.stat().st_size
    else:
        assert (done.returncode, done.stdout) == (1, "") and "changed while it was read" in done.stderr


def test_a_listing_of_a_file_that_is_cut_short_ends_in_an_error(build, clean_env, large):
    with subprocess.Popen([build / "reverify", "hexdump", large, "--length", str(1 << 20)], env=clean_env,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(1)  # it now waits for the pipe
        os.truncate(large, 0)
        assert b"changed while it was read" in process.communicate(timeout=60)[1]
    assert process.returncode == 1
