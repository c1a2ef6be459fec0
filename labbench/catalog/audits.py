"""Take a person's answers to a batch's items, judge the sample by them, and raise the alarm if the promise fails."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from sqlalchemy import Connection

from db import alarms, audits, batches, editions
from db.batches import Batch, Item
from db.cache import cached
from db.columns import now
from families import Case, FamilyError, for_each_case, judge_case, kind_of
from families.kinds.answered import KeyMaker
from families.kinds.items import case_of, pattern_of
from families.readers.tables.cells import Cell, text_cell
from families.typed_answers import AnswerTypist, Habits, Typed, unlisted_labels
from judges import BrokenReferenceError, Outcome, Sandboxes, exact_json
from labbench.base.errors import BadInputError, ConflictError
from labbench.base.progress import Progress
from labbench.base.sequential import Check, first_alarm
from labbench.lab import Lab
from labbench.reports.audits import audits_since, checks_in
from labbench.reports.batches import form_of, visible
from labbench.reports.observations import family_of
from labbench.reports.reviews import MOST_ANSWERS_SEARCHED
from labbench.reports.tasks import Applied, Task, applied_as


class Given(NamedTuple):
    """This is what a person has typed for an item."""

    item: Item
    cells: Mapping[str, Cell]
    """By field."""


class Answered(NamedTuple):
    item: Item
    """As it was before."""
    answer: str
    is_wrong: bool | None = None


@dataclass(slots=True)
class Reading:
    applied: Applied
    changed: list[Answered] = field(default_factory=list)
    unchanged: list[Item] = field(default_factory=list)
    problems: dict[int, FamilyError] = field(default_factory=dict)
    """By the item's number."""


def keys_of(connection: Connection, applied: Applied) -> KeyMaker:
    edition, family = applied.edition, applied.batch.family
    key = ("keys", edition.content_hash, edition.key_hash, family)
    return cached(connection, "answer forms", key, lambda: KeyMaker(family_of(connection, edition, family)))


def answered_case(lab: Lab, keys: KeyMaker, pattern: Case, batch: Batch, item: Item, answer: str) -> Case:
    def load(digest: str) -> bytes:
        with lab.db.read() as connection:
            return batches.file(connection, batch, digest)

    asked = case_of(pattern, f"{batch.name}/{item.number}", exact_json.loads(item.own_input), load)
    values = (exact_json.Number(f"{cell[1]:.15g}") if isinstance(cell, list) else cell for cell in item.cells)
    return keys.case(asked, exact_json.loads(answer), dict(zip(batch.layout.titles, values, strict=False)))


def take_answer(lab: Lab, batch: Batch, item: Item, typed: Mapping[str, str], new_labels: Collection[str]) -> None:
    """Take one answer just as a table's row is taken. A field that is left out stays as it was shown."""
    with lab.db.read() as connection:
        source, form = applied_as(connection, batch), form_of(connection, batch)
    texts = {name: form.shown(value) for name, value in (visible(batch, item).values or {}).items()} | dict(typed)
    if unknown := [name for name in texts if name not in form.fields]:
        has = f"It has: {', '.join(form.fields)}." if form.fields != [""] else "Its one answer has the empty name."
        raise BadInputError(f"The answer has no field {unknown[0][:100]!r}. {has}")
    if lacking := [name or "the answer" for name in form.fields if name not in texts]:
        raise BadInputError(f"Item {item.number} needs a value for {', '.join(lacking)}. An empty text means none.")
    given = Given(item, {name: text_cell(texts[name]) for name in form.fields})
    reading = read_answers(lab, source, [given], Progress(), new_labels=new_labels)
    for error in reading.problems.values():
        raise BadInputError(f"Item {item.number}: {error}", *error.remedies)
    store_answers(lab, [reading], more_will_follow=True)


def read_answers(
    lab: Lab,
    applied: Applied,
    given: Sequence[Given],
    progress: Progress,
    *,
    new_labels: Collection[str] = (),
    separator: str = "",
    other_rows: Iterable[Mapping[str, Cell]] = (),
) -> Reading:
    """Read and judge them, and store nothing. A judge may take long, and the database must not be locked meanwhile."""
    batch, reading = applied.batch, Reading(applied)
    with lab.db.read() as connection:
        keys = keys_of(connection, applied)
        new_labels = [*new_labels, *_labels_added_before(connection, applied, keys)]
    rows = [Typed(cells, visible(batch, item).values or {}) for item, cells in given]
    typist = AnswerTypist(
        keys, rows, Habits(batch.layout.decimal, batch.layout.dates, separator, other_rows), new_labels
    )
    pattern, typed = pattern_of(keys.family), []
    for (item, _), row in zip(given, rows, strict=True):
        try:
            answer = exact_json.dumps(typist.values(row))
        except FamilyError as error:
            reading.problems[item.number] = error
            continue
        if item.confirmed is not None and exact_json.same(exact_json.loads(item.confirmed), exact_json.loads(answer)):
            reading.unchanged.append(item)
        else:
            typed.append(Answered(item, answer))
    sandboxes = lab.sandboxes(progress)
    judge = partial(_judged, lab, keys, pattern, batch, sandboxes)
    for answered, judged in zip(typed, for_each_case(judge, typed, [applied.terms], sandboxes), strict=True):
        if isinstance(judged, FamilyError):
            reading.problems[answered.item.number] = judged
        else:
            reading.changed.append(judged)
    if unlisted := unlisted_labels(keys, (exact_json.loads(one.answer) for one in reading.changed)):
        counted = ", ".join(f"{label[:60]!r} ({times:,})" for label, times in unlisted.most_common())
        progress.warn(f"These are not on the list, and are taken as new labels: {counted}.")
    return reading


def _labels_added_before(connection: Connection, applied: Applied, keys: KeyMaker) -> Iterable[str]:
    if not keys.labels:
        return ()
    task = Task(connection, applied.edition, applied.batch.family)
    answers = (audits.different_answers(connection, one.batch, MOST_ANSWERS_SEARCHED) for one in task.batches)
    return unlisted_labels(keys, map(exact_json.loads, chain.from_iterable(answers)))


def _judged(
    lab: Lab, keys: KeyMaker, pattern: Case, batch: Batch, sandboxes: Sandboxes, answered: Answered
) -> Answered | FamilyError:
    item, terms = answered.item, keys.family.terms
    if not item.is_sampled or item.problem:
        return answered
    try:
        case = answered_case(lab, keys, pattern, batch, item, answered.answer)
        reference = kind_of(terms.kind).reference(case)
        if reference and (own := judge_case(terms, case, reference, sandboxes)).outcome is not Outcome.CORRECT:
            return FamilyError(f"the family's judge rejects the answer that was typed ({own.reason}). Correct it.")
        if item.answer is None:
            return answered._replace(is_wrong=True)
        verdict = judge_case(terms, case, keys.as_reply(case, exact_json.loads(item.answer)), sandboxes)
    except (FamilyError, BrokenReferenceError) as error:
        return FamilyError(str(error))
    return answered._replace(is_wrong=verdict.outcome is not Outcome.CORRECT)


def store_answers(
    lab: Lab, readings: Sequence[Reading], file_hash: str | None = None, *, more_will_follow: bool = False
) -> None:
    """The answers and any alarm that they raise are stored together, or not at all."""
    with lab.db.write() as connection:
        alarms.hold(connection)
        for reading in readings:
            batch = batches.hold(connection, reading.applied.batch)
            _require_as_read(connection, batch, [answered.item for answered in reading.changed])
            batches.change_items(connection, batch, {one.item.number: _columns(one) for one in reading.changed})
            if file_hash:
                items = (*reading.unchanged, *(answered.item for answered in reading.changed))
                unmarked = (item for item in items if file_hash not in (item.returned_in or ()))
                marks = {item.number: {"returned_in": [*(item.returned_in or ()), file_hash]} for item in unmarked}
                batches.change_items(connection, batch, marks)
        # Only now, so that it does not matter in which order a file has its batches.
        for reading in readings:
            if any(answered.item.would_be_automatic and answered.item.is_sampled for answered in reading.changed):
                _test_promise(connection, reading.applied, more_will_follow=more_will_follow)


def close_audit(lab: Lab, applied: Applied) -> None:
    """Test the promise as a returned table does, without waiting for the audit items that are unanswered."""
    with lab.db.write() as connection:
        alarms.hold(connection)
        _test_promise(connection, applied, more_will_follow=False)


def _columns(answered: Answered) -> dict[str, Any]:
    return {
        "confirmed": answered.answer,
        "confirmed_at": now(),
        "is_wrong": answered.is_wrong,
        "was_found_wrong": answered.item.was_found_wrong or answered.is_wrong,
        "revision": answered.item.revision + 1,
    }


def _require_as_read(connection: Connection, batch: Batch, read: Sequence[Item]) -> None:
    stored = audits.items_numbered(connection, batch, [item.number for item in read])
    for item in read:
        later = stored[item.number]
        if (later.revision, later.answer, later.is_sampled) != (item.revision, item.answer, item.is_sampled):
            raise ConflictError(f"Item {item.number} of {batch.name} has changed since it was read. Read it again.")


def _is_answered_one_by_one(connection: Connection, batch: Batch) -> bool:
    """Tell whether its audit is begun, and neither a returned table nor learning has closed it."""
    answered = [item for item in audits.sample_of(connection, batch) if item.is_answered]
    return bool(answered) and batch.learnt_into is None and not any(item.returned_in for item in answered)


def _test_promise(connection: Connection, applied: Applied, *, more_will_follow: bool) -> None:
    """Answers that come one by one follow the table's order, in which errors lie together. So such a batch's open
    items count as right meanwhile, and no alarm is raised that the whole table would not raise.
    """
    task = Task(connection, applied.edition, applied.batch.family)
    under_way = {one.batch.name: one for one in task.batches if _is_answered_one_by_one(connection, one.batch)}
    if more_will_follow:
        under_way[applied.batch.name] = applied
    else:
        under_way.pop(applied.batch.name, None)
    checks: list[Check] = []
    tested: list[Check] = []
    for audit, of_a_batch in audits_since(connection, task, task.alarms):
        checks += of_a_batch
        if audit.batch in under_way and not audit.forgotten:
            tested += checks_in(connection, under_way[audit.batch], open_as_right=True)
        else:
            tested += of_a_batch
    if first_alarm(tested) is None:
        return
    known = set(task.forgotten_cases())
    for edition in editions.listed(connection):
        for family in editions.fingerprints_in(connection, edition.content_hash):
            if task.includes(edition, family) or task.is_namesake(edition, family):
                known |= task.cases_in(edition, family)
    for one in task.batches:
        known |= batches.fingerprints(connection, one.batch)
    alarms.add(
        connection,
        run=applied.run.name,
        family=applied.batch.family,
        audited=len(checks),
        wrong=sum(check.is_wrong for check in checks),
        known=frozenset(known),
        other_tasks=task.other_tasks(),
    )
