"""Read an edition's results."""

from collections.abc import Sequence
from itertools import islice

from db import editions
from labbench.actions.window import Window
from labbench.base.tariff import Tariff
from labbench.catalog.editions import find_edition
from labbench.lab import Lab
from labbench.reports import differences
from labbench.reports.cases import find_run
from labbench.reports.comparison import Comparison, compare
from labbench.reports.grid import GridRow, Only, case_grid
from labbench.reports.new_cases import ToAsk, to_ask
from labbench.reports.results import Report, report
from labbench.reports.task_results import TaskListing, TaskResults, task_listings, task_results
from labbench.reports.trends import Series, trends


def get_results(lab: Lab, name: str, tariff: Tariff, *, only_runs: Sequence[int] | None = None) -> Report:
    edition = find_edition(lab, name)
    with lab.db.read() as connection:
        return report(connection, edition, tariff, only=only_runs)


def list_tasks(lab: Lab) -> list[TaskListing]:
    with lab.db.read() as connection:
        return task_listings(connection, lab.tariff)


def get_task_results(lab: Lab, name: str, family: str | None, tariff: Tariff) -> TaskResults:
    edition = find_edition(lab, name)
    with lab.db.read() as connection:
        return task_results(connection, edition, family, tariff)


def compare_runs(lab: Lab, first: str, second: str, family: str | None = None) -> Comparison:
    with lab.db.read() as connection:
        return compare(connection, find_run(connection, first), find_run(connection, second), family)


def list_differing_cases(
    lab: Lab, first: str, second: str, *, family: str | None, only: differences.Only
) -> list[differences.DifferingCase]:
    with lab.db.read() as connection:
        both = find_run(connection, first), find_run(connection, second)
        return differences.differing_cases(connection, *both, family, only)


def list_comparable_runs(lab: Lab, name: str) -> list[differences.Comparable]:
    edition = find_edition(lab, name)
    with lab.db.read() as connection:
        return differences.comparable_runs(connection, edition)


def get_trends(lab: Lab, name: str | None, *, last: int) -> list[Series]:
    """Follow the dated repeats of an edition, or of every edition that has any."""
    bases = [] if name is None else [find_edition(lab, name)]
    with lab.db.read() as connection:
        if name is None:
            frozen = editions.listed(connection)
            repeated = {edition.base for edition in frozen}
            bases = [edition for edition in frozen if edition.name in repeated]
        return [series for base in bases for series in trends(connection, base, lab.tariff, last=last)]


def list_outcomes(lab: Lab, name: str, window: Window, *, family: str | None, only: Only) -> dict[int, GridRow]:
    """Give each case with its outcome in every official run."""
    edition = find_edition(lab, name)
    with lab.db.read() as connection:
        return dict(islice(case_grid(connection, edition, family=family, only=only, after=window.after), window.limit))


def list_to_ask(lab: Lab, name: str) -> list[ToAsk]:
    edition = find_edition(lab, name)
    with lab.db.read() as connection:
        return to_ask(connection, edition)
