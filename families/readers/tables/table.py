"""A family from a table: a row for each case, under a header that says which column is what."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from families.family import FamilyError, MissingAnswersError, OwnColumns, Rows
from families.readers.files import FileFinder, attachments_folder
from families.readers.practice_marks import is_marked
from families.readers.tables import downloaded, drafted
from families.readers.tables.answer_columns import AnswerColumns
from families.readers.tables.answers import AnswerReader, Column
from families.readers.tables.assertions import refuse_promptfoo_columns
from families.readers.tables.cells import Cell, Row, Sheet, column_letters
from families.readers.tables.formats import REFUSED_FORMATS, TABLE_SUFFIXES
from families.readers.tables.header import Columns, folded, read_columns
from families.readers.tables.layout import find_layout, sheet_names
from families.readers.tables.ledger import Entry, entries_of
from families.readers.tables.options import TableOptions
from families.readers.tables.row_checks import check_rows, require_prompts
from families.readers.tables.streams import own_cell
from families.readers.validation import suggest, validate
from families.remedies import Option
from judges import PatternError, compile_pattern


def read_table(path: Path, source: Path, declared: dict[str, Any], chosen: Mapping[str, Any]) -> Rows:
    """`declared` is what `source` says, which may be the table itself. `chosen` overrides it."""
    if reason := REFUSED_FORMATS.get(path.suffix.lower()):
        raise FamilyError(f"{path} cannot be read as a table: {reason}. Save it as .xlsx or CSV UTF-8.")
    if path.suffix.lower() not in TABLE_SUFFIXES:
        raise FamilyError(f"{path} is not a kind of file that holds a family. Use .csv, .xlsx or .jsonl.")
    layout = find_layout(path, _options(source, declared, chosen))
    if layout.question:
        raise layout.question
    sheet, header, notes = downloaded.unguarded(layout.sheet, layout.header), layout.header, list(layout.notes)
    # A download keeps its family's name, whatever the browser has called the file.
    own = downloaded.declaration(sheet, header)
    declared = declared | own if source == path else own | declared
    options = _options(source, declared, chosen)
    declared = {key: value for key, value in {**declared, **chosen}.items() if key not in TableOptions.model_fields}
    refuse_promptfoo_columns(sheet, header)
    has_checks = "check" in declared or "judge" in declared
    columns = read_columns(sheet, header, options.column, options.fields, may_lack_answers=has_checks)
    rows = [row for row in sheet.rows if row.number > header.number and not row.is_empty]
    # A header whose cells are merged downwards fills two rows.
    rows = rows[1:] if rows and rows[0].cells == header.cells else rows
    if drafted.is_drafted(header):
        rows, of_the_draft, note = drafted.confirmed_rows(sheet, header, rows)
        declared, options = of_the_draft | declared, options.model_copy(update={"blank": options.blank or "null"})
        notes.append(note)
    check_rows(sheet, columns, rows)
    entries, ledgers = entries_of(sheet, columns, rows, options.lists)
    require_prompts(sheet, columns, [entry.row for entry in entries])
    if ledgers:
        notes.append(f"rows that share an id are one case, whose {' and '.join(sorted(ledgers))} match in any order")
    if not columns.prompts and not str(declared.get("instructions", "")).strip():
        raise FamilyError(
            f"{sheet.place(header)}: there is no column 'prompt', so nothing tells the model what to do with each "
            "file. Say it once for all files, or name a column.",
            Option("instructions", "TEXT"),
            Option("column", "prompt=TITLE"),
        )
    numbered = _with_answers(sheet, columns, entries, options, has_checks=has_checks, notes=notes)
    rows = [entry.row for entry in numbered.values()]
    answers = AnswerColumns(sheet, columns, list(numbered.values()), ledgers, options, declared)
    weights = [_column(sheet, columns, rows, index) for role, index in columns.single.items() if role == "weight"]
    weights = [column for column in weights if any(cell.text for _, cell in column.cells)]
    reader = AnswerReader([*answers.by_name.values(), *weights], options, sheet.separator)
    folder = attachments_folder(source, path, chosen, options.attachments)
    finder = FileFinder(folder)
    cases = [asked_in(finder, columns, row) | key for row, key in zip(rows, answers.keys(reader), strict=True)]
    for case, number, row in zip(cases, numbered, rows, strict=True):
        case["id"] = case["id"] or str(number)
        _add_rules(case, sheet, columns, row)
        downloaded.apply_rules(case, sheet, columns, row)
        if (marks := columns.single.get("practice")) is not None:
            case["practice"] = is_marked(sheet.place(row, marks), columns.title(marks), row.at(marks).text)
    if "practice" in columns.single and not any(case["practice"] for case in cases):
        notes.append(f"no row is marked for practice under {columns.title(columns.single['practice'])!r}")
    if drafted.is_drafted(header):
        by_id = {case["id"]: row for case, row in zip(cases, rows, strict=True)}
        declared |= {"not_drafted": drafted.not_drafted(header, by_id, of_the_draft["drafted_by"])}
    for column in weights:
        for case, weight in zip(cases, reader.read(column), strict=True):
            case |= {} if weight.value is None else {"weight": weight.value}
    notes += [*answers.notes, *reader.notes, *_left_out(sheet, columns, rows)]
    cases_read = "1 case" if len(rows) == 1 else f"{len(rows):,} cases"
    remark = "; ".join([f"{path}: {cases_read}", *notes]) + "."
    if declared.get("kind", "fields") == "fields":
        declared |= {"decimal": "comma"} if reader.decimal == "comma" else {}
        declared |= {"labels": answers.labels()} if options.labels_from else {}
    declared |= {"blank": options.blank} if options.blank else {}
    placed = zip(map(sheet.place, rows), cases, strict=True)
    # The letter case of a header is seldom meant as that of a key.
    any_case = any(name != name.lower() for name in answers.by_name)
    reading = _for_new_items(columns, reader, folder, path)
    # A download declares what its models were told.
    lists = answers.lists_of_labels() if downloaded.place_of(header, downloaded.DECLARATION) is None else []
    read = Rows(
        source, declared, placed, [remark], folder, options.encoding, any_case, reading=reading, lists_of_labels=lists
    )
    return read if options.fields is None else replace(read, own=_own_columns(columns, rows, answers, options))


def _own_columns(columns: Columns, rows: list[Row], answers: AnswerColumns, options: TableOptions) -> OwnColumns:
    filled = (index for row in (columns.header, *rows) for index, cell in enumerate(row.cells) if cell.text)
    kept = drafted.kept_columns(columns, max(filled) + 1)
    declared: dict[str, Any] = {**answers.options(), "dates": options.dates, "decimal": options.decimal}
    if "practice" in columns.single:
        declared["column"] = {"practice": kept[columns.single["practice"]]}
    return OwnColumns(list(kept.values()), [[own_cell(row.at(index)) for index in kept] for row in rows], declared)


def _for_new_items(columns: Columns, reader: AnswerReader, folder: Path, path: Path) -> dict[str, Any]:
    places = {"prompt": columns.prompts, "attachment": columns.attachments}
    places["id"] = [columns.single["id"]] if "id" in columns.single else []
    is_below = folder != path.parent and folder.is_relative_to(path.parent)
    return {
        "column": {role: list(map(columns.title, indexes)) for role, indexes in places.items() if indexes},
        "header_row": "0" if columns.header.number == 0 else None,
        "decimal": reader.decimal,
        "dates": reader.date_order,
        "attachments": str(folder.relative_to(path.parent)) if is_below else None,
    }


def table_titles(path: Path, chosen: Mapping[str, Any]) -> tuple[list[str], list[str]]:
    """The titles in its header and the names of its sheets, for a person to choose among."""
    options = _options(path, {}, chosen)
    try:
        layout = find_layout(path, options)
    except FamilyError:
        return [], sheet_names(path, options)
    return [" ".join(cell.text.split()) for cell in layout.header.cells if cell.text], layout.sheet_names


def _options(source: Path, declared: dict[str, Any], chosen: Mapping[str, Any]) -> TableOptions:
    stated, given = (
        validate(TableOptions, {key: keys[key] for key in keys if key in TableOptions.model_fields}, place)
        for keys, place in ((declared, source), (chosen, "An option"))
    )
    for key in declared:
        if key not in TableOptions.model_fields and get_close_matches(key, TableOptions.model_fields, cutoff=0.8):
            raise FamilyError(f"{source}: unknown key {key!r}. {suggest(key, TableOptions.model_fields)}")
    return stated.model_copy(update=given.model_dump(exclude_unset=True) | {"column": stated.column | given.column})


def _column(sheet: Sheet, columns: Columns, rows: list[Row], index: int) -> Column:
    return Column(columns.title(index), [(sheet.place(row, index), row.at(index)) for row in rows])


def _with_answers(
    sheet: Sheet, columns: Columns, entries: list[Entry], options: TableOptions, *, has_checks: bool, notes: list[str]
) -> dict[int, Entry]:
    """Give them by their numbers among all the entries, so that answering one more moves no other's id."""
    rows = [entry.row for entry in entries]
    deciding = [
        *columns.answers.values(),
        *(index for role, index in columns.rules.items() if role.startswith("check")),
    ]
    blank = {row.number: row for row in rows if not (has_checks or any(row.at(index).text for index in deciding))}
    if blank and options.blank is None:
        place = sheet.place(next(iter(blank.values())))
        raise MissingAnswersError(
            f"{place}: the row has no answer ({len(blank):,} of {len(rows):,} have none). Say whether their answers "
            "are unknown, which leaves them out, or the right answer is that there is none.",
            Option("blank", "unknown"),
            Option("blank", "null"),
        )
    if blank:
        meaning = "expect none" if options.blank == "null" else "are left out"
        notes.append(f"rows without an answer, which {meaning}: {len(blank):,}")
    return {
        number: entry
        for number, entry in enumerate(entries, 1)
        if options.blank == "null" or entry.row.number not in blank
    }


def _add_rules(case: dict[str, Any], sheet: Sheet, columns: Columns, row: Row) -> None:
    case |= {
        role: row.at(index).text
        for role, index in columns.single.items()
        if role in ("tags", "tools") and row.at(index).text
    }
    for role, index in columns.rules.items():
        kind, _, name = role.partition(".")
        cell = row.at(index)
        listed = [item.strip() for item in cell.text.split("|") if item.strip()]
        if kind == "check" and listed:
            field, _, rule = name.rpartition(".")
            if rule == "regex":
                _check_pattern(cell.text, f"{sheet.place(row, index)}, column {columns.title(index)!r}")
            # A bar means "or" in a regex.
            case.setdefault("check", {}).setdefault(field, {})[rule] = listed if "contains" in rule else cell.text


def _check_pattern(pattern: str, place: str) -> None:
    try:
        compile_pattern(pattern)
    except PatternError as error:
        raise FamilyError(f"{place}: {error}.") from None


def asked_in(finder: FileFinder, columns: Columns, row: Row) -> dict[str, Any]:
    texts = {columns.title(index): _shown(row.at(index)) for index in columns.prompts}
    return {
        "id": row.at(columns.single["id"]).text if "id" in columns.single else "",
        "prompt": [f"{title}: {text}" if len(texts) > 1 else text for title, text in texts.items() if text],
        "attachments": [name for index in columns.attachments for name in _file_names(finder, row.at(index).text)],
    }


def _shown(cell: Cell) -> str:
    return f"{cell.text} {cell.unit}".strip()


def _file_names(finder: FileFinder, text: str) -> list[str]:
    if text and finder.fitting(text):
        return [text]
    return [name.strip() for name in re.split(r"[\n;|]", text) if name.strip()]


def _left_out(sheet: Sheet, columns: Columns, rows: list[Row]) -> Iterator[str]:
    filled = {index for row in rows for index, cell in enumerate(row.cells) if cell.text}
    own = (*downloaded.TITLES, *(drafted.TITLES if drafted.is_drafted(columns.header) else ()))
    if unused := sorted(index for index in filled - columns.used if folded(columns.title(index)) not in own):
        titles = (repr(columns.title(index)) if columns.title(index) else column_letters(index) for index in unused)
        yield f"columns not used: {', '.join(titles)}"
