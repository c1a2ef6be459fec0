"""Say which input a person needs for each field of a family's answers."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any, Literal

from pydantic import BaseModel, Field

from families.field_paths import within
from families.kinds import field_values
from families.kinds.answered import KeyMaker
from families.kinds.schemas import Shape, merge_shapes
from judges import AnswerKey
from judges.repair.wording import fold
from labbench.base.text import Printable

_LONG_TEXT = 80

InputKind = Literal["text", "long", "number", "date", "boolean", "label", "rows", "json"]


class AnswerInput(BaseModel):
    name: Printable = Field(description="A plain answer has the empty name.")
    kind: InputKind
    is_list: bool = Field(False, description="It takes several values of its kind.")
    may_be_null: bool = False
    labels: list[Printable] = []
    new_labels: Literal["free", "if_named", "never"] = Field(
        "free", description="With `if_named`, a person should say that a label is new, in a batch's `new_labels`."
    )
    decimal: Literal["point", "comma"] = "point"
    columns: list["AnswerInput"] = Field([], description="Of `rows`, which are typed as a JSON list of objects.")


class InputChooser:
    """This chooses the inputs of one family. That takes a pass over its cases, so keep the result."""

    def __init__(self, keys: KeyMaker, decimal: str = "point", fixed: Collection[str] = ()) -> None:
        """`fixed` has the paths of the closed lists that take no new label."""
        self._keys, self._fixed = keys, fixed
        self._decimal: Literal["point", "comma"] = "comma" if decimal == "comma" else "point"
        self._usual: dict[str, list[str]] = {}
        if keys.family.terms.kind not in ("sql", "calls"):
            cases = keys.family.all_cases
            paths = (*field_values.labelled(cases), *field_values.labelled_in_lists(cases))
            self._usual = {path: keys.texts[path] for path in paths if path in keys.texts}

    def inputs(self, proposed: Iterable[Mapping[str, Any]] = ()) -> list[AnswerInput]:
        """Where no answer shows a field's form, as in a draft, the `proposed` answers may show that it has rows."""
        if self._keys.family.terms.kind in ("sql", "calls"):
            return [AnswerInput(name="", kind="json")]
        shape, guessed = self._keys.shape, merge_shapes(map(dict, proposed)).members
        inputs = []
        for name, member in (shape.members or {"": shape}).items():
            is_guessed = member.types <= {"null"} and name in guessed and _has_rows(guessed[name])
            inputs.append(self._input(name, name, guessed[name] if is_guessed else member))
        return inputs

    def _input(self, name: str, path: str, shape: Shape) -> AnswerInput:
        plain = AnswerInput(name=name, kind="json", may_be_null="null" in shape.types, decimal=self._decimal)
        if shape.items and _has_rows(shape):
            columns = [self._input(title, within(path, title), cell) for title, cell in shape.items.members.items()]
            return plain.model_copy(update={"kind": "rows", "columns": columns})
        is_list = shape.types - {"null"} == {"array"}
        types = ((shape.items or Shape()) if is_list else shape).types - {"null"}
        if types & {"array", "object"}:
            return plain
        chosen: dict[str, Any] = {"kind": self._kind_of(path, types), "is_list": is_list}
        if chosen["kind"] == "label":
            chosen["labels"] = self._keys.labels.get(path) or sorted(self._usual[path], key=fold)
            if path in self._keys.labels:
                chosen["new_labels"] = "never" if path in self._fixed else "if_named"
        return plain.model_copy(update=chosen)

    def _kind_of(self, path: str, types: set[str]) -> InputKind:
        if self._keys.labels.get(path) or (path in self._usual and types == {"string"}):
            return "label"
        simple: tuple[InputKind, ...] = ("number", "date", "boolean")
        for kind in simple:
            if types == {kind}:
                return kind
        is_long = any(len(text) > _LONG_TEXT or "\n" in text for text in self._keys.texts.get(path, ()))
        return "long" if is_long else "text"


def _has_rows(shape: Shape) -> bool:
    if shape.types - {"null"} != {"array"} or shape.items is None or shape.items.types != {"object"}:
        return False
    cells = shape.items.members.values()
    return bool(cells) and not any(cell.types & {"array", "object"} for cell in cells)


def with_labels_of(inputs: Iterable[AnswerInput], answers: Iterable[Mapping[str, Any]]) -> list[AnswerInput]:
    """Add the labels that people have given since, so that the next person picks the same spelling."""
    given = defaultdict[str, list[str]](list)
    for values in answers:
        for path, value in AnswerKey(values.get("", values)).leaves():
            if isinstance(value, str):
                given[path].append(value)

    def widened(field: AnswerInput, path: str) -> AnswerInput:
        labels = {fold(label): label for label in field.labels}
        if field.kind == "label":
            for label in given[path]:
                labels.setdefault(fold(label), label)
        columns = [widened(column, within(path, column.name)) for column in field.columns]
        return field.model_copy(update={"labels": list(labels.values()), "columns": columns})

    return [widened(field, field.name) for field in inputs]
