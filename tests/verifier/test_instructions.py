"""The kind `instructions`, and the guards around capstone."""

import dataclasses

import pytest

from benchmarks.corpus.build import PROGRAMS, build
from benchmarks.corpus.toolchains import TOOLCHAINS
from tests.verifier.claims import FALSE, OBSERVED, TRUE, UNDECIDED, claim, code
from tests.verifier.listings import disassemble

PROLOGUE = "55 4889e5 4883e4f0 488b45f8 7402 e800000000 c3"


def test_exact_and_contains(expect):
    results = expect(PROLOGUE, [
        (FALSE, code("push; sub")),
        (OBSERVED, claim("instructions", offset=0, length=4)),
        (TRUE, code("push rbp; mov rbp, rsp; and")),
        (TRUE, code("push; mov", length=4)),
        (FALSE, code("push rbx; mov rbp, rsp")),
        (FALSE, code("mov; push")),
        (FALSE, code("push", length=4)),
        (FALSE, code("push; mov", length=1)),
        (UNDECIDED, code("push", length=2)),
        (UNDECIDED, code("ret; nop", offset=19)),
        (TRUE, code("push; mov rax, [rbp-8]; ret", mode="contains")),
        (FALSE, code("ret; push", mode="contains")),
        (FALSE, code("push; push", mode="contains")),
        (FALSE, code("and rbp, rsp", mode="contains")),
        (FALSE, code("push; ret", mode="contains", length=8)),
        (UNDECIDED, claim("instructions", offset=0, mnemonics=["push", "mov"], operands=["rbp"])),
        (UNDECIDED, claim("instructions", offset=0, mnemonics=["push"], operands=[5])),
        (UNDECIDED, claim("instructions", offset=0, operands=["rbp"])),
        (UNDECIDED, claim("instructions", offset=0, mnemonics=["push rbp"])),
    ])
    assert results[0]["evidence"]["actual_mnemonics"][:3] == ["push", "mov", "and"]
    assert results[1]["evidence"]["actual_operands"] == ["rbp", "rbp, rsp"]


SPELLINGS = [
    # arch, bytes, true, false, neither
    ("x86_64", "4883e4f0", ["AND RSP,-16", "and rsp, -10h"], ["and rsp, 16", "and esp, -16"],
     ["and rsp, 0xf0", "and $-16, %rsp", "andq"]),
    ("x86_64", "b8ffffffff", ["mov eax, -1"], ["mov eax, -2", "mov rax, -1"],
     ["mov eax, 0x1ffffffff", "movabs"]),
    ("x86_64", "48c7c0ff000000", ["mov rax, 255"], ["mov rax, 0x1000000ff"], ["mov rax, -1"]),
    ("x86_64", "488b44d810", ["mov rax, QWORD PTR [rax+8*rbx+16]", "mov rax,[rax+rbx*8+0x10]"],
     ["mov rax, [rax+rbx*4+16]", "mov rax, [rax+rbx*8-16]", "mov rax, dword ptr [rax+rbx*8+16]",
      "mov rax, [rax+rbx*8]", "mov rax, fs:[rax+rbx*8+16]", "mov [rax+rbx*8+16], rax"], ["mov rax, table"]),
    ("x86_64", "7402", ["jz"], ["jne", "jnz", "jmp"], ["je 0x4"]),
    ("x86_64", "f00fb10a", ["lock_cmpxchg"], ["lock_xadd"], ["cmpxchg"]),
    ("x86_64", "0fb10a", ["cmpxchg"], ["lock_cmpxchg"], []),
    ("x86_64", "48b80100000002000000", ["movabs", "mov rax, 0x200000001"], ["mov rax, 1"], []),
    ("x86_64", "6690", ["nop", "xchg ax, ax"], ["mov"], []),
    ("x86_64", "88642653", ["mov [rsi+0x53], ah", "mov [rsi+riz*1+0x53], ah"], ["mov [rsi+rax+0x53], ah"], []),
    ("x86_64", "203ca1", ["and [rcx], bh", "and [rcx+riz*4], bh", "and [rcx+4*riz], bh"], ["and [rcx*4], bh"], []),
    ("x86_64", "66666664488b042500000000", ["mov rax, fs:[0]"], ["mov ax, fs:[0]"], []),
    ("x86_64", "666648e800000000", ["call 0x1008"], ["jmp"], []),
    ("x86_64", "660f2f23", ["comisd xmm4, qword ptr [rbx]"], [], ["comisd xmm4, xmmword ptr [rbx]"]),
    ("x86_64", "0f2f36", ["comiss xmm6, dword ptr [rsi]"], [], ["comiss xmm6, xmmword ptr [rsi]"]),
    ("x86_64", "9b", ["wait", "fwait"], ["nop"], []),
    ("x86", "55", ["push ebp"], ["push rbp"], []),
    ("arm64", "2000a0d2", ["mov x0, #0x10000", "movz x0, #1, lsl #16"], ["mov x0, #1", "movk", "movn"], []),
    ("arm64", "00008012", ["mov w0, #-1", "mov w0, 0xffffffff", "movn w0, #0"], ["mov w0, #0"], []),
    ("arm64", "e00300b2", ["mov x0, #0x100000001"], ["mov x0, #1"], []),
    ("arm64", "42000054", ["b.hs", "b.cs"], ["b.lo", "b.cc", "b"], []),
    ("arm64", "fd7bbfa9", ["stp fp, lr, [sp, -16]!"], ["stp x29, x30, [sp, #-16]"], []),
    ("arm", "f0482de9", ["push {r4-r7, r11, r14}"], ["push {r4-r7, lr}", "pop"], ["stmfd"]),
    ("arm", "0100b0e0", ["adcs"], ["adc", "adhs"], []),
    ("thumb", "0120", ["movs r0, #1", "movs.n"], ["mov", "movs.w", "moveq"], []),
]


@pytest.mark.parametrize("arch, encoding, true, false, neither", SPELLINGS)
def test_spellings(expect, arch, encoding, true, false, neither):
    expect(encoding, [(verdict, code(text, arch=arch))
                      for verdict, texts in ((TRUE, true), (FALSE, false), (UNDECIDED, neither))
                      for text in texts])


def test_a_branch_target_counts_from_the_base(expect):
    expect("7402", [(TRUE, code("je 0x404", base=0x400)), (FALSE, code("je 0x405", base=0x400)),
                    (TRUE, code("je 0x1004"))])


@pytest.mark.parametrize("arch, encoding, real, misread", [
    ("x86_64", "62e1f520ef4c17fe", "vpxorq ymm17, ymm17, [rdi+rdx-0x40]",
     "vpxorq ymm17, ymm17, [rdi+xmm2-0x40]"),
    ("x86_64", "f3480faee8", "incsspq", "lfence"),
    ("x86_64", "f3480f1ec8", "rdsspq", "nop"),
    ("x86_64", "f30fc7f8", "rdpid", "rdseed"),
    ("x86_64", "3effe0", "notrack_jmp", "call"),
    ("x86_64", "c5fb93c0", "kmovd", "nop"),
    ("x86_64", "6330", "movsxd esi, [rax]", "movsxd rsi, [rax]"),
    ("x86_64", "f3640f1122", "movss fs:[rdx], xmm4", "movups fs:[rdx], xmm4"),
    ("x86_64", "66f25f", "pop di", "pop rdi"),
    ("x86_64", "662e99", "cwd", "cdq"),
    ("x86_64", "f3480f7ef7", "movq xmm6, xmm7", "movd rdi, mm6"),
    ("x86_64", "ff1a", "lcall [rdx]", "call [rdx]"),
    ("x86_64", "670fb94002", "ud1 eax, [eax+2]", "ud2b"),
    ("arm", "1c8918ed", "vldr.16 s16, [r8, #-56]", "ldc p9, c8, [r8, #-0x70]"),
    ("thumb", "0447", "bxns r0", "bx r0"),
    ("arm64", "cf929df9", "prfm #15, [x22, #15136]", "prfm , [x22, #15136]"),
    ("arm64", "3f2303d5", "paciasp", "nop"),
    ("arm64", "5f2403d5", "bti", "nop"),
    ("arm64", "ff0b5fd6", "retaa", "ret"),
    ("arm64", "410020b8", "ldadd", "ldr"),
])
def test_what_capstone_misreads_is_never_decided_wrongly(report, arch, encoding, real, misread):
    true, false = report(encoding, [code(real, arch=arch), code(misread, arch=arch)])["results"]
    assert true["verdict"] != FALSE and false["verdict"] != TRUE


def test_a_failed_decode_refutes_nothing(expect):
    expect("90 06 90", [(UNDECIDED, code("nop; nop")), (UNDECIDED, code("ret", mode="contains")),
                        (UNDECIDED, claim("instructions", offset=1)), (FALSE, code("ret; nop"))])


def test_an_it_block_governs_only_its_own_instructions(expect):
    expect("0cbf 0120 0020 0220", [
        (TRUE, code("ite eq; moveq; movne; movs", arch="thumb")),
        (UNDECIDED, code("movs", offset=2, arch="thumb")),
        (UNDECIDED, code("movne", offset=4, arch="thumb")),
        (TRUE, code("movs", offset=6, arch="thumb")),
    ])


@pytest.mark.parametrize("name, own, others", [
    ("elf-x86", "x86", ["x86_64"]),
    ("elf-thumb", "thumb", ["arm", "x86_64"]),
    ("elf-arm", "arm", ["thumb", "arm64"]),
    ("elf-arm64-be", "arm64", ["arm"]),
    ("pe-thumb", "thumb", ["arm"]),
    ("pe-x86_64", "x86_64", ["x86"]),
    ("macho-arm64", "arm64", ["x86_64"]),
])
def test_arch_follows_the_binary(report, expect, sample, name, own, others):
    path = sample(name)
    exported = report(path, [claim("export_present", name="sample_add")])["results"][0]
    va = int(exported["evidence"]["export"]["va"], 16)
    triple = ["--triple=thumbv7"] if name == "pe-thumb" else []
    listing = disassemble(["llvm-objdump", "--x86-asm-syntax=intel", *triple], path)
    first = next(line for line in listing if line.va == va)
    results = expect(path, [(TRUE, first.claim(operands=None)), (TRUE, first.claim(operands=None, arch=own)),
                            *((UNDECIDED, first.claim(arch=other)) for other in others)])
    assert results[0]["evidence"]["arch"] == own


def test_another_machine_is_not_decoded_as_x86(expect, sample):
    expect(sample("elf-powerpc"), [(UNDECIDED, code("jg")), (UNDECIDED, code("jg", arch="x86_64"))])


@pytest.mark.parametrize("toolchain", ["gcc-x86_64", "gcc-x86", "gcc-arm64", "gcc-arm", "gcc-thumb"])
def test_what_objdump_lists_is_never_refuted(report, toolchain):
    tools = TOOLCHAINS[toolchain]
    path = build([PROGRAMS / "arithmetic.c"], tools).path
    syntax = ["-Mintel"] if "x86" in toolchain else []
    lines = disassemble([tools.tool("objdump"), *syntax], path, plain=True)
    summary = report(path, [line.claim() for line in lines])
    assert [result["statement"] for result in summary["results"] if result["verdict"] == FALSE] == []
    assert summary["verified"] > 0.85 * len(lines) > 100

    shifted = [dataclasses.replace(line, va=other.va) for line, other in zip(lines, lines[1:])
               if line.mnemonic.split(".")[0] != other.mnemonic.split(".")[0]]
    assert report(path, [line.claim() for line in shifted])["verified"] == 0


@pytest.mark.parametrize("toolchain", ["gcc-arm", "gcc-thumb"])
def test_a_stripped_arm_program_is_decoded_in_the_right_mode(report, toolchain):
    """Either program mixes both modes, since the start-up code and the import stubs have their own."""
    built = build([PROGRAMS / "arithmetic.c"], TOOLCHAINS[toolchain])
    claims = [line.claim() for line in disassemble([built.toolchain.tool("objdump")], built.path, plain=True)]
    known, guessed = (report(path, claims) for path in (built.path, built.stripped))
    modes = {(one["evidence"].get("arch"), other["evidence"]["arch"])
             for one, other in zip(known["results"], guessed["results"]) if "arch" in other["evidence"]}
    assert modes == {("arm", "arm"), ("thumb", "thumb")}
    assert guessed["refuted"] == 0 and guessed["verified"] > 80  # most of the program is never called
