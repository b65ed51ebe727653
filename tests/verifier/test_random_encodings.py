"""Random bytes, as GNU's and LLVM's disassemblers read them. If we refute both of their readings, then our
own is wrong, and we would verify it. REVERIFY_ENCODINGS sets how many are tried."""

import os
import random
import re
import subprocess

import pytest

from tests.verifier.claims import FALSE, TRUE
from tests.verifier.listings import disassemble

COUNT = int(os.environ.get("REVERIFY_ENCODINGS", 2500))
BATCH = 5000
# With one of these in its mnemonic, a claim would be INCONCLUSIVE whatever the operands.
IDLE_PREFIXES = re.compile(r"\b(?:rex\S*|data16|addr(?:16|32)|[cdefgs]s|repn?[ze]?|xacquire|xrelease) +")
ARM_FEATURES = "--mattr=+fullfp16,+dotprod,+neon,+crypto"


def x86(chance, has_rex):
    prefixes = chance.choices(b"\x66\xf2\xf3\x66\xf2\xf3\x67\xf0\x2e\x3e\x64", k=chance.choice([0, 0, 0, 1, 1, 2, 3]))
    if has_rex and chance.random() < 0.4:
        prefixes.append(0x40 | chance.getrandbits(4))
    extension = chance.randrange(1, 4) | 0xE0
    escape = chance.choice([[], [], [], [0x0F], [0x0F], [0x0F], [0x0F, 0x38], [0x0F, 0x3A], [0xC5], [0xC4, extension],
                            [0x62, extension | 0x10, chance.getrandbits(8) | 0x7C, chance.getrandbits(8) & 0x6F]])
    code = bytes(prefixes if escape[:1] in ([], [0x0F]) else []) + bytes(escape) + chance.randbytes(16)
    return ".byte " + ",".join(map(str, code[:16]))


def thumb(chance):
    if chance.random() < 0.3:  # never an IT, which would govern the next ones
        return f".inst.n {chance.choice([chance.randrange(0xBF00), chance.randrange(0xC000, 0xE800)])}; nop"
    return f".inst.w {chance.randrange(0xE800, 0x10000) << 16 | chance.choice(range(0xBF00))}"


def arm(chance):
    return f".inst {chance.choice([0xE, 0xE, 0xF, 0x1]) << 28 | chance.getrandbits(28)}"


MACHINES = {
    # bytes for each, binutils, options of objdump, options of llvm-objdump, a line of assembly
    "x86": (16, "i686-linux-gnu-", ["-Mintel"], ["--x86-asm-syntax=intel"], lambda chance: x86(chance, False)),
    "x86_64": (16, "", ["-Mintel"], ["--x86-asm-syntax=intel"], lambda chance: x86(chance, True)),
    "arm": (4, "arm-linux-gnueabihf-", [], ["--triple=armv8.5a", ARM_FEATURES], arm),
    "thumb": (4, "arm-linux-gnueabihf-", [], ["--triple=thumbv8.5a", ARM_FEATURES], thumb),
    "arm64": (4, "aarch64-linux-gnu-", [], ["--mattr=+v8.7a,+sve2,+mte,+fullfp16,+crypto,+sme"],
              lambda chance: f".inst {chance.getrandbits(32)}"),
}


@pytest.mark.parametrize("arch", MACHINES)
def test_we_never_refute_both_gnu_and_llvm(report, tmp_path, arch):
    step, binutils, gnu_options, llvm_options, line_for = MACHINES[arch]
    chance = random.Random(1)
    # A symbol makes both start afresh, whatever they made of the bytes before it.
    source = "".join(f"s{number}: {line_for(chance)}\n" for number in range(COUNT))
    source = ".syntax unified; .arch armv8-a; .thumb\n" * (arch == "thumb") + source
    subprocess.run([f"{binutils}as", "-o", "code.o"], input=source, text=True, check=True, cwd=tmp_path)
    subprocess.run([f"{binutils}objcopy", "-Obinary", "code.o", "code"], check=True, cwd=tmp_path)
    gnu, llvm = ({line.va: line for line in disassemble(command, tmp_path / "code.o", plain=True)
                  if line.va % step == 0 and "bad)" not in line.mnemonic + line.operands}
                 for command in ([f"{binutils}objdump", *gnu_options], ["llvm-objdump", *llvm_options]))

    def judge(lines):
        claims = [line.claim(space="file", base=line.va, arch=arch, mnemonics=[IDLE_PREFIXES.sub("", line.mnemonic)])
                  for line in lines]
        return [result for at in range(0, len(claims), BATCH)
                for result in report("code", claims[at:at + BATCH])["results"]]

    both = sorted(gnu.keys() & llvm.keys())
    verdicts = [result["verdict"] for result in judge(gnu[va] for va in both)]
    assert verdicts.count(TRUE) > COUNT / 5
    refuted = [va for va, verdict in zip(both, verdicts) if verdict == FALSE]
    code = (tmp_path / "code").read_bytes()
    wrong = [f"{code[va:va + step].hex()} is {gnu[va].mnemonic} {gnu[va].operands}, but {result['detail'][:60]}"
             for va, result in zip(refuted, judge(llvm[va] for va in refuted)) if result["verdict"] == FALSE]
    assert not wrong, "\n".join(wrong)
