"""Code that tempts an analysis into a wrong verdict."""

import pytest

BARE = ("bare_x86_64.s", "gcc-x86_64", "-O2", "-nostdlib", "-no-pie")


@pytest.mark.parametrize("toolchain", ["gcc-x86_64", "gcc-arm64", "gcc-thumb"])
@pytest.mark.parametrize("opt", ["-O0", "-O2"])
def test_calls_through_pointers_stay_undecided(compiled, toolchain, opt):
    traps = compiled("traps.c", toolchain, opt)
    callers = ("through_a_variable", "through_a_changed_local", "through_arithmetic")
    claims = [traps.calls(caller, callee) for caller in callers for callee in ("first", "second")]
    assert set(traps.verdicts(*claims, traps.reachable("hidden"))) == {"INCONCLUSIVE"}


def test_a_cold_part_belongs_to_its_function_and_is_none_itself(compiled):
    traps = compiled("traps.c")
    parts = [traps.function_at(f"{name}.cold") for name in ("has_cold_part", "has_frameless_cold_part")]
    for stripped in (True, False):
        assert traps.verdicts(traps.calls("has_cold_part", "complain"), stripped=stripped) == ["VERIFIED"]
        assert set(traps.verdicts(*parts, stripped=stripped)) == {"INCONCLUSIVE"}
    frameless = traps.calls("has_frameless_cold_part", "abort")
    assert traps.verdicts(frameless) == ["INCONCLUSIVE"]
    assert traps.verdicts(frameless, stripped=False) == ["VERIFIED"]


@pytest.mark.parametrize("toolchain", ["gcc-x86_64", "gcc-arm64", "gcc-thumb"])
def test_a_call_in_a_landing_pad_is_not_refuted(compiled, toolchain):
    traps = compiled("traps.c", toolchain, "-O2", "-fexceptions")
    claims = traps.calls("cleans_up_on_exceptions", "clean_up"), traps.reachable("clean_up")
    assert "REFUTED" not in traps.verdicts(*claims)


def test_a_function_that_only_jumps_to_an_import_is_not_its_stub(compiled):
    traps = compiled("traps.c", "gcc-x86_64", "-O2", "-fno-plt")
    claims = traps.calls("main", "free"), traps.calls("wrapper", "free")
    assert traps.verdicts(*claims) == ["REFUTED", "VERIFIED"]


def test_an_element_of_an_indexed_array_is_not_refuted(compiled):
    traps = compiled("traps.c")
    claims = traps.references("indexes", "table"), traps.references("indexes", "table", 40)
    assert traps.verdicts(*claims) == ["VERIFIED", "INCONCLUSIVE"]


@pytest.mark.parametrize("flags", [[], ["-fno-pic", "-no-pie"]])
def test_a_constant_in_an_index_names_no_neighbour_and_hides_no_array(compiled, flags):
    biased = compiled("biased.c", "gcc-x86_64", "-O2", "-fno-toplevel-reorder", *flags)
    assert biased.at["scalar"] == biased.at["letters"] + 26 * 4
    *used, neighbour, unused = biased.verdicts(
        biased.references("by_year", "years"), biased.references("by_half", "halves"),
        biased.references("past_letters", "letters"), biased.references("past_letters", "scalar"),
        biased.references("only_scalar", "years"), stripped=False)
    assert "REFUTED" not in used and (neighbour, unused) == ("INCONCLUSIVE", "REFUTED")


@pytest.mark.parametrize("toolchain, flags", [
    ("clang-arm64", ["-mcmodel=large", "-fno-pic", "-no-pie"]), ("gcc-x86_64", ["-mcmodel=large"]),
    ("gcc-thumb", ["-fno-pic", "-no-pie"]), ("clang-x86", ["-fno-pic", "-no-pie"])])
def test_other_ways_of_forming_an_address_are_not_refuted(compiled, toolchain, flags):
    flow = compiled("flow.c", toolchain, "-O2", *flags)
    claims = flow.references("sorts", "called_back"), flow.reachable("called_back")
    assert "REFUTED" not in flow.verdicts(*claims, flow.calls("main", "sorts"))


def test_a_neighbours_calls_are_not_credited(compiled):
    bare = compiled(*BARE)
    assert bare.verdicts(
        bare.calls("gives_up_indirectly", "helper"), bare.calls("jumps_to_neighbour", "helper"),
        bare.calls("jumps_to_neighbour", "neighbour"), bare.function_at("neighbour"),
        bare.function_at("uncalled"), bare.reachable("uncalled"), bare.calls("gives_up_too", "helper"),
    ) == ["INCONCLUSIVE"] * 7


def test_data_that_reads_as_a_call_is_no_witness(compiled):
    bare = compiled(*BARE)
    claims = bare.calls("jumps_over_data", "helper"), bare.function_at("looks_like_a_call")
    assert "VERIFIED" not in bare.verdicts(*claims)


def test_a_jump_over_a_lock_prefix_leaves_nothing_open(compiled):
    bare = compiled(*BARE)
    assert bare.verdicts(bare.calls("skips_lock", "helper")) == ["REFUTED"]


def test_an_undecodable_instruction_is_listed_but_proves_nothing(compiled, reverify):
    bare = compiled(*BARE)
    start, after = bare.at["has_new_instruction"], bare.at["after_new_instruction"]
    assert f"{start:#x} {after - start} x86_64\n" in reverify("instructions", bare.built.stripped).stdout
    assert bare.verdicts(
        bare.calls("has_new_instruction", "helper"), bare.calls("has_new_instruction", "skips_lock"),
        bare.references("has_new_instruction", "buffer"),
    ) == ["VERIFIED", "INCONCLUSIVE", "INCONCLUSIVE"]


def test_code_found_in_a_gap_is_listed_but_no_witness(compiled, reverify):
    flow = compiled("flow.c", "gcc-thumb")
    assert f"{flow.at['never_called']:#x} 2 thumb\n" in reverify("instructions", flow.built.stripped).stdout
    results = flow.results(flow.function_at("never_called"), flow.calls("never_called", "puts"))
    assert all(each["verdict"] == "INCONCLUSIVE" and "guessing" in each["detail"] for each in results)


def test_a_call_of_an_absent_weak_symbol_makes_no_function(compiled):
    weak = compiled("weak_call.s", "clang-thumb", "-O2", "-nostdlib", static=True)
    assert "VERIFIED" not in weak.verdicts(weak.function_at("after_the_call"))
    assert weak.verdicts(weak.calls("_start", "helper")) == ["VERIFIED"]


def test_writable_code_refutes_nothing(compiled):
    bare = compiled(*BARE, "-Wl,-N,--no-warn-rwx-segments")
    claims = bare.calls("skips_lock", "helper"), bare.calls("_start", "skips_lock")
    assert bare.verdicts(*claims) == ["INCONCLUSIVE", "VERIFIED"]


def test_calls_go_through_interworking_veneers(compiled):
    mixed = compiled("interworking.s", "gcc-arm", "-O2", "-nostdlib", "-no-pie")
    claims = mixed.calls("_start", "in_thumb"), mixed.calls("in_thumb", "in_arm")
    assert mixed.verdicts(*claims, stripped=False) == ["VERIFIED"] * 2
    assert "REFUTED" not in mixed.verdicts(*claims)
