"""Write the delegation sheet as a file. The HTML one needs nothing beside it, and a publication uses its templates."""

from dataclasses import replace
from functools import cache
from typing import Literal

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from labbench.base.text import spelled_out
from labbench.reports.results import Report
from labbench.views.markdown import markdown
from labbench.views.phrases import figure
from labbench.views.sheet import guide, sheet
from labbench.views.sheet_inputs import SheetReport
from labbench.views.spreadsheet import as_csv

Format = Literal["md", "csv", "html"]


def sheet_file(report: Report, form: Format) -> str:
    if form == "csv":
        return as_csv(report)
    document = sheet(report)
    document = replace(document, sections=[*document.sections, guide(SheetReport.of(report))])
    if form == "md":
        return markdown(document)
    return templates().get_template("sheet.html").render(document=document, edition_hash=report.edition_hash)


@cache
def templates(*packages: str) -> Environment:
    """Load the templates that draw a document as HTML, and those of the packages given."""
    loaders = [*map(PackageLoader, (*packages, "labbench.views")), PackageLoader("labbench", "web")]
    made = Environment(
        loader=ChoiceLoader(loaders),
        autoescape=True,
        finalize=_shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    made.filters["figure"] = figure
    return made


def _shown(value: object) -> object:
    # What a macro gives is markup, whose texts have been through here.
    return spelled_out(value.replace("\r\n", "\n")) if type(value) is str else value
