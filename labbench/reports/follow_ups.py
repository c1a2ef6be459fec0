"""An edition's finished diagnostics and probes, which no official table holds."""

from pydantic import BaseModel
from sqlalchemy import Connection

from db import runs
from db.runs import Run
from db.tables import RunKind
from editions import Edition
from labbench.reports.comparison import Diagnosis, diagnosis
from labbench.reports.probing import ProbeReport, probe_report


class FollowUps(BaseModel):
    diagnostics: list[Diagnosis]
    probes: list[ProbeReport]


def follow_ups(connection: Connection, edition: Edition) -> FollowUps:
    """Without the voided ones."""

    def standing(kind: RunKind) -> list[Run]:
        return [run for run in runs.listed(connection, kind, edition_id=edition.id) if run.void_reason is None]

    return FollowUps(
        diagnostics=[found for run in standing("diagnostic") if (found := diagnosis(connection, run))],
        probes=[report for run in standing("probe") if (report := probe_report(connection, run))],
    )
