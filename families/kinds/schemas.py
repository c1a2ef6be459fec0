"""Tell the model which fields to return, and of what types, without telling it any value."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from pydantic import BaseModel, field_validator

from judges import exact_json
from judges.checks.dates import date_readings

_DATE_FORM = "YYYY-MM-DD"
_ALONE = "Reply with the answer alone, and no explanation."
_OF_A_TYPE = {"date": f" Write a date as {_DATE_FORM}.", "null": " If there is none, reply null."}
_ONE_OF = " It is one of these:"
_AS_JSON = "Reply with JSON alone, in this form:\n"


@dataclass
class Shape:
    """A shape holds every type seen at one place in a family's expected answers."""

    types: set[str] = field(default_factory=set)
    members: dict[str, "Shape"] = field(default_factory=dict)
    items: "Shape | None" = None
    orders: Counter[tuple[str, ...]] = field(default_factory=Counter)

    def add(self, value: Any) -> None:
        self.types.add(_type_of(value))
        if isinstance(value, dict):
            self.orders[tuple(value)] += 1
            for name, member in value.items():
                self.members.setdefault(name, Shape()).add(member)
        elif isinstance(value, list):
            for item in value:
                self.items = self.items or Shape()
                self.items.add(item)


def with_dates(value: Any, paths: Collection[str], indexed: str = "", general: str = "") -> Any:
    """Copy it with dates in the place of the texts at those paths. Raise ValueError if one is in another form."""
    if isinstance(value, dict):
        return {key: with_dates(item, paths, f"{indexed}.{key}", f"{general}.{key}") for key, item in value.items()}
    if isinstance(value, list):
        return [with_dates(item, paths, f"{indexed}.{index}", general) for index, item in enumerate(value)]
    if value is None or not (indexed[1:] in paths or general[1:] in paths):
        return value
    if isinstance(value, str) and (day := date_readings(value).get("ymd")) and day.isoformat() == value:
        return day
    raise ValueError(f"{indexed[1:] or 'expected'} is {exact_json.brief(value)}. Write the date as {_DATE_FORM}")


def merge_shapes(answers: Iterable[Any]) -> Shape:
    shape = Shape()
    for answer in answers:
        shape.add(answer)
    return shape


class StatedForm(BaseModel, frozen=True, extra="forbid"):
    """This is the form that an edition asked for, which its corrected answers may no longer suggest."""

    types: list[str] = []
    """Those of a plain answer."""
    schemas: list[dict[str, Any]] = []
    """One for each set of fields, and one for a list."""

    @field_validator("schemas")
    @classmethod
    def _are_ours(cls, schemas: list[dict[str, Any]]) -> list[dict[str, Any]]:
        if not all(_is_ours(schema) and schema.keys() & {"properties", "items"} for schema in schemas):
            raise ValueError("These are not the schemas that labbench wrote")
        return schemas


def _is_ours(schema: Any) -> bool:
    if not isinstance(schema, dict):
        return False
    options, members, labels = schema.get("anyOf", []), schema.get("properties", {}), schema.get("enum", [])
    if not (isinstance(options, list) and isinstance(members, dict) and isinstance(labels, list)):
        return False
    inner = [*options, *members.values(), *([schema["items"]] if "items" in schema else [])]
    return all(isinstance(label, str) for label in labels) and all(map(_is_ours, inner))


class Forms:
    """These are the forms that a family's answers are asked in. Cases with the same fields share one."""

    def __init__(self, shape: Shape, labels: Mapping[str, Sequence[str]], stated: StatedForm | None = None) -> None:
        stated = stated or StatedForm()
        self._shape, self._labels, self._types = shape, labels, shape.types | set(stated.types)
        self._stated = {_outline(schema.get("properties", [])): schema for schema in stated.schemas}
        # A corrected answer may have been typed with its fields in another order.
        self._stated |= {frozenset(schema["properties"]): schema for schema in stated.schemas if "properties" in schema}
        self._known: dict[Hashable, tuple[dict[str, Any] | None, str]] = {}

    def of(self, expected: Any) -> tuple[dict[str, Any] | None, str]:
        """Give the answer's JSON schema, which is None for plain text, and what the model is told of it."""
        outline = _outline(expected)
        if outline not in self._known:
            schema = with_labels(self._schema(expected), self._labels, may_be_null="null" in self._types)
            self._known[outline] = schema, describe_answer(schema, self._types)
        return self._known[outline]

    def stated_for(self, expected: Any) -> dict[str, Any] | None:
        in_any_order = self._stated.get(frozenset(expected)) if isinstance(expected, dict) else None
        return self._stated.get(_outline(expected), in_any_order)

    def _schema(self, expected: Any) -> dict[str, Any] | None:
        if stated := self.stated_for(expected):
            return stated
        if isinstance(expected, dict):
            return _object(self._shape, expected)
        return _array(self._shape) if isinstance(expected, list) else None


def _outline(expected: Any) -> Hashable:
    return tuple(expected) if isinstance(expected, dict) else isinstance(expected, list)


def with_labels(
    schema: dict[str, Any] | None, labels: Mapping[str, Sequence[str]], path: str = "", *, may_be_null: bool = False
) -> dict[str, Any] | None:
    """Give the schema a closed list for the texts at those paths. A plain answer has a schema only then."""
    if not labels:
        return schema
    if schema is None:
        return {"type": "string", "enum": [*labels[""], *(["null"] if may_be_null else [])]} if "" in labels else None
    if "anyOf" in schema:
        return {"anyOf": [with_labels(option, labels, path) for option in schema["anyOf"]]}
    if "properties" in schema:
        members = schema["properties"].items()
        return schema | {
            "properties": {name: with_labels(member, labels, f"{path}.{name}".lstrip(".")) for name, member in members}
        }
    if "items" in schema:
        return schema | {"items": with_labels(schema["items"], labels, path)}
    return schema | {"enum": list(labels[path])} if path in labels and schema.get("type") == "string" else schema


def describe_answer(schema: dict[str, Any] | None, types: Collection[str]) -> str:
    """`types` are those of the family's whole answers."""
    if schema is not None and "enum" not in schema:
        return f"{_AS_JSON}{_sketch(schema)}"
    told = _ALONE + "".join(sentence for name, sentence in _OF_A_TYPE.items() if name in types)
    return told if schema is None else "\n".join([told + _ONE_OF, *schema["enum"]])


def describe_lists(names: Iterable[str]) -> str:
    """The form of a list of labels, left alone, reads as a choice of one."""
    places = (f"In {exact_json.dumps(name)}, give" if name else "Give" for name in names)
    return "".join(f"\n{place} all the labels that apply." for place in places)


def types_told(system: str) -> list[str]:
    """Name the types of a plain answer that a system message speaks of."""
    return [name for name, sentence in _OF_A_TYPE.items() if sentence in description_in(system)]


def labels_in(schema: Mapping[str, Any] | None, path: str = "") -> Iterator[tuple[str, list[str]]]:
    """Give the closed lists that `with_labels` put into a schema, each with its path."""
    if not schema:
        return
    if "enum" in schema:
        yield path, [label for label in schema["enum"] if path or label != "null"]
    for inner in (*schema.get("anyOf", ()), schema.get("items")):
        yield from labels_in(inner, path)
    for name, member in schema.get("properties", {}).items():
        yield from labels_in(member, f"{path}.{name}".lstrip("."))


def description_in(system: str) -> str:
    """Give the end of a system message that `describe_answer` wrote, or nothing."""
    start = max(system.rfind(_ALONE), system.rfind(_AS_JSON))
    return system[start:] if start >= 0 else ""


def without_label_list(system: str) -> str:
    told = description_in(system)
    return system.removesuffix(told) + told.partition(_ONE_OF)[0]


def fits_schema(expected: Any, schema: dict[str, Any] | None) -> bool:
    """Tell whether a model that was given this schema could have answered thus."""
    if schema is None:
        return not isinstance(expected, dict | list)
    if "enum" in schema:
        return isinstance(expected, str) or (expected is None and "null" in schema["enum"])
    if "anyOf" in schema:
        return any(fits_schema(expected, option) for option in schema["anyOf"])
    if isinstance(expected, dict) and "properties" in schema:
        return all(
            name in schema["properties"] and fits_schema(expected[name], schema["properties"][name])
            for name in expected
        )
    if isinstance(expected, list) and "items" in schema:
        return all(fits_schema(item, schema["items"]) for item in expected)
    return schema in ({}, _scalar(_type_of(expected)))


def is_within(new: dict[str, Any], old: dict[str, Any]) -> bool:
    """Tell whether a schema has the same fields as another, and for each some of its types."""
    if old in (new, {}):
        return True
    if "anyOf" in new:
        return all(is_within(option, old) for option in new["anyOf"])
    if "anyOf" in old:
        return any(is_within(new, option) for option in old["anyOf"])
    if (members := new.get("properties")) and members.keys() == old.get("properties", {}).keys():
        return all(is_within(member, old["properties"][name]) for name, member in members.items())
    return "items" in new and "items" in old and is_within(new["items"], old["items"])


def _schema(shape: Shape | None) -> dict[str, Any]:
    if shape is None or shape.types == {"null"}:
        return {}  # any value: "null" would be the answer itself
    # In their usual order, so that one row that has another does not change what every case is told.
    members = dict.fromkeys(name for order, _ in shape.orders.most_common() for name in order)
    options = [
        _object(shape, members) if name == "object" else _array(shape) if name == "array" else _scalar(name)
        for name in sorted(shape.types, key=lambda name: (name == "null", name))
    ]
    return options[0] if len(options) == 1 else {"anyOf": options}


def _scalar(name: str) -> dict[str, Any]:
    return {"type": "string", "format": "date"} if name == "date" else {"type": name}


def _object(shape: Shape, names: Iterable[str]) -> dict[str, Any]:
    properties = {name: _schema(shape.members[name]) for name in names}
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _array(shape: Shape) -> dict[str, Any]:
    return {"type": "array", "items": _schema(shape.items)}


def _sketch(schema: dict[str, Any]) -> str:
    if "anyOf" in schema:
        return " or ".join(map(_sketch, schema["anyOf"]))
    if "enum" in schema:
        return " or ".join(map(exact_json.dumps, schema["enum"]))
    if "format" in schema:
        return f'"{_DATE_FORM}"'
    if "properties" in schema:
        members = (f"{exact_json.dumps(name)}: {_sketch(member)}" for name, member in schema["properties"].items())
        return "{" + ", ".join(members) + "}"
    return f"[{_sketch(schema['items'])}, ...]" if "items" in schema else str(schema.get("type", "value or null"))


def _type_of(value: Any) -> str:
    if exact_json.is_number(value):
        return "number"
    if isinstance(value, date):
        return "date"
    return {dict: "object", list: "array", str: "string", bool: "boolean", type(None): "null"}[type(value)]
