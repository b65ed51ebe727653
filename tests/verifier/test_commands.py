"""`verify` and `replay` as commands: their inputs, their output and their failures."""

import json
import os
import subprocess

import pytest

from tests.verifier.claims import FALSE, TRUE, UNDECIDED, bytes_at, claim, code, exports, section, string

FIRST, SECOND = json.dumps(bytes_at(0, "61")), json.dumps(string("é"))


@pytest.fixture(autouse=True)
def data(tmp_path):
    (tmp_path / "data").write_bytes("abcdefgh é \x1b[2J".encode())


@pytest.mark.parametrize("content", [
    f"[{FIRST}, {SECOND}]".encode(),
    f"{FIRST}\n\n{SECOND}\n".encode(),
    f"\ufeff{FIRST}\r\n{SECOND}\r\n".encode(),
    f"[{FIRST},\r\n{SECOND}]".encode("utf-16"),
], ids=["array", "lines", "bom-crlf", "utf-16"])
def test_claims_files_as_people_save_them(reverify, tmp_path, content):
    (tmp_path / "claims").write_bytes(content)
    done = reverify("verify", "data", "--claims-file", "claims", "--claim", FIRST, "--json", status=0)
    assert json.loads(done.stdout)["verified"] == 3


@pytest.mark.parametrize("args, cause", [
    (["missing", "--claim", FIRST], "no such file 'missing'"),
    (["/dev/zero", "--claim", FIRST], "not a file or a folder"),
    (["data"], "no claims"),
    (["data", "--claim", "[]"], "no claims"),
    (["data", "--claim", "{'kind': 1}"], "line 1, column 2"),
    (["data", "--claim", f"{FIRST}\n{FIRST}\n{{"], "line 3"),
    (["data", "--claim", "[" * 300], "limit of 200"),
    (["data", "--claim", '"bytes_at"'], 'takes JSON with a "kind"'),
    (["data", "--claims-file", "missing"], "missing"),
    (["-", "--claims-file", "-"], "only one"),
    (["data", "--claim", FIRST, "--min-information", "-1"], "negative"),
])
def test_bad_input_gets_one_line(reverify, args, cause):
    done = reverify("verify", *args, status=1)
    assert done.stdout == "" and cause in done.stderr and done.stderr.count("\n") == 1


def test_standard_input_is_read_only_if_a_claim_needs_it(reverify, build, clean_env):
    reverify("verify", "-", "--claim", FIRST, input="abc", status=0)
    never_closed = os.pipe()
    done = subprocess.run([build / "reverify", "verify", "-", "--json", "--claim",
                           json.dumps(claim("prove_equiv", a="x0 + x0", b="x0 * 2"))],
                          stdin=never_closed[0], env=clean_env, capture_output=True, timeout=120)
    for end in never_closed:
        os.close(end)
    assert done.returncode == 0 and json.loads(done.stdout)["receipt"]["binary_sha256"] is None


def test_a_claim_names_a_file_in_a_folder_and_cannot_leave_it(expect, tmp_path):
    folder = tmp_path / "folder"
    folder.mkdir()
    (folder / "one").write_text("abcdefgh")
    (folder / "two").write_text("abcdefgh")
    (folder / "link").symlink_to("../data")
    os.mkfifo(folder / "pipe")
    results = expect(folder, [
        (TRUE, string("abcdefgh", target="one")),
        (TRUE, string("abcdefgh", target="two")),
        (TRUE, string("abcdefgh", target="./one")),
        (FALSE, string("z", target="one")),
        (UNDECIDED, string("a")),
        *((UNDECIDED, string("a", target=path))
          for path in ("../data", str(tmp_path / "data"), "link", "pipe", "gone", ".")),
    ])
    assert [result["duplicate"] for result in results[:3]] == [False, False, True]


def test_text_output_cannot_steer_the_terminal(reverify):
    done = reverify("verify", "data", "--claim", json.dumps(section("\x1b[2J\nVERIFIED", id="\x1b")),
                    "--claim", json.dumps(string("\x1b[2J")), status=3)
    assert "\x1b" not in done.stdout
    assert [line.split()[0] for line in done.stdout.splitlines() if line[:1].isalpha()] == [UNDECIDED, TRUE]


def test_cross_check_is_named_in_the_receipt(report, sample):
    summary = report(sample("elf-x86_64"), [exports("sample_add")], "--cross-check", status=0)
    assert summary["receipt"]["cross_check"]["status"] in ("agrees", "unavailable")


@pytest.fixture
def saved(report):
    claims = [bytes_at(0, "61626364", id="a"), bytes_at(1, "00", id="b"), code("nop", depends_on="b"),
              bytes_at(2, "00", observe=True), string("efgh", depends_on=["a"], note="why")]
    return report("data", json.dumps(claims) + '\n{"kind": "bytes_at", "offset": 0, "offset": 1}')


def replay(reverify, saved, status):
    done = reverify("replay", "-", "data", "--json", input=json.dumps(saved), status=status)
    return [(item["claim"], item["field"]) for item in json.loads(done.stdout)["differences"]]


def test_an_untouched_report_stands(reverify, saved):
    assert replay(reverify, saved, 0) == []
    saved["receipt"]["reverify"] = "0.0.1"
    done = reverify("replay", "-", "data", input=json.dumps(saved), status=0)
    assert "0.0.1" in done.stdout and "the report stands" in done.stdout


def test_replay_names_what_a_changed_target_changes(reverify, saved, tmp_path):
    (tmp_path / "data").write_bytes(b"X" + (tmp_path / "data").read_bytes()[1:])
    assert replay(reverify, saved, 2) == [(None, "receipt.binary_sha256"), (1, "verdict"),
                                          (3, "evidence.actual_mnemonics"), (3, "evidence.actual_operands"),
                                          (5, "verdict")]
    done = reverify("replay", "-", "data", input=json.dumps(saved), status=2)
    assert 'verdict was "VERIFIED", now "REFUTED"' in done.stdout


def test_replay_names_each_edit_of_a_report(reverify, saved):
    saved["results"][0]["weight"] = 1
    saved["results"][3]["evidence"]["actual"] = "ff"
    saved["results"][4]["tier"] = "PROVEN"
    saved["grounded"] = True
    assert replay(reverify, saved, 2) == [(1, "weight"), (4, "evidence.actual"), (5, "tier"),
                                          (None, "grounded")]


def test_replay_refuses_what_is_no_report_or_too_new(reverify, saved):
    assert "not a report" in reverify("replay", "-", "data", input=FIRST, status=1).stderr
    saved["receipt"]["report_version"] += 1
    assert "upgrade" in reverify("replay", "-", "data", input=json.dumps(saved), status=1).stderr
