"""After a migration, work out what this release stores and an older one did not. Each step can be repeated."""

from sqlalchemy import Connection, and_, bindparam, select

from db import batches, drafts, editions, reopening, runs, totals
from db.runs import Run
from db.tables import CASE_KEY, RUN_TABLES
from db.tables import editions as editions_table
from families import Answer, Family, fingerprints_of, kind_of, variants
from families.kind import NoFields
from judges import Outcome
from judges.repair.envelope import without_envelope


def complete(connection: Connection) -> None:
    for edition_id in connection.scalars(select(editions_table.c.id).order_by(editions_table.c.content_hash)).all():
        edition = editions.get(connection, edition_id)
        families = editions.content(connection, edition).families
        if not edition.base:
            by_family = {family.name: fingerprints_of(family) for family in families}
            editions.add_fingerprints(connection, edition.content_hash, by_family)
        if edition.is_draft and not (batch := batches.of_edition(connection, edition.id)).size:
            drafts.complete_migrated(connection, batch, families[0])
        for kind in RUN_TABLES:
            for run in runs.listed(connection, kind, edition_id=edition.id):
                totals.count_again(connection, kind, run.id)
                for family in families:
                    _add_parts(connection, run, edition.amendment, family)
    reopening.reopen_cases(connection, workers_have_stopped=True)


def _add_parts(connection: Connection, run: Run, amendment: int, family: Family) -> None:
    """No outcome changes. Verdicts that an amendment has superseded stay without parts."""
    fields = kind_of(family.terms.kind).fields
    if isinstance(fields, NoFields):
        return
    verdicts, replies, cases = run.tables.verdicts, run.tables.replies, {case.id: case for case in family.all_cases}
    same_attempt = (replies.c[name] == verdicts.c[name] for name in ("run_id", *CASE_KEY, "attempt"))
    probed = (run.variation or {}).get("variants", {}).get(family.name, ())
    of_the_family = verdicts.c.family.in_([family.name, *(variants.variant_name(family.name, name) for name in probed)])
    query = (
        select(*verdicts.c["id", "case_id", "outcome"], *replies.c["content", "cut_off", "out_of_context", "reported"])
        .join_from(verdicts, replies, and_(*same_attempt))
        .where(
            verdicts.c.run_id == run.id,
            totals.stands_at(verdicts, amendment),
            verdicts.c.parts.is_(None),
            of_the_family,
        )
    )
    changes = []
    for row in connection.execute(query):
        content = without_envelope(row.content) if row.reported.get("envelope") else row.content
        answer = Answer(content, row.cut_off, row.out_of_context)
        changes.append({"verdict": row.id, "parts": fields.compared(cases[row.case_id], answer, Outcome(row.outcome))})
    if changes:
        connection.execute(verdicts.update().where(verdicts.c.id == bindparam("verdict")), changes)
