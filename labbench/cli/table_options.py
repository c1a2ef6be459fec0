"""Several commands share these options for reading a table."""

import os
from collections.abc import Callable
from functools import wraps
from inspect import Signature, signature
from itertools import pairwise
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from labbench.actions.editions import columns_from
from labbench.cli.options import Encoding

TableOptions = dict[str, Any]
"""The options that were given, under their keys in `family.toml`."""


def with_table_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options for reading a table, and pass them to it together as `table`."""
    own = [parameter for parameter in signature(command).parameters.values() if parameter.name != "table"]
    shared = signature(_table_options).parameters

    @wraps(command)
    def with_them(**given: Any) -> None:
        table = _table_options(**{name: given.pop(name) for name in shared})
        command(**given, table=table)

    with_them.__signature__ = Signature([*own, *shared.values()])  # type: ignore[attr-defined]
    return with_them


def _option(metavar: str, meaning: str) -> Any:
    return typer.Option(metavar=metavar, help=meaning)


def _table_options(
    column: Annotated[
        list[str] | None,
        _option(
            "ROLE=TITLE",
            "Give a column a role: prompt, expected[.FIELD], accept[.FIELD], attachment, id, weight, tags or "
            "practice. May be repeated, as in --column prompt=Question --column expected.total=Sum. In JSON lines, "
            "TITLE is a key.",
        ),
    ] = None,
    decimal: Annotated[
        str | None, _option("point|comma", "The decimal mark, where the cells leave it open, as 1.234 does.")
    ] = None,
    dates: Annotated[
        str | None, _option("dmy|mdy|ymd", "The order of a date, where the cells leave it open, as 03/04/2026 does.")
    ] = None,
    as_text: Annotated[
        list[str] | None,
        _option("FIELD", "Keep as text an answer that only looks like a number or a date. May be repeated."),
    ] = None,
    sheet: Annotated[str | None, _option("NAME", "The sheet that holds the cases.")] = None,
    separator: Annotated[
        str | None, _option("MARK", "What separates a text file's columns: comma, semicolon, tab, bar or another mark.")
    ] = None,
    header_row: Annotated[
        str | None, _option("N", "The row that has the titles. With 0 there is none, and the columns are A, B, C.")
    ] = None,
    encoding: Encoding = None,
    instructions: Annotated[str | None, _option("TEXT", "What the model is told for every case.")] = None,
    labels: Annotated[
        list[str] | None, _option("[FIELD]", "The answers in this column are a closed list, which the model is told.")
    ] = None,
    lists: Annotated[
        list[str] | None,
        typer.Option(
            "--list",
            metavar="[FIELD]",
            help="This column's cells hold several values, separated by |, in any order. May be repeated.",
        ),
    ] = None,
    blank: Annotated[
        str | None, _option("null|unknown", "A row with no answer: null is the right one, or the row is left out.")
    ] = None,
    attachments: Annotated[str | None, _option("DIR", "The folder of the attached files, if not the table's.")] = None,
    pdf_pages: Annotated[
        str | None, _option("text|images", "How attached PDFs are shown. Images need a vision model. Default: text.")
    ] = None,
    practice: Annotated[
        str | None, _option("SHARE", "Set this share of the cases apart for `tune`, such as 0.3. They never count.")
    ] = None,
    threshold: Annotated[
        str | None,
        _option("SCORE", "The lowest score, of 100, at which the model is worth using with review. Default: 80."),
    ] = None,
    delegate_at: Annotated[
        str | None, _option("SCORE", "Of 100 items that nobody checks, how many must be right. Default: 95.")
    ] = None,
) -> TableOptions:
    given = {
        "column": columns_from(column or ()),
        "decimal": decimal,
        "dates": dates,
        "as_text": as_text,
        "sheet": sheet,
    }
    given |= {"encoding": encoding, "instructions": instructions, "blank": blank, "attachments": attachments}
    given |= {"labels_from": labels, "practice": practice, "threshold": threshold, "delegate_at": delegate_at}
    given |= {"pdf_pages": pdf_pages, "separator": separator, "header_row": header_row, "lists": lists}
    return {key: value for key, value in given.items() if value}


class TableCommand(TyperCommand):
    """This lets `--labels` and `--list` go without a value. A word that names a file or a folder is no field."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spelled = [
            f"{word}=" if word in ("--labels", "--list") and (after.startswith("-") or os.path.lexists(after)) else word
            for word, after in pairwise([*args, "-"])
        ]
        return super().parse_args(ctx, spelled)


class ManyFamilies(TableCommand):
    """This lets `--family a b` stand for `--family a --family b`, as a shell pattern needs."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spelled: list[str] = []
        for word in args:
            is_further_family = spelled[-2:-1] == ["--family"] and not word.startswith("-")
            spelled += ["--family", word] if is_further_family and not word.endswith(".gguf") else [word]
        if (
            self.name in ("run", "tune", "choose")
            and len(spelled) > 2
            and set(spelled[::2]) == {"--family"}
            and len(spelled) % 2 == 0
        ):
            ctx.fail("Every word after --family is read as a family. Put the models first: run MODEL --family PATH")
        return super().parse_args(ctx, spelled)
