"""The `draft` kind asks its cases as `fields` does, so that models can propose their answers."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from families.family import Answer, Case, Family, FamilyError, Rows, Terms
from families.kinds import field_values, fields
from families.kinds.rows import Row, checked_row
from families.readers.files import FileFinder
from judges import AnswerKey, Outcome, Sandboxes, Verdict, exact_json
from judges.checks.fields import read_answer
from judges.repair.json_repair import Refused
from judges.repair.wording import is_blank


class AsWritten(NamedTuple):
    """This is a case as its row had it."""

    prompt: str
    attachments: list[str]
    """Absolute paths."""


def from_rows(given: Rows) -> Family:
    if given.declared.get("kind", "fields") != "fields":
        raise FamilyError(f"{given.source}: answers can be drafted only for a family of the kind fields.")
    assert fields.KIND.from_rows
    rows, folder = list(given.rows), given.folder or given.source.parent
    family = fields.KIND.from_rows(replace(given, rows=rows, declared=given.declared | {"blank": "null"}))
    cases, finder = [], FileFinder(folder)
    for (place, data), case in zip(rows, family.cases, strict=True):
        if "earlier_turns" in case.material:
            raise FamilyError(f"{place}: a draft is reviewed as a table, which cannot hold a case's earlier turns.")
        row = checked_row(Row, place, {name: data[name] for name in ("prompt", "attachments") if name in data})
        files = [*row.attachments, *(str(piece) for piece in row.prompt if isinstance(piece, Path))]
        source = AsWritten(
            "\n\n".join(piece for piece in row.prompt if isinstance(piece, str)),
            [str(finder.fitting(name)[0].absolute()) for name in files],
        )
        # In the material, so that other files make another draft.
        cases.append(replace(case, material={**case.material, "source": list(source)}))
    terms = family.terms.model_copy(update={"kind": "draft", "repetitions": 1, "practice": 0})
    # Its remarks on empty columns and blank rows are no news here.
    return Family(terms, cases, [remark for remark in family.remarks if not remark.startswith(f"{given.source}: ")])


def source_of(case: Case) -> AsWritten:
    return AsWritten(*case.material["source"])


def is_answered(case: Case) -> bool:
    """Tell whether a person answered it in the table. An empty cell may be one that nobody has filled yet."""
    values = field_values.values(case).values()
    return bool(values) and all(value is not None for value in values)


def proposed(case: Case, answer: Answer) -> dict[str, Any] | None:
    """Give the proposed answer by field, or None if the reply cannot be read."""
    if answer.unfinished() or _judge(None, case, [answer], None).outcome is not Outcome.CORRECT:
        return None
    given = {part.path: part.given for part in KIND.fields.compared(case, answer, Outcome.CORRECT)}
    is_value = {
        name: isinstance(value, str | bool | list | dict) or exact_json.is_number(value)
        for name, value in given.items()
    }
    return {
        name: value if is_value[name] and not (isinstance(value, str) and is_blank(value)) else None
        for name, value in given.items()
    }


def _judge(terms: Terms | None, case: Case, answers: Sequence[Answer], sandboxes: Sandboxes | None) -> Verdict:
    expected = case.key["expected"]
    answer = read_answer(AnswerKey(expected), answers[-1].content)
    if isinstance(answer, Refused):
        return Verdict(Outcome.NO_DELIVERY, f"{answer.reason}: {answer.detail}")
    if isinstance(expected, dict) and not isinstance(answer.value, dict):
        return Verdict(Outcome.NO_DELIVERY, "the reply is no JSON object")
    return Verdict(Outcome.CORRECT, "it can be read, and there is no key to judge it by", KIND.parts(case))


KIND = replace(
    fields.KIND,
    from_rows=None,
    judge=_judge,
    judge_version="draft-1",
    unrepaired=lambda _, __, verdict: verdict,
    with_key=None,
)
