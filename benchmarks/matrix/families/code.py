"""function_at, calls, references and reachable_from_entry, judged on stripped programs.

What is true comes from the symbols and objdump's listing of the twin that kept its symbols, and for
benchmarks/corpus/programs/flow.c also from its source.
"""

import bisect
import random
import re
from dataclasses import dataclass, field
from typing import Iterator, Optional

from benchmarks.corpus.build import Built
from benchmarks.matrix.cases import Case, Sample
from benchmarks.recovery.binutils import function_symbols, listing, output_of, section_ends

KINDS = ("function_at", "calls", "references", "reachable_from_entry")

_CONDITION = "(?:eq|ne|cs|hs|cc|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)?"
_BRANCH = re.compile(
    rf"(?:addr32 |bnd |notrack )?(?:call[lq]?|j[a-z]+|(?:b|bl|blx|bx|b\.){_CONDITION}(?:\.[nw])?"
    r"|bl?r|[ct]bn?z)\s+(.*)"
)
_TARGET = re.compile(r"\b(?:0x)?([0-9a-f]+) <([^>]*)>")
_COMPUTED = re.compile(r"\(%rip\).*# (?:0x)?([0-9a-f]+)")
_MARK = re.compile(rb"used by (\w+)\0")
_UNREACHABLE_IN_FLOW = ("never_called", "only_from_dead_code")


@dataclass
class Function:
    name: str
    va: int
    instructions: list[int] = field(default_factory=list)
    callees: set[int] = field(default_factory=set)
    imports: set[str] = field(default_factory=set)
    named: set[int] = field(default_factory=set)  # by an operand relative to rip
    branches_elsewhere: bool = False  # through a register, or to a place that is no function


class Program:
    def __init__(self, built: Built) -> None:
        self.symbols = function_symbols(built)
        self.starts = sorted({symbol.va for symbol in self.symbols})
        self.by_start: dict[int, Function] = {}
        sections = section_ends(built)
        self._ends = {va: sections[bisect.bisect_right(sections, va) % len(sections)] for va in self.starts}
        self._ends |= {symbol.va: symbol.va + symbol.size for symbol in self.symbols if symbol.size}
        underscore = built.toolchain.format == "macho" or built.toolchain.name == "mingw-x86"
        for symbol in self.symbols:
            name = symbol.name.removeprefix("_") if underscore else symbol.name
            if ".cold" not in name:
                self.by_start.setdefault(symbol.va, Function(name, symbol.va))
        self.functions = list(self.by_start.values())
        self._adopt_cold_parts()
        for va, text in listing(built):
            self._note(va, text)

    def _adopt_cold_parts(self) -> None:
        """Static functions can share a name, and then a part's owner is not known."""
        for symbol in self.symbols:
            if ".cold" in symbol.name:
                owner = symbol.name.split(".cold")[0]
                owners = [self.by_start[each.va] for each in self.symbols if each.name == owner]
                if len(owners) == 1:
                    self.by_start[symbol.va] = owners[0]

    def holder(self, va: int) -> Optional[Function]:
        index = bisect.bisect_right(self.starts, va) - 1
        if index < 0 or va >= self._ends[self.starts[index]]:
            return None
        return self.by_start.get(self.starts[index])

    def _note(self, va: int, text: str) -> None:
        function = self.holder(va)
        if not function or text.startswith("."):
            return
        function.instructions.append(va)
        function.named.update(int(address, 16) for address in _COMPUTED.findall(text))
        branch = _BRANCH.match(text)
        if not branch or branch[1] == "lr":
            return
        target = None if "*" in branch[1].split("<")[0] else _TARGET.search(branch[1])
        callee = self.holder(int(target[1], 16)) if target else None
        if target and re.fullmatch(r"\w+@plt", target[2]):
            function.imports.add(target[2].removesuffix("@plt"))
        elif target and callee and int(target[1], 16) == callee.va:
            function.callees.add(callee.va)
        elif callee is not function:
            function.branches_elsewhere = True


def _claim(kind: str, **params: object) -> dict[str, object]:
    return {"kind": kind, "space": "va", **{key.rstrip("_"): value for key, value in params.items()}}


def _is_from_assembly(function: Function) -> bool:
    """Hand-written code falls into its neighbours, so its symbols are no sure guide."""
    return function.name.startswith("_")


def _starts(program: Program, function: Function, rng: random.Random) -> Iterator[Case]:
    yield Case(_claim("function_at", offset=function.va), True, "a symbol's address")
    inner = [va for va in function.instructions if va not in program.starts]
    if not inner or _is_from_assembly(function):
        return
    yield Case(_claim("function_at", offset=inner[0]), False, "its second instruction")
    yield Case(_claim("function_at", offset=rng.choice(inner)), False, "an instruction inside it")
    for va in {function.va + 1, rng.choice(inner[:-1] or [function.va]) + 1}.difference(program.starts):
        yield Case(_claim("function_at", offset=va), False, "one byte off")
    if function.name != "main":
        yield Case(_claim("function_at", offset=function.va, name="main"), False, "another's name")


def _calls(program: Program, function: Function, rng: random.Random) -> Iterator[Case]:
    for callee in sorted(function.callees):
        yield Case(_claim("calls", from_=function.va, to=callee), True, "a direct call or tail call")
    for name in sorted(function.imports):
        yield Case(_claim("calls", from_=function.va, to=name), True, "through a stub")
    yield Case(_claim("calls", from_=function.va, to="gets"), False, "an import that is not there")
    if function.branches_elsewhere or _is_from_assembly(function):
        return
    index = bisect.bisect_right(program.starts, function.va)
    following = program.holder(program.starts[index % len(program.starts)])
    wrong = {
        "any function": [rng.choice(program.functions).va],
        "a callee's callee": [va for each in function.callees for va in program.by_start[each].callees],
        "its caller": [each.va for each in program.functions if function.va in each.callees],
        "what the next function calls": list(following.callees) if following else [],
    }
    through_stubs = {symbol.va for symbol in program.symbols if symbol.name in function.imports}
    for variant, addresses in wrong.items():
        for va in sorted(set(addresses) - function.callees - through_stubs)[:2]:
            yield Case(_claim("calls", from_=function.va, to=va), False, variant)


def _relative_references(program: Program, function: Function, rng: random.Random) -> Iterator[Case]:
    for va in sorted(function.named)[:3]:
        yield Case(_claim("references", from_=function.va, to=va), True, "an operand relative to rip")
    other = rng.choice(program.functions)
    if not function.named and not function.branches_elsewhere and not _is_from_assembly(function):
        for va in sorted(other.named - function.callees)[:2]:
            if not function.imports:
                yield Case(_claim("references", from_=function.va, to=va), False, "another's operand")


def _reachable(program: Program) -> Iterator[Case]:
    seen = [function for function in program.functions if function.name == "main"]
    for function in seen:
        yield Case(_claim("reachable_from_entry", offset=function.va), True, "a chain of calls from main")
        callees = [program.by_start[va] for va in sorted(function.callees)]
        seen.extend(callee for callee in callees if callee not in seen)


def _marked_strings(built: Built) -> dict[str, int]:
    """The virtual address of each function's string, from objdump's dump of the sections."""
    found = {}
    for section in output_of("llvm-objdump", "-s", built.path).split("Contents of section")[1:]:
        rows = re.findall(r"^ ([0-9a-f]+) ((?:[0-9a-f]+ ){1,4})", section, re.MULTILINE)
        data = bytes.fromhex("".join(digits for _, digits in rows))
        for match in _MARK.finditer(data):
            found[match[1].decode()] = int(rows[0][0], 16) + match.start()
    return found


def _from_the_source(program: Program, built: Built, is_library: bool, rng: random.Random) -> Iterator[Case]:
    strings = _marked_strings(built)
    marked = [function for function in program.functions if function.name in strings]
    for function in marked:
        own, other = strings[function.name], rng.choice([each for each in marked if each is not function])
        yield Case(_claim("references", from_=function.va, to=own), True, "its own string")
        yield Case(_claim("references", to=own), True, "a string in use")
        yield Case(_claim("references", from_=other.va, to=own), False, "another's string")
        yield Case(_claim("references", from_=function.va, to=own + 1), False, "one byte into its string")
        yield Case(_claim("calls", from_=function.va, to="puts"), True, "an import that the source calls")
        if function.name != "gives_up":
            yield Case(_claim("calls", from_=function.va, to="exit"), False, "another's import")
        if not is_library:
            truth = function.name not in _UNREACHABLE_IN_FLOW
            yield Case(_claim("reachable_from_entry", offset=function.va), truth, "as the source says")


def cases(sample: Sample, rng: random.Random, budget: int) -> Iterator[Case]:
    if not sample.built:
        return
    program = Program(sample.built)
    is_library = sample.name.endswith((".so", ".dll", ".dylib"))
    yield from _from_the_source(program, sample.built, is_library, rng)
    if not is_library:
        yield from list(_reachable(program))[: budget // 8]
    for function in rng.sample(program.functions, min(len(program.functions), budget // 8)):
        yield from _starts(program, function, rng)
        yield from _calls(program, function, rng)
        yield from _relative_references(program, function, rng)
