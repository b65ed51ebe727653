"""Compiles a source the way that comes closest to a given .pyc. Nothing is executed.

Reads from standard input, each behind its length (4 bytes, little-endian): the source, then the
marshalled code of the .pyc, which may be empty. Writes one attempt after another: the
optimisation level (1 byte), whether the lines were laid out anew (1 byte), and the marshalled
code behind its length. The caller compares them with the .pyc and gives the verdict. A source that
does not compile ends with status 3 and one line on standard error.

Line numbers steer CPython's optimiser (which NOPs stay, which jumps are threaded, which
instructions are fused) but never the meaning of a program. So any numbering of the same syntax
tree is a fair attempt, and the .pyc's own line table says which one to try.
"""

from __future__ import annotations

import marshal
import sys
from types import CodeType

TYPE_CHECKING = False  # importing these costs more than compiling a small module
if TYPE_CHECKING:
    from ast import AST
    from collections.abc import Iterator

    Step = tuple[str, int]  # an instruction without its addresses, and its line (0 for none)

LEVELS = (0, 1, 2)
EXIT_BAD_SOURCE = 3
MAX_ALIGNED_STEPS = 20_000  # aligning two listings takes quadratic time at worst
# Instructions that come and go with the layout. They are all listed as NOP.
TRANSIENT = {"NOP", "SWAP", "JUMP_ABSOLUTE", "JUMP_BACKWARD", "JUMP_FORWARD"}


def children(code: CodeType) -> list[CodeType]:
    return [const for const in code.co_consts if isinstance(const, CodeType)]


def pairs(wanted: CodeType, got: CodeType) -> Iterator[tuple[CodeType, CodeType]]:
    """Pairs nested code objects by name, and those of one name in order."""
    yield wanted, got
    by_name: dict[str, list[CodeType]] = {}
    for child in reversed(children(got)):
        by_name.setdefault(child.co_name, []).append(child)
    for child in children(wanted):
        if by_name.get(child.co_name):
            yield from pairs(child, by_name[child.co_name].pop())


def outline(code: CodeType) -> tuple[object, ...]:
    constants = [const for const in code.co_consts if not isinstance(const, CodeType)]
    return code.co_code, constants, getattr(code, "co_exceptiontable", b"")


def count_differences(wanted: CodeType, got: CodeType) -> int:
    """A rough measure that only steers the search."""
    return sum(outline(a) != outline(b) for a, b in pairs(wanted, got))


def steps(code: CodeType) -> list[Step]:
    """Lists instructions in a form that layout does not change."""
    import dis
    from itertools import groupby

    line_at = dict(dis.findlinestarts(code))
    if sys.version_info >= (3, 10):
        line_at = {start: line or 0 for start, _, line in code.co_lines()}
    listing: list[Step] = []
    line = 0
    for instruction in dis.get_instructions(code):
        line = line_at.get(instruction.offset, line) or 0
        name, value = instruction.opname, instruction.argval
        if name == "EXTENDED_ARG":
            continue
        if name.count("_FAST") == 2:  # two instructions fused, as in STORE_FAST_LOAD_FAST
            first, second = name.replace("FAST_", "FAST ").split()
            listing += [(f"{first} {value[0]}", line), (f"{second} {value[1]}", line)]
        elif name in TRANSIENT:
            listing.append(("NOP", line))
        elif name.startswith(("POP_JUMP", "JUMP_IF")):
            listing.append(("BRANCH", line))
        elif isinstance(value, str):
            listing.append((f"{name} {value}", line))
        else:
            listing.append((name, line))
    runs = groupby(listing, lambda step: step[0].startswith("STORE_FAST"))
    return [step for stores, run in runs for step in (sorted(run) if stores else run)]


def align(wanted: list[Step], got: list[Step]) -> list[tuple[int, int]]:
    """Pairs the positions of the instructions that both listings have, NOPs aside."""
    from difflib import SequenceMatcher

    wanted_at = [at for at, (name, _) in enumerate(wanted) if name != "NOP"]
    got_at = [at for at, (name, _) in enumerate(got) if name != "NOP"]
    wanted_names, got_names = [wanted[i][0] for i in wanted_at], [got[j][0] for j in got_at]
    if wanted_names == got_names:
        return list(zip(wanted_at, got_at))
    if len(got_at) + len(wanted_at) > MAX_ALIGNED_STEPS:
        return []
    blocks = SequenceMatcher(None, wanted_names, got_names).get_matching_blocks()
    return [(wanted_at[i + k], got_at[j + k]) for i, j, size in blocks for k in range(size)]


def nops_before(listing: list[Step], end: int) -> list[int]:
    """The lines of the run of NOPs that ends at `end`, nearest first."""
    start = end
    while start and listing[start - 1][0] == "NOP":
        start -= 1
    return [line for _, line in reversed(listing[start:end])]


def borrow_lines(wanted: CodeType, numbered: CodeType, statements: set[int], lines: dict[int, int]) -> None:
    """Gives each node of one code object the line that its instructions have in the .pyc."""
    wanted_steps, numbered_steps = steps(wanted), steps(numbered)
    aligned = [(i, j) for i, j in align(wanted_steps, numbered_steps) if wanted_steps[i][1] > 0]
    for i, j in aligned:
        lines.setdefault(numbered_steps[j][1], wanted_steps[i][1])
    for i, j in aligned:  # a NOP survives only on a line of its own, and statements come first
        nodes = nops_before(numbered_steps, j)
        taken = {lines.get(node) for node in nodes}
        free = [line for line in nops_before(wanted_steps, i) if line not in taken and line > 0]
        line = free[-1] if free else wanted_steps[i][1]
        unplaced = [node for node in dict.fromkeys(reversed(nodes)) if node not in lines]
        for at, node in enumerate(unplaced):
            reserved = 0 if node in statements else len(statements.intersection(unplaced[at:]))
            lines[node] = line = free.pop() if len(free) > reserved else line
    line = max(wanted.co_firstlineno, 1)
    for _, node in numbered_steps:  # the rest stay beside their neighbours
        line = lines.setdefault(node, line)


class Layout:
    """A syntax tree whose nodes can be put on any lines. Nodes are numbered from 1."""

    def __init__(self, source: bytes, level: int) -> None:
        import ast

        self.level = level
        self.tree = ast.parse(source)
        self.nodes: list[AST] = []
        self.parents: list[int] = []
        pending: list[tuple[AST, int]] = [(self.tree, 0)]
        while pending:
            node, number = pending.pop()
            if hasattr(node, "lineno"):
                self.nodes.append(node)
                self.parents.append(number)
                number = len(self.nodes)
            pending += [(child, number) for child in reversed(list(ast.iter_child_nodes(node)))]
        self.statements = {n for n, node in enumerate(self.nodes, 1) if isinstance(node, ast.stmt)}

    def build(self, lines: dict[int, int]) -> CodeType:
        """Compiles with each node on the given line, or else on its parent's."""
        placed = [1]
        for number, (node, parent) in enumerate(zip(self.nodes, self.parents), 1):
            line = lines.get(number, placed[parent])
            placed.append(line)
            vars(node).update(lineno=line, end_lineno=line)
        code: CodeType = compile(self.tree, "<source>", "exec", dont_inherit=True, optimize=self.level)
        return code

    def build_numbered(self) -> CodeType:
        """Compiles so that an instruction's line is the number of the node that it came from."""
        for node in self.nodes:
            vars(node).update(col_offset=0, end_col_offset=0)
        return self.build({number: number for number in range(1, len(self.nodes) + 1)})


def borrowed_lines(wanted: CodeType, numbered: CodeType, statements: set[int]) -> dict[int, int]:
    parts = list(pairs(wanted, numbered))
    lines = {part.co_firstlineno: max(model.co_firstlineno, 1) for model, part in parts[1:]}
    for model, part in parts:
        borrow_lines(model, part, statements, lines)
    return lines


def attempts(source: bytes, model: bytes) -> Iterator[tuple[int, bool, CodeType]]:
    plain = []
    for level in LEVELS:
        plain.append(compile(source, "<source>", "exec", dont_inherit=True, optimize=level))
        yield level, False, plain[level]
    if not model:
        return
    wanted = marshal.loads(model)
    differences, level = min((count_differences(wanted, plain[level]), level) for level in LEVELS)
    if not differences:
        return
    layout = Layout(source, level)
    numbered = layout.build_numbered()
    yield level, True, layout.build(borrowed_lines(wanted, numbered, layout.statements))
    yield level, True, numbered


def read_part() -> bytes:
    return sys.stdin.buffer.read(int.from_bytes(sys.stdin.buffer.read(4), "little"))


def main() -> int:
    source, model = read_part(), read_part()
    written = 0
    try:
        for level, relaid, code in attempts(source, model):
            data = marshal.dumps(code)
            sys.stdout.buffer.write(bytes([level, relaid]) + len(data).to_bytes(4, "little") + data)
            sys.stdout.buffer.flush()
            written += 1
    except Exception as error:  # once there is an attempt, a failed search only ends the search
        if not written:
            print(f"{type(error).__name__}: {error}", file=sys.stderr)
            return EXIT_BAD_SOURCE
    return 0


if __name__ == "__main__":
    sys.exit(main())
