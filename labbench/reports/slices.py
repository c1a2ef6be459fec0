"""A family's cases by field, by label and by tag, and the slices in which a model is weak."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from families import ABSENT, Case, Compared, Family, kind_of
from families.kinds.field_values import as_typed
from judges import exact_json
from judges.repair.wording import fold
from labbench.base.text import Printable, PrintableData
from labbench.reports.statistics import at_most, holm

NO_ANSWER, OTHER_ANSWER = "(no answer)", "(another answer)"

By = Literal["field", "label", "tag"]


class SliceKey(NamedTuple):
    by: By
    name: str
    field: str | None = None


class Slice(BaseModel):
    by: By
    name: Printable
    cases: int
    correct: int
    """For a field or a label, the cases in which that field is right."""
    weak: bool
    field: Printable | None = None
    """Of a label. It is empty where the answer is plain."""
    confused_with: PrintableData | None = None
    """For a label: what was given in its place, commonest first."""
    through_gate: int | None = None
    """For a weak slice: how many of its wrong cases pass the gate."""


@dataclass(frozen=True, slots=True)
class Seen:
    """One case in one run."""

    case: Case
    repetition: int
    is_correct: bool
    wrong_fields: Sequence[Compared]
    confidence: float | None
    credit: float = 0
    """The share of its points that a lost case earned."""


class Slicer:
    def __init__(self, family: Family) -> None:
        self._terms, self._kind = family.terms, kind_of(family.terms.kind)
        # The speed family's cases differ only in their length.
        self._labelled = [] if family.terms.depths else self._kind.labelled(family.cases)
        self._spellings: defaultdict[str, dict[str, str]] = defaultdict(dict)
        signs: defaultdict[str, set[bool]] = defaultdict(set)
        for case in family.cases:
            for name, value in self._kind.values(case).items():
                if name in self._labelled and value is not None:
                    self._spellings[name].setdefault(fold(as_typed(value)), as_typed(value))
                signs[name] |= {value < 0} if exact_json.is_number(value) else set()
        self._signed = {name for name, found in signs.items() if len(found) == 2}

    def places(self, seen: Seen) -> Iterator[tuple[SliceKey, bool]]:
        """The slices that a case is in, and whether it is right there."""
        wrong, values = {each.field for each in seen.wrong_fields}, self._kind.values(seen.case)
        free = self._kind.unjudged(seen.case).fields
        for name, value in values.items():
            if name and len(values) > 1 and name not in free:
                yield SliceKey("field", name), name not in wrong
            if name in self._labelled and value is not None:
                yield SliceKey("label", self._spellings[name][fold(as_typed(value))], name), name not in wrong
        # Nobody tags the credit notes until a model has lost them all.
        for name in (name for name, value in values.items() if name in self._signed and _is_negative(value)):
            if (tag := f"negative {name or 'answer'}") not in seen.case.tags:
                yield SliceKey("tag", tag), name not in wrong
        yield from ((SliceKey("tag", tag), seen.is_correct) for tag in dict.fromkeys(seen.case.tags))

    def slices(self, seen: Sequence[Seen]) -> dict[SliceKey, Slice]:
        """Fields, labels and tags, each from the worst."""
        cases, correct = Counter[SliceKey](), Counter[SliceKey]()
        given: defaultdict[SliceKey, Counter[str]] = defaultdict(Counter)
        partly: defaultdict[SliceKey, float] = defaultdict(float)
        for each in seen:
            for key, is_right in self.places(each):
                cases[key] += 1
                correct[key] += is_right
                # The threshold is in what the family is scored by, so a tag's lost cases keep their partial credit.
                if key.by == "tag" and key.name in each.case.tags and not is_right:
                    partly[key] += each.credit
                if key.field is not None and not is_right:
                    given[key][self._given(each, key.field)] += 1
        keys = sorted(
            cases, key=lambda k: (["field", "label", "tag"].index(k.by), k.field or "", correct[k] / cases[k], k.name)
        )
        # Repetitions of a case are no further evidence.
        times, threshold = self._terms.repetitions, float(self._terms.threshold) / 100
        earned = {key: math.ceil((correct[key] + partly[key]) / times - 1e-9) for key in keys}
        weak = holm([at_most(earned[key], cases[key] // times, threshold) for key in keys])
        return {
            key: Slice(
                **key._asdict(),
                cases=cases[key],
                correct=correct[key],
                weak=is_weak,
                confused_with=None if key.field is None else dict(given[key].most_common()),
            )
            for key, is_weak in zip(keys, weak, strict=True)
        }

    def _given(self, seen: Seen, field: str) -> str:
        value = next(each.given for each in seen.wrong_fields if each.field == field)
        if value is ABSENT or value is None:
            return NO_ANSWER
        return self._spellings[field].get(fold(as_typed(value).strip("\"'`*. \n")), OTHER_ANSWER)


def _is_negative(value: Any) -> bool:
    return exact_json.is_number(value) and value < 0
