"""continue, snooze, request and forks, with replayed events and a stand-in for the CLI."""

import base64
import json
import os
import subprocess
from pathlib import Path

import pytest

from rollover.replay import Claude
from rollover.support import state_folder

pytestmark = pytest.mark.isolated


@pytest.fixture
def rollover(reverify, tmp_path):
    """Its `claude` and `codex` print their state folder, and the opening that they are given."""
    for name in ("claude", "codex"):
        (tmp_path / name).write_text('#!/bin/sh\necho "$REVERIFY_ROLLOVER_STATE_DIR"; cat\n')
        (tmp_path / name).chmod(0o755)
    path = f"{tmp_path}:{os.environ['PATH']}"
    return lambda *args, status=0, env={}, **more: reverify(
        "rollover", *args, status=status, env={"PATH": path, **env}, cwd=Path.home() / "project", **more)


def test_a_chain_that_idles_in_a_shared_process_can_be_continued_with_piped_words(rollover):
    claude = Claude(mod=False)  # as under Codex's daemon, only the user can clear
    claude.hand_off()
    assert "still running" in rollover("continue", "--", "-p", status=1).stderr
    claude.add({"type": "system", "subtype": "turn_duration"})
    assert "attached file" in rollover("continue", "--harness=codex", "--", "exec", "--image=a.png", status=1).stderr
    assert "Review this:\nPIPED" in rollover("continue", "--", "-p", "Review this:", input="PIPED").stdout
    assert "NOTE-one" in rollover("continue", "--", "-p").stdout


def test_hooks_get_a_relative_state_folder_as_an_absolute_one(rollover):
    (Path.home() / "project").mkdir()
    done = rollover("claude", "-p", "Go.", env={"REVERIFY_ROLLOVER_STATE_DIR": "state"})
    assert done.stdout == f"{Path.home()}/project/state\n"


def test_each_snooze_puts_the_rollover_further_off_and_a_sandboxed_request_gives_json(rollover):
    claude = Claude()
    claude.send("Stop")
    assert "before 150000" in rollover("snooze").stdout
    assert "before 160000" in rollover("snooze", "--by=10k").stdout
    sandbox = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev"]
    done = subprocess.run([*sandbox, "reverify", "rollover", "request", "--json"], capture_output=True, text=True)
    assert "[reverify request" in done.stderr and "requested" in json.loads(done.stdout)["outcome"]


def test_a_fork_keeps_its_attachments_when_its_parent_is_pruned(rollover):
    first = Claude()
    image = {"type": "base64", "media_type": "image/png", "data": base64.b64encode(b"\x89PNG").decode()}
    first.say([{"type": "text", "text": "Like this."}, {"type": "image", "source": image}])
    first.hand_off()
    opening = first.send("ModTurnComplete")["prompt"]
    Claude("two", opening=opening).send("Stop")
    parent, = state_folder().glob("chains/*")
    Claude("fork", opening=opening).send("Stop")
    rollover("prune", parent.name)
    path, = json.loads(rollover("show", "fork", "--json").stdout)["messages"][1]["attachments"]
    assert Path(path).read_bytes() == b"\x89PNG"
