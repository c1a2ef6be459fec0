"""Join the rows of a ledger, which has one for each line of an invoice, into one case for each invoice."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from families.family import FamilyError
from families.readers.tables.cells import EMPTY, Cell, Row, Sheet
from families.readers.tables.header import Columns, folded
from families.readers.tables.row_checks import is_total
from families.remedies import Option
from judges.repair.wording import fold


@dataclass(frozen=True, slots=True)
class Entry:
    """An entry is what the table has on one case."""

    row: Row
    """Its one row, or its first with the gaps filled from the others."""
    lines: Sequence[Row]


def entries_of(
    sheet: Sheet, columns: Columns, rows: list[Row], declared: Iterable[str]
) -> tuple[list[Entry], set[str]]:
    """Also name the lists: each LIST of the columns `expected.LIST.FIELD` that has several rows or is declared."""
    members: dict[str, list[int]] = {}
    for name, index in columns.answers.items():
        if "." in name:
            members.setdefault(name.partition(".")[0], []).append(index)
    members = {name: indices for name, indices in members.items() if name not in columns.answers}
    lists = {
        name for name in members if folded(name) in {folded(written).removeprefix("expected.") for written in declared}
    }
    if not members:
        _refuse_shared_ids(sheet, columns, rows)
        return [Entry(row, [row]) for row in rows], set()
    groups = _grouped(sheet, columns, rows)
    if len(groups) < len(rows):
        # What is the same on all rows of a case, such as customer.city, is no list.
        varying = {name for name, indices in members.items() if any(_differ(group, indices) for group in groups)}
        lists = lists | varying or set(members)
    of_lines = {index for name in lists for index in members[name]}
    for role, index in columns.rules.items():
        if any(folded(role).startswith(f"accept.{folded(name)}.") for name in lists):
            of_lines.add(index)
    for group in groups:
        _refuse_totals(sheet, columns, group, of_lines)
    return [Entry(_joined(sheet, columns, group, of_lines), group) for group in groups], lists


def _grouped(sheet: Sheet, columns: Columns, rows: list[Row]) -> list[list[Row]]:
    if "id" not in columns.single:
        _refuse_shared_prompts(sheet, columns, rows)
        return [[row] for row in rows]
    groups: list[list[Row]] = []
    by_id: dict[str, list[Row]] = {}
    group: list[Row] = []
    for row in rows:
        name = row.at(columns.single["id"]).text
        # Reports leave out what is the same as in the row above.
        if name or any(row.at(index).text for index in columns.asking):
            group = by_id.setdefault(name, []) if name else []
        if not group:
            groups.append(group)
        group.append(row)
    return groups


def _differ(group: list[Row], indices: list[int]) -> bool:
    return any(len({row.at(index).text for row in group} - {""}) > 1 for index in indices)


def _joined(sheet: Sheet, columns: Columns, group: list[Row], of_lines: set[int]) -> Row:
    if len(group) == 1:
        return group[0]
    cells: list[Cell] = []
    for index in range(max(len(row.cells) for row in group)):
        filled = [row for row in group if row.at(index).text]
        cells.append(filled[0].at(index) if filled else EMPTY)
        other = next((row for row in filled if _plain(row.at(index)) != _plain(cells[-1])), None)
        if other and index in columns.used - of_lines:
            title = columns.title(index)
            is_answer = index in columns.answers.values()
            raise FamilyError(
                f"{sheet.place(other, index)}: {title} is {other.at(index).text[:40]!r}, but {cells[-1].text[:40]!r} "
                f"in {sheet.spot(filled[0], index)}, which has the same id. Write them alike, or give each case its "
                f"own id.{' If it belongs to each line, say so.' if is_answer else ''}",
                *([Option("column", f"expected.LIST.FIELD={title}")] if is_answer else []),
            )
    return Row(group[0].number, cells)


def _plain(cell: Cell) -> list[str]:
    return fold(cell.text).split()


def _refuse_totals(sheet: Sheet, columns: Columns, group: list[Row], of_lines: set[int]) -> None:
    for row in group[1:]:
        texts = [cell.text for index, cell in enumerate(row.cells) if cell.text and index in of_lines]
        is_bare_sum = len(texts) == 1 and len(of_lines) > 1 and not row.at(columns.single["id"]).text
        if is_bare_sum or any(is_total(cell.text) for index, cell in enumerate(row.cells) if index in of_lines):
            raise FamilyError(f"{sheet.place(row)}: this looks like a row of totals, not a line. Remove that row.")


def _refuse_shared_ids(sheet: Sheet, columns: Columns, rows: list[Row]) -> None:
    if (ids := columns.single.get("id")) is None:
        return
    first: dict[str, Row] = {}
    for row in rows:
        name = row.at(ids).text
        if name and (earlier := first.setdefault(name, row)) is not row:
            raise FamilyError(
                f"{sheet.place(row)}: the id {name!r} is a duplicate, first used at {sheet.place(earlier)}. Give each "
                "case its own id. If these rows are the lines of one case, name the columns that belong to each line.",
                Option("column", "expected.LIST.FIELD=TITLE"),
            )


def _refuse_shared_prompts(sheet: Sheet, columns: Columns, rows: list[Row]) -> None:
    """As cases of their own, the lines of an invoice would each expect another answer to the same prompt."""
    first: dict[tuple[str, ...], Row] = {}
    indices = [index for name, index in columns.answers.items() if "." in name]
    for row in rows:
        asked = tuple(row.at(index).text for index in columns.asking)
        if any(asked) and _differ([earlier := first.setdefault(asked, row), row], indices):
            raise FamilyError(
                f"{sheet.place(row)} asks the same as {sheet.spot(earlier)}, and has other answers. If they are the "
                "lines of one case, name the column that its rows share.",
                Option("column", "id=TITLE"),
            )
