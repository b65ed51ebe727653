"""`equiv --lang pyc` and `bytecode_equiv`, on the Python that runs these tests."""

import importlib.util
import json
import marshal
import sys

import pytest

from benchmarks.equiv.bytecode import Library, try_foreign, try_layout, try_mutants

HEADER = importlib.util.MAGIC_NUMBER + bytes(12)
SOURCE = '''"""A module."""
def outer(free):
    def f(a, /, b, *, c):
        """Adds."""
        cell = a
        assert b
        try:
            return len(b) + 1 + 0.0 + free, lambda: cell
        except KeyError:
            return c in {"x", "y", "z"}
    return f
class Shape:
    def area(self): return self.width * 2
    def name(self): return "shape"
'''


def compiled(source=SOURCE, optimize=0):
    return compile(source, "/elsewhere/module.py", "exec", optimize=optimize)


def changed(code, change):
    """`code` with `change` applied to the function f."""
    if code.co_name == "f":
        return code.replace(**change(code))
    constants = [changed(c, change) if hasattr(c, "co_code") else c for c in code.co_consts]
    return code.replace(co_consts=tuple(constants))


def with_constant(old, new):
    return lambda f: {"co_consts": tuple(new if repr(c) == repr(old) else c for c in f.co_consts)}


@pytest.fixture
def prove(reverify, tmp_path):
    """Needs no opt-in, so none is given."""

    def run(code, source=SOURCE, *flags, status, header=HEADER, env=None):
        data = code if isinstance(code, bytes) else marshal.dumps(code)
        (tmp_path / "module.pyc").write_bytes(header + data)
        (tmp_path / "module.py").write_text(source)
        done = reverify("equiv", "module.pyc", "module.py", "--json", *flags, status=status, env=env)
        return json.loads(done.stdout)

    return run


PROBES = [
    ("co_argcount", lambda f: {"co_argcount": 1, "co_kwonlyargcount": 2}),
    ("co_posonlyargcount", lambda f: {"co_posonlyargcount": 0}),
    ("co_kwonlyargcount", lambda f: {"co_kwonlyargcount": 0}),
    ("co_flags", lambda f: {"co_flags": f.co_flags | 0x20}),
    ("co_stacksize", lambda f: {"co_stacksize": f.co_stacksize - 1}),
    ("co_code", lambda f: {"co_code": f.co_code[:-2] + b"\x53\x00"}),
    ("co_names", lambda f: {"co_names": tuple(name.replace("len", "sum") for name in f.co_names)}),
    ("co_localsplusnames", lambda f: {"co_varnames": ("a", "other", "c")}),
    ("co_localsplusnames", lambda f: {"co_freevars": ("other",)}),
    ("co_localsplusnames", lambda f: {"co_cellvars": ("other",)}),
    ("co_localspluskinds", lambda f: {"co_cellvars": (), "co_freevars": ("cell", "free")}),
    ("co_exceptiontable", lambda f: {"co_exceptiontable": b""}),
    ("co_qualname", lambda f: {"co_qualname": "other"}),
    ("the code of 'g' in the .pyc", lambda f: {"co_name": "g"}),
    ("'Subtracts.' in the .pyc and 'Adds.'", with_constant("Adds.", "Subtracts.")),
    ("b'Adds.' in the .pyc", with_constant("Adds.", b"Adds.")),
    ("True in the .pyc and 1 in", with_constant(1, True)),
    ("1.0 in the .pyc and 1 in", with_constant(1, 1.0)),
    ("-0.0 in the .pyc and 0.0 in", with_constant(0.0, -0.0)),
    ("('x', 'y', 'z') in the .pyc", lambda f: {
        "co_consts": tuple(("x", "y", "z") if isinstance(c, frozenset) else c for c in f.co_consts)}),
]


@pytest.mark.parametrize("difference, change", PROBES, ids=[name for name, _ in PROBES])
def test_each_field_is_compared(prove, difference, change):
    report = prove(changed(compiled(), change), status=3)
    assert report["verdict"] == "INCONCLUSIVE" and difference in report["detail"]


def test_the_file_name_and_the_lines_do_not_count(prove):
    code = changed(compiled(), lambda f: {"co_firstlineno": 900, "co_linetable": b"", "co_filename": "x"})
    assert prove(code, "# decompiled\n\n" + SOURCE, status=0)["tier"] == "PROVEN"


def test_the_order_of_a_set_does_not_count(prove):
    data = marshal.dumps(compiled(), 3)
    x, z = (marshal.dumps(letter, 3)[1:] for letter in "xz")
    assert data.count(x) == data.count(z) == 1
    prove(data.replace(x, b"\0swap\0").replace(z, x).replace(b"\0swap\0", z), status=0)


def test_bytes_that_the_interpreter_would_tidy_away_are_compared(prove):
    code = compiled("x = a.b")
    at = code.co_code.index(bytes(8))  # an inline cache
    dirty = marshal.dumps(code).replace(code.co_code, code.co_code[:at + 3] + b"\7" + code.co_code[at + 4:])
    assert marshal.loads(dirty).co_code == code.co_code
    assert "co_code" in prove(dirty, "x = a.b", status=3)["detail"]


@pytest.mark.parametrize("level, lost", [(0, []), (1, ["asserts"]), (2, ["asserts", "docstrings"])])
def test_finds_the_optimisation_level_and_says_what_it_hides(prove, level, lost):
    evidence = prove(compiled(optimize=level), status=0)["evidence"]
    assert evidence["optimization"] == level
    assert [caveat.split()[0] for caveat in evidence["not_certified"]] == lost


def test_a_claim_proven_without_its_asserts_says_so(judge, tmp_path):
    (tmp_path / "a.pyc").write_bytes(HEADER + marshal.dumps(compile("x = 1", "a.py", "exec")))
    results = judge(*({"kind": "bytecode_equiv", "source": text} for text in ("x = 1", "x = 1; assert 0")),
                    target="a.pyc")
    assert [(result["verdict"], result["statement"].partition("compiles to")[2]) for result in results] == [
        ("VERIFIED", ""), ("VERIFIED", " with -O")]


def test_one_wrong_function_does_not_hide_the_others(prove):
    wrong = SOURCE.replace("* 2", "* 3")
    rows = prove(compiled(), wrong, status=3)["evidence"]["functions"]
    assert [row["name"] for row in rows if not row["matches"]] == ["Shape.area"] and len(rows) == 7
    assert "defaults" in prove(compiled(), wrong, "--function=Shape.name", status=0)["detail"]
    prove(compiled(), wrong, "--function=Shape", status=3)
    prove(compiled(), wrong, "--function=<module>", status=3)
    assert "no function 'Shape.nam'" in prove(compiled(), wrong, "--function=Shape.nam", status=3)["detail"]


def test_tries_other_layouts_of_the_same_tree(prove):
    tall = "def f(x):\n    while True:\n        pass\n        x = x(\n            1)\n"
    flat = "def f(x):\n    while True: pass; x = x(1)\n"
    assert compiled(tall).co_consts[0].co_code != compiled(flat).co_consts[0].co_code
    for original, candidate in ((tall, flat), (flat, tall)):
        assert prove(compiled(original), candidate, status=0)["evidence"]["relaid"]


def test_nothing_is_run_so_no_sandbox_is_needed(prove, tmp_path):
    source = f"open({str(tmp_path / 'ran')!r}, 'w')"
    prove(compiled(source), source, "--python", sys.executable, status=0, env={"PATH": str(tmp_path)})
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("magic, cause", [
    (3531, "needs CPython 3.12"), (3413, "from Python 3.8"), (62211, "not one of CPython"),
])
def test_names_the_version_that_is_needed(prove, magic, cause):
    header = magic.to_bytes(2, "little") + HEADER[2:]
    assert cause in prove(compiled(), SOURCE, "--python", sys.executable, header=header, status=3)["detail"]


def test_damaged_input_is_undecided(prove):
    data = marshal.dumps(compiled())
    assert "damaged" in prove(data[:-9], status=3)["detail"]
    assert "damaged" in prove(data + b"N", status=3)["detail"]
    assert "not a .pyc" in prove(data, header=b"", status=3)["detail"]
    assert "SyntaxError" in prove(data, "def f(:", status=3)["detail"]


def test_as_a_claim(judge, tmp_path):
    (tmp_path / "module.pyc").write_bytes(HEADER + marshal.dumps(compiled()))
    sources = (SOURCE, "# again\n" + SOURCE, SOURCE.replace("shape", "form"))
    right, repeated, wrong = judge(*({"kind": "bytecode_equiv", "source": source} for source in sources),
                                   target="module.pyc", env={})
    assert (right["verdict"], right["tier"], right["weight"]) == ("VERIFIED", "PROVEN", 1)
    assert (repeated["verdict"], repeated["weight"]) == ("VERIFIED", 0)
    assert wrong["verdict"] == "INCONCLUSIVE" and "Shape.name" in wrong["detail"]


def test_a_sample_of_the_standard_library(tmp_path):
    mutated = try_mutants(Library(sys.executable, tmp_path), wanted=30, per_module=10)
    assert mutated["survivors"] == [] and mutated["survived"]["trials"] >= 30
    for part in (try_layout, try_foreign):
        result = part(Library(sys.executable, tmp_path, every=70))
        assert result["details"] == {} and result["rejected"]["trials"] >= 5
