"""Fill promptfoo's Nunjucks templates with Jinja, their model. Filters and methods that differ are refused."""

import json
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from jinja2 import ChainableUndefined, Template, TemplateError, Undefined, meta, nodes
from jinja2.sandbox import SandboxedEnvironment

from families.family import FamilyError

_FILTERS_ALIKE = ("capitalize", "d", "default", "first", "last", "length", "lower", "replace", "trim", "upper")
# promptfoo takes a text with a tag that is not closed as it stands.
_OPEN_TAG = re.compile(r"\{%[^%]*$|\{\{[^}]*$|\{#[^#]*$", re.MULTILINE)
_OF_A_RUN = {"env": "this machine's variables", "_conversation": "a model's answers to earlier tests"}


def as_javascript(value: Any) -> str:
    """Spell a value as JavaScript's `String` does, but an object as JSON: nobody means to ask `[object Object]`."""
    if value is None or isinstance(value, Undefined):
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, list):
        return ",".join(map(as_javascript, value))
    return _dump(value) if isinstance(value, dict) else str(value)


def _dump(value: Any, indent: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent, separators=(",", ": " if indent else ":"))


class _Array(list[Any]):
    def __bool__(self) -> bool:
        return True


class _Text(str):
    """Every cell of a CSV is a text, and in JavaScript "3" == 3."""

    __hash__ = str.__hash__

    def __eq__(self, other: object) -> bool:
        return str(self) == (as_javascript(other) if type(other) in (int, float) else other)

    def __ne__(self, other: object) -> bool:
        return not self == other


def _as_in_javascript(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _as_in_javascript(member) for name, member in value.items()}
    if isinstance(value, list):
        return _Array(map(_as_in_javascript, value))
    return _Text(value) if isinstance(value, str) else value


class _Environment(SandboxedEnvironment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        """A member is never one of Python's methods: `order.items` is the order's."""
        if isinstance(obj, dict):
            return obj.get(attribute, ChainableUndefined())
        if isinstance(obj, str | list) and attribute == "length":
            return len(obj)
        if isinstance(obj, str | list):
            raise TemplateError(f"JavaScript's .{attribute} is not supported")
        return super().getattr(obj, attribute)


_ENVIRONMENT = _Environment(undefined=ChainableUndefined, finalize=as_javascript, keep_trailing_newline=True)
_ENVIRONMENT.globals = {"range": _ENVIRONMENT.globals["range"], "null": None}
_ENVIRONMENT.filters = {name: _ENVIRONMENT.filters[name] for name in _FILTERS_ALIKE} | {
    "dump": _dump,
    "load": json.loads,
    "safe": lambda value: value,
    "join": lambda values, separator="": separator.join(map(as_javascript, values)),
}


def filled(place: str, template: str, variables: Mapping[str, Any]) -> str:
    try:
        return template if _is_plain(template) else _compiled(template)[0].render(_as_in_javascript(dict(variables)))
    except (TemplateError, ArithmeticError, AttributeError, RecursionError, TypeError, ValueError) as error:
        raise FamilyError(
            f"{place}: the template {template[:60]!r} cannot be filled: {str(error).rstrip('.')}. Simplify it."
        ) from None


def variables_in(template: str) -> frozenset[str] | None:
    """Give None if it is no template that can be filled."""
    try:
        return frozenset() if _is_plain(template) else _compiled(template)[1]
    except (TemplateError, RecursionError):
        return None


def _is_plain(template: str) -> bool:
    if not any(tag in template for tag in ("{{", "{%", "{#")):
        return True
    return "endraw" not in template and _OPEN_TAG.search(template) is not None


@lru_cache(256)
def _compiled(template: str) -> tuple[Template, frozenset[str]]:
    parsed = _ENVIRONMENT.parse(template)
    for used in parsed.find_all(nodes.Filter):
        if used.name not in _ENVIRONMENT.filters:
            raise TemplateError(f"the filter {used.name} is not supported")
    names = frozenset(meta.find_undeclared_variables(parsed))
    for name in names & _OF_A_RUN.keys():
        raise TemplateError(f"{name} stands for {_OF_A_RUN[name]}")
    return _ENVIRONMENT.from_string(parsed), names
