import json
import subprocess
from pathlib import Path

import pytest

from benchmarks.corpus.build import PROGRAMS, build
from benchmarks.corpus.toolchains import TOOLCHAINS

SAMPLES = Path(__file__).with_name("samples")


class Binary:
    """A compiled sample. Claims name addresses by the symbols of the twin that was not stripped."""

    def __init__(self, built, reverify):
        self.built, self.reverify = built, reverify
        lines = subprocess.check_output(["llvm-nm", "--defined-only", built.path], text=True).splitlines()
        thumb_bit = built.toolchain.arch in ("arm", "thumb")
        self.at = {line.split()[2]: int(line.split()[0], 16) & ~thumb_bit for line in lines}

    def results(self, *claims, stripped=True):
        path = self.built.stripped if stripped else self.built.path
        done = self.reverify("verify", path, "--claims-file", "-", "--json",
                             input=json.dumps([{"space": "va", **claim} for claim in claims]))
        return json.loads(done.stdout)["results"]

    def verdicts(self, *claims, stripped=True):
        return [result["verdict"] for result in self.results(*claims, stripped=stripped)]

    def function_at(self, symbol, plus=0):
        return {"kind": "function_at", "offset": self.at[symbol] + plus}

    def calls(self, caller, callee):
        return {"kind": "calls", "from": self.at[caller], "to": self.at.get(callee, callee)}

    def references(self, user, symbol, plus=0):
        claim = {"kind": "references", "to": self.at[symbol] + plus}
        return {**claim, "from": self.at[user]} if user else claim

    def reachable(self, symbol):
        return {"kind": "reachable_from_entry", "offset": self.at[symbol]}


@pytest.fixture
def compiled(reverify):
    def make(source, toolchain="gcc-x86_64", opt="-O2", *extra, **linkage):
        path = SAMPLES / source if (SAMPLES / source).exists() else PROGRAMS / source
        return Binary(build([path], TOOLCHAINS[toolchain], opt, extra=extra, **linkage), reverify)

    return make
