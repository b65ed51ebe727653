import json
import struct

import pytest

from benchmarks.corpus.build import PROGRAMS, build
from benchmarks.corpus.toolchains import TOOLCHAINS


def sample(toolchain):
    return build([PROGRAMS / "arithmetic.c"], TOOLCHAINS[toolchain], "-O2", shared=True).stripped


def parse(reverify, path, backend):
    return json.loads(reverify("parse", path, "--backend", backend, "--json", status=0).stdout)


def cross_check(reverify, path, *claims):
    return json.loads(
        reverify("verify", path, "--claim", json.dumps(claims), "--cross-check", "--json").stdout
    )


@pytest.mark.parametrize("toolchain", ["gcc-x86_64", "clang-thumb", "mingw-x86_64", "macho-arm64"])
def test_lief_and_our_readers_list_the_same(reverify, toolchain):
    ours, lief = (parse(reverify, sample(toolchain), backend) for backend in ("pure", "lief"))
    assert (ours["backend"], lief["backend"]) == ("pure", "lief") and list(ours) == list(lief)
    assert ours["sections"] == lief["sections"]
    assert {key: sorted(names) for key, names in ours["imports"].items()} == {
        key: sorted(names) for key, names in lief["imports"].items()
    }
    if ours["format"] == "PE":
        assert lief["exports"] is None  # its C API has none, which is not an empty list
    else:
        assert sorted(ours["exports"]) == sorted(lief["exports"])
    report = cross_check(reverify, sample(toolchain), {"kind": "import_present", "function": "puts"})
    assert report["verified"] == 1 and report["receipt"]["cross_check"]["status"] == "agrees"


def test_a_contradiction_leaves_claims_on_that_table_undecided(reverify, tmp_path):
    # The header now counts one data directory. The loader sees no imports, but LIEF reads on.
    data = bytearray(sample("mingw-x86_64").read_bytes())
    struct.pack_into("<I", data, struct.unpack_from("<I", data, 0x3C)[0] + 24 + 108, 1)
    (tmp_path / "odd.dll").write_bytes(data)
    claims = {"kind": "import_present", "function": "puts"}, {"kind": "section_present", "name": ".text"}
    alone = json.loads(reverify("verify", "odd.dll", "--claim", json.dumps(claims), "--json").stdout)
    report = cross_check(reverify, "odd.dll", *claims)
    assert [result["verdict"] for result in alone["results"]] == ["REFUTED", "VERIFIED"]
    assert [result["verdict"] for result in report["results"]] == ["INCONCLUSIVE", "VERIFIED"]
    assert report["receipt"]["cross_check"]["status"] == "contradicts"


def test_files_that_defeat_lief_cost_only_its_opinion(reverify, tmp_path):
    whole = sample("macho-arm64").read_bytes()
    statuses = set()
    for size in (40, 300, 2000, 20000):
        (tmp_path / "cut").write_bytes(whole[:size])
        done = reverify("parse", "cut", "--backend", "lief")
        assert done.returncode == 0 or (
            done.stderr.startswith("reverify: LIEF") and done.stderr.count("\n") == 1
        )
        report = cross_check(
            reverify,
            "cut",
            {"kind": "bytes_at", "offset": 1, "expected": "faedfe"},
            {"kind": "export_present", "name": "add"},
        )
        assert [result["verdict"] for result in report["results"]] == ["VERIFIED", "INCONCLUSIVE"]
        statuses.add(report["receipt"]["cross_check"]["status"])
    assert "unavailable" in statuses
    assert "only ELF, PE and Mach-O" in reverify("parse", "c0ffee", "--backend", "lief", status=1).stderr
