"""Work out what a function receives from a call, in which an argument that is left out has its default."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

Schema = Mapping[str, Any]
_Place = tuple[str, ...]
"""The names that lead to a value. All items of a list have the list's place."""

_LEFT_OUT = "(left out)"
"""For a member that the schema does not list. Null would also match an empty text."""


class Arguments:
    """It first notices the calls that are to be compared, and then completes each with the members that any has."""

    def __init__(self, schema: Schema) -> None:
        self._root = schema
        self._names: defaultdict[_Place, dict[str, None]] = defaultdict(dict)

    def notice(self, value: Any, path: str = "") -> None:
        self._notice(value, _place_of(path))

    def completed(self, value: Any, path: str = "") -> Any:
        """Null that is accepted at a path stands for leaving the argument out."""
        place = _place_of(path)
        if place and value is None:
            value = self._default(place)
        return self._completed(value, place)

    def values_at(self, arguments: dict[str, Any], path: str) -> dict[str, Any]:
        """Give the values that a path names, by their numbered paths. `stops.city` names that of every stop."""
        values: dict[_Place, Any] = {(): arguments}
        for step in path.split("."):
            reached: dict[_Place, Any] = {}
            for steps, value in values.items():
                holders = {steps: value}
                if isinstance(value, list):
                    holders = {(*steps, str(index)): item for index, item in enumerate(value)}
                if isinstance(value, list) and step.isdecimal():
                    reached |= {at: item for at, item in holders.items() if at[-1] == step}
                    continue
                for at, holder in holders.items():
                    place = (*_place_of(".".join(at)), step)
                    if isinstance(holder, dict) and (step in holder or self._forms_at(place)):
                        reached[*at, step] = holder.get(step, self._default(place))
            values = reached
        return {".".join(steps): value for steps, value in values.items()}

    def _notice(self, value: Any, place: _Place, *, is_default: bool = False) -> None:
        if isinstance(value, list):
            for item in value:
                self._notice(item, place, is_default=is_default)
        elif isinstance(value, dict):
            for name, member in value.items():
                self._names[place][name] = None
                self._notice(member, (*place, name), is_default=is_default)
                if not is_default:
                    self._notice(self._default((*place, name)), (*place, name), is_default=True)

    def _completed(self, value: Any, place: _Place) -> Any:
        if isinstance(value, list):
            return [self._completed(item, place) for item in value]
        if not isinstance(value, dict):
            return value
        members = {}
        for name in self._names[place]:
            member, inner = value.get(name), (*place, name)
            if member is None and not (name in value and self._is_null_a_value(inner)):
                member = self._default(inner)
            members[name] = self._completed(member, inner)
        return members

    def _default(self, place: _Place) -> Any:
        forms = self._forms_at(place)
        return next((form["default"] for form in forms if "default" in form), None if forms else _LEFT_OUT)

    def _is_null_a_value(self, place: _Place) -> bool:
        """Where the schema allows it, null may mean something else than the default, such as no limit."""
        if any(place[-1] in _listed(form.get("required")) for form in self._objects_at(place[:-1])):
            return True
        return any("null" in _listed(form.get("type")) or form.get("nullable") for form in self._forms_at(place))

    def _forms_at(self, place: _Place) -> list[Schema]:
        if not place:
            return self._forms(self._root)
        listings = [form.get("properties") for form in self._objects_at(place[:-1])]
        return [
            form for listing in listings if isinstance(listing, dict) for form in self._forms(listing.get(place[-1]))
        ]

    def _objects_at(self, place: _Place) -> list[Schema]:
        """The schemas of the value at this place, and of its items."""
        forms = self._forms_at(place)
        for form in forms:  # it grows, for lists of lists
            forms += [items for items in self._forms(form.get("items")) if items not in forms]
        return forms

    def _forms(self, schema: Any) -> list[Schema]:
        """The schema, and those that it refers to or offers."""
        forms: list[Schema] = [schema] if isinstance(schema, dict) else []
        for form in forms:
            inner = [option for word in ("anyOf", "oneOf", "allOf") for option in _listed(form.get(word))]
            inner.append(self._referred(form.get("$ref")))
            forms += [option for option in inner if isinstance(option, dict) and option not in forms]
        return forms

    def _referred(self, reference: Any) -> Any:
        if not isinstance(reference, str):
            return None
        target: Any = self._root
        for step in reference.split("/")[1:]:
            target = target.get(step) if isinstance(target, dict) else None
        return target


def _place_of(path: str) -> _Place:
    return tuple(step for step in path.split(".") if step and not step.isdecimal())


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
