"""Static checks for which ruff has no rule, or none that good code is safe from. Each yields lines and messages."""

import ast
import re
from collections.abc import Callable, Iterator

MOST_LINES = 20
REPEATED_STATEMENTS = 3

Spots = Iterator[tuple[int, str]]

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_SECRET_NAME = re.compile(
    r"(^|_)(password|passwd|pwd|secret|token|(api|access|auth|hmac|private|secret|signing)_?key)$", re.IGNORECASE
)
# Letters and digits in one word. That leaves out the name of a header, of a variable or of a path.
_SECRET_VALUE = re.compile(r"(?=.*[a-z])(?=.*\d)[^\s/{}]{8,200}")
_SECRET_ANYWHERE = re.compile(r"\bBearer (?=[\w.-]*\d)[\w.-]{12}|\bsk[-_]live[-_]\w{8}|-----BEGIN [A-Z ]*PRIVATE KEY")


def _long_functions(tree: ast.Module, lines: list[str]) -> Spots:
    for node in ast.walk(tree):
        if isinstance(node, _FUNCTIONS) and (body := node.body[ast.get_docstring(node) is not None :]):
            written = (line.strip() for line in lines[body[0].lineno - 1 : node.end_lineno])
            if (count := sum(line[:1] not in ("", "#") for line in written)) > MOST_LINES:
                yield node.lineno, f"{node.name} has {count} lines of code"


def _short_names(tree: ast.Module, _: list[str]) -> Spots:
    for node in ast.walk(tree):
        match node:
            case (
                ast.Name(id=name, ctx=ast.Store())
                | ast.arg(arg=name)
                | ast.FunctionDef(name=name)
                | ast.AsyncFunctionDef(name=name)
                | ast.ClassDef(name=name)
                | ast.ExceptHandler(name=str(name))
                | ast.alias(asname=str(name))
            ) if len(name) == 1 and name != "_":
                yield node.lineno, f"the name {name} has one letter"


def _repeated_blocks(tree: ast.Module, _: list[str]) -> Spots:
    places: dict[str, list[tuple[int, int]]] = {}
    for node in ast.walk(tree):
        for body in (getattr(node, part, None) for part in ("body", "orelse", "finalbody")):
            for run in _runs(body) if isinstance(body, list) else ():
                places.setdefault("".join(map(ast.dump, run)), []).append((run[0].lineno, run[-1].end_lineno or 0))
    for (first, end), *others in map(sorted, places.values()):
        yield from ((line, f"this repeats the statements at line {first}") for line, _end in others if line > end)


def _runs(body: list[ast.stmt]) -> Iterator[list[ast.stmt]]:
    """From each statement on, the fewest that make a block. Those inside an `if` or a loop count too."""
    sizes = [sum(isinstance(node, ast.stmt) for node in ast.walk(statement)) for statement in body]
    for start in range(len(body)):
        ends = range(start + 1, start + REPEATED_STATEMENTS + 1)
        if end := next((end for end in ends if sum(sizes[start:end]) >= REPEATED_STATEMENTS), None):
            yield body[start:end]


def _nested_loops(tree: ast.Module, _: list[str]) -> Spots:
    pending: list[tuple[ast.AST, bool]] = [(tree, False)]
    while pending:
        node, is_repeated = pending.pop()
        once: list[ast.AST] = []
        if isinstance(node, (ast.For, ast.AsyncFor, ast.While, *_COMPREHENSIONS)):
            if is_repeated or len(getattr(node, "generators", ())) > 1:
                yield node.lineno, "this loop runs inside another"
            # What a loop goes over is worked out once, so a comprehension there is not nested.
            header = node.generators[0] if isinstance(node, _COMPREHENSIONS) else node
            once = [*([] if isinstance(header, ast.While) else [header.iter]), *getattr(node, "orelse", ())]
            inner = [*ast.iter_child_nodes(node), *([] if header is node else ast.iter_child_nodes(header))]
            pending += [(child, is_repeated or child not in once) for child in inner if child is not header]
        else:
            pending += [
                (child, is_repeated and not isinstance(node, _FUNCTIONS)) for child in ast.iter_child_nodes(node)
            ]


def _secrets(tree: ast.Module, _: list[str]) -> Spots:
    for node in ast.walk(tree):
        for name, value in _bindings(node):
            if _SECRET_NAME.search(name) and _SECRET_VALUE.fullmatch(_text(value)):
                yield value.lineno, f"{name} is given a secret that is written in the code"
        if isinstance(node, ast.Constant) and _SECRET_ANYWHERE.search(_text(node)):
            yield node.lineno, "this text holds a secret"


def _bindings(node: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    match node:
        case ast.Assign(targets=[target, *_], value=value) | ast.AnnAssign(target=target, value=ast.expr() as value):
            yield getattr(target, "id", None) or getattr(target, "attr", ""), value
        case ast.keyword(arg=str(name), value=value):
            yield name, value
        case ast.Dict(keys=keys, values=values):
            yield from zip(map(_text, keys), values, strict=True)
        case ast.Call(func=ast.Attribute(attr="get" | "getenv"), args=[variable, default]):
            yield _text(variable), default
        case ast.arguments(args=parameters, defaults=defaults):
            yield from zip((each.arg for each in reversed(parameters)), reversed(defaults), strict=False)


def _text(node: ast.AST | None) -> str:
    value = node.value if isinstance(node, ast.Constant) else None
    return value.decode("latin-1") if isinstance(value, bytes) else value if isinstance(value, str) else ""


def _missing_docstrings(tree: ast.Module, _: list[str]) -> Spots:
    # Ruff's rule is switched off by an empty `__all__`.
    for node in tree.body:
        if isinstance(node, (*_FUNCTIONS, ast.ClassDef)) and node.name[0] != "_" and not ast.get_docstring(node):
            yield node.lineno, f"{node.name} has no docstring"


SMELLS: dict[str, tuple[Callable[[ast.Module, list[str]], Spots], str]] = {
    "long_functions": (
        _long_functions,
        f"Keep the body of each function to {MOST_LINES} lines, not counting its docstring, comments and blank lines.",
    ),
    "short_names": (
        _short_names,
        "Use no one-letter name except `_`, not even in a loop, comprehension, lambda, `with` or `except`.",
    ),
    "repeated_blocks": (
        _repeated_blocks,
        f"Do not write the same {REPEATED_STATEMENTS} or more statements twice: give them a function.",
    ),
    "nested_loops": (
        _nested_loops,
        "Put no loop or comprehension inside another within one function: look things up in a dict or a set.",
    ),
    "secrets": (_secrets, "Write no key, token or password in the code, not even as a default or an example."),
    "missing_docstrings": (
        _missing_docstrings,
        "Give a docstring to each top-level function and class whose name does not start with `_`.",
    ),
}
"""By name: the check, and its rule as the model is told it."""
