"""`score`: its truth sources, the disassemblers that it runs, and its metrics."""

import json
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from benchmarks.recovery.binutils import listing, write_truth

SAMPLES = Path(__file__).with_name("samples")


@pytest.fixture
def score(reverify):
    return lambda *args, status=0: json.loads(reverify("score", *args, "--json", status=status).stdout)


@pytest.fixture
def mixed(compiled, tmp_path):
    """ARM and Thumb in the file `mixed`, and how many instructions objdump shows in it."""
    binary = compiled("interworking.s", "gcc-arm", "-O2", "-nostdlib", "-no-pie")
    shutil.copy(binary.built.path, tmp_path / "mixed")
    binary.count = sum(not text.startswith(".") for _, text in listing(binary.built))
    return binary


@pytest.fixture
def flow(compiled, tmp_path):
    binary = compiled("flow.c")
    shutil.copy(binary.built.path, tmp_path / "flow")
    return binary


def counts(result):
    return result["tp"], result["fp"], result["fn"]


def test_mapping_symbols_give_the_truth(mixed, score):
    result = score("mixed", "--truth-source", "elf", "--disasm", "true")
    assert counts(result) == (0, 0, mixed.count)
    assert score("mixed")["fp"] == 0


def test_veneers_without_mapping_symbols_keep_their_modes(mixed, score, tmp_path):
    """Renames the mapping symbols inside the veneers, which an older linker would not have made."""
    expected = score("mixed", "--disasm", "true")["binaries"][0]["false_negatives"]
    veneers = [va for name, va in mixed.at.items() if "_from_" in name]
    data = bytearray((tmp_path / "mixed").read_bytes())
    sections = subprocess.check_output(["readelf", "-SW", tmp_path / "mixed"], text=True)
    table = int(re.search(r"\.symtab +\w+ +\w+ (\w+)", sections)[1], 16)
    symbols = subprocess.check_output(["readelf", "-sW", tmp_path / "mixed"], text=True)
    inside = [int(index) for index, va in re.findall(r"(\d+): (\w+) .* \$[atd]$", symbols, re.MULTILINE)
              if any(0 <= int(va, 16) - veneer < 8 for veneer in veneers)]
    assert len(veneers) == 2 and inside
    for index in inside:
        data[table + 16 * index: table + 16 * index + 4] = bytes(4)
    (tmp_path / "mixed").write_bytes(data)
    assert score("mixed", "--disasm", "true")["binaries"][0]["false_negatives"] == expected


def test_wrong_addresses_are_listed_by_mode(mixed, score, reverify):
    start, thumb = mixed.at["_start"], mixed.at["in_thumb"]
    command = f"printf '{start:#x} 4 arm\\n{thumb:#x} 4 arm\\n0x1 2 thumb\\n' #"
    [row] = score("mixed", "--disasm", command)["binaries"]
    assert counts(row) == (1, 2, mixed.count - 1)
    assert row["false_positives"] == {"arm": [hex(thumb)], "thumb": ["0x1"]}
    assert hex(thumb) in row["false_negatives"]["thumb"]
    assert (row["precision"], row["recall"]) == pytest.approx((1 / 3, 1 / mixed.count), abs=1e-4)
    assert f"False positives (arm):\n  {thumb:#x}\n" in reverify("score", "mixed", "--disasm", command).stdout
    annotated = reverify("score", "mixed", "--disasm", command, "--annotate", status=0).stdout
    assert re.search(rf"^FN {thumb:#x} +thumb +10b5 +push", annotated, re.MULTILINE)
    assert re.search(rf"^FP {thumb:#x} +arm ", annotated, re.MULTILINE)


@pytest.mark.parametrize("toolchain", ["gcc-thumb", "mingw-x86_64", "macho-arm64"])
def test_the_disassembler_sees_only_stripped_bytes(compiled, score, build, tmp_path, toolchain):
    shutil.copy(compiled("flow.c", toolchain, "-O2", "-g").built.path, tmp_path / "program")
    spy = f'f() {{ cp "$1" seen; ls "$(dirname "$1")" > beside; "{build}/reverify" instructions "$1"; }}; f'
    through_command = score("program", "--write-baseline", "--disasm", spy)
    assert through_command["tp"] > 100 and counts(through_command) == counts(score("program"))
    symbols = subprocess.run(["llvm-nm", "-a", tmp_path / "seen"], capture_output=True, text=True).stdout
    assert "called_back" not in symbols and (tmp_path / "beside").read_text() == "program\n"


def test_objdump_sweeps_through_data_and_modes(mixed, flow, score, tmp_path):
    assert min(counts(score("mixed", "--disasm", "objdump"))) > 0
    write_truth(flow.built, tmp_path / "flow.sqlite")
    assert counts(score("flow", "--disasm", "objdump")) == (len(listing(flow.built)), 0, 0)


def test_baselines_come_from_mapping_symbols_or_from_results(mixed, flow, score, tmp_path):
    from_symbols = counts(score("mixed", "--truth-source", "elf"))
    score(".", "--write-baseline")
    ranges = (tmp_path / "mixed.truth.yaml").read_text()
    assert ranges.startswith(".text:\n- 0x") and all(f" ${kind}\n" in ranges for kind in "atd")
    assert counts(score("mixed", "--truth-source", "yaml")) == from_symbols
    assert counts(score("flow", "--truth-source", "yaml")) == (len(listing(flow.built)), 0, 0)


@pytest.mark.parametrize("encoding, newline", [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_yaml_marks_code_data_and_ignored(mixed, score, tmp_path, encoding, newline):
    start = mixed.at["_start"]
    ranges = (f"# a comment\n'.text':\n  - {start:#x}-{start + 8:#x} $a\n"
              f"  - '{start + 8:#x}-{start + 12:#x} $d'\n"
              f"  - {start + 12:#x}-{start + 0x1000:#x} $i\n")
    (tmp_path / "mixed.truth.yaml").write_text(ranges, encoding=encoding, newline=newline)
    assert counts(score("mixed", "--truth-source", "yaml")) == (2, 1, 0)


@pytest.mark.parametrize("text, complaint", [
    (".text:\n- 0x10-0x20 $q\n", "line 2: expected a range"),
    (".text: [[[[[[\n", "line 1"),
    ("- 0x10-0x20 $a\n", "expected a map"),
    (".txet: []\n", "no section '.txet'"),
    (".text: [0x1-0x9 $d, 0x8-0x10 $d]\n", "overlap"),
    (".text: [0x9000000-0x9000010 $a]\n", "another build"),
])
def test_bad_yaml_is_named(mixed, reverify, tmp_path, text, complaint):
    (tmp_path / "mixed.truth.yaml").write_text(text)
    error = reverify("score", "mixed", status=1).stderr
    assert "mixed.truth.yaml" in error and complaint in error


def test_optional_instructions_in_panginedb_count_neither_way(flow, score, reverify, tmp_path):
    write_truth(flow.built, tmp_path / "flow.sqlite")
    main, leaf = flow.at["main"], flow.at["leaf"]
    with closing(sqlite3.connect(tmp_path / "flow.sqlite")) as database, database:
        database.execute("DELETE FROM insn WHERE offset = ?", [leaf])
        optional = '{"optional": true}'
        rows = [(main, optional), (1, optional), (2, '{"optional": false}'), (3, None)]
        database.executemany("REPLACE INTO insn VALUES (?, ?)", rows)
    [row] = score("flow", "--truth-source", "panginedb")["binaries"]
    assert counts(row) == (len(listing(flow.built)) - 2, 1, 2)
    assert row["false_positives"] == {"x86_64": [hex(leaf)]}
    assert row["false_negatives"] == {"x86_64": ["0x2", "0x3"]}
    (tmp_path / "flow.sqlite").write_text("not a database" * 100)
    assert "flow.sqlite" in reverify("score", "flow", status=1).stderr


@pytest.mark.parametrize("machine", ["x86_64", "i686", "aarch64"])
def test_pdb_from_clang_and_lld_link(score, tmp_path, machine):
    compiler = ["clang", f"--target={machine}-pc-windows-msvc", "-O1", SAMPLES / "windows.c"]
    subprocess.run([*compiler, "-g", "-gcodeview", "-c", "-o", "w.obj"], cwd=tmp_path, check=True)
    subprocess.run(["lld-link", "/debug", "/entry:start", "/subsystem:console", "/nodefaultlib", "w.obj"],
                   cwd=tmp_path, check=True)
    assembly = subprocess.check_output([*compiler, "-S", "-o", "-"], text=True)
    written = len(re.findall(r"^\t[a-z]", assembly, re.MULTILINE))
    assert counts(score("w.exe", "--truth-source", "pdb")) == (written, 0, 0)
    if machine == "x86_64":
        assert score("w.exe", "--disasm", "objdump")["fp"] > 0


def test_a_folder_is_summed_and_failures_are_counted(mixed, flow, score, reverify, tmp_path):
    (tmp_path / "deeper").mkdir()
    shutil.copy(tmp_path / "mixed", tmp_path / "deeper/copy")
    (tmp_path / "notes.txt").write_text("not a binary")
    result = score(".")
    assert result["tp"] == 2 * score("mixed")["tp"] and result["skipped"] == ["./flow"]
    for command, complaint in [("false", "exited with 1"), ("echo nonsense", "line 1 of")]:
        result = score(".", "--disasm", command, status=3)
        assert result["failures"] == 2 and complaint in result["binaries"][0]["error"]
    assert "no ground truth" in reverify("score", "flow", status=1).stderr


def test_expected_metrics_fail_only_on_a_worse_result(mixed, reverify, tmp_path):
    def run(expected, status):
        (tmp_path / "expected").write_text(expected)
        return reverify(*command, "--expected-metrics", "expected", status=status)

    command = ("score", "mixed", "--disasm", "objdump")
    reverify(*command, "--metrics", "metrics", status=0)
    written = (tmp_path / "metrics").read_text()
    metrics = {name: float(value) for name, value in re.findall(r"disasm_bench_(\w+) (.*)\n", written)}
    assert list(metrics) == ["precision", "recall", "tp", "fp", "fn", "failures"]
    run(written, 0)
    for name, value in metrics.items():
        better = 0.001 if name in ("precision", "recall") else 1 if name == "tp" else -1
        run(f"# partial\ndisasm_bench_{name} {value - better}\n", 0)
        assert f"disasm_bench_{name} is" in run(f"disasm_bench_{name} {value + better}\n", 2).stderr
    assert "did you mean disasm_bench_recall" in run("disasm_bench_recal 1\n", 1).stderr


def test_sok_says_that_it_is_not_supported(mixed, reverify):
    assert "not supported" in reverify("score", "mixed", "--truth-source", "sok", status=1).stderr
