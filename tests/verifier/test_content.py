"""The kinds that read bytes, and the rules that every claim is held to."""

import json
import random

import pytest

from tests.verifier.claims import FALSE, OBSERVED, TRUE, UNDECIDED, bytes_at, claim, pattern, string

DATA = bytes.fromhex("0102030405060708" "ffffffffffffffff" "aaaaaa00") + b"Hello\0" + \
    "wide \U0001f600".encode("utf-16le") + "café".encode()


def test_bytes(expect):
    results = expect(DATA, [
        (FALSE, bytes_at(1, "0304")),
        (OBSERVED, bytes_at(2, length=3)),
        (OBSERVED, bytes_at(0, "ffff", observe=True)),
        (TRUE, bytes_at(0, "0102")),
        (TRUE, bytes_at("0x10", "0xAA 0xaa,\\xaA 00", length=4)),
        (TRUE, {"kind": "bytes_at", "params": {"offset": 1, "expected": "02"}}),
        (FALSE, bytes_at(0, "0102030405060709")),
        (UNDECIDED, bytes_at(0, "0102", length=4)),
        (UNDECIDED, bytes_at(len(DATA) - 1, DATA[-1:].hex() + "00")),
        (UNDECIDED, bytes_at(len(DATA), "00")),
        (UNDECIDED, bytes_at(2**64 - 1, "0102")),
        (UNDECIDED, bytes_at(0, "01", space="va")),
    ])
    assert results[0]["evidence"]["actual"] == "0203"
    assert results[0]["evidence"]["nearest_offset_of_expected"] == "0x2"
    assert [result["evidence"]["actual"] for result in results[1:3]] == ["030405", "0102"]
    assert [result["tier"] for result in results[2:4]] == [None, "VERIFIED"]
    assert results[6]["evidence"]["nearest_offset_of_expected"] is None


def test_integers_are_exact_and_never_cut_to_fit(expect):
    expect(DATA, [
        (TRUE, claim("u16_at", offset=0, expected=0x0201)),
        (TRUE, claim("u16_at", offset=0, expected="0x0102", endian="be")),
        (TRUE, claim("u32_at", offset=0, expected=0x04030201)),
        (TRUE, claim("u64_at", offset=0, expected=0x0807060504030201)),
        (TRUE, claim("u64_at", offset=8, expected=2**64 - 1)),
        (FALSE, claim("u16_at", offset=0, expected=0x0102)),
        (FALSE, claim("u32_at", offset=0, expected=0x0201)),
        (FALSE, claim("u64_at", offset=0, expected=0x0807060504030200)),
        (FALSE, claim("u64_at", offset=8, expected=2**64 - 2)),
        (OBSERVED, claim("u32_at", offset=0)),
        (UNDECIDED, claim("u16_at", offset=0, expected=0x10201)),
        (UNDECIDED, claim("u32_at", offset=0, expected=0x104030201)),
        (UNDECIDED, claim("u64_at", offset=8, expected=2**65 - 1)),
        (UNDECIDED, claim("u32_at", offset=8, expected=-1)),
        (UNDECIDED, claim("u16_at", offset=0, expected=513.5)),
        (UNDECIDED, claim("u16_at", offset=False, expected=513)),
        (UNDECIDED, claim("u16_at", offset="010", expected=0xffff)),
        (UNDECIDED, claim("u16_at", offset=2**64, expected=513)),
        (UNDECIDED, claim("u64_at", offset=len(DATA) - 7, expected=0)),
    ])


def test_patterns(expect):
    expect(DATA, [
        (TRUE, pattern("01 ?? 03")),
        (TRUE, pattern("01??0?")),
        (TRUE, pattern("01 ? 03", offset=0, count=1)),
        (TRUE, pattern("aa aa", count=2)),
        (TRUE, pattern("de ad", count=0)),
        (FALSE, pattern("aa aa", count=1)),
        (FALSE, pattern("aa aa", count=0)),
        (FALSE, pattern("01 ?? 04")),
        (FALSE, pattern("01 ?? 03", offset=1)),
        (FALSE, pattern("01 ?? 03", offset=0, count=2)),
        (FALSE, pattern("?? 01 02")),
        (FALSE, pattern("c3 a9 ??")),
        (UNDECIDED, pattern("01", offset=0, count=0)),
        (UNDECIDED, pattern("01", space="va")),
    ])


def test_strings(expect):
    results = expect(DATA, [
        (FALSE, string("wide")),
        (TRUE, string("Hello")),
        (TRUE, string("ell", offset=21)),
        (TRUE, string("café")),
        (TRUE, string("wide \U0001f600", encoding="UTF-16LE")),
        (FALSE, string("hello")),
        (FALSE, string("Hello", offset=21)),
        (FALSE, string("Hello", encoding="utf-16le")),
        (FALSE, string("café", encoding="latin-1")),
        (UNDECIDED, string("café", encoding="ascii")),
        (UNDECIDED, string("Hello\U000e0041", encoding="ascii")),  # iconv drops tag characters
        (UNDECIDED, string("Hello", encoding="klingon")),
        (UNDECIDED, string("café", encoding="ascii//IGNORE")),
        (TRUE, string("Hello", encoding="cp1252")),
        (TRUE, string("wide", encoding="utf_16")),
        (TRUE, string("\u8305", encoding="gbk")),  # the two bytes of é in UTF-8
    ])
    assert "utf-16le" in results[0]["detail"]


def test_a_claim_that_asserts_nothing_is_undecided(expect):
    expect(DATA, [(UNDECIDED, empty) for empty in (
        bytes_at(0, ""), bytes_at(0, " "), bytes_at(0, "0x"), bytes_at(0, length=0), string(""), pattern(""),
        pattern("?? ??"), claim("instructions", offset=0, mnemonics=[]), claim("import_present"),
        claim("instructions", offset=0, mnemonics=[" "]), claim("section_present", name=""), {}, [], 7, None,
    )])


@pytest.mark.parametrize("text, hint", [
    ('{"kind": "bytes_at", "offset": 0, "expect": "01"}', "did you mean 'expected'"),
    ('{"kind": "byte_at", "offset": 0, "expected": "01"}', "did you mean 'bytes_at'"),
    ('{"kind": "bytes_at", "Offset": 0, "expected": "01"}', "did you mean 'offset'"),
    ('{"kind": "bytes_at", "offset": 0, "expected": "01", "expected": "02"}', "'expected' stands twice"),
    ('{"kind": "bytes_at", "offset": 0, "params": {"offset": 0, "expected": "01"}}', "inside and outside"),
    ('{"kind": "import_present", "lib": "a", "dll": "b"}', "the same parameter"),
    ('{"kind": "bytes_at", "offset": 0, "expected": "01", "target": "x"}', "not a folder"),
    ('{"kind": "bytes_at", "offset": 0, "expected": "01", "observe": "no"}', "true or false"),
    ('{"kind": "bytes_at", "offset": 0, "expected": "010"}', "two digits"),
    ('{"kind": "bytes_at", "expected": "01"}', "needs 'offset'"),
])
def test_nothing_is_ignored(report, text, hint):
    malformed, sound = report(DATA, f"{text}\n{json.dumps(bytes_at(0, '01'))}", status=3)["results"]
    assert (malformed["verdict"], sound["verdict"]) == (UNDECIDED, TRUE)
    assert hint in malformed["detail"]


def test_every_kind_explains_itself_and_refuses_a_stray_parameter(reverify, report):
    schemas = json.loads(reverify("kinds", "--json", status=0).stdout)["anyOf"]
    names = [schema["properties"]["kind"]["enum"][0] for schema in schemas]
    examples = [json.loads(reverify("kinds", name, status=0).stdout.splitlines()[-1]) for name in names]
    assert len(names) == len(set(names)) >= 10
    assert [result["kind"] for result in report(DATA, examples)["results"] if "malformed" in result] == []
    for result in report(DATA, [{**example, "stray": 1} for example in examples])["results"]:
        assert result["verdict"] == UNDECIDED and "'stray'" in result["detail"]


def test_a_large_batch_counts_and_locates_as_a_plain_search_does(report, tmp_path):
    rng = random.Random(5)
    data = bytes(rng.choice(b"\0\0\0abcd") for _ in range(20000))
    (tmp_path / "data").write_bytes(data)
    asked = []
    for _ in range(600):
        length = rng.choice((1, 2, 3, 4, 7, 8, 9, 20))
        start = rng.randrange(len(data) - length + 1)
        asked.append((rng.choice((start, rng.randrange(len(data) - 20))), data[start:start + length]))
    results = report("data", [bytes_at(offset, needle.hex()) for offset, needle in asked])["results"]
    for (offset, needle), result in zip(asked, results):
        places, at = [], -1
        while (at := data.find(needle, at + 1)) >= 0:
            places.append(at)
        if offset in places:
            assert result["evidence"]["weight_basis"]["occurrences"] == min(len(places), 1024)
        else:
            nearest = min(places, key=lambda place: abs(place - offset))
            assert result["evidence"]["nearest_offset_of_expected"] == hex(nearest)


def test_a_search_that_would_take_too_long_is_undecided(expect, tmp_path):
    (tmp_path / "data").write_bytes(b"ab" * 200000)
    expect("data", [(UNDECIDED, string("ab" * 50000 + "b"))])
