"""Describe one step of a person's way through a batch's items or a draft's cases, in one form for both."""

from collections.abc import Mapping, Sequence
from itertools import chain

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from db import audits, batches, editions
from db.batches import Batch, Item, Status
from db.cache import cached
from db.tables import batch_items
from families import variants
from families.kinds import open_answers
from families.kinds.answered import KeyMaker
from families.kinds.items import case_of
from judges import exact_json
from labbench.base.text import Printable
from labbench.reports.answer_inputs import AnswerInput, InputChooser, with_labels_of
from labbench.reports.batches import form_of, item_record
from labbench.reports.drafts import Review
from labbench.reports.tasks import Applied, Task
from labbench.reports.transcript import Part, parts_of

MOST_ANSWERS_SEARCHED = 2000


class Position(BaseModel):
    place: int = Field(description="In the list, from 1.")
    previous: str | None
    next: str | None
    next_open: str | None = Field(description="The first one after it that nobody has confirmed.")


class OpenedItem(BaseModel):
    key: str = Field(description="An item's number, or the id of a draft's case.")
    id: Printable
    position: Position
    instructions: Printable
    text: Printable = Field(description="As its row had it.")
    prompt: list[Part] = Field(description="As a model gets it, with its documents.")
    number: int = Field(description="Its attachments are found under this.")
    attachments: list[Printable]
    values: dict[Printable, Printable] = Field(description="By field: a person's answer, or else what is proposed.")
    blind: bool = Field(description="If so, nothing here comes from a model, even after a person has answered.")
    by_model: dict[str, dict[Printable, Printable] | None] = Field(description="Null for an answer that is unusable.")
    disputed: list[Printable] = Field([], description="The fields on which the models disagree.")
    confidence: float | None = None
    reason: Printable | None = None
    confirmed: bool
    can_take_back: bool
    revision: int


class ReviewStep(BaseModel):
    family: str
    total: int
    confirmed: int
    waiting: int = Field(0, description="The batch's items that have not been asked yet, and are in no list so far.")
    first_open: str | None
    last: str | None
    inputs: list[AnswerInput]
    opened: OpenedItem | None = Field(description="Null if none was named, or if it is not in this list.")


def _position(listed: Mapping[str, bool], key: str) -> Position:
    """`listed` tells of each key, in order, whether it is confirmed."""
    keys = list(listed)
    index = keys.index(key)
    later = keys[index + 1 :]
    return Position(
        place=index + 1,
        previous=keys[index - 1] if index else None,
        next=later[0] if later else None,
        next_open=next((other for other in later if not listed[other]), None),
    )


def _step(batch: Batch, listed: Mapping[str, bool], inputs: list[AnswerInput], opened: OpenedItem | None) -> ReviewStep:
    return ReviewStep(
        family=batch.family,
        total=len(listed),
        confirmed=sum(listed.values()),
        first_open=next((key for key, is_confirmed in listed.items() if not is_confirmed), None),
        last=next(reversed(list(listed)), None),
        inputs=inputs,
        opened=opened,
    )


def _with_added_labels(connection: Connection, inputs: list[AnswerInput], among: Sequence[Batch]) -> list[AnswerInput]:
    if not any(part.kind == "label" for field in inputs for part in (field, *field.columns)):
        return inputs
    answers = (audits.different_answers(connection, batch, MOST_ANSWERS_SEARCHED) for batch in among)
    return with_labels_of(inputs, map(exact_json.loads, chain.from_iterable(answers)))


def batch_step(
    connection: Connection, applied: Applied, keys: KeyMaker, status: Status, number: int | None
) -> ReviewStep:
    batch, is_asked = applied.batch, batch_items.c.is_settled
    by_number = batches.confirmations(connection, batch, is_asked, batch_items.c.status == status)
    listed = {str(number): is_confirmed for number, is_confirmed in by_number.items()}
    item = batches.item(connection, batch, number) if number is not None and number in by_number else None
    opened = _opened_item(connection, applied, item, _position(listed, str(number))) if item else None
    key = ("inputs", applied.edition.content_hash, applied.edition.key_hash, batch.family, batch.layout.decimal)
    inputs = cached(connection, "answer forms", key, lambda: InputChooser(keys, batch.layout.decimal).inputs())
    of_the_task = [one.batch for one in Task(connection, applied.edition, batch.family).batches]
    step = _step(batch, listed, _with_added_labels(connection, inputs, of_the_task), opened)
    return step.model_copy(update={"waiting": batches.count_items(connection, batch, ~is_asked)})


def _opened_item(connection: Connection, applied: Applied, item: Item, position: Position) -> OpenedItem:
    batch, form = applied.batch, form_of(connection, applied.batch)
    (pattern,) = editions.content(connection, editions.get(connection, batch.edition_id)).families[0].cases
    own_input = exact_json.loads(item.own_input) or {"prompt": item.prompt}
    case = case_of(pattern, item.case_id, own_input, lambda digest: batches.file(connection, batch, digest))
    record = item_record(batch, item, form)
    opened = OpenedItem(
        key=str(item.number),
        id=item.case_id,
        position=position,
        instructions=variants.instructions_of(case),
        text=item.prompt,
        prompt=parts_of(case),
        number=item.number,
        attachments=record.attachments,
        values=dict.fromkeys(form.fields, "") | (record.values or {}),
        blind=item.is_sampled,
        by_model={},
        confirmed=record.confirmed,
        can_take_back=record.confirmed,
        revision=item.revision,
    )
    # A person can change a confirmed answer, so the sample stays blind here even then.
    if item.is_sampled:
        return opened
    said = {applied.run.model_name: record.model_values}
    return opened.model_copy(update={"by_model": said, "confidence": record.confidence, "reason": record.reason})


def draft_step(connection: Connection, review: Review, case: str | None) -> ReviewStep:
    batch = review.batch
    by_number = batches.confirmations(connection, batch)
    listed = {
        key: by_number[proposal.number] or open_answers.is_answered(proposal.case)
        for key, proposal in review.proposals.items()
    }
    opened = _opened_case(review, case, _position(listed, case)) if case is not None and case in listed else None
    return _step(batch, listed, _with_added_labels(connection, review.inputs, [batch]), opened)


def _opened_case(review: Review, case: str, position: Position) -> OpenedItem:
    (row,) = review.rows([review.proposals[case]])
    return OpenedItem(
        key=case,
        id=case,
        position=position,
        instructions=variants.instructions_of(row.proposal.case),
        text=row.item.prompt,
        prompt=parts_of(row.proposal.case),
        number=row.item.number,
        attachments=[name for name, _ in row.item.attachments],
        values=review.typed_out(row.values),
        blind=row.item.is_sampled,
        by_model=review.typed_by_model(row.proposal),
        disputed=list(row.proposal.disputed),
        confirmed=row.is_confirmed,
        can_take_back=row.item.confirmed is not None,
        revision=row.item.revision,
    )
