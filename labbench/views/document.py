"""A document is what a view says. The terminal, Markdown, HTML and the dashboard each draw it in their own way."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

Tone = Literal["good", "warn", "bad", "plain"]


@dataclass(frozen=True, slots=True)
class Link:
    """It leads to a page of the dashboard."""

    page: Literal["run", "case", "cases", "results", "tune", "compare", "trends"]
    params: dict[str, str]


@dataclass(frozen=True, slots=True)
class Action:
    """A button of the dashboard sends this request."""

    label: str
    path: str
    body: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Mark:
    """A mark is one shape of a chart that runs from 0 to 100. `style` is its class in `web/charts.css`."""

    shape: Literal["band", "line", "dot"]
    style: str
    start: float
    end: float = 0


@dataclass(frozen=True, slots=True)
class Text:
    text: str
    notes: Sequence[str] = ()
    tone: Tone | None = None
    link: Link | None = None
    action: Action | None = None
    marks: Sequence[Mark] = ()


@dataclass(frozen=True, slots=True)
class Column:
    title: Text
    kind: Literal["text", "figure", "chart"] = "text"


@dataclass(frozen=True, slots=True)
class Table:
    name: str
    columns: Sequence[Column]
    groups: Sequence[Sequence[Sequence[Text]]]
    """Rows that belong together. The first cell of a row names it."""


@dataclass(frozen=True, slots=True)
class Fact:
    label: Text
    values: Sequence[Text]


@dataclass(frozen=True, slots=True)
class Section:
    id: str
    heading: str
    finding: str = ""
    answers: Sequence[Fact] = ()
    """Each is a subject with two values: one line, and a paragraph."""
    intro: str = ""
    """How to read it. The terminal leaves this out, as it does the charts and the terms."""
    terms: Sequence[Fact] = ()
    legend: Sequence[Text] = ()
    facts: Sequence[Fact] = ()
    tables: Sequence[Table] = ()
    notes: Sequence[Text] = ()
    commands: Sequence[str] = ()
    """What to type next. The dashboard leaves these out, since it has links and buttons in their place."""


@dataclass(frozen=True, slots=True)
class Document:
    title: str
    sections: Sequence[Section] = field(default_factory=list)


Cell = Text | str


def as_text(cell: Cell) -> Text:
    return Text(cell) if isinstance(cell, str) else cell


def figures(*titles: str) -> list[Column]:
    return [Column(Text(title), "figure") for title in titles]


def table(name: str, columns: Iterable[Column | str], *groups: Iterable[Iterable[Cell]]) -> Table:
    return Table(
        name,
        [Column(Text(column)) if isinstance(column, str) else column for column in columns],
        [[list(map(as_text, row)) for row in group] for group in groups],
    )


def fact(label: Cell, *values: Cell) -> Fact:
    return Fact(as_text(label), list(map(as_text, values)))


def notes(*lines: Cell | None) -> list[Text]:
    return [as_text(line) for line in lines if line]


def run_link(run: str, text: str = "", notes: Sequence[str] = ()) -> Text:
    return Text(text or run, notes, link=Link("run", {"run": run}))


def case_link(run: str, case: str, text: str = "") -> Text:
    return Text(text or case, link=Link("case", {"run": run, "id": case}))
