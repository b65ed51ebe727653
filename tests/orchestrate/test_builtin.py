"""The built-in explorer, on real files."""

import json
import os
import pty
import subprocess

import pytest

LS = ("orchestrate", "/usr/bin/ls", "--goal", "map the loader", "--json")


def test_establishes_facts_and_refutes_the_textbook(reverify):
    report = json.loads(reverify(*LS, status=0).stdout)
    assert report["done"] and report["grounded"] and report["facts"] >= 20
    assert any("imports gets" in line for line in report["known_false"])
    assert report["derived"] >= 5, "it walks the call graph"
    assert "does not read the goal" in report["summary"]
    stored = json.loads(reverify("ledger", "/usr/bin/ls", "--json", status=0).stdout)
    assert stored["established"] == report["established"]


def test_carries_facts_across_sessions(reverify):
    report = json.loads(reverify(*LS, "--max-turns", "2", status=0).stdout)
    assert report["sessions"] >= 3 and report["facts"] >= 20
    assert {rollover["reason"] for rollover in report["rollovers"]} == {"turns"}


def test_a_second_run_finds_more(reverify):
    first, second = (json.loads(reverify(*LS, status=0).stdout) for _ in range(2))
    assert second["facts"] > first["facts"] and second["task"] != first["task"]


@pytest.mark.parametrize("content", [b"", b"\0", b"MZ", b"\x7fELF\2\1\1" + bytes(90), bytes(range(256)) * 9])
def test_finishes_on_any_file(reverify, tmp_path, content):
    (tmp_path / "odd").write_bytes(content)
    done = reverify("orchestrate", "odd", "--goal", "g", "--driver", "mock", "--json")
    assert done.returncode in (0, 2) and json.loads(done.stdout)["done"]


def test_explores_a_folder(reverify, tmp_path):
    (tmp_path / "project").mkdir()
    (tmp_path / "project/main.c").write_text("/* TODO: more */\nint main(void) { return 0; }\n")
    report = json.loads(reverify("orchestrate", "project", "--goal", "g", "--json", status=0).stdout)
    assert any("TODO" in line for line in report["established"])
    assert any("README.md" in line for line in report["known_false"])


def test_no_ledger_writes_nothing(reverify, tmp_path):
    assert json.loads(reverify(*LS, "--no-ledger", status=0).stdout)["facts"] >= 20
    assert not (tmp_path / ".reverify").exists()


def test_shows_live_progress_only_on_a_terminal(reverify, build, clean_env, tmp_path):
    assert "\r" not in reverify(*LS, "--no-ledger", status=0).stderr
    ours, theirs = pty.openpty()
    subprocess.run([build / "reverify", *LS, "--max-turns", "2"], cwd=tmp_path, env=clean_env,
                   stdout=subprocess.DEVNULL, stderr=theirs, check=True)
    os.close(theirs)
    shown = b""
    with pytest.raises(OSError):
        while True:
            shown += os.read(ours, 65536)
    assert b"session 2, turn 1" in shown and b"session 1 ended (turns)" in shown
    assert shown.endswith(b"\r\x1b[K"), "the status line is cleared at the end"


def test_libcurl_is_loaded_only_for_a_request(reverify):
    loaded = reverify(*LS, status=0, env={"LD_DEBUG": "libs"}).stderr
    assert "libsqlite3" in loaded and "libcurl" not in loaded
