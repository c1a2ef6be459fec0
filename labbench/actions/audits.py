"""Take a batch's table back from a person, test the promise on its sample, and learn from it."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel
from sqlalchemy import Connection

from db import audits, batches, editions, forgotten
from db.batches import Batch, Item, Status
from db.tables import batch_items
from families import FamilyError, read_bytes
from families.readers.tables.cells import Cell
from families.readers.tables.returned import (
    OLD_ENCODINGS,
    Returned,
    ReturnedRow,
    encoding_that_shows,
    is_confirmed,
    read_returned,
)
from families.remedies import Option, remedies_of
from judges.checks.spelling import letters_of
from labbench.actions.returned_rows import no_longer_automatic, unconfirmed_edits
from labbench.base.errors import BadInputError, NotFoundError
from labbench.base.progress import Progress
from labbench.base.text import Printable
from labbench.catalog import learning
from labbench.catalog.audits import Given, Reading, keys_of, read_answers, store_answers
from labbench.catalog.batches import find_batch
from labbench.catalog.learning import Learnt as Learnt
from labbench.lab import Lab
from labbench.reports.audits import Audit, Promise, audit_of
from labbench.reports.batches import form_of
from labbench.reports.cases import find_run
from labbench.reports.tasks import Applied, Task, applied_as
from labbench.sharing.batch_table import added_titles

_MOST_NAMED = 10
_ITEMS_FOR_THE_ENCODING = 2000


class Unread(BaseModel):
    place: Printable
    problem: Printable
    new_label: Printable | None = None
    """Set if the row would be taken with this among the new labels."""
    batch: str | None = None
    """This and the next three are set if only the answer is at fault, so that it can be given for the item itself."""
    item: int | None = None
    status: Status | None = None
    revision: int | None = None


class Audited(BaseModel):
    audited: int
    """This and `wrong` count the audited items that would have been automatic, over all batches so far."""
    wrong: int
    promise: Promise
    taken: int
    """The rows whose answer is new, or has changed."""
    unanswered: int
    """The audit rows of the table's batches that nobody has confirmed."""
    no_longer_automatic: int
    """The unchecked items of those batches that went out as automatic, and that the run's advice covers no more."""
    unread: list[Unread]
    batches: list[str]
    """Those that the table has rows of."""
    tasks: list[Audit]
    """A table may have rows of several."""
    learnt: list[Learnt] = []
    edition: str | None = None
    """The last one that was learnt."""


class _Sorted(NamedTuple):
    """These are one batch's rows in a table."""

    given: dict[int, Given]
    places: dict[int, str]
    unconfirmed: list[tuple[ReturnedRow, dict[str, Cell]]]
    denied: list[ReturnedRow]
    """Those of the unconfirmed that say no."""


def audit_table(
    lab: Lab,
    path: Path,
    progress: Progress,
    *,
    encoding: str | None = None,
    new_labels: Collection[str] = (),
    learn: bool = False,
    on_batch: Callable[[Batch], None] = lambda _: None,
) -> Audited:
    """Every row that can be read is stored. Nothing is learnt while one cannot."""
    data = read_bytes(path)
    returned, file_hash = _read(lab, data, path, encoding), hashlib.sha256(data).hexdigest()
    by_batch = defaultdict(list)
    for row in returned.rows:
        by_batch[row.batch].append(row)
    lacking = "it does not say which item it is. Put back what it had under 'batch', in that column."
    unread, readings = [Unread(place=place, problem=lacking) for place in returned.strays], []
    for name, rows in by_batch.items():
        with lab.db.read() as connection:
            batch = batches.named(connection, name)
            source = applied_as(connection, batch) if batch and batch.official_run_id else None
            past = forgotten.named(connection, name)
        if source:
            on_batch(source.batch)
            readings.append(_reading(lab, source, rows, file_hash, new_labels, unread, progress))
        elif past and len(by_batch) == 1:
            raise NotFoundError(past[-1].sentence)
        elif len(by_batch) == 1:
            raise NotFoundError(
                f"This lab has no batch {name[:120]!r}. Another lab wrote the table, or its edition was forgotten."
            )
        else:
            unread.append(
                Unread(place=rows[0].place, problem=f"this lab has no batch {name[:120]!r}. Remove its rows.")
            )
    readings.sort(key=lambda reading: reading.applied.batch.id)
    store_answers(lab, readings, file_hash)
    latest = _latest_of_each_task(lab, [reading.applied for reading in readings])
    learnt = [learning.learn(lab, source, progress) for source in latest] if learn and not unread else []
    with lab.db.read() as connection:
        tasks = [audit_of(connection, source.run, source.batch.family, lab.tariff) for source in latest]
        samples = [audits.sample_of(connection, reading.applied.batch) for reading in readings]
    withdrawn = 0
    for source in (reading.applied for reading in readings):
        count, because = no_longer_automatic(lab, source, by_batch[source.batch.name])
        withdrawn += count
        if count:
            progress.warn(
                f"Items of {source.batch.name} that are no longer automatic: {count:,}. {because} Have them checked."
            )
    return Audited(
        audited=sum(task.audited for task in tasks),
        wrong=sum(task.wrong for task in tasks),
        promise="broken" if any(task.promise == "broken" for task in tasks) else "holds",
        taken=sum(len(reading.changed) for reading in readings),
        unanswered=sum(not item.is_answered for sample in samples for item in sample),
        no_longer_automatic=withdrawn,
        unread=unread,
        batches=[reading.applied.batch.name for reading in readings],
        tasks=tasks,
        learnt=learnt,
        edition=learnt[-1].edition if learnt else None,
    )


def get_batch_audit(lab: Lab, name: str) -> Audit:
    with lab.db.read() as connection:
        source = applied_as(connection, find_batch(connection, name))
        return audit_of(connection, source.run, source.batch.family, lab.tariff)


def list_run_audits(lab: Lab, name: str) -> list[Audit]:
    """Give one for each family of an official run."""
    with lab.db.read() as connection:
        run = find_run(connection, name)
        if run.kind != "official":
            raise BadInputError(f"{name} is no official run, and so it has made no promise.")
        listings = editions.listings(connection, editions.get(connection, run.edition_id))
        return [audit_of(connection, run, listing.terms.name, lab.tariff) for listing in listings]


def learn_from(lab: Lab, progress: Progress, name: str) -> Learnt:
    """Learn from all that people have answered in this batch, and in the others of its task."""
    with lab.db.read() as connection:
        source = applied_as(connection, find_batch(connection, name))
    return learning.learn(lab, source, progress)


def _latest_of_each_task(lab: Lab, sources: Sequence[Applied]) -> list[Applied]:
    latest: list[Applied] = []
    with lab.db.read() as connection:
        for source in reversed(sources):
            task = Task(connection, source.edition, source.batch.family)
            if not any(task.includes(other.edition, other.batch.family) for other in latest):
                latest.append(source)
    return latest[::-1]


def _read(lab: Lab, data: bytes, path: Path, encoding: str | None) -> Returned:
    """The lab knows what it wrote, so it can tell in which encoding that was saved."""
    try:
        return read_returned(data, str(path), encoding)
    except FamilyError as error:
        if encoding or Option("encoding", "windows-1252") not in remedies_of(error):
            raise
        for attempt in OLD_ENCODINGS:
            with suppress(FamilyError):
                roughly = read_returned(data, str(path), attempt)
                break
        else:
            raise
        with lab.db.read() as connection:
            shown = encoding_that_shows(_known_texts(connection, {row.batch for row in roughly.rows}), data)
        if shown:
            return read_returned(data, str(path), shown)
        if all(cell.text.isascii() for row in roughly.rows for cell in row.cells_titled("answer")):
            return roughly
        raise


def _known_texts(connection: Connection, names: Collection[str]) -> Iterator[str]:
    for batch in filter(None, (batches.named(connection, name) for name in names)):
        yield from batch.layout.titles
        for item in batches.items(connection, batch, limit=_ITEMS_FOR_THE_ENCODING):
            yield from (cell for cell in item.cells if isinstance(cell, str))
        if batch.official_run_id:
            yield from (
                text for texts in keys_of(connection, applied_as(connection, batch)).texts.values() for text in texts
            )


def _reading(
    lab: Lab,
    source: Applied,
    rows: Sequence[ReturnedRow],
    file_hash: str,
    new_labels: Collection[str],
    unread: list[Unread],
    progress: Progress,
) -> Reading:
    with lab.db.read() as connection:
        given, places, unconfirmed, denied = _sort(connection, source.batch, rows, unread)
        sampled = {item.number for item in audits.sample_of(connection, source.batch) if not item.is_answered}
        taken = batches.numbers(connection, source.batch, batch_items.c.confirmed.is_not(None))
    if refused := [row.place for row in denied if row.number in taken]:
        progress.warn(f"A no takes no answer back. Give the right one, with a yes, for: {_listed(refused)}")
    typed = [row.place for row, cells in unconfirmed if row.number in sampled and any(c.text for c in cells.values())]
    if typed:
        progress.warn(f"Audit rows that have an answer, and no yes under confirmed, are not counted: {_listed(typed)}")
    if edited := unconfirmed_edits(lab, source, unconfirmed):
        progress.warn(f"Rows that have a changed answer, and no yes under confirmed, are not taken: {_listed(edited)}")
    reading = read_answers(
        lab,
        source,
        list(given.values()),
        progress,
        new_labels=new_labels,
        separator=rows[0].header.sheet.separator,
        other_rows=(cells for _, cells in unconfirmed),
    )
    for number, error in reading.problems.items():
        labels = (remedy.value for remedy in remedies_of(error) if isinstance(remedy, Option))
        row = _unread_answer(places[number], str(error), source.batch, given[number].item)
        unread.append(row.model_copy(update={"new_label": next(labels, None)}))
    outdated = {one.item.number for one in reading.changed if file_hash in (one.item.returned_in or ())}
    reading.changed = [one for one in reading.changed if one.item.number not in outdated]
    if outdated:
        named = _listed([places[number] for number in sorted(outdated)])
        progress.warn(f"This file was taken before, and the later corrections of these rows stand: {named}")
    if replaced := [places[one.item.number] for one in reading.changed if one.item.confirmed is not None]:
        progress.tell(f"These rows replace an earlier answer: {_listed(replaced)}")
    return reading


def _unread_answer(place: str, problem: str, batch: Batch, item: Item | None) -> Unread:
    if item is None:
        return Unread(place=place, problem=problem)
    return Unread(
        place=place, problem=problem, batch=batch.name, item=item.number, status=item.status, revision=item.revision
    )


def _sort(connection: Connection, batch: Batch, rows: Sequence[ReturnedRow], unread: list[Unread]) -> _Sorted:
    fields = form_of(connection, batch).fields
    titles, result = added_titles(batch.layout.titles, fields), _Sorted({}, {}, [], [])
    confirmed = defaultdict(list)
    for row in rows:
        cells = {field: row.cell(titles[f"answer.{field}" if field else "answer"]) for field in fields}
        mark = row.cell(titles["confirmed"])
        if (meaning := is_confirmed(mark)) is None:
            problem = f"confirmed is {mark.text[:40]!r}. Write yes, or no."
            unread.append(_unread_answer(row.place, problem, batch, batches.item(connection, batch, row.number)))
        elif meaning:
            confirmed[row.number].append((row, cells))
        else:
            result.unconfirmed.append((row, cells))
            if mark.text:
                result.denied.append(row)
    items = audits.items_numbered(connection, batch, list(confirmed))
    misplaced = _misplaced(
        connection, batch, [(copies[0][0], items[n]) for n, copies in confirmed.items() if n in items]
    )
    for number, ((row, cells), *copies) in confirmed.items():
        differing = [other for other, its in copies if any(its[name].text != cells[name].text for name in fields)]
        if number not in items:
            problem = f"{batch.name} has no item {number}."
        elif not items[number].is_settled:
            problem = "the model has not had its turn at it. Wait for the batch's job."
        elif number in misplaced:
            problem = "it has another item's text, as if only some columns were sorted. Undo that, and sort whole rows."
        elif items[number].is_blind and row.says(titles["status"], "automatic", "review"):
            problem = "it has since become an audit row, and here showed the model's answer. Use the newer table's row."
        elif differing:
            problem = f"{differing[0].place} has another answer to the same item. Keep one."
        else:
            result.given[number], result.places[number] = Given(items[number], cells), row.place
            continue
        unread.append(Unread(place=row.place, problem=problem))
    return result


def _misplaced(connection: Connection, batch: Batch, rows: Sequence[tuple[ReturnedRow, Item]]) -> set[int]:
    """Find the rows in which a person has answered another item's text. A text that was merely edited is none."""
    titles, suspects = batch.layout.titles, defaultdict(list)
    for row, item in rows:
        texts = {place: cell for place, cell in enumerate(item.cells) if isinstance(cell, str)}
        asked = [place for place, text in texts.items() if text.strip() and text.strip() in item.prompt]
        place = max(asked or texts, key=lambda place: len(texts[place]), default=None)
        if place is not None and titles[place] and titles.count(titles[place]) == 1 and row.has(titles[place]):
            written = letters_of(row.cell(titles[place]).text)
            if written and written != letters_of(texts[place]):
                suspects[place, written].append(item.number)
    places = {place for place, _ in suspects}
    cells = (item.cells for item in batches.each_item(connection, batch)) if suspects else ()
    known = (
        (place, own[place]) for own in cells for place in places if place < len(own) and isinstance(own[place], str)
    )
    return {number for place, text in known for number in suspects.get((place, letters_of(text)), ())}


def _listed(places: Sequence[str]) -> str:
    file, _, first = places[0].rpartition(", ")
    others = [place.removeprefix(f"{file}, ") for place in places[1:_MOST_NAMED]]
    more = f" and {len(places) - _MOST_NAMED:,} more" if len(places) > _MOST_NAMED else ""
    return f"{file}, {', '.join([first, *others])}{more}."
