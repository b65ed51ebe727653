"""What holds between the claims of one report: dependencies, weights and totals."""

import hashlib
import itertools
import random

from tests.verifier.claims import (FALSE, INVALIDATED, OBSERVED, TRUE, UNDECIDED, bytes_at, claim, code,
                                   exports, imports, pattern, section, string)

DATA = b"a rare and varied line" + random.Random(1).randbytes(64) + bytes(64) + b"echo!" * 40


def true(**frame):
    return bytes_at(0, "61", **frame)


def false(**frame):
    return bytes_at(0, "62", **frame)


def span(start, end):
    return bytes_at(start, DATA[start:end].hex())


def weights(report, claims, target=DATA):
    return [result["weight"] for result in report(target, claims)["results"]]


def test_a_refutation_invalidates_through_any_number_of_steps_in_any_order(expect):
    chain = [(FALSE, false(id="a")), (INVALIDATED, true(id="b", depends_on=["a"])),
             (INVALIDATED, false(id="c", depends_on="b")), (INVALIDATED, true(depends_on=["c", "gone"]))]
    for order in itertools.permutations(chain):
        expect(DATA, order)


def test_unknown_undecided_and_circular_dependencies(expect):
    expect(DATA, [
        (UNDECIDED, true(depends_on=["nobody"])),
        (UNDECIDED, bytes_at(9999, "00", id="far")),
        (UNDECIDED, false(id="on far", depends_on=["far"])),
        (UNDECIDED, true(depends_on=["on far"])),
        (UNDECIDED, true(id="self", depends_on=["self"])),
        (UNDECIDED, true(id="x", depends_on=["y"])),
        (UNDECIDED, false(id="y", depends_on=["x"])),
        (UNDECIDED, true(depends_on=["x"])),
        (TRUE, true(id="twin")),
        (FALSE, false(id="twin")),
        (UNDECIDED, true(depends_on=["twin"])),
        (OBSERVED, bytes_at(0, id=1)),
        (TRUE, true(depends_on=[1])),
        (FALSE, false(id="root")),
        (INVALIDATED, true(id="p", depends_on=["q", "root"])),
        (INVALIDATED, true(id="q", depends_on=["p"])),
    ])


def test_a_long_chain_of_dependencies(report):
    chain = [true(id=step, depends_on=[step + 1]) for step in range(20000)] + [false(id=20000)]
    assert report(DATA, chain, status=2)["invalidated"] == 20000


def test_weight_follows_rarity_and_variety(report):
    claims = [span(30, 46), span(50, 52), span(90, 106), span(150, 155)]
    rare, short, zeros, repeated = weights(report, claims)
    assert 1 >= rare > short > repeated > zeros == 0


def test_a_repeat_weighs_nothing_in_any_spelling(report):
    results = report(DATA, [
        span(2, 10),
        claim("u64_at", offset=2, expected=int.from_bytes(DATA[2:10], "little")),
        claim("u32_at", offset="0x4", expected=int.from_bytes(DATA[4:8], "big"), endian="be"),
        string("rare and", offset=2), string("rare"), pattern("72 ?? 72 65"), span(3, 9),
    ])["results"]
    assert results[0]["weight"] > 0.5
    assert [(result["verdict"], result["weight"], result["duplicate"]) for result in results[1:]] == \
        [(TRUE, 0, True)] * 6


def test_only_new_bytes_count(report):
    first, shifted = weights(report, [span(30, 46), span(31, 47)])
    assert 0 < shifted < first / 10


def test_a_table_entry_counts_once(report, sample):
    claims = [imports("outside_named", "provider.dll"), imports("outside_named", "PROVIDER"),
              imports("outside_named"), exports("sample_add"), exports("#10"), section(".text"),
              section(".text", virtual_address=0x1000)]
    assert weights(report, claims, sample("pe-x86_64")) == [0.3, 0, 0, 0.3, 0, 0.2, 0]


def test_code_counts_once(report):
    first, again = weights(report, [code("push rbp; mov rbp, rsp"), code("PUSH; MOV")], "554889e5c3")
    assert first > 0 == again


def test_the_magic_number_is_true_and_worthless(report, sample):
    for name, magic in (("pe-x86", "4d5a"), ("elf-x86", "7f454c46"), ("macho-arm64", "cffaedfe")):
        summary = report(sample(name), [bytes_at(0, magic)], status=0)
        assert summary["results"][0]["trivial"] and summary["information"] == 0
        assert (summary["trustworthy"], summary["grounded"]) == (True, False)


def test_totals_and_receipt(report):
    claims = [span(22, 38), span(38, 54), bytes_at(0)]
    summary = report(DATA, claims, status=0)
    assert summary["information"] == round(sum(result["weight"] for result in summary["results"]), 3)
    assert [summary[key] for key in ("total_claims", "verified", "observed", "grounded")] == [3, 2, 1, True]
    assert summary["receipt"]["binary_sha256"] == hashlib.sha256(DATA).hexdigest()
    assert summary["receipt"]["binary_size"] == len(DATA)
    assert not report(DATA, claims, "--min-information", "2", status=0)["grounded"]
    assert not report(DATA, [bytes_at(0)], status=0)["trustworthy"]
    assert not report(DATA, [*claims, {"kind": "nonsense"}], status=3)["trustworthy"]
    assert not report(DATA, [*claims, {"kind": "nonsense"}, false()], status=2)["trustworthy"]


def test_what_the_ledger_holds_weighs_nothing(report):
    assert report(DATA, [span(2, 10)], "--record")["information"] > 0
    again = report(DATA, [string("rare and", offset=2)], "--record")["results"][0]
    assert (again["weight"], again["known"]) == (0, True)


def test_observing_a_false_claim_never_states_it(report, sample):
    result = report(sample("elf-x86"), [section(".nothing", observe=True)], status=0)["results"][0]
    assert (result["verdict"], result["statement"]) == (OBSERVED, "not so: there is a section .nothing")
