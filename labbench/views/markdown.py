"""Draw a document as Markdown."""

import re
from collections.abc import Iterator

from labbench.base.text import spelled_out
from labbench.views.document import Document, Section, Table
from labbench.views.terminal import one_line


def markdown(document: Document) -> str:
    blocks = [f"# {_escaped(document.title)}", *(block for section in document.sections for block in _blocks(section))]
    return "\n\n".join(filter(None, blocks))


def _blocks(section: Section) -> Iterator[str]:
    yield section.heading and f"## {_escaped(section.heading)}"
    yield from map(_escaped, (section.finding, section.intro))
    for answer in section.answers:
        line, paragraph = answer.values
        yield f"**{_escaped(answer.label.text)}: {_escaped(line.text)}**"
        yield from map(_escaped, (*answer.label.notes, paragraph.text))
    facts = (
        f"{entry.label.text}: {', '.join(map(one_line, entry.values)) or 'none'}"
        for entry in (*section.terms, *section.facts)
    )
    yield "\n".join(f"- {_escaped(line)}" for line in facts)
    yield from map(_table, section.tables)
    yield "\n".join(f"- {_escaped(line)}" for line in (*map(one_line, section.notes), *section.commands))


def _table(table: Table) -> str:
    shown = {place: column for place, column in enumerate(table.columns) if column.kind != "chart"}
    titles = [one_line(column.title) for column in shown.values()]
    rule = ["--:" if column.kind == "figure" else "---" for column in shown.values()]
    rows = ([one_line(row[place]) for place in shown] for group in table.groups for row in group)
    return "\n".join("| " + " | ".join(map(_escaped, cells)) + " |" for cells in (titles, rule, *rows))


def _escaped(text: str) -> str:
    return re.sub(r"([|<\[*`\\])", r"\\\1", spelled_out(" ".join(text.splitlines())))
