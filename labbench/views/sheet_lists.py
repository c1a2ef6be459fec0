"""The part of the sheet that judges lists by their items."""

from collections.abc import Mapping

from labbench.reports.lists import LabelItems, ListItems
from labbench.views.document import Cell, Column, Section, Text, figures, notes, run_link, table
from labbench.views.phrases import error_percent, figure, list_name
from labbench.views.sheet_inputs import ListCounts, SheetReport, SheetResult

_MOST_LABELS, _MOST_LABELS_OF_A_RUN = 12, 200


def lists_section(report: SheetReport, labels: Mapping[str, str], *, is_whole: bool) -> Section | None:
    listing = [result for result in report.results if result.lists]
    if not listing:
        return None

    def start(result: SheetResult) -> list[Cell]:
        return [run_link(result.about.run, labels[result.about.run]), result.about.family]

    columns: list[Column | str] = [
        "Model",
        "Family",
        "List",
        *figures("Expected", "Found", "Misread", "Missed", "Invented"),
        report.say("Wrong fields"),
    ]
    rows = ([[*start(result), *_list_cells(items)] for items in result.lists] for result in listing)
    tables, is_cut = [table("Lists", columns, *rows)], False
    most, groups = _MOST_LABELS_OF_A_RUN if is_whole else _MOST_LABELS, []
    for result in listing:
        named = [label for items in result.lists if isinstance(items, ListItems) for label in items.labels]
        # A label that is never given stays in view, however many there are.
        shown = [label for place, label in enumerate(named) if place < most or (label.expected and not label.found)]
        groups += [[[*start(result), *_label_cells(label)] for label in shown[:_MOST_LABELS_OF_A_RUN]]] if shown else []
        is_cut = is_cut or len(named) > len(shown[:_MOST_LABELS_OF_A_RUN])
    if groups:
        tables.append(
            table("Labels in lists", [*columns[:2], "Label", *figures("Expected", "Found", "Invented"), ""], *groups)
        )
    return Section(
        "lists",
        "Lists, item by item",
        intro=report.say(
            "Each item that a model gives is paired with an expected one. A row is found if all its fields are "
            "right, and misread if at least half are. An item that is paired with none is invented."
        ),
        tables=tables,
        notes=notes("Only the labels that are missed most are listed." if is_cut else None),
    )


def _list_cells(items: ListCounts) -> list[Cell]:
    missed = Text(figure(items.missed), [error_percent(items.missed, items.expected)] if items.missed else [])
    by_field = items.wrong_fields if isinstance(items, ListItems) else {}
    wrong_fields = ", ".join(f"{name} ×{times:,}" for name, times in by_field.items())
    counts = map(figure, (items.expected, items.found, items.misread))
    return [list_name(items) or "the list", *counts, missed, figure(items.extra), wrong_fields]


def _label_cells(label: LabelItems) -> list[Cell]:
    return [
        f"{label.field} = {label.name}" if label.field else label.name,
        *map(figure, (label.expected, label.found, label.extra)),
        Text("never found", tone="bad") if label.expected and not label.found else "",
    ]
