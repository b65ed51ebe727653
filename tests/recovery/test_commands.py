"""`functions` and `instructions`, and the files that they decline."""

import json
import random
import re
import struct
import subprocess

import pytest

from benchmarks.recovery.binutils import listing


def test_functions_lists_what_the_symbols_did(compiled, reverify):
    flow = compiled("flow.c")
    result = json.loads(reverify("functions", flow.built.stripped, "--json", status=0).stdout)
    listed = {int(function["va"], 16): function for function in result["functions"]}
    symbols = subprocess.check_output(["nm", flow.built.path], text=True)
    assert set(listed) == {int(va, 16) for va in re.findall(r"^(\w+) [tT] \w+$", symbols, re.MULTILINE)}
    assert result["summary"]["functions"] == result["total"] == len(listed)
    assert listed[flow.at["main"]]["name"] == "main"
    assert [listed[flow.at[name]]["returning"] for name in ("gives_up", "leaf")] == [False, True]


def test_limit_and_imports(compiled, reverify):
    path = compiled("flow.c").built.path
    assert re.search(r"and \d+ more", reverify("functions", path, "--limit", 2, status=0).stdout)
    assert len(json.loads(reverify("functions", path, "--limit", 2, "--json").stdout)["functions"]) == 2
    assert "puts (import)" not in reverify("functions", path).stdout
    assert "puts (import)" in reverify("functions", path, "--imports").stdout


def test_dot_has_the_edges_and_keeps_names_as_text(compiled, reverify, tmp_path):
    flow = compiled("flow.c")
    renaming = 'leaf=a"];\x1b[2J\\'
    subprocess.run(["objcopy", "--redefine-sym", renaming, flow.built.path, tmp_path / "odd"], check=True)
    graph = reverify("functions", "odd", "--dot", status=0).stdout
    assert f'"{flow.at["ends_in_tail_call"]:#x}" -> "{flow.at["leaf"]:#x}";' in graph
    for line in graph.splitlines()[2:-1]:
        assert re.fullmatch(r'  "0x\w+" (-> "0x\w+"|\[label="([^"\\]|\\.)*"(, \w+=\w+)?\]);', line)
    assert "\x1b" not in graph + reverify("functions", "odd").stdout


@pytest.mark.parametrize("toolchain", ["gcc-x86_64", "gcc-x86", "gcc-arm64", "mingw-x86_64", "macho-arm64"])
def test_instructions_agree_with_objdump(compiled, reverify, toolchain):
    built = compiled("flow.c", toolchain).built
    lines = [line.split() for line in reverify("instructions", built.stripped, status=0).stdout.splitlines()]
    assert {int(va, 16) for va, _, _ in lines} == {va for va, text in listing(built)}
    assert {mode for _, _, mode in lines} == {built.toolchain.arch}
    as_json = json.loads(reverify("instructions", built.stripped, "--json").stdout)["instructions"]
    assert [[each["va"], str(each["size"]), each["mode"]] for each in as_json] == lines


def test_a_file_without_a_section_table_still_has_its_calls(compiled, reverify, tmp_path):
    flow = compiled("flow.c")
    data = bytearray(flow.built.stripped.read_bytes())
    data[0x28:0x30], data[0x3C:0x40] = bytes(8), bytes(4)
    (tmp_path / "bare").write_bytes(data)
    claims = [{**each, "space": "va"} for each in (flow.calls("leaf", "puts"), flow.reachable("leaf"))]
    reverify("verify", "bare", "--claim", json.dumps(claims), status=0)


def one_segment_elf(code, size=None, after_headers=b""):
    size = size or len(code)
    header = b"\x7fELF\2\1\1".ljust(16, b"\0")
    header += struct.pack("<HHIQQQIHHHHHH", 2, 62, 1, 0x401000, 64, 0, 0, 64, 56, 1, 64, 0, 0)
    segment = struct.pack("<IIQQQQQQ", 1, 5, 0x1000, 0x401000, 0x401000, size, size, 0x1000)
    return (header + segment + after_headers).ljust(0x1000, b"\0") + code


def write_too_large(path, flow):
    with path.open("wb") as file:
        file.write(one_segment_elf(b"\xc3", 257 << 20))
        file.truncate(0x1000 + (257 << 20))


def write_bad_unwind_table(path, flow):
    sections = subprocess.check_output(["readelf", "-SW", flow.built.stripped], text=True)
    offset = int(re.search(r"\.eh_frame +\w+ +\w+ (\w+)", sections)[1], 16)
    data = flow.built.stripped.read_bytes()
    path.write_bytes(data[:offset] + b"\xf0\xff\xff\x7f" + data[offset + 4:])


def write_object(path, _):
    source = b"int g(void); int f(void) { return g(); }"
    subprocess.run(["gcc", "-c", "-xc", "-", "-o", path], input=source, check=True)


@pytest.mark.parametrize("write, reason", [
    (write_object, "link it first"),
    (lambda path, flow: path.write_bytes(flow.built.stripped.read_bytes()[:0x1100]), "damaged"),
    (write_bad_unwind_table, "unwind table is malformed"),
    (lambda path, _: path.write_bytes(one_segment_elf(random.Random(1).randbytes(1 << 16))), "looks packed"),
    (lambda path, _: path.write_bytes(one_segment_elf(b"\xc3", after_headers=b"UPX!")), "UPX"),
    (write_too_large, "over the limit of 256 MiB"),
    (lambda path, _: path.write_text("just text"), "not an ELF, PE or Mach-O file"),
])
def test_a_file_that_cannot_be_recovered_gives_its_reason(compiled, reverify, tmp_path, write, reason):
    write(tmp_path / "file", compiled("flow.c"))
    for command in ("functions", "instructions"):
        done = reverify(command, "file", status=3)
        assert reason in done.stderr and done.stdout == ""
    claim = '{"kind": "function_at", "offset": 4096}'
    done = reverify("verify", "file", "--json", "--claim", claim, status=3)
    assert reason in json.loads(done.stdout)["results"][0]["detail"]


def test_code_made_to_be_slow_is_stopped_at_a_stated_limit(reverify, tmp_path):
    """Thousands of functions that all jump into one long run of instructions."""
    count, tail = 4000, b"\xff\xc0" * 20000 + b"\xc3"
    calls = b"".join(b"\xe8" + struct.pack("<i", 5 * count - 4) for _ in range(count)) + b"\xc3"
    jumps = b"".join(b"\xe9" + struct.pack("<i", 5 * (count - i - 1) + 2 * i) for i in range(count))
    (tmp_path / "tangled").write_bytes(one_segment_elf(calls + jumps + tail))
    assert "steps for each byte" in reverify("functions", "tangled", status=3).stderr
