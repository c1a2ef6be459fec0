"""Write a draft as a table that reads back as a family, alone or in a zip with its documents."""

import io
import os
import zipfile
from pathlib import Path

from sqlalchemy import Connection

from db import batches, drafts
from families import variants
from families.kinds import field_values
from families.readers.tables import downloaded, drafted
from families.readers.tables.sheet_stream import OwnCell
from judges import exact_json
from labbench.reports.drafts import Review, Row
from labbench.sharing.batch_table import Line, Table, cell_of, write_lines
from labbench.sharing.workbook import Form

_LOST_NOTICE = "MISSING DOCUMENTS.txt"


def write_draft_table(review: Review, file: Path, form: Form, to_documents: str = "") -> None:
    """`to_documents` is the path from the table's folder to the one that the documents' stored names start from."""
    rows = list(review.rows(list(review.proposals.values())))
    by_title = [_cells(review, row, to_documents) for row in rows]
    filled = {title for cells in by_title for title, cell in cells.items() if cell != ""}
    always = (drafted.CONFIRMED, drafted.DISAGREEMENT, drafted.DRAFTED_BY, "expected")
    titles = [
        title
        for title in dict.fromkeys(title for cells in by_title for title in cells)
        if title in filled or title.startswith(always) or title in review.batch.layout.titles
    ]
    lines = (
        Line([cells.get(title, "") for title in titles], _status(row), row.proposal.case.id)
        for row, cells in zip(rows, by_title, strict=True)
    )
    write_lines(file, form, Table(titles, len(rows), titles.index(drafted.CONFIRMED), sheet="cases"), lines)


def with_documents(connection: Connection, review: Review, table: Path) -> bytes | None:
    """Give a zip of the table and the draft's documents, or None if it has none."""
    batch = review.batch
    files = {name: digest for item in batches.each_item(connection, batch) for name, digest in item.attachments}
    if not files:
        return None
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr(table.name, table.read_bytes())
        for name, digest in sorted(files.items()):
            if digest != drafts.LOST:
                archive.writestr(name, batches.file(connection, batch, digest))
        if lost := batch.layout.lost_files:
            notice = "These documents were gone when the lab was upgraded. Put each back under this path:"
            archive.writestr(_LOST_NOTICE, "\n".join([notice, *lost, ""]))
    return packed.getvalue()


def _status(row: Row) -> str:
    if row.item.is_sampled:
        return "audit"
    return "review" if row.proposal.disagreement else ""


def _cells(review: Review, row: Row, to_documents: str) -> dict[str, OwnCell]:
    case, item, form = row.proposal.case, row.item, review.form
    paths = [os.path.normpath(Path(to_documents, name)) for name, _ in item.attachments]
    answers = {
        f"expected.{name}".removesuffix("."): value if exact_json.is_number(value) else review.shown(name, value)
        for name, value in row.values.items()
    }
    accepted = field_values.alternatives(case).items()
    ours = {
        drafted.CONFIRMED: "yes" if row.is_confirmed else "",
        drafted.DISAGREEMENT: row.proposal.disagreement,
        "id": case.id,
        "prompt": item.prompt,
        "attachment": "\n".join(paths),
        **answers,
        **{f"accept.{path}".removesuffix("."): "|".join(texts) for path, texts in accepted},
        "weight": None if case.weight == 1 else exact_json.Number(f"{case.weight:f}"),
        "tags": "|".join(case.tags),
    }
    # These stand in every row, so that any rows can be deleted.
    about = {
        drafted.DRAFTED_BY: "|".join(row.proposal.by_model),
        drafted.INSTRUCTIONS: variants.instructions_of(case),
        downloaded.DECLARATION: review.batch.layout.declaration.strip(),
    }
    return {
        **{title: cell_of(value, form) for title, value in ours.items()},
        **dict(zip(review.batch.layout.titles, item.cells, strict=True)),
        **{title: cell_of(text, form) for title, text in about.items()},
    }
