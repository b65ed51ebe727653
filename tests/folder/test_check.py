"""reverify check, and the command_result claims that rest on it."""

import json
import os
import signal
import subprocess

import pytest

V, R, U = "VERIFIED", "REFUTED", "INCONCLUSIVE"


def passes(project, command="true"):
    return project.verdict("command_result", command=command, exit=0)


def test_input_output_and_status_pass_through(project):
    done = project.run("check", "--", "sh", "-c", "cat; echo oops >&2; exit 7", input="given\n", status=7)
    assert (done.stdout, done.stderr.splitlines()[0]) == ("given\n", "oops")
    claim = {"command": "cat; echo oops >&2; exit 7"}
    assert project.verdict("command_result", **claim, exit=7, output_contains="oops") == V
    assert project.verdict("command_result", **claim, exit=7, output_contains="fine") == R
    assert project.verdict("command_result", **claim, exit=0) == R
    assert project.verdict("command_result", **claim) == U


def test_a_claim_never_runs_its_command(project):
    assert passes(project, "touch ran") == U
    assert not (project.path / "ran").exists()


def test_spelling_does_not_matter_but_the_folder_does(project):
    project.run("check", "--", "test", "-f", "main.c", cwd=project.path / "src", status=0)
    assert passes(project, "cd src && test  -f 'main.c'") == V
    assert passes(project, "cd src && reverify check -- test -f main.c") == V
    assert passes(project, "test -f main.c") == U


@pytest.mark.parametrize("line", ["false | tail", "false || true", "false; true", "! false"])
def test_a_hidden_status_says_nothing_of_the_command(project, line):
    project.run("check", line, status=0)
    assert (passes(project, line), passes(project, "false")) == (V, U)


EDITS = {
    "edit": lambda project: project.write("app.py", "changed"),
    "new file": lambda project: project.write("deep/new.py", ""),
    "deletion": lambda project: (project.path / "app.py").unlink(),
    "rename": lambda project: (project.path / "app.py").rename(project.path / "app2.py"),
    "mode": lambda project: (project.path / "app.py").chmod(0o755),
    "untracked edit": lambda project: project.write("notes.txt", "two"),
}


@pytest.mark.parametrize("layout", ["plain", "project"])
@pytest.mark.parametrize("edit", EDITS)
def test_any_edit_makes_a_result_stale(request, layout, edit):
    project = request.getfixturevalue(layout)
    project.write("notes.txt", "one")
    project.run("check", "true", status=0)
    assert passes(project) == V
    EDITS[edit](project)
    assert "files have changed" in project.judge("command_result", command="true", exit=0)["detail"]


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_git_was_told_to_overlook_counts(project, flag):
    project.git("update-index", flag, "app.py")
    project.run("check", "true", status=0)
    project.write("app.py", "changed")
    assert passes(project) == U


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_committing_building_and_undoing_do_not(plain, object_format):
    plain.git("init", f"--object-format={object_format}")
    (plain.path / "link").symlink_to("app.py")
    plain.write("notes.txt", "one")
    plain.run("check", "true", status=0)
    plain.commit("All")
    plain.write("build/out.o", "")
    plain.write("__pycache__/app.pyc", "")
    plain.write("notes.txt", "two")
    plain.write("notes.txt", "one")
    assert passes(plain) == V


def test_a_file_that_changes_during_the_run_voids_it(project):
    done = project.run("check", "echo x >> app.py", status=0)
    assert "app.py changed while it ran" in done.stderr
    assert passes(project, "echo x >> app.py") == U
    project.run("check", "touch made.txt", status=0)
    assert passes(project, "touch made.txt") == V


BESIDE_THE_RUN = {
    "a new source": ("src/new.py", "echo 'assert False' > src/new.py"),
    "an edit that is undone": ("app.py", "cp -p app.py ../kept; echo x >> app.py; cp -p ../kept app.py"),
    "a stash that is popped": ("README.md", "git stash -q && git stash pop -q"),
    "an untracked source put aside": ("draft.c", "mv draft.c .. && mv ../draft.c ."),
}


@pytest.mark.parametrize("case", BESIDE_THE_RUN)
def test_a_source_that_is_written_beside_the_run_voids_it(project, case):
    name, script = BESIDE_THE_RUN[case]
    project.write("README.md", "# edited\n")
    project.write("draft.c", "")
    beside = project.path.parent / "beside"
    beside.write_text(script)
    assert f"{name} changed while it ran" in project.run("check", "sh ../beside", status=0).stderr
    assert passes(project, "sh ../beside") == U
    beside.write_text("")
    project.run("check", "sh ../beside", status=0)
    assert passes(project, "sh ../beside") == V


def test_sources_that_a_command_writes_each_time_are_its_products(project):
    generate = "touch app.py generated.c"
    project.run("check", "touch app.py generated.c; true", status=0)
    project.run("check", generate, status=0)
    assert passes(project, generate) == U
    project.run("check", generate, status=0)
    assert passes(project, generate) == V
    project.write("README.md", "# edited\n")
    project.run("check", generate, status=0)
    assert passes(project, generate) == V


@pytest.mark.parametrize("between", ["an edit", "a quiet run"])
def test_a_stash_beside_one_run_does_not_excuse_one_beside_another(project, between):
    beside = project.path.parent / "beside"

    def check(script):
        beside.write_text(script)
        project.run("check", "sh ../beside", status=0)

    project.write("README.md", "# edited\n")
    check("git stash -q && git stash pop -q")
    if between == "an edit":
        project.write("README.md", "# edited again\n")
    else:
        check("")
    check("git stash -q && git stash pop -q")
    assert passes(project, "sh ../beside") == U


def test_the_latest_run_on_a_tree_counts(project, tmp_path):
    line = f"test -e {tmp_path}/flag"
    (tmp_path / "flag").touch()
    project.run("check", line, status=0)
    (tmp_path / "flag").unlink()
    project.run("check", line, status=1)
    assert passes(project, line) == R


def test_a_long_output_passes_whole_and_what_was_not_kept_is_undecided(project):
    assert len(project.run("check", "--", "seq", "200000", status=0).stdout.splitlines()) == 200000
    for text, verdict in [("199999\n200000", V), ("\n100000\n", U)]:
        assert project.verdict("command_result", command="seq 200000", exit=0, output_contains=text) == verdict


def test_records_are_private_masked_and_not_in_the_project(project, clean_env, tmp_path):
    secret = "ghp_" + "a1B2" * 9
    assert secret in project.run("check", "--", "echo", secret, status=0).stdout
    (record,) = (tmp_path / "home/.reverify/rollover/checks").glob("*.json")
    assert secret not in record.read_text() and record.stat().st_mode & 0o077 == 0
    assert project.git("status", "--porcelain", "--ignored") == ""


def test_a_newer_store_is_left_untouched(project, tmp_path):
    project.run("check", "true", status=0)
    (record,) = (tmp_path / "home/.reverify/rollover/checks").glob("*.json")
    newer = json.dumps({**json.loads(record.read_text()), "version": 2})
    record.write_text(newer)
    assert "upgrade" in project.run("check", "true", status=0).stderr
    assert (record.read_text(), passes(project)) == (newer, U)


def test_a_missing_program_and_a_signal_end_as_in_a_shell(project):
    assert "cannot run 'no-such'" in project.run("check", "--", "no-such", "x", status=127).stderr
    project.run("check", "kill -9 $$", status=137)
    project.run("check", status=1)


def start(build, project, clean_env, line):
    return subprocess.Popen([build / "reverify", "check", line], cwd=project.path, env=clean_env,
                            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def test_an_interrupted_run_is_not_recorded(build, project, clean_env):
    line = "trap 'exit 0' TERM; echo ready; while sleep 0.05; do :; done"
    with start(build, project, clean_env, line) as check:
        check.stdout.readline()
        check.terminate()
        assert check.wait(60) == 0
    assert passes(project, line) == U


def test_a_closed_output_ends_the_command(build, project, clean_env):
    with start(build, project, clean_env, "yes") as check:
        check.stdout.close()
        assert check.wait(60) == 128 + signal.SIGPIPE


def test_a_background_child_does_not_hold_it_up(project):
    os.kill(int(project.run("check", "sleep 600 & echo $!", status=0, timeout=120).stdout), signal.SIGKILL)


def test_a_line_that_bash_ran_says_nothing_of_sh(project):
    for line in ("[[ -d src ]]", "source /dev/null", "test a == a", "cd src && source /dev/null"):
        project.run("check", "--", "bash", "-c", line, status=0)
        assert passes(project, f"bash -c '{line}'") == V
        assert passes(project, f"sh -c '{line}'") == U
    project.run("check", "--", "bash", "-c", "cd src && ls main.c", status=0)
    assert passes(project, "cd src && ls main.c") == V


def test_a_redirection_that_sh_reads_as_a_background_job_decides_nothing(project):
    project.run("check", "false &> /dev/null")
    assert passes(project, "false &> /dev/null") == U
    project.run("check", "--", "bash", "-c", "false &> /dev/null", status=1)
    assert passes(project, "bash -c 'false &> /dev/null'") == R


def test_a_run_in_a_folder_outside_the_tree_is_not_about_it(project, tmp_path):
    (tmp_path / "other").mkdir()
    (tmp_path / "other/flag").touch()
    project.run("check", "cd ../other && ls flag", status=0)
    (tmp_path / "other/flag").unlink()
    assert passes(project, "cd ../other && ls flag") == U


def test_a_setting_is_not_a_program(project):
    project.run("check", "MODE='a b' true", status=0)
    result = project.judge("command_result", command='MODE="a b"  true', exit=0)
    assert (result["verdict"], result["statement"]) == (V, "\"MODE='a b' true\" exits 0 on this tree")


@pytest.mark.parametrize("line, text", [
    ("seq 200000", "[...]"),
    ("printf 'ghp_%s' " + "a1B2" * 9, "masked"),
    (r"printf '\377'", "xff"),
    ("printf 1; sleep 0.1; printf '0 passed' >&2", "10 passed"),
])
def test_what_only_the_record_holds_was_not_printed(build, project, clean_env, line, text):
    with start(build, project, clean_env, line) as check:
        assert b"recorded exit 0" in check.communicate(timeout=60)[1]
    assert project.verdict("command_result", command=line, exit=0, output_contains=text) != V


def test_a_line_stays_whole_when_the_other_stream_cuts_in(project):
    line = "printf '10 pa'; sleep 0.1; echo warning >&2; sleep 0.1; echo ssed"
    project.run("check", line, status=0)
    assert project.verdict("command_result", command=line, exit=0, output_contains="10 passed") == V
