"""The four kinds on ordinary programs. The confusion matrix covers them in bulk."""

import pytest

ONE_OF_EACH = ["gcc-x86_64", "gcc-x86", "gcc-arm64", "gcc-thumb", "clang-arm", "mingw-x86_64", "macho-arm64"]


def calls(caller, callee):
    return {"kind": "calls", "from": caller, "to": callee}


@pytest.mark.parametrize("toolchain", ONE_OF_EACH)
def test_claims_by_name(compiled, toolchain):
    true = [
        {"kind": "function_at", "name": "leaf"},
        calls("main", "switches"),
        calls("switches", "in_a_case"),
        calls("ends_in_tail_call", "leaf"),
        calls("leaf", "puts"),
        {"kind": "references", "from": "sorts", "to": "called_back"},
        {"kind": "reachable_from_entry", "name": "main"},
        {"kind": "reachable_from_entry", "name": "in_a_case"},
    ]
    false = [
        calls("main", "leaf"),
        calls("leaf", "main"),
        calls("switches", "sorts"),
        calls("gives_up", "after_no_return"),
        calls("leaf", "gets"),
        {"kind": "references", "from": "leaf", "to": "called_back"},
    ]
    results = compiled("flow.c", toolchain).results(*true, *false, stripped=False)
    assert [result["verdict"] for result in results] == ["VERIFIED"] * len(true) + ["REFUTED"] * len(false)
    assert {result["tier"] for result in results[: len(true)]} == {"DERIVED"}


@pytest.mark.parametrize("toolchain", ["gcc-x86_64", "gcc-x86", "gcc-arm64", "gcc-thumb"])
@pytest.mark.parametrize("static", [False, True])
def test_main_is_found_and_reachable_without_symbols(compiled, toolchain, static):
    flow = compiled("flow.c", toolchain, static=static)
    named = {**flow.function_at("main"), "name": "main"}
    assert flow.verdicts(named, flow.reachable("main"), flow.reachable("in_a_case")) == ["VERIFIED"] * 3


def test_a_verdict_carries_its_witness_or_what_is_there_instead(compiled):
    flow = compiled("flow.c")
    call, path, wrong_call, inside, wrong_user = flow.results(
        calls("leaf", "puts"), flow.reachable("leaf"), calls("ends_in_tail_call", "sorts"),
        flow.function_at("leaf", 1), flow.references("leaf", "called_back"), stripped=False)
    site = int(call["evidence"]["witness"]["address"]["file_offset"], 16)
    assert flow.built.path.read_bytes()[site] == 0xE8
    assert [step["function"] for step in path["evidence"]["path"]][:2] == ["_start", "main"]
    assert [callee["name"] for callee in wrong_call["evidence"]["callees"]] == ["leaf", "puts"]
    assert (inside["verdict"], inside["evidence"]["inside_function"]["name"]) == ("REFUTED", "leaf")
    assert [user["function"] for user in wrong_user["evidence"]["referenced_by"]] == ["sorts"]


def test_dead_code_is_refuted_but_a_callback_is_not(compiled):
    flow = compiled("flow.c")
    assert flow.verdicts(
        flow.reachable("never_called"), flow.reachable("only_from_dead_code"), flow.reachable("called_back"),
        flow.references(None, "never_called"), flow.references(None, "called_back"),
    ) == ["REFUTED", "REFUTED", "INCONCLUSIVE", "REFUTED", "VERIFIED"]


def test_name_and_offset_must_hold_together(compiled):
    flow = compiled("flow.c")
    claims = [{**flow.function_at("leaf"), "name": name} for name in ("leaf", "sorts", "absent")]
    claims += [{"kind": "function_at", "name": name} for name in ("absent", "puts")]
    assert flow.verdicts(*claims, stripped=False) == ["VERIFIED", *["REFUTED"] * 3, "INCONCLUSIVE"]
    assert flow.verdicts(*claims) == ["INCONCLUSIVE"] * 5


def test_calls_without_a_callee_lists_them(compiled):
    [result] = compiled("flow.c").results({"kind": "calls", "from": "gives_up"}, stripped=False)
    assert result["verdict"] == "OBSERVED"
    assert {callee["name"] for callee in result["evidence"]["callees"]} == {"puts", "exit"}


def test_one_fact_in_several_spellings_weighs_once(compiled):
    flow = compiled("flow.c")
    inside = {**calls(flow.at["leaf"] + 1, "puts@plt")}
    results = flow.results(calls("leaf", "puts"), inside, {**inside, "kind": "references"}, stripped=False)
    assert [(result["verdict"], result["weight"] > 0) for result in results] == [
        ("VERIFIED", True), ("VERIFIED", False), ("VERIFIED", False)]


@pytest.mark.parametrize("claim, reason", [
    ({"kind": "function_at"}, "give an offset"),
    ({"kind": "function_at", "offset": 1 << 40}, "not in what the file loads"),
    ({"kind": "reachable_from_entry", "offset": 1, "name": "main"}, "either"),
    (calls("absent", "puts"), "no function has the name"),
    (calls("main", "std::terminate"), "spell it as the file does"),
    ({"kind": "references", "to": "absent"}, "nothing in the file has that name"),
])
def test_malformed_claims_are_undecided(compiled, claim, reason):
    [result] = compiled("flow.c").results(claim)
    assert result["verdict"] == "INCONCLUSIVE" and reason in result["detail"]
