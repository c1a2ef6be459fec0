"""A family from a table: a row for each case, under a header that says which column is what."""

import re
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from families.family import FamilyError, MissingAnswersError, Rows
from families.readers.files import attachments_folder, find_file, read_bytes
from families.readers.labels import with_labels_from
from families.readers.practice_marks import is_marked
from families.readers.tables import drafted
from families.readers.tables.answers import AnswerReader, Column, Expected
from families.readers.tables.cells import Cell, Row, Sheet, column_letters, text_cell
from families.readers.tables.delimited import SEPARATORS
from families.readers.tables.formats import REFUSED_FORMATS, TABLE_SUFFIXES, open_table, typical_width
from families.readers.tables.header import Columns, find_header, folded, read_columns
from families.readers.tables.options import TableOptions
from families.readers.validation import suggest, validate
from families.remedies import Option
from judges import PatternError, compile_pattern

_TOTAL = re.compile(r"(?:(?:grand |sub-?)?total(?:s|es| general)?|sum[am]?e?|gesamt):?")


def read_table(path: Path, source: Path, declared: dict[str, Any], chosen: Mapping[str, Any]) -> Rows:
    """`declared` is what `source` says, which may be the table itself. `chosen` overrides it."""
    if reason := REFUSED_FORMATS.get(path.suffix.lower()):
        raise FamilyError(f"{path} cannot be read as a table: {reason}. Save it as .xlsx or CSV UTF-8.")
    if path.suffix.lower() not in TABLE_SUFFIXES:
        raise FamilyError(f"{path} is not a kind of file that holds a family. Use .csv, .xlsx or .jsonl.")
    options = _options(source, declared, chosen)
    declared = {key: value for key, value in {**declared, **chosen}.items() if key not in TableOptions.model_fields}
    sheet, header, notes = _choose_sheet(path, options)
    has_checks = "check" in declared or "judge" in declared
    columns = read_columns(sheet, header, options.column, options.fields, may_lack_answers=has_checks)
    rows = [row for row in sheet.rows if row.number > header.number and not row.is_empty]
    # A header whose cells are merged downwards fills two rows.
    rows = rows[1:] if rows and rows[0].cells == header.cells else rows
    if drafted.is_drafted(header):
        rows, of_the_draft, note = drafted.confirmed_rows(sheet, header, rows)
        declared, options = of_the_draft | declared, options.model_copy(update={"blank": options.blank or "null"})
        notes.append(note)
    _check_rows(sheet, columns, rows)
    if not columns.prompts and not str(declared.get("instructions", "")).strip():
        raise FamilyError(
            f"{sheet.place(header)}: there is no column 'prompt', so nothing tells the model what to do with each "
            "file. Say it once for all files, or name a column.",
            Option("instructions", "TEXT"),
            Option("column", "prompt=TITLE"),
        )
    numbers, rows = _rows_with_answers(sheet, columns, rows, options, has_checks=has_checks, notes=notes)
    answers = _answer_columns(sheet, columns, rows, options, declared)
    weights = [_column(sheet, columns, rows, index) for role, index in columns.single.items() if role == "weight"]
    weights = [column for column in weights if any(cell.text for _, cell in column.cells)]
    reader = AnswerReader([*answers.values(), *weights], options, sheet.separator)
    read = {name: reader.read(column) for name, column in answers.items()}
    folder = attachments_folder(source, path, chosen, options.attachments)
    cases = [
        _case(folder, columns, row, {name: values[index] for name, values in read.items()})
        for index, row in enumerate(rows)
    ]
    for case, number, row in zip(cases, numbers, rows, strict=True):
        case["id"] = case["id"] or str(number)
        _add_rules(case, sheet, columns, row, reader, answers)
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
    notes += [*reader.notes, *_left_out(sheet, columns, rows)]
    cases_read = "1 case" if len(rows) == 1 else f"{len(rows):,} cases"
    remark = "; ".join([f"{path}: {cases_read}", *notes]) + "."
    if declared.get("kind", "fields") == "fields":
        declared |= {"decimal": "comma"} if reader.decimal == "comma" else {}
        declared |= {"labels": _labels(sheet, options, answers, declared)} if options.labels_from else {}
    declared |= {"blank": options.blank} if options.blank else {}
    placed = zip(map(sheet.place, rows), cases, strict=True)
    # The letter case of a header is seldom meant as that of a key.
    any_case = any(name != name.lower() for name in answers)
    return Rows(source, declared, placed, [remark], folder, options.encoding, names_in_any_case=any_case)


def table_titles(path: Path, chosen: Mapping[str, Any]) -> tuple[list[str], list[str]]:
    """The titles in its header and the names of its sheets, for a person to choose among."""
    options = _options(path, {}, chosen)
    opened = open_table(read_bytes(path), str(path), options.encoding)
    sheets = (
        [candidate.name for candidate in opened if candidate.rows and candidate.name]
        if isinstance(opened, list)
        else []
    )
    try:
        header = _choose_sheet(path, options)[1]
    except FamilyError:
        return [], sheets
    return [" ".join(cell.text.split()) for cell in header.cells if cell.text], sheets


def _options(source: Path, declared: dict[str, Any], chosen: Mapping[str, Any]) -> TableOptions:
    stated, given = (
        validate(TableOptions, {key: keys[key] for key in keys if key in TableOptions.model_fields}, place)
        for keys, place in ((declared, source), (chosen, "An option"))
    )
    for key in declared:
        if key not in TableOptions.model_fields and get_close_matches(key, TableOptions.model_fields, cutoff=0.8):
            raise FamilyError(f"{source}: unknown key {key!r}. {suggest(key, TableOptions.model_fields)}")
    return stated.model_copy(update=given.model_dump(exclude_unset=True) | {"column": stated.column | given.column})


def _choose_sheet(path: Path, options: TableOptions) -> tuple[Sheet, Row, list[str]]:
    opened, notes = open_table(read_bytes(path), str(path), options.encoding), []
    if isinstance(opened, list):
        sheet = _among(opened, path, options)
        others = [repr(candidate.name) for candidate in opened if candidate.rows and candidate is not sheet]
        notes = [f"sheet {sheet.name!r}" + (f", not {', '.join(others)}" if others else "")] if sheet.name else []
    else:
        best = max(
            opened.beginnings(),
            key=lambda candidate: (find_header(candidate, options.column)[0], typical_width(candidate)),
        )
        sheet = opened.sheet(best.separator)
    if sheet.fault:
        raise FamilyError(sheet.fault)
    if (header := find_header(sheet, options.column)[1]) is None:
        raise FamilyError(f"{path} is empty. Write a header, and a row for each case.")
    if any(row.number < header.number and not row.is_empty for row in sheet.rows):
        notes.append(f"header in {'line' if sheet.separator else 'row'} {header.number}")
    return sheet, header, sheet.notes + notes


def _among(sheets: list[Sheet], path: Path, options: TableOptions) -> Sheet:
    if options.sheet is not None:
        numbered = [sheet for number, sheet in enumerate(sheets, 1) if str(number) == options.sheet]
        for sheet in [sheet for sheet in sheets if folded(sheet.name) == folded(options.sheet)] + numbered:
            return sheet
        raise FamilyError(f"{path} has no sheet {options.sheet!r}. It has: {', '.join(repr(s.name) for s in sheets)}.")
    shown = [(find_header(sheet, options.column)[0], sheet) for sheet in sheets if sheet.rows and not sheet.is_hidden]
    if not shown:
        raise FamilyError(f"{path} is empty, or its sheets are hidden. Name a hidden one.", Option("sheet", "NAME"))
    surest = max(sureness for sureness, _ in shown)
    likely = [sheet for sureness, sheet in shown if sureness == surest]
    if surest and len(likely) > 1:
        names = ", ".join(repr(sheet.name) for sheet in likely)
        raise FamilyError(f"{path} has cases on several sheets: {names}. Choose one.", Option("sheet", "NAME"))
    return max(likely, key=lambda sheet: len(sheet.rows))


def _check_rows(sheet: Sheet, columns: Columns, rows: list[Row]) -> None:
    header, used, asking = columns.header, sorted(columns.used), [*columns.prompts, *columns.attachments]
    named = max(index for index, cell in enumerate(header.cells) if cell.text) + 1
    widths = {len(row.cells) for row in rows}
    for row in rows:
        first = next((cell.text for cell in row.cells if cell.text), "")
        asked = [row.at(index).text for index in asking]
        # A separator inside a cell shifts the cells after it, which shows only in the count.
        is_padded = len(widths) == 1 and not any(cell.text for cell in row.cells[len(header.cells) :])
        if sheet.separator and (len(row.cells) < named or (len(row.cells) > len(header.cells) and not is_padded)):
            raise FamilyError(
                f"{sheet.place(row)}: {len(row.cells)} cells under {len(header.cells)} columns. Give each row as "
                f"many, and put quotes around a cell that has {SEPARATORS.get(sheet.separator, 'separators')}."
            )
        if asked == [header.at(index).text for index in asking]:
            raise FamilyError(f"{sheet.place(row)}: the header is repeated here. Keep it to one row, at the top.")
        if _TOTAL.fullmatch(folded(first)) and set(asked) <= {"", first} and (row is rows[-1] or not any(asked)):
            raise FamilyError(f"{sheet.place(row)}: {first!r} looks like a row of totals, not a case. Remove that row.")
        for index in used:
            if fault := row.at(index).fault:
                raise FamilyError(f"{sheet.place(row, index)}, under {columns.title(index)!r}: {fault}")
        if not any(asked):
            raise FamilyError(
                f"{sheet.place(row)}: the prompt is empty, in the row that has {first[:40]!r}. Write one, or remove "
                "the row if it holds units, totals or a note."
            )


def _column(sheet: Sheet, columns: Columns, rows: list[Row], index: int) -> Column:
    return Column(columns.title(index), [(sheet.place(row, index), row.at(index)) for row in rows])


def _answer_columns(
    sheet: Sheet, columns: Columns, rows: list[Row], options: TableOptions, declared: Mapping[str, Any]
) -> dict[str, Column]:
    answers = {name: _column(sheet, columns, rows, index) for name, index in columns.answers.items()}
    tolerance, labels = declared.get("tolerance"), declared.get("labels", {})
    closed = {
        *([""] if isinstance(labels, list) else labels),
        *(_named(sheet, answers, title, "labels") for title in options.labels_from),
    }
    for name, column in answers.items():
        column.is_text = name in closed or declared.get("kind", "fields") != "fields"
        column.has_tolerance = bool({name, "*"} & tolerance.keys() if isinstance(tolerance, dict) else tolerance)
    for written in options.as_text:
        answers[_named(sheet, answers, written, "as_text")].is_text = True
    return answers


def _named(sheet: Sheet, answers: Mapping[str, Column], written: str, option: str) -> str:
    for name, column in answers.items():
        if folded(written) in (folded(name), folded(column.title)) or (not written and len(answers) == 1):
            return name
    hint = suggest(written, (column.title for column in answers.values()))
    problem = f"{written!r} is not a column of answers" if written else "there are several columns of answers"
    raise FamilyError(f"{sheet.file}: {problem}. {hint} Name one.", Option(option, "FIELD"))


def _labels(
    sheet: Sheet, options: TableOptions, answers: Mapping[str, Column], declared: Mapping[str, Any]
) -> dict[str, list[str]]:
    names = (_named(sheet, answers, written, "labels") for written in options.labels_from)
    return with_labels_from({name: [cell.text for _, cell in answers[name].cells] for name in names}, declared)


def _rows_with_answers(
    sheet: Sheet, columns: Columns, rows: list[Row], options: TableOptions, *, has_checks: bool, notes: list[str]
) -> tuple[list[int], list[Row]]:
    """With their numbers among all the rows, so that answering one more moves no other's id."""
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
        meaning = "expect null" if options.blank == "null" else "are left out"
        notes.append(f"rows without an answer, which {meaning}: {len(blank):,}")
    kept = {n: row for n, row in enumerate(rows, 1) if options.blank == "null" or row.number not in blank}
    return list(kept), list(kept.values())


def _add_rules(
    case: dict[str, Any], sheet: Sheet, columns: Columns, row: Row, reader: AnswerReader, answers: Mapping[str, Column]
) -> None:
    case |= {
        role: row.at(index).text
        for role, index in columns.single.items()
        if role in ("tags", "tools") and row.at(index).text
    }
    for role, index in columns.rules.items():
        kind, _, name = role.partition(".")
        cell = row.at(index)
        listed = [item.strip() for item in cell.text.split("|") if item.strip()]
        if kind == "accept":
            # In a family of calls, the names are those of arguments.
            field = (
                name if "" in answers and name else _named(sheet, answers, name, f"the column {columns.title(index)!r}")
            )
            cells = [cell] if len(listed) == 1 else list(map(text_cell, listed))
            others = reader.read_others(answers.get(field), sheet.place(row, index), cells)
            case["accept"] |= {field: [*case["accept"].get(field, ()), *others]} if others else {}
        elif listed:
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


def _case(folder: Path, columns: Columns, row: Row, answers: dict[str, Expected]) -> dict[str, Any]:
    expected = {name: answer.value for name, answer in answers.items()}
    texts = {columns.title(index): _shown(row.at(index)) for index in columns.prompts}
    return {
        "id": row.at(columns.single["id"]).text if "id" in columns.single else "",
        "prompt": [f"{title}: {text}" if len(texts) > 1 else text for title, text in texts.items() if text],
        "attachments": [name for index in columns.attachments for name in _file_names(folder, row.at(index).text)],
        "expected": expected.get("", expected),
        "accept": {name: answer.accept for name, answer in answers.items() if answer.accept},
        "date_fields": [name for name, answer in answers.items() if answer.is_date],
    }


def _shown(cell: Cell) -> str:
    return f"{cell.text} {cell.unit}".strip()


def _file_names(folder: Path, text: str) -> list[str]:
    if text and find_file(folder, text):
        return [text]
    return [name.strip() for name in re.split(r"[\n;|]", text) if name.strip()]


def _left_out(sheet: Sheet, columns: Columns, rows: list[Row]) -> Iterator[str]:
    filled = {index for row in rows for index, cell in enumerate(row.cells) if cell.text}
    own = drafted.TITLES if drafted.is_drafted(columns.header) else ()
    if unused := sorted(index for index in filled - columns.used if folded(columns.title(index)) not in own):
        titles = (repr(columns.title(index)) if columns.title(index) else column_letters(index) for index in unused)
        yield f"columns not used: {', '.join(titles)}"
