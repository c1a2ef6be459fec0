"""Draw a document as text, for a terminal or a plain file. Text from models and files never reaches either raw."""

from collections.abc import Iterable, Iterator

import rich.table
import rich.text
from rich import box
from rich.console import Console, Group, RenderableType
from rich.padding import Padding

from labbench.base.text import spelled_out
from labbench.views.document import Fact, Section, Table, Text

_STYLES = {"good": "green", "warn": "yellow", "bad": "red"}
_MOST_VALUES = 30
_FILE_WIDTH = 200


def draw(console: Console, sections: Iterable[Section]) -> None:
    for section in sections:
        for block in _blocks(section):
            console.print(block, soft_wrap=isinstance(block, rich.text.Text))
            console.print()


def console_for(*, is_terminal: bool) -> Console:
    return Console(width=None if is_terminal else _FILE_WIDTH, force_terminal=is_terminal)


def plain_text(sections: Iterable[Section]) -> str:
    with (console := console_for(is_terminal=False)).capture() as captured:
        draw(console, sections)
    return "\n".join(line.rstrip() for line in captured.get().rstrip().split("\n"))


def one_line(text: Text) -> str:
    return f"{text.text} ({'; '.join(text.notes)})" if text.notes else text.text


def fact_line(fact: Fact) -> str:
    more = len(fact.values) - _MOST_VALUES
    listed = ", ".join(map(one_line, fact.values[:_MOST_VALUES]))
    if more > 0:
        listed += f" and {more:,} more (see --json)"
    return f"{fact.label.text}: {listed or 'none'}"


def text_table(table: Table) -> rich.table.Table:
    drawn = rich.table.Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    shown = [place for place, column in enumerate(table.columns) if column.kind != "chart"]
    for column in (table.columns[place] for place in shown):
        drawn.add_column(_styled(column.title), justify="right" if column.kind == "figure" else "left", overflow="fold")
    for row in (row for group in table.groups for row in group):
        drawn.add_row(*(_styled(row[place]) for place in shown))
    return drawn


def _blocks(section: Section) -> Iterator[RenderableType]:
    if not (section.finding or section.answers or section.facts or section.tables or section.notes):
        return
    if section.heading:
        yield rich.text.Text(spelled_out(section.heading), "bold")
    if lines := [*filter(None, [section.finding]), *map(fact_line, section.facts)]:
        yield _styled(Text("\n".join(lines)))
    for answer in section.answers:
        (line, paragraph), name = answer.values, answer.label
        below = (Padding(_styled(Text(text)), (0, 0, 0, 2), expand=False) for text in (*name.notes, paragraph.text))
        yield Group(_styled(Text(f"{name.text}: {line.text}", tone=name.tone)), *below)
    yield from map(text_table, section.tables)
    if remarks := [*section.notes, *map(Text, section.commands)]:
        yield rich.text.Text("\n").join(map(_styled, remarks))


def _styled(text: Text) -> rich.text.Text:
    return rich.text.Text(spelled_out(one_line(text)), _STYLES.get(text.tone or "", ""))
