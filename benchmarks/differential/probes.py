"""Claims at the edges of the contract, which the confusion matrix does not generate."""

from pathlib import Path

from benchmarks.common.product import Json

# push rbp; mov rbp, rsp; je +2; and rsp, -16; ret; then ff four times, aa three times, and text.
RAW = bytes.fromhex("554889e5 7402 4883e4f0 c3 ffffffff aaaaaa") + b"Hello\0" + "wide".encode("utf-16le")
PROGRAM = Path("/usr/bin/ls")


def _code(mnemonics: object, **params: object) -> Json:
    return {"kind": "instructions", "offset": 0, "mnemonics": mnemonics, **params}


_TRUE = {"kind": "bytes_at", "offset": 0, "expected": "55"}
_FALSE = {"kind": "bytes_at", "offset": 0, "expected": "56"}

ABOUT_RAW: list[Json] = [
    {**_TRUE, "expectd": "00"},
    {**_TRUE, "length": 4},
    {**_TRUE, "expected": ""},
    {**_TRUE, "expected": "0x55 0x48"},
    {**_TRUE, "offset": -1},
    {**_TRUE, "offset": 0.5},
    {**_TRUE, "offset": len(RAW) - 1, "expected": "0000"},
    {**_TRUE, "space": "va"},
    {"kind": "u16_at", "offset": 0, "expected": 0x14855},
    {"kind": "u32_at", "offset": 11, "expected": -1},
    {"kind": "u16_at", "offset": 0, "expected": 0x5548, "endian": "big"},
    {"kind": "u16_at", "offset": 0, "expected": 0x4855, "endian": "middle"},
    {"kind": "pattern_present", "pattern": "?? ??"},
    {"kind": "pattern_present", "pattern": "55??89"},
    {"kind": "pattern_present", "pattern": "5? 48"},
    {"kind": "pattern_present", "pattern": "aa aa", "count": 2},
    {"kind": "pattern_present", "pattern": "de ad", "count": 0},
    {"kind": "pattern_present", "pattern": "55 48", "offset": 0, "count": 2},
    {"kind": "string_present", "value": ""},
    {"kind": "string_present", "value": "wide", "encoding": "utf-16le"},
    {"kind": "string_present", "value": "wide", "encoding": "utf-16"},
    {"kind": "string_present", "value": "Hello", "encoding": "cp1252"},
    {"kind": "string_present", "value": "Hello", "offset": 999},
    {"kind": "instructions", "offset": 0},
    _code([]),
    _code("push"),
    _code(["push rbp"]),
    _code(["push", "mov"], operands=["rbp"]),
    _code(["push", "mov", "jz"]),
    _code(["push", "mov", "je", "and"], operands=[None, None, None, "rsp, -16"]),
    _code(["pushq"]),
    _code(["push"], length=2),
    _code(["push"], length=4),
    _code(["push"], mode="fuzzy"),
    _code(["push", "ret"], mode="contains", operands=["rbx", None]),
    _code(["nop"], offset=11),
    {"kind": "section_present", "name": ".text"},
    {**_FALSE, "id": "false"},
    {**_TRUE, "id": "near", "depends_on": ["false"]},
    {**_TRUE, "depends_on": ["near"]},
    {**_FALSE, "depends_on": ["false"]},
    {**_TRUE, "depends_on": ["nobody"]},
    {**_TRUE, "id": "loop", "depends_on": ["loop"]},
    {**_TRUE, "id": "far", "offset": 999},
    {**_TRUE, "depends_on": ["far"]},
]

ABOUT_PROGRAM: list[Json] = [
    {"kind": "import_present", "function": "malloc", "lib": "libselinux.so.1"},
    {"kind": "import_present", "function": "__gmon_start__", "lib": "libc.so.6"},
    {"kind": "import_present", "function": "stdout"},
    {"kind": "import_present", "lib": "libc"},
    {"kind": "import_present", "lib": "LIBC.SO.6"},
    {"kind": "export_present", "name": "stdout"},
    {"kind": "section_present", "name": ""},
    {"kind": "bytes_at", "offset": 0, "expected": "7f454c46", "space": "va"},
    {"kind": "instructions", "offset": 0, "mnemonics": ["jg"], "arch": "x86"},
]
