"""Where a build with REVERIFY_POSIX differs. Only `scripts/test-ports posix` collects this file."""

import json
import shutil
import subprocess

import pytest

from rollover.support import WITHOUT_MOD, Chain, events, finishes, is_running, rolls_over


def test_it_holds_no_path_in_proc(build):
    assert b"/proc/%d" not in (build / "reverify").read_bytes()


def test_the_worker_is_found_through_a_link_to_the_program(build, clean_env, tmp_path):
    (tmp_path / "linked").symlink_to(build / "reverify")
    claim = json.dumps({"kind": "prove_equiv", "a": "x0 + x0", "b": "x0 << 1"})
    for name, path in (("./linked", ""), ("linked", str(tmp_path))):
        done = subprocess.run([name, "verify", "00", "--claim", claim], cwd=tmp_path, env={**clean_env, "PATH": path},
                              capture_output=True, text=True)
        assert "PROVEN" in done.stdout, done.stdout + done.stderr


def test_no_candidate_runs(reverify, tmp_path):
    source = f"def f(x: int):\n open({str(tmp_path / 'ran')!r}, 'w')\n return x"
    for language, code in (("python", source), ("c", "int f(int x) { return x; }")):
        done = reverify("equiv", code, code, f"--lang={language}", env={"REVERIFY_ALLOW_NATIVE_EXEC": "1"}, status=3)
        assert "only run in a sandbox" in done.stdout and "build for Linux" in done.stdout
    assert not (tmp_path / "ran").exists()


@pytest.mark.isolated
def test_without_ps_the_launcher_says_so_and_runs_the_bare_cli(build, tmp_path):
    chain = Chain("claude", finishes)
    (tmp_path / "claude").symlink_to(shutil.which("claude"))
    done = chain.call([build / "reverify", "rollover", "claude", "-p", "Hi."], PATH=str(tmp_path))
    assert done.returncode == 0 and "'ps'" in done.stderr and "All finished." in done.stdout
    assert not events()


@pytest.mark.isolated
def test_a_stubborn_job_ends_with_its_session():
    def leaves_a_job(s):
        job = "trap '' TERM HUP; echo $$ > job.pid; while :; do sleep 1; done"
        yield s.tool("Bash", {"command": job, "run_in_background": True}, 9_000)
        yield s.work()
        yield s.say("The window is nearly full.", 900_000)
        yield s.write()
        yield s.say("Handed off.")

    def looks(s):
        s.job_alive = is_running(int((chain.project / "job.pid").read_text()))
        yield from finishes(s)

    chain = Chain("claude", leaves_a_job, looks)
    chain.run()
    assert not chain.sessions[1].job_alive


@pytest.mark.isolated
def test_no_successor_is_started_on_arguments_that_ps_split():
    chain = Chain("claude", rolls_over, finishes, installed=True)
    screen = chain.open("Never use --dangerously-skip-permissions here.", theirs=WITHOUT_MOD,
                        REVERIFY_ROLLOVER_SUCCESSOR="bg")
    screen.shows("/clear")
    assert len(chain.sessions) == 1
