"""One edition in full, but for the text of its replies."""

from collections.abc import Mapping, Sequence

from pydantic import BaseModel
from sqlalchemy import Connection

from db.runs import Run
from db.tables import RunKind
from editions import Edition
from labbench.base.tariff import Tariff
from labbench.reports.cases import CaseRecord, RunCases
from labbench.reports.records import EditionRecord, edition_record
from labbench.reports.results import Report, report
from labbench.reports.run_records import RunRecord, run_record
from labbench.reports.studies import StudyResult, study_result
from labbench.sharing.provenance import Provenance


class RunDetails(RunRecord):
    cases: list[CaseRecord]


class Details(BaseModel):
    edition: EditionRecord
    report: Report
    official: list[RunDetails]
    diagnostics: list[RunDetails]
    probes: list[RunDetails]
    study: StudyResult | None
    study_runs: list[RunDetails]
    provenance: Provenance | None


def details_of(
    connection: Connection,
    edition: Edition,
    made: Mapping[RunKind, Sequence[Run]],
    tariff: Tariff,
    provenance: Provenance | None,
) -> Details:
    """`provenance` may cover the runs of other editions too."""

    def detailed(run: Run) -> RunDetails:
        cases = RunCases(connection, run)
        return RunDetails(**dict(run_record(connection, run, tariff)), cases=cases.records(cases.assignments))

    if provenance:
        names = {run.name for of_kind in made.values() for run in of_kind}
        provenance = provenance.model_copy(update={"engines": [e for e in provenance.engines if e.run in names]})
    return Details(
        edition=edition_record(connection, edition),
        report=report(connection, edition, tariff),
        official=list(map(detailed, made["official"])),
        diagnostics=list(map(detailed, made["diagnostic"])),
        probes=list(map(detailed, made["probe"])),
        study=study_result(connection, edition, tariff) if edition.is_study else None,
        study_runs=list(map(detailed, made["study"])),
        provenance=provenance,
    )
