import pytest


def emulate(code, registers=None, **more):
    return {"kind": "emulate_result", "code": code, "expect_registers": registers, **more}


@pytest.mark.parametrize(
    "arch, code, registers",
    [
        ("x86_64", "48b88877665544332211c3", {"RAX": "0x1122334455667788", "eax": 0x55667788, "ah": 0x77}),
        ("x86_64", "41b9ffffffff", {"r9d": -1, "r9": 2**32 - 1, "rip": 0x1006, "rsp": 0x1FEF8}),
        ("x86", "b805000000405059", {"ecx": 6, "esp": 0x1FEFC}),
        ("arm", "0500a0e3000050e30100a003", {"r0": 5}),  # ends on a moveq that does not run
        ("thumb", "052005280cbf01210221", {"r1": 1, "pc": 0x100A}),  # ends inside an IT block
        ("arm64", "a00080d2c0035fd6", {"w0": 5}),
    ],
)
def test_registers_are_read_under_any_of_their_names(judge, arch, code, registers):
    result = judge(emulate(code, registers, arch=arch))
    assert (result["verdict"], result["tier"]) == ("VERIFIED", "TESTED"), result["detail"]
    assert result["weight"] == 0 and result["evidence"]["self_referential"]


def test_a_refutation_and_an_observation_give_the_real_values(judge):
    wrong, observed = judge(emulate("b805000000", {"rax": 6, "rbx": 0}), emulate("b805000000"))
    assert wrong["verdict"] == "REFUTED"
    assert wrong["evidence"]["mismatches"] == {"rax": {"expected": "0x6", "actual": "0x5"}}
    assert observed["verdict"] == "OBSERVED" and observed["evidence"]["registers"]["rax"] == "0x5"


def test_a_run_that_does_not_end_normally_decides_nothing(judge):
    endings = {
        ("x86_64", "ebfe"): "step limit",
        ("x86_64", "0f05"): "system call",
        ("x86", "cd80"): "system call",
        ("arm64", "010000d4"): "system call",
        ("arm", "000000ef"): "system call",
        ("x86_64", "f4"): "trapped",
        ("x86_64", "f7f1"): "trapped",
        ("x86_64", "8b00"): "unmapped",
        ("x86_64", "8b1d00000000"): "unmapped",  # the rest of the code's own page
        ("x86_64", "c605f9ffffff90"): "not writable",
        ("x86_64", "eb10"): "no code",
        ("x86_64", "b805"): "no code",  # cut short
        ("x86_64", "0f31"): "rdtsc",
        ("x86_64", "c5f1fec2"): "vpaddd",
        ("x86_64", "c4e270f5c2"): "bzhi",
        ("x86_64", "c4e273f5c2"): "pdep",
        ("x86_64", "0fb1d1"): "cmpxchg",
        ("x86_64", "f20f58c1"): "addsd",
        ("x86_64", "8cd8"): "ds",
        ("x86_64", "65488b042530000000"): "gs:",
        ("arm64", "40d03bd5"): "mrs",
    }
    zero = {"x86_64": "rsi", "x86": "esi", "arm": "r5", "arm64": "x5"}
    results = judge(*(emulate(code, {zero[arch]: 0}, arch=arch) for arch, code in endings))
    for (_, code), result in zip(endings, results):
        assert result["verdict"] == "INCONCLUSIVE", code
    assert {
        key: word for (key, word), result in zip(endings.items(), results) if word in result["detail"]
    } == endings


def test_the_step_limit_is_exact(judge):
    enough, short = judge(*(emulate("909090", {"rax": 0}, max_steps=steps) for steps in (3, 2)))
    assert (enough["verdict"], short["verdict"]) == ("VERIFIED", "INCONCLUSIVE")


def test_malformed_claims_say_what_is_wrong(judge):
    claims = {
        "no general register": emulate("90", {"r0": 0}),
        "fits 32 bits": emulate("90", {"eax": 2**32}),
        "fits 8 bits": emulate("90", {"al": -129}),
        "contradicts": emulate("90", {"rax": 0, "al": 1}),
        "undefined": emulate("90", {"eflags": 2}),
        "expect_registers": emulate("90", {}),
        "either": emulate("90", {"rax": 0}, offset=0),
        "multiple of 4": emulate("1f2003d5", {"x0": 0}, arch="arm64", base=0x1002),
        "addresses end": emulate("9090", {"eax": 0}, arch="x86", base=2**32 - 1),
        "'length' must": {"kind": "emulate_result", "offset": 0, "length": 2},
    }
    for words, result in zip(claims, judge(*claims.values())):
        assert result["verdict"] == "INCONCLUSIVE" and words in result["detail"], result["detail"]


def test_code_at_the_usual_place_of_the_stack_still_runs(judge):
    assert judge(emulate("6a0758c3", {"rax": 7}, base=0x1FEF0))["verdict"] == "VERIFIED"
    assert judge(emulate("6a0758c3", {"rax": 7}, base=0xDEAD0000))["verdict"] == "VERIFIED"


def test_only_what_the_code_computed_has_weight_and_only_once(judge):
    code = "b805000000ffc0ffc089c1c3"
    registers = ({"rbx": 0}, {"rsp": 0x1FF00})
    claim = {"kind": "emulate_result", "offset": 0}
    for untouched in registers:
        assert judge({**claim, "expect_registers": untouched}, target=code)["weight"] == 0
    first, again = judge(
        {**claim, "expect_registers": {"rax": 7}}, {**claim, "expect_registers": {"al": "7"}}, target=code
    )
    assert (first["weight"], again["verdict"], again["weight"]) == (1, "VERIFIED", 0)


def test_a_register_that_depends_on_the_canary_decides_nothing(judge):
    load = "64488b042528000000"
    observed, *results = judge(
        emulate(load + "c3"),
        emulate(load + "c3", {"rax": "0x910a2dec89025cc1"}),
        emulate(load + "c3", {"rax": 0}),
        emulate(load + "4885c00f95c3c3", {"bl": 1}),
        emulate("65a114000000c3", {"eax": 0}, arch="x86"),
        emulate(load + "b307c3", {"rbx": 7}),
    )
    assert observed["evidence"]["registers"]["rax"] is None and "rax=unknown" in observed["detail"]
    assert [result["verdict"] for result in results] == 4 * ["INCONCLUSIVE"] + ["VERIFIED"]


MADE_UP = """
extern long __stack_chk_guard;
long guard(void) { return __stack_chk_guard; }
void *frame(void) { return __builtin_frame_address(0); }
void *caller(void) { return __builtin_return_address(0); }
long seven(void) { volatile char room[32]; room[1] = 7; return room[1]; }
"""


@pytest.mark.parametrize("compiler, register", [("gcc", "rax"), ("aarch64-linux-gnu-gcc", "x0")])
def test_what_we_lend_a_binary_decides_nothing(judge, compile_c, compiler, register):
    binary, at = compile_c(MADE_UP, "-shared", "-fPIC", "-O1", "-fstack-protector-strong", compiler=compiler)
    claims = [
        {"kind": "emulate_result", **at(name), "expect_registers": {register: 7}}
        for name in ("guard", "frame", "caller", "seven")
    ]
    *made_up, computed = judge(*claims, target=binary)
    assert all(result["verdict"] == "INCONCLUSIVE" and "made up" in result["detail"] for result in made_up)
    assert computed["verdict"] == "VERIFIED"
