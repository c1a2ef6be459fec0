"""A report as a file."""

from typing import Literal

from labbench.reports.results import Report
from labbench.views import sheet, tabular

Format = Literal["md", "csv", "html"]


def formatted(report: Report, form: Format) -> str:
    if form == "html":
        from labbench.views.html import sheet_page

        return sheet_page(report)
    return sheet.markdown(report) if form == "md" else tabular.as_csv(report)
