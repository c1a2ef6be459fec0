"""Report one case's key as a person corrects it."""

from collections.abc import Mapping, Sequence

from pydantic import BaseModel
from sqlalchemy import Connection

from db import editions
from db.cache import cached
from editions import Edition
from families import Case, Family, kind_of, suggest
from families.kinds.answered import KeyMaker
from families.kinds.field_values import as_typed_in, decimal_of
from labbench.base.errors import BadInputError, NotFoundError, Step
from labbench.base.text import Printable
from labbench.reports.answer_inputs import AnswerInput, InputChooser
from labbench.reports.cases import case_name
from labbench.reports.rules import RuleRecord, example_of, is_free


class CaseKey(BaseModel):
    id: str
    kind: str
    values: dict[Printable, Printable]
    """By field, as an amendment's `values` takes them. A free text is here only if its key has an example."""
    examples: list[Printable]
    """The fields among these that hold such an example, with which no reply is compared."""
    inputs: list[AnswerInput]
    whole: Printable | None
    """For a key that is not typed field by field: as an amendment's `keys` takes it."""
    rules: list[RuleRecord]
    addable_rules: list[RuleRecord]


def cases_by_name(families: Sequence[Family]) -> dict[str, tuple[Family, Case]]:
    return {
        case_name(family.name, case.id, families=len(families)): (family, case)
        for family in families
        for case in family.cases
    }


def correctable_case(edition: Edition, names: Mapping[str, tuple[Family, Case]], name: str) -> tuple[Family, Case]:
    if name not in names:
        raise NotFoundError(f"{edition.name} has no case {name!r}. {suggest(name, names)}")
    family, case = names[name]
    if kind_of(family.terms.kind).with_key is None:
        raise BadInputError(
            f"The key of {name} is a set of files. Correct those, and amend it on the machine.",
            Step("amend_from_files", edition.name),
        )
    return family, case


def case_key(connection: Connection, edition: Edition, name: str) -> CaseKey:
    family, case = correctable_case(edition, cases_by_name(editions.content(connection, edition).families), name)
    kind = kind_of(family.terms.kind)
    rules = kind.rules.stated(case)
    # An assertion is corrected as a rule, and the expected answer follows from it.
    values = {} if family.terms.kind == "promptfoo" else kind.fields.values(case)
    typed = {
        field: as_typed_in(case, value)
        for field, value in values.items()
        if not is_free(field, rules) or example_of(value)
    }
    return CaseKey(
        id=name,
        kind=family.terms.kind,
        values=typed,
        examples=[field for field in typed if is_free(field, rules)],
        inputs=_inputs(connection, edition, family) if family.terms.kind == "fields" else [],
        whole=None if values else kind.expected(case),
        rules=[RuleRecord(**rule._asdict()) for rule in rules],
        addable_rules=[RuleRecord(**rule._asdict()) for rule in kind.rules.addable(case)],
    )


def _inputs(connection: Connection, edition: Edition, family: Family) -> list[AnswerInput]:
    def choose() -> list[AnswerInput]:
        keys = KeyMaker(family)
        # Models were told the labels, so a new one takes a new edition.
        return InputChooser(keys, decimal_of(family.cases[0]), fixed=keys.labels).inputs()

    return cached(connection, "answer forms", ("key", edition.content_hash, edition.key_hash, family.name), choose)
