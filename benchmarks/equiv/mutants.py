"""Makes small changes to a Python module that change what it does.

Whether a change is effective is decided from the syntax tree alone, never by comparing bytecode:
that would be the product's own method. So only code that is sure to be compiled is changed: nothing
in an annotation, behind a jump, under a constant test or in an expression that may be folded away.
"""

import ast
import random
from typing import Iterator, Optional

JUMPS = (ast.Return, ast.Raise, ast.Break, ast.Continue)
OTHER_OPERATOR: dict[type, type] = {
    ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.FloorDiv, ast.Div: ast.FloorDiv,
    ast.FloorDiv: ast.Div, ast.Mod: ast.Mult, ast.LShift: ast.RShift, ast.RShift: ast.LShift,
    ast.BitAnd: ast.BitOr, ast.BitOr: ast.BitXor, ast.BitXor: ast.BitAnd, ast.And: ast.Or,
    ast.Or: ast.And, ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt,
    ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.Is: ast.IsNot, ast.IsNot: ast.Is, ast.In: ast.NotIn,
    ast.NotIn: ast.In,
}


def is_fixed(node: ast.AST) -> bool:
    """Whether the compiler may know its value."""
    return not any(isinstance(part, ast.Name) and part.id != "__debug__" for part in ast.walk(node))


def may_end_block(statement: ast.AST) -> bool:
    """Whether what follows it may be unreachable."""
    if isinstance(statement, ast.If) and not is_fixed(statement.test):
        return all(any(map(may_end_block, branch)) for branch in (statement.body, statement.orelse))
    if isinstance(statement, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
        return False
    return any(isinstance(part, (*JUMPS, ast.While, ast.Assert)) for part in ast.walk(statement))


def live_nodes(node: ast.AST) -> Iterator[ast.AST]:
    tests = getattr(node, "values", []) if isinstance(node, ast.BoolOp) else [getattr(node, "test", None)]
    if any(test and is_fixed(test) for test in tests) or isinstance(node, (ast.JoinedStr, ast.Match)):
        return
    if isinstance(node, ast.Expr) and is_fixed(node):
        return
    yield node
    if isinstance(node, (ast.BinOp, ast.UnaryOp, ast.Subscript, ast.Set)) and is_fixed(node):
        return
    is_try = isinstance(node, ast.Try)
    for field, value in ast.iter_fields(node):
        if field in ("annotation", "returns") or (field == "orelse" and not isinstance(node, ast.If)):
            continue
        if is_try and field == "handlers" and all(map(is_fixed, getattr(node, "body"))):
            continue
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST):
                yield from live_nodes(child)
                if isinstance(child, ast.stmt) and may_end_block(child):
                    break


def change_for(node: ast.AST, chance: random.Random) -> Optional[tuple[str, str, object]]:
    """The kind of change, the field to set and its new value."""
    if isinstance(node, ast.Constant):
        if type(node.value) is int and abs(node.value) < 1 << 53:
            kind, value = chance.choice([("integer", node.value + 1), ("constant type", float(node.value))])
            return kind, "value", value
        if isinstance(node.value, bool):
            return "constant type", "value", int(node.value)
        if isinstance(node.value, str):
            return "string", "value", node.value + "x"
    elif isinstance(node, (ast.BinOp, ast.AugAssign, ast.BoolOp)) and not is_fixed(node):
        if type(node.op) in OTHER_OPERATOR:
            return "operator", "op", OTHER_OPERATOR[type(node.op)]()
    elif isinstance(node, ast.Compare):
        return "comparison", "ops", [OTHER_OPERATOR[type(node.ops[0])](), *node.ops[1:]]
    elif isinstance(node, ast.Attribute):
        return "attribute", "attr", node.attr + "x"
    elif isinstance(node, ast.Call) and len(node.args) > 1:
        if ast.dump(node.args[0]) != ast.dump(node.args[1]):
            return "argument order", "args", [node.args[1], node.args[0], *node.args[2:]]
    elif isinstance(node, ast.If) and not all(isinstance(part, ast.Pass) for part in node.body):
        return "negated test", "test", ast.UnaryOp(ast.Not(), node.test)
    elif isinstance(node, ast.Try) and len(node.body) > 1 and isinstance(node.body[-1], ast.Assign):
        if node.handlers and not is_fixed(node.body[-1].value) and not any(map(may_end_block, node.body)):
            return "try range", "orelse", [node.body[-1], *node.orelse]
    elif isinstance(node, (ast.FunctionDef, ast.ClassDef)) and ast.get_docstring(node):
        return "docstring", "body", [ast.Expr(ast.Constant("changed")), *node.body[1:]]
    return None


def mutants(source: bytes, count: int, chance: random.Random) -> Iterator[tuple[str, int, str]]:
    """Up to `count` of (kind, line, source), with rare kinds as likely as common ones."""
    tree = ast.parse(source)
    sites: dict[str, list[tuple[ast.AST, str, object]]] = {}
    for node in live_nodes(tree):
        if change := change_for(node, chance):
            sites.setdefault(change[0], []).append((node, change[1], change[2]))
    for _ in range(count):
        kinds = [kind for kind in sites if sites[kind]]
        if not kinds:
            return
        kind = chance.choice(kinds)
        node, field, value = sites[kind].pop(chance.randrange(len(sites[kind])))
        before = dict(vars(node))
        setattr(node, field, value)
        if kind == "try range":  # the last statement moves from `try` to `else`
            setattr(node, "body", before["body"][:-1])
        yield kind, before["lineno"], ast.unparse(tree)
        vars(node).update(before)
