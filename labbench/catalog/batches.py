"""Read new items into the lab as a batch, and draw its audit sample."""

import hashlib
import pickle
import random
import re
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any

from sqlalchemy import Connection

from db import batches, editions, forgotten
from db.batches import Batch, Item
from db.facts import Layout
from db.runs import Run
from db.tables import batch_items
from editions import Plan, to_blobs
from families import NAME_PATTERN, Family, fingerprint
from families.family import ITEM_NAME
from families.kinds.items import ItemMaker, decimal_mark_of, pattern_of
from families.readers import limits
from families.readers.items import ItemSource, open_items
from judges import exact_json
from labbench.base.errors import BadInputError, NotFoundError
from labbench.base.progress import Progress
from labbench.lab import Lab
from labbench.reports.monthly import USUAL_SAMPLE, usual_sample

_USUAL_REPEATS = 0.25
"""A few short texts come again every month."""


@dataclass(frozen=True, slots=True)
class Items:
    """This says where new items are, and how to read them."""

    path: Path
    table: Mapping[str, Any] = field(default_factory=dict)
    """In the place of the options with which the family's own table was read."""
    within: Path | None = None
    """For files from someone else: the folder that no attachment may lie outside of."""
    name: str = ""
    """For the batch, if not the file's."""


def find_batch(connection: Connection, name: str) -> Batch:
    batch = batches.named(connection, name) if re.fullmatch(NAME_PATTERN, name) else None
    if batch is None or batch.official_run_id is None:
        raise NotFoundError(f"There is no batch {name[:120]!r}.")
    return batch


def store_batch(lab: Lab, run: Run, family: Family, items: Items, audit: int | None, progress: Progress) -> Batch:
    """The same items under the same run are the same batch. It is stored whole or not at all."""
    pattern = Family(family.terms.model_copy(update={"repetitions": 1}), [pattern_of(family)])
    with lab.db.read() as connection:
        remembered = editions.reading_of(connection, editions.get(connection, run.edition_id), family.name)
    reading = remembered | {key: items.table[key] for key in ("pdf_pages", "encoding") if key in items.table}
    # Reading documents can take long, and the database must not be locked meanwhile.
    with tempfile.TemporaryFile(dir=lab.settings.home) as spool:
        with open_items(items.path, remembered, items.table) as source:
            maker = ItemMaker(family, source.folder, reading, items.within)
            progress.begin("reading", str(items.path))
            spooled = _spool(source, maker, spool, items.path, progress)
        for remark in (*source.notes, *maker.remarks):
            progress.tell(f"{items.path.name}: {remark.rstrip('.')}.")
        if wording := maker.lacked_wording:
            progress.warn(
                f"Every case of {family.name} has the words {wording[:200]!r} in its prompt, and no item has. If they "
                "tell the model what to do, the promise does not hold without them: put them in each item too."
            )
        layout = Layout(
            source=items.name or items.path.resolve().name,
            titles=[*source.titles, *[""] * (spooled.width - len(source.titles))],
            sheet=source.sheet,
            separator=source.separator,
            decimal=decimal_mark_of(family) or remembered.get("decimal", "point"),
            dates=remembered.get("dates"),
        )
        identity = repr((run.name, run.created_at.isoformat(), family.name, source.titles, spooled.digest))
        with lab.db.write() as connection:
            name = _name_for(connection, family.name, identity)
            edition = editions.add(connection, name, to_blobs(Plan(name, [pattern])))
            is_new = batches.add(connection, edition.id, run.id, family.name, spooled.size, layout)
            batch = batches.of_edition(connection, edition.id)
            if is_new:
                _store_spooled(connection, batch, spool)
            if is_new or audit is not None:
                _draw_sample(connection, batch, audit, progress, is_new=is_new)
    if is_new:
        _warn_of_shown_answers(lab, batch, progress)
    return batch


def _warn_of_shown_answers(lab: Lab, batch: Batch, progress: Progress) -> None:
    """The same items under another run, or with one more row, are another batch with another sample."""
    with lab.db.read() as connection:
        sample = batches.items(connection, batch, batch_items.c.is_sampled, limit=batches.ITEMS_AT_ONCE)
        asked = {item.fingerprint for item in sample if item.fingerprint}
        shown = batches.showing_answers_to(connection, batch, asked)
    if any(isinstance(cell, str) and ITEM_NAME.fullmatch(cell) for item in sample for cell in item.cells):
        progress.warn(
            f"{batch.layout.source} is a table that labbench wrote, so its earlier answers will stand beside the blank "
            "audit rows. Apply the table without those columns, or the audit is not blind."
        )
    elif names := [name for name, count in shown.items() if count > _USUAL_REPEATS * len(asked)]:
        progress.warn(
            f"Many of these items were answered before, in {', '.join(sorted(names))}. The audit rows are others now, "
            "so whoever answers them must not have seen an earlier table."
        )


def _name_for(connection: Connection, family: str, identity: str) -> str:
    """A forgotten batch's name is not used again, since its tables have another audit sample."""
    name = f"{family[:70]}-batch-{hashlib.sha256(identity.encode()).hexdigest()[:10]}"
    return _name_for(connection, family, name) if forgotten.named(connection, name) else name


@dataclass(slots=True)
class _Spooled:
    size: int = 0
    width: int = 0
    digest: str = ""


def _spool(source: ItemSource, maker: ItemMaker, spool: IO[bytes], path: Path, progress: Progress) -> _Spooled:
    spooled, digest, problems = _Spooled(), hashlib.sha256(), list[str]()
    for number, written in enumerate(source.items, 1):
        limits.require(path, number, limits.ROWS, "rows")
        progress.check()
        new = maker.make(written)
        item = Item(
            number=number,
            case_id=new.id or str(number),
            cells=written.cells,
            prompt=new.prompt,
            attachments=new.attachments,
            own_input=exact_json.dumps(new.own_input),
            fingerprint=fingerprint(maker.terms, new.case) if new.case else None,
            problem=new.problem,
        )
        pickle.dump((item, {name: load() for name, load in new.files.items()}), spool)
        digest.update(ascii((item.cells, item.attachments, item.own_input)).encode())
        spooled.size, spooled.width = number, max(spooled.width, len(written.cells))
        if new.problem and len(problems) == number - 1:
            problems.append(problems[0] if problems else f"{written.place}: {new.problem}")
        progress.advance()
    if not spooled.size:
        raise BadInputError(f"{path} has no items under its header.")
    if len(problems) == spooled.size > 1:
        progress.warn(f"None of the {spooled.size:,} items can be asked. {problems[0]}")
    return replace(spooled, digest=digest.hexdigest())


def _spooled(spool: IO[bytes], size: int) -> Iterator[tuple[Item, dict[str, bytes]]]:
    spool.seek(0)
    return (pickle.load(spool) for _ in range(size))


def _store_spooled(connection: Connection, batch: Batch, spool: IO[bytes]) -> None:
    waiting: list[Item] = []
    for item, files in _spooled(spool, batch.size):
        for digest, content in files.items():
            batches.add_file(connection, batch, digest, content)
        waiting.append(item)
        if len(waiting) == batches.ITEMS_AT_ONCE or item.number == batch.size:
            batches.add_items(connection, batch, waiting)
            waiting.clear()


def _draw_sample(connection: Connection, batch: Batch, wanted: int | None, progress: Progress, *, is_new: bool) -> None:
    """Every item has the same chance, whatever becomes of it. A sample that grows or shrinks stays uniform."""
    if wanted is None:
        wanted = usual_sample(batch.size)
        if wanted < USUAL_SAMPLE:
            progress.tell(f"The usual audit sample of {USUAL_SAMPLE} would take every item, so it has half: {wanted}.")
    wanted, dice = min(wanted, batch.size), random.SystemRandom()
    batches.hold(connection, batch)
    drawn = {item.number for item in batches.each_item(connection, batch, batch_items.c.is_sampled)}
    if wanted == len(drawn):
        return
    if batches.count_items(connection, batch, batch_items.c.revision > 0):
        progress.warn(f"A person has answered items of {batch.name}, so its audit sample stays at {len(drawn):,}.")
        return
    if wanted < len(drawn):
        changed = dice.sample(sorted(drawn), len(drawn) - wanted)
    else:
        candidates = dice.sample(range(1, batch.size + 1), wanted)
        changed = [number for number in candidates if number not in drawn][: wanted - len(drawn)]
    if not is_new:
        progress.warn(
            f"The audit sample of {batch.name} had {len(drawn):,} items, and now has {wanted:,}. Whoever answers "
            "them must not see an earlier table."
        )
    batches.change_items(connection, batch, {number: {"is_sampled": number not in drawn} for number in changed})
    batches.apply_cutoff(connection, batch)
