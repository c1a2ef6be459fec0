"""Read YAML 1.2, as JavaScript's tools do. PyYAML reads 1.1, where `no` is false, `010` is 8 and `12:30` is 750."""

import re
from typing import Any, ClassVar

import yaml

_MOST_VALUES = 5_000_000
_MOST_LEVELS = 100
_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?[0-9]+|0o[0-7]+|0x[0-9a-fA-F]+",
    "float": r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]{1,2})?",
    "merge": r"<<",
}


class _Loader(yaml.SafeLoader):  # type: ignore[misc]
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}


def _integer(loader: Any, node: Any) -> int:
    return int(node.value, 0 if node.value.startswith(("0o", "0x")) else 10)


for _name, _pattern in _SCALARS.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_name}", re.compile(rf"(?:{_pattern})\Z"), None)
_Loader.add_constructor("tag:yaml.org,2002:int", _integer)


def load_yaml(text: str) -> Any:
    """Give only what JSON can hold. Raise ValueError if it is not valid."""
    values = 0

    def plain(value: Any, level: int) -> Any:
        nonlocal values
        values += 1
        # Aliases can make a few lines stand for billions of values, or for a value that holds itself.
        if values > min(_MOST_VALUES, 1000 * len(text) + 1) or level > _MOST_LEVELS:
            raise ValueError("it is nested too deeply, or has too many values")
        if isinstance(value, dict):
            return {str(name): plain(member, level + 1) for name, member in value.items()}
        if isinstance(value, list):
            return [plain(item, level + 1) for item in value]
        if not isinstance(value, str | int | float | None):
            raise ValueError(f"it has a value of the type {type(value).__name__}")
        return value

    try:
        return plain(yaml.load(text, _Loader), 0)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"line {mark.line + 1}: " if mark else ""
        raise ValueError(f"{place}{getattr(error, 'problem', None) or error}") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
