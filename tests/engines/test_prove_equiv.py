import ctypes
import json
import random

import pytest


def equal(a, b, **more):
    return {"kind": "prove_equiv", "a": a, "b": b, **more}


def test_an_identity_is_proven_and_a_rare_difference_is_found(judge):
    proven, refuted = judge(
        equal("(x0 ^ x1) + 2 * (x0 & x1)", "x0 + x1"),
        {"kind": "prove_equiv", "expr": "x0 * 3 == 0x123456789", "candidate": "0"},
    )
    assert (proven["verdict"], proven["tier"]) == ("VERIFIED", "PROVEN") and proven["weight"] > 0
    assert proven["statement"].endswith(" at 64 bits, unsigned")
    assert refuted["verdict"] == "REFUTED"
    assert int(refuted["evidence"]["counterexample"]["x0"], 16) * 3 % 2**64 == 0x123456789


def test_the_width_decides(judge):
    results = judge(*(equal("x0 * 128 * 2", "0", bits=bits) for bits in (8, 9)))
    assert [result["verdict"] for result in results] == ["VERIFIED", "REFUTED"]


def test_division_by_zero_is_never_given_a_value(judge):
    results = judge(
        equal("x0 / 0", "~0", bits=8),
        equal("x0 / x0", "1", bits=8),
        equal("x0 % x1", "x0", bits=8),
        equal("x1 ? x0 % x1 : 0", "x1 && x0 ? x0 - x0 / x1 * x1 : 0", bits=4),
    )
    assert [result["verdict"] for result in results] == [
        "INCONCLUSIVE",
        "INCONCLUSIVE",
        "REFUTED",
        "VERIFIED",
    ]
    assert results[1]["evidence"]["undefined_for"] == {"x0": "0x0"}


@pytest.mark.release
def test_what_the_solver_cannot_finish_is_undecided(judge):
    result = judge(equal("x0 * x1", "(x0 & x1) * (x0 | x1) + (x0 & ~x1) * (~x0 & x1)"))
    assert result["verdict"] == "INCONCLUSIVE" and "work limit" in result["detail"]


def test_tautologies_and_repeats_weigh_nothing(judge):
    results = judge(
        equal("x0+1", "(x0) + 0x1"), equal("1 + 1", "2"), equal("x0 * 2", "x0 << 1"), equal("x0<<1", "x0*2")
    )
    assert {result["verdict"] for result in results} == {"VERIFIED"}
    assert [result["weight"] > 0 for result in results] == [False, False, True, False]


def test_proofs_do_not_ground_a_report(reverify):
    claims = json.dumps([equal("x0 + 0", "x0"), equal("x0 * 1", "x0")])
    report = json.loads(reverify("verify", "/bin/sh", "--claims-file", "-", "--json", input=claims).stdout)
    assert (report["verified"], report["information"], report["grounded"]) == (2, 0, False)


def random_expression(rng, depth):
    """Mostly without parentheses, so that precedence matters. `ONE` makes a truth value unsigned in C."""
    if depth == 0:
        return rng.choice(["x0", "x1", "~x2", "- x1", f"{rng.getrandbits(rng.choice([3, 64]))}ull"])
    left, right = (random_expression(rng, rng.randrange(depth)) for _ in range(2))
    return rng.choice(
        [
            f"{left} {rng.choice('+ - * & | ^'.split())} {right}",
            f"{left} {rng.choice('+ - * & | ^'.split())} {right}",
            f"{left} {rng.choice('/%')} (({right}) | 1)",
            f"({left} {rng.choice(['<<', '>>'])} 3 + 2 * 4 & {right})",
            f"({left} {rng.choice('< <= > >= == != && ||'.split())} {right}) * 1ull",
            f"(!({left}) ? {right} : x0 & 1 ? x1 : x2)",
        ]
    )


def test_the_evaluator_and_the_solver_read_expressions_as_a_c_compiler_does(judge, compile_c):
    rng = random.Random(5)
    expressions = [random_expression(rng, 4) for _ in range(40)]
    source = "typedef unsigned long long u;\n" + "\n".join(
        f"u f{index}(u x0, u x1, u x2) {{ return {text}; }}" for index, text in enumerate(expressions)
    )
    native = ctypes.CDLL(str(compile_c(source, "-shared", "-w")[0]))
    claims = []
    for index, text in enumerate(expressions):
        values = [rng.getrandbits(rng.choice([2, 64])) for _ in range(3)]
        function = native[f"f{index}"]
        function.restype = ctypes.c_uint64
        for number, value in enumerate(values):
            text = text.replace(f"x{number}", str(value))
        claims.append(equal(text, str(function(*map(ctypes.c_uint64, values)))))
    assert [result["detail"] for result in judge(*claims) if result["verdict"] != "VERIFIED"] == []


def test_a_suffix_that_would_widen_in_c_is_not_dropped(judge):
    results = judge(
        equal("x0 * 0xCCCCCCCDull >> 35", "0", bits=32),
        equal("x0 * 0xCCCCCCCDul >> 35", "x0 / 10", bits=32),
        equal("x0 * 2u", "x0 + x0", bits=32),
        equal("x0 * 2ull", "x0 + x0"),
    )
    assert [result["verdict"] for result in results] == ["INCONCLUSIVE"] * 2 + ["VERIFIED"] * 2
