"""Read a model's answer that has no key to be compared with, with format repair, and write it for a person."""

import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

from families.family import Answer, Family
from families.field_paths import within, without_indexes
from families.kinds import field_values
from judges import ABSENT, AnswerKey, drop_reasoning, exact_json
from judges.checks.dates import date_readings
from judges.checks.fields import member_of, read_answer
from judges.checks.labels import labels_of
from judges.checks.numbers import written_number
from judges.checks.sql import query_in
from judges.checks.values import Wanted
from judges.repair.json_repair import Refused, repair
from judges.repair.wording import fold, is_blank, readings

Values = dict[str, Any]
"""An answer by field. A plain one has the empty name."""

_TYPE_NAMES = {
    type(None): "null",
    bool: "boolean",
    exact_json.Number: "number",
    str: "text",
    list: "list",
    dict: "object",
}


class UnusableError(Exception):
    """A reply holds no answer that could be used. The message says why."""


class AnswerForm:
    """This is what a family's answers look like: their fields, and each one's type and labels."""

    def __init__(self, family: Family, decimal: str = "point") -> None:
        """`decimal` is the mark with which the family's own table writes numbers."""
        cases, first = family.all_cases, family.all_cases[0]
        self._kind, self.decimal = family.terms.kind, decimal
        expected = first.key["expected"]
        self._key = AnswerKey(
            expected, exact=first.key.get("exact", False), decimal=first.key.get("decimal") or "point"
        )
        self._key = replace(self._key, names_in_any_case=first.key.get("names_in_any_case", False))
        self.fields: list[str] = list(expected) if isinstance(expected, dict) else [""]
        self._types: defaultdict[str, set[type]] = defaultdict(set)
        self._members: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self._date_fields = {without_indexes(path) for case in cases for path in case.key.get("date_fields", ())}
        self._free = {
            path for case in cases for rule in ("semantic_fields", "check") for path in case.key.get(rule, ())
        }
        self._closed: Mapping[str, Any] = first.key.get("labels", {})
        labelled = {*field_values.labelled(cases), *field_values.labelled_in_lists(cases)}
        self._labels = {path: {fold(label): label for label in labels} for path, labels in self._closed.items()}
        self._labels |= {path: {} for path in labelled - self._closed.keys()}
        for case in cases:
            self._survey(case.key["expected"], "")
        for path in self._closed:  # a draft may have its labels before any answer
            self._types[path].add(str)
        plain = (case.key["expected"] for case in cases if isinstance(case.key["expected"], str))
        self._has_dressed_answers = any(len(list(readings(text, is_whole_reply=True))) > 1 for text in plain)
        self._label_for = lru_cache(1024)(self._find_label)

    def _survey(self, value: Any, path: str) -> None:
        self._types[path].add(exact_json.Number if exact_json.is_number(value) else type(value))
        if isinstance(value, dict):
            self._members[path] |= dict.fromkeys(value)
            for name, member in value.items():
                self._survey(member, within(path, name))
        elif isinstance(value, list):
            for item in value:
                self._survey(item, path)
        elif isinstance(value, str) and path in self._labels and path not in self._closed:
            self._labels[path].setdefault(fold(value), value)

    def outline(self) -> dict[str, Any]:
        """Give the form as JSON, for a recipe's client."""
        fields = {
            path: {
                "types": sorted(_TYPE_NAMES[kind] for kind in types),
                "members": list(self._members.get(path, ())),
                "labels": list(self._labels.get(path, {}).values()),
                "is_closed": path in self._closed,
                "is_date": path in self._date_fields,
                "is_free": self._is_free(path) or types <= {type(None)},
            }
            for path, types in self._types.items()
        }
        return {
            "kind": self._kind,
            "is_json": isinstance(self._key.expected, dict | list),
            "exact": self._key.exact,
            "decimal": self._key.decimal,
            "keeps_marks": self._has_dressed_answers,
            "fields": fields if self._kind not in ("calls", "sql") else {},
        }

    def read(self, answer: Answer) -> Values:
        """Repair a reply as its judge would, and write each value as the family's own answers are written."""
        if answer.out_of_context:
            raise UnusableError(f"It does not fit the model's context: {answer.out_of_context.rstrip('.')}.")
        if answer.cut_off:
            raise UnusableError(f"The reply is incomplete: {answer.cut_off.rstrip('.')}.")
        if self._kind == "calls":
            return {"": _calls_in(answer)}
        if self._kind == "sql":
            if not (query := query_in(answer.content)[0]):
                raise UnusableError("The reply holds no query.")
            return {"": query}
        repaired = read_answer(self._key, answer.content)
        if isinstance(repaired, Refused):
            raise UnusableError(f"The reply cannot be read: {repaired.detail.rstrip('.')}.")
        value = self._repaired(repaired.value, "")
        if not isinstance(self._key.expected, dict):
            return {"": value}
        if not isinstance(value, dict):
            raise UnusableError("The reply is no JSON object.")
        return {name: value.get(name) for name in self.fields}

    def proposed(self, answer: Answer) -> Values:
        """Read a reply for a draft. The few answers that are known rule out no value, since a person checks it."""
        repaired = None if answer.unfinished() else read_answer(self._key, answer.content)
        if repaired is None or isinstance(repaired, Refused):
            raise UnusableError("The reply is incomplete, or cannot be read.")
        if self.fields == [""]:
            return {"": self._as_proposed(repaired.value, "")}
        if not isinstance(repaired.value, dict):
            raise UnusableError("The reply is no JSON object.")
        members = {name: member_of(self._key, self._members[""], repaired.value, name) for name in self.fields}
        return {name: None if value is ABSENT else self._as_proposed(value, name) for name, value in members.items()}

    def _as_proposed(self, given: Any, path: str) -> Any:
        with suppress(UnusableError):
            given = self._repaired(given, path)
        return None if isinstance(given, str) and is_blank(given) and path not in self._closed else given

    def _repaired(self, given: Any, path: str, *, is_item: bool = False) -> Any:
        types = self._types[path]
        if list in types and not is_item:
            if given is None or (isinstance(given, str) and is_blank(given)):
                return None if type(None) in types else []
            items = given if isinstance(given, list) else [given]
            return [self._repaired(item, path, is_item=True) for item in items]
        if isinstance(given, list) and len(given) == 1 and not is_item:
            given = given[0]
        if isinstance(given, dict) and dict in types:
            return self._object(given, path)
        if given is None or given == []:
            return self._nothing(path)
        if self._is_free(path) or isinstance(given, dict | list) or types <= {type(None)}:
            return given
        if isinstance(given, str):
            return self._of_text(given, path)
        return self._of_text(exact_json.dumps(given), path) if types <= {str, list, type(None)} else given

    def _object(self, given: dict[str, Any], path: str) -> Values:
        names = self._members[path]
        members = {name: member_of(self._key, names, given, name) for name in names}
        if (
            not path
            and (lacking := [name for name in self.fields if members.get(name) is ABSENT])
            and list not in self._types[""]
        ):
            raise UnusableError(f"The reply lacks {', '.join(lacking)}.")
        return {
            name: self._repaired(value, within(path, name)) for name, value in members.items() if value is not ABSENT
        }

    def _nothing(self, path: str) -> None:
        if path in self._closed and type(None) not in self._types[path]:
            raise UnusableError(f"The reply has no label{f' for {path}' if path else ''}.")

    def _is_free(self, path: str) -> bool:
        return path in self._free or "*" in self._free

    def _of_text(self, given: str, path: str) -> Any:
        types, is_whole = self._types[path], not path and not isinstance(self._key.expected, dict | list)
        if (label := self._label_for(given, path, is_whole)) is not None:
            return label
        texts = [given] if self._key.exact else [text for text, _ in readings(given, is_whole_reply=is_whole)]
        for text in texts:
            if type(None) in types and is_blank(text):
                return None
            if bool in types and fold(text) in ("true", "false"):
                return fold(text) == "true"
            if path in self._date_fields and len(days := set(date_readings(text).values())) == 1:
                return days.pop().isoformat()
            number = written_number(text) if exact_json.Number in types and not re.match(r"0\d", text) else None
            if number and number.unit != "%" and not (number.unit and str in types):
                return exact_json.Number(f"{number.value(self._key.decimal):f}")
        name = f" for {path}" if path else ""
        if path in self._closed:
            raise UnusableError(f"The reply has {exact_json.brief(given)}{name}, which is not among the labels.")
        if str not in types or path in self._date_fields:
            wanted = "one clear date" if path in self._date_fields else "of the type that was asked for"
            raise UnusableError(f"The reply has {exact_json.brief(given)}{name}, which is not {wanted}.")
        # A short answer loses its dress, unless the family's own answers have such marks.
        return texts[-1] if is_whole and not self._has_dressed_answers else given.strip()

    def _find_label(self, given: str, path: str, is_whole: bool) -> str | None:
        labels = self._labels.get(path, {})
        if fold(given) in labels or self._key.exact:
            return labels.get(fold(given))
        listed = labels_of(self._closed.get(path, ()))
        wanted = (Wanted(label, labels=listed, is_whole_reply=is_whole, field=path) for label in labels.values())
        meant = [label.value for label in wanted if label.fixes_to_match(given) is not None]
        return meant[0] if len(meant) == 1 else None

    def shown(self, value: Any) -> str:
        """Write a value as a person would type it."""
        if exact_json.is_number(value):
            return exact_json.dumps(value).replace(".", "," if self.decimal == "comma" else ".")
        is_plain_list = isinstance(value, list) and self._kind != "calls"
        if is_plain_list and all(isinstance(item, str) and item and not set(item) & set("|[") for item in value):
            return "|".join(value)
        return field_values.as_typed(value)


def _calls_in(answer: Answer) -> list[dict[str, Any]]:
    if not (answer.tool_calls or (drop_reasoning(answer.content) or "").strip()):
        raise UnusableError("The reply is empty.")
    calls = []
    for call in answer.tool_calls:
        arguments = repair(call.arguments.strip() or "{}")
        if isinstance(arguments, Refused) or not isinstance(arguments.value, dict):
            raise UnusableError(f"The arguments of {call.name[:64]} cannot be read.")
        calls.append({"name": call.name, "arguments": arguments.value})
    return calls
