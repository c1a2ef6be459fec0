"""Read runs and their evidence."""

from db import editions, runs
from db.tables import RunKind
from labbench.actions.window import EVERYTHING, Window
from labbench.catalog.editions import find_edition
from labbench.lab import Lab
from labbench.reports.cases import CaseRecord, RunCases, WholeCase, find_run
from labbench.reports.filters import CaseFilter, chosen_assignments
from labbench.reports.results import Report, report
from labbench.reports.run_records import RunRecord, run_record, run_records


def list_runs(lab: Lab, kind: RunKind, edition: str | None, window: Window) -> dict[int, RunRecord]:
    if kind == "batch":  # see `find_run`
        return {}
    edition_id = None if edition is None else find_edition(lab, edition).id
    with lab.db.read() as connection:
        listed = runs.listed(connection, kind, edition_id=edition_id, after=window.after, limit=window.limit)
        records = run_records(connection, listed, lab.tariff)
    return {run.id: record for run, record in zip(listed, records, strict=True)}


def get_run(lab: Lab, name: str) -> RunRecord:
    with lab.db.read() as connection:
        return run_record(connection, find_run(connection, name), lab.tariff)


def get_run_with_report(lab: Lab, name: str) -> tuple[RunRecord, Report]:
    """The report is that of the run's edition, with no other run in it."""
    with lab.db.read() as connection:
        run = find_run(connection, name)
        record, edition = run_record(connection, run, lab.tariff), editions.get(connection, run.edition_id)
        return record, report(connection, edition, lab.tariff, only=[run.id] if record.results else [])


def list_cases(
    lab: Lab, name: str, wanted: CaseFilter | None = None, window: Window = EVERYTHING
) -> dict[int, CaseRecord]:
    with lab.db.read() as connection:
        run = find_run(connection, name)
        cases = RunCases(connection, run)
        chosen = window.of(cases.assignments if wanted is None else chosen_assignments(connection, run, cases, wanted))
        return dict(zip(chosen, cases.records(list(chosen.values())), strict=True))


def get_case(lab: Lab, name: str, case: str) -> list[WholeCase]:
    """Give one case in full, once for each repetition."""
    with lab.db.read() as connection:
        return RunCases(connection, find_run(connection, name)).details(case)
