"""Read new items, which have no answers, one at a time: from a table, JSON lines or a folder of documents."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from families.family import FamilyError
from families.readers import limits
from families.readers.files import FileFinder, read_json_lines
from families.readers.json_columns import with_roles
from families.readers.tables.cells import Cell, Row, Sheet, column_letters
from families.readers.tables.formats import JSON_SUFFIXES, REFUSED_FORMATS, TABLE_SUFFIXES
from families.readers.tables.header import ASKING_ROLES, Columns, folded, known_role, role_of
from families.readers.tables.options import TableOptions
from families.readers.tables.sheet_stream import OwnCell, OwnRow
from families.readers.tables.streams import open_rows
from families.readers.tables.table import asked_in
from families.readers.validation import validate
from families.remedies import Option
from judges import exact_json

_LITTER = ("Thumbs.db", "desktop.ini", "__MACOSX")


class WrittenItem(NamedTuple):
    place: str
    cells: Sequence[OwnCell]
    asked: dict[str, Any]
    """Its `id`, `prompt` and `attachments`, as a case's row has them."""
    problem: str | None = None


@dataclass(frozen=True, slots=True)
class ItemSource:
    titles: list[str]
    items: Iterator[WrittenItem]
    folder: Path
    """Where the paths of attachments start from."""
    sheet: str = ""
    separator: str = ""
    notes: Sequence[str] = ()


@contextmanager
def open_items(path: Path, remembered: Mapping[str, Any], chosen: Mapping[str, Any]) -> Iterator[ItemSource]:
    """`remembered` says how the family's own table was read, and holds where `chosen` and the file allow."""
    given = validate(
        TableOptions, {key: chosen[key] for key in chosen if key in TableOptions.model_fields}, "An option"
    )
    mapped = {known_role(role, titles[0]): titles for role, titles in given.column.items()}
    mapped = {role: titles for role, titles in mapped.items() if role in ASKING_ROLES}
    before: dict[str, list[str]] = remembered.get("column", {})
    kept = {key: remembered[key] for key in ("encoding", "header_row") if key in remembered}
    if "header_row" in kept:
        kept["header_row"] = int(kept["header_row"])
    options = given.model_copy(update=kept | given.model_dump(exclude_unset=True) | {"column": before | mapped})
    suffix = path.suffix.lower()
    if not path.exists():
        raise FamilyError(f"There is no {path}. Give a table of items, or a folder of documents.")
    if path.is_dir():
        documents = (
            WrittenItem(name, [name], {"id": name[-200:], "attachments": [name]}) for name in documents_in(path)
        )
        yield ItemSource(["attachment"], documents, path)
        return
    folder = _attachments_folder(path, given.attachments, remembered.get("attachments"))
    if suffix in JSON_SUFFIXES:
        yield _of_json(path, options, folder, mapped)
        return
    if suffix not in TABLE_SUFFIXES:
        reason = REFUSED_FORMATS.get(suffix, "it is no kind of table")
        raise FamilyError(f"{path} cannot be read as items: {reason}. Give .xlsx or .csv, or a folder of documents.")
    with open_rows(path, options) as (layout, rows):
        sheet, header = layout.sheet, layout.header
        columns = _columns(sheet, header, before, mapped)
        width = max(len(row.cells) for row in (header, *sheet.rows) if row.number >= header.number)
        titles = [header.at(column).text for column in range(len(header.cells) if sheet.separator else width)]
        items = _of_table(sheet, columns, rows, FileFinder(folder))
        yield ItemSource(titles, items, folder, sheet.name, sheet.separator, layout.notes)


def documents_in(folder: Path) -> list[str]:
    paths = (file.relative_to(folder) for file in folder.rglob("*") if file.is_file())
    names = [
        str(path) for path in paths if not any(part.startswith((".", "~$")) or part in _LITTER for part in path.parts)
    ]
    if not names:
        raise FamilyError(f"{folder} holds no documents.")
    limits.require(folder, len(names), limits.ROWS, "documents")
    return sorted(names, key=lambda name: name.split("/"))


def _attachments_folder(table: Path, chosen: str | None, remembered: str | None) -> Path:
    if chosen is None:
        return table.parent / remembered if remembered and (table.parent / remembered).is_dir() else table.parent
    if not (folder := Path(chosen).expanduser()).is_dir():
        raise FamilyError(f"There is no folder {folder} for the attachments.")
    return folder


def _columns(sheet: Sheet, header: Row, before: Mapping[str, list[str]], mapped: Mapping[str, list[str]]) -> Columns:
    """The result's header has the titles of the family's own table, which a prompt of several columns quotes."""
    titles = [folded(cell.text) for cell in header.cells]
    listing = f"The header has: {', '.join(repr(cell.text[:60]) for cell in header.cells if cell.text)}."
    places: dict[str, list[int]] = {}
    for role in ASKING_ROLES:
        names = mapped.get(role) or before.get(role, [])
        usual = [place for place, cell in enumerate(header.cells) if role_of(cell.text) == role]
        unclear = [name for name in names if titles.count(folded(name)) != 1]
        if not unclear:
            places[role] = [titles.index(folded(name)) for name in names] or usual
        elif role not in mapped and (role == "id" or (usual and len(names) == 1)):
            places[role] = usual
        else:
            count = "more than one" if folded(unclear[0]) in titles else "no"
            why = f"to be the {role}" if role in mapped else f"which was the {role} of the cases that were measured"
            raise FamilyError(
                f"{sheet.place(header)}: there is {count} column {unclear[0]!r}, {why}. {listing} Name another.",
                Option("column", f"{role}=TITLE"),
            )
    if not (places["prompt"] or places["attachment"]):
        raise FamilyError(
            f"{sheet.place(header)}: it is not clear which column holds what is asked. {listing} Name the one to "
            "ask, or the one that lists files.",
            Option("column", "prompt=TITLE"),
            Option("column", "attachment=TITLE"),
        )
    cells, measured = list(header.cells), before.get("prompt", [])
    if len(measured) == len(places["prompt"]):
        for place, title in zip(places["prompt"], measured, strict=True):
            cells[place] = Cell(title)
    single = {"id": places["id"][0]} if places["id"] else {}
    return Columns(Row(header.number, cells), single, places["prompt"], places["attachment"])


def _of_table(sheet: Sheet, columns: Columns, rows: Iterator[OwnRow], finder: FileFinder) -> Iterator[WrittenItem]:
    width, titles = len(columns.header.cells), [folded(cell.text) for cell in columns.header.cells]
    for number, (row, own) in enumerate(rows):
        # A header whose cells are merged downwards fills two rows.
        if number == 0 and not sheet.separator and [folded(cell.text) for cell in row.cells] == titles:
            continue
        faults = (
            f"{column_letters(place)}{row.number}: {row.at(place).fault}"
            for place in columns.asking
            if row.at(place).fault
        )
        problem = next(faults, None)
        if sheet.separator and any(cell.text for cell in row.cells[width:]):
            problem = f"It has more cells than the header. Put a text that holds {sheet.separator!r} in quotes."
        yield WrittenItem(sheet.place(row), own, asked_in(finder, columns, row), problem)


def _of_json(path: Path, options: TableOptions, folder: Path, mapped: Mapping[str, list[str]]) -> ItemSource:
    keys = list(dict.fromkeys(key for _, row in read_json_lines(path, options.encoding or "") for key in row))
    column = {
        role: titles
        for role, titles in options.column.items()
        if role in mapped or all(title in keys or title.partition(".")[0] in keys for title in titles)
    }
    if not ({"prompt", "attachment", "attachments"} & {*column, *keys}):
        raise FamilyError(
            f"{path}: there is no key 'prompt'. It has: {', '.join(keys[:40])}. Name the one to ask.",
            Option("column", "prompt=KEY"),
        )

    def item(place: str, row: dict[str, Any]) -> WrittenItem:
        cells = [json_cell(row.get(key)) for key in keys]
        try:
            ((_, case),) = with_roles([(place, row)], column)
        except FamilyError as error:
            return WrittenItem(place, cells, {}, str(error).removeprefix(f"{place}: "))
        return WrittenItem(place, cells, {key: case[key] for key in ("id", "prompt", "attachments") if key in case})

    return ItemSource(keys, (item(*placed) for placed in read_json_lines(path, options.encoding or "")), folder)


def json_cell(value: Any) -> OwnCell:
    if isinstance(value, str | bool):
        return value
    text = "" if value is None else exact_json.dumps(value)
    return (
        (text, float(value), 0) if exact_json.is_number(value) and len(text) <= 15 and "e" not in text.lower() else text
    )
