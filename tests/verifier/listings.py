"""Instructions as other disassemblers write them."""

import re
import subprocess
from dataclasses import dataclass

PREFIX = r"rep\w*|lock|bnd|notrack|xacquire|xrelease|data16|addr16|addr32|[cdefgs]s|rex\S*"
PREFIXES = re.compile(rf"((?:(?:{PREFIX}) +)*\S+)\s*(.*)")


@dataclass(frozen=True)
class Line:
    va: int
    mnemonic: str
    operands: str

    def claim(self, **changes):
        return {"kind": "instructions", "offset": self.va, "space": "va", "mnemonics": [self.mnemonic],
                "operands": [self.operands], **changes}


def disassemble(command, path, plain=False):
    """With `plain`, comments and symbol names are dropped and bare hex targets get their 0x."""
    text = subprocess.run([*command, "-d", "--no-show-raw-insn", path], check=True, capture_output=True,
                          text=True).stdout
    lines = []
    for address, rest in re.findall(r"^ *([0-9a-f]+):[ \t]+(\S.*)$", text, re.MULTILINE):
        rest = re.split(r"\s(?:#\s|@\s|//|;)", rest)[0].strip()
        if rest.startswith((".", "(bad)", "<", "@")) or re.match(r"[0-9a-f]{2}\s+[0-9a-f]{2}\s", rest):
            continue
        mnemonic, operands = PREFIXES.match(rest).groups()
        if plain:
            operands = re.sub(r"(?:0x)?\b([0-9a-f]+) <.*>$", r"0x\1", operands)
        lines.append(Line(int(address, 16), mnemonic, operands))
    return lines
