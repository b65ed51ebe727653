"""Faults of the launcher itself, under the real Codex."""

import json
import os
import shutil
from pathlib import Path

import pytest

from faults.chains import saved_home
from faults.sweep import sweep
from formats.sample import SAMPLES, WORDS, restore_home
from model import Reply
from rollover.support import events
from rollover_check import FINISHED, REQUEST, Agent, Run

pytestmark = pytest.mark.isolated
POINTS_OF_LATE_POLLS = 12  # a poll that sees new lines in the transcript saves the chain


class BriefAgent(Agent):
    def work(self, part):
        return ["true"]


def faults_spare_the_cli(folder):
    """Its hooks have a sweep of their own."""
    wrapper = folder / "codex"
    wrapper.write_text(f'#!/bin/sh\nunset REVERIFY_FAULT\nexec {shutil.which("codex")} "$@"\n')
    wrapper.chmod(0o755)
    return {"PATH": f"{folder}:{os.environ['PATH']}"}


def test_after_any_fault_the_work_is_done_or_can_be_continued(reverify, tmp_path):
    agent = BriefAgent(1)
    run = Run("codex", agent)
    restore = saved_home(tmp_path / "home")

    def reset():
        restore()
        agent.__init__(1)

    argv = [*run.command, *run.harness.headless(REQUEST)]
    for done in sweep(reset, argv, {**run.env, **faults_spare_the_cli(tmp_path)}, 2, POINTS_OF_LATE_POLLS,
                      cwd=run.project, input=""):
        print(done.returncode, done.stdout, done.stderr[-400:])
        if done.returncode == 0 and FINISHED not in done.stdout:
            assert "runs without rollover" in done.stderr and done.stdout == "Part 0 is finished.\n"
        elif done.returncode != 0 and agent.first_turns and not agent.ended:
            again = reverify("rollover", "continue", "--", *run.harness.headless("")[:-2], cwd=run.project,
                             env=run.env, status=0)
            assert FINISHED in again.stdout
        if agent.ended:
            assert not run.faults(REQUEST) and len(events("opened")) == 1


def test_a_continue_that_was_cut_short_can_be_given_again(reverify, tmp_path):
    heard = []
    restore_home(SAMPLES[-1])
    run = Run("codex", lambda turn: heard.append(str(turn.messages)) or Reply(FINISHED))
    argv = ["rollover", "continue", "--harness", "codex", "--", *run.harness.headless("WISH-now")]
    for done in sweep(saved_home(tmp_path / "home"), ["reverify", *argv], {**run.env, **faults_spare_the_cli(tmp_path)},
                      2, cwd=run.project, input=""):
        if FINISHED not in done.stdout:
            assert done.returncode != 0
            heard.clear()
            reverify(*argv, cwd=run.project, env=run.env, status=0)
        assert all(words in heard[-1] for words in (*WORDS, "WISH-now", "Finish part two."))


@pytest.mark.parametrize("folder", ["project", ".reverify"])
def test_with_a_read_only_folder_the_cli_still_answers_and_the_cause_is_named(folder):
    run = Run("codex", BriefAgent(1))
    (Path.home() / folder).mkdir(exist_ok=True)
    run.command[:0] = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", *[str(Path.home() / folder)] * 2]
    done = run.headless(REQUEST, 240)
    assert (done.returncode, done.stdout) == (0, "Part 0 is finished.\n"), done.stderr
    assert "Read-only file system" in done.stderr + json.dumps(events())
