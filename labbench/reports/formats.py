"""A report as a file."""

from typing import Literal

from labbench.reports import sheet, tabular
from labbench.reports.results import Report

Format = Literal["md", "csv", "html"]


def formatted(report: Report, form: Format) -> str:
    if form == "html":
        from labbench.reports.page import sheet_page  # Jinja is slow to import

        return sheet_page(report)
    return sheet.markdown(report) if form == "md" else tabular.as_csv(report)
