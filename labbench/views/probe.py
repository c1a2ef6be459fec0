"""What a probe found, in words."""

from pydantic import BaseModel
from sqlalchemy import Connection

from db.runs import Run
from labbench.reports.capacity import CapacityReport
from labbench.reports.probes import ProbedFigures, probed_families
from labbench.runs.run_kinds import Probe, Question, variation_of
from labbench.views.document import Cell, Section, case_link, fact, figures, notes, run_link, table
from labbench.views.phrases import amount_text, counts, figure


class ProbedFamily(ProbedFigures):
    finding: str
    """It names no case, so that it may be published."""


class ProbeReport(BaseModel):
    run: str
    against: str
    question: Question
    wordings: list[str]
    wordings_used_as: str | None
    families: list[ProbedFamily]


def probe_report(connection: Connection, run: Run) -> ProbeReport | None:
    """None until the probe is complete."""
    probe = variation_of(run)
    if not isinstance(probe, Probe) or (families := probed_families(connection, run, probe)) is None:
        return None
    used_as = "a text in the cases, and its replacement" if probe.replaces else "the instructions for every case"
    return ProbeReport(
        run=run.name,
        against=f"official-{probe.official_run_id}",
        question=probe.question,
        wordings=probe.wordings,
        wordings_used_as=used_as if probe.wordings else None,
        families=[ProbedFamily(**dict(each), finding=_finding(probe.question, each)) for each in families],
    )


def probe_section(found: ProbeReport) -> Section:
    groups: list[list[list[Cell]]] = [
        [
            [
                *(each.variant, family.family, counts(each.outcomes)),
                *(figure(each.same_replies), figure(each.completion_tokens), amount_text(each.wall_seconds)),
            ]
            for each in family.variants
        ]
        for family in found.families
    ]
    changed = [
        fact(
            f"{label} by {each.variant}",
            *(case_link(found.run, f"{family.family}:{each.variant}/{n}", n) for n in names),
        )
        for family in found.families
        for each in family.variants
        if each.against_first
        for label, names in {"Corrected": each.against_first.corrected, "Broken": each.against_first.broken}.items()
        if names
    ]
    columns = figures("Same reply as the first", "Tokens written", "Seconds")
    return Section(
        "probe",
        f"{found.run}: {found.question}, on cases of {found.against}",
        facts=[*(fact(*each) for each in zip(("First", "Second"), found.wordings, strict=False)), *changed],
        tables=[table("Variants", ["Variant", "Family", "Outcomes", *columns], *groups)],
        notes=notes(
            found.wordings_used_as and f"The wordings were used as {found.wordings_used_as}.",
            *(f"{family.family}: {family.finding}" for family in found.families),
        ),
    )


def capacity_section(found: CapacityReport) -> Section:
    rows: list[list[Cell]] = [
        [
            run_link(each.run, figure(each.users)),
            *map(amount_text, (each.median_seconds, each.p95_seconds, each.items_per_hour)),
            *map(figure, (each.context_tokens, each.answers_changed, each.verdicts_changed, each.out_of_context)),
        ]
        for each in found.levels
    ]
    columns = figures("Median, s", "95th percentile, s", "Items an hour", "Context each")
    columns += figures("Answers changed", "Between right and wrong", "Did not fit")
    return Section(
        "capacity",
        f"How many people {found.model} serves",
        tables=[table("Capacity", ["Users at once", *columns], rows)],
        notes=notes(
            f"Each row sends the same {found.cases:,} cases. A user sends the next as soon as the last is answered. "
            f"Changes are from {found.against}, which asked one at a time."
        ),
    )


def _finding(question: Question, found: ProbedFigures) -> str:
    if lost := found.format_losses:
        helped = lost.cases - lost.right_when_asked_again - lost.still_lost
        return (
            f"Of {lost.cases} lost cases, {helped} came right with help on the format"
            + f", and {lost.right_when_asked_again} on merely being asked again" * bool(lost.right_when_asked_again)
            + f". Still lost: {lost.still_lost}"
            + f", of which the output budget cut off {lost.cut_off}" * bool(lost.cut_off)
            + "."
        )
    cases, variants = found.cases, found.variants
    pairs = [each.against_first for each in variants if each.against_first]
    if question == "repeatability":
        flipped = len({name for each in pairs for name in (*each.corrected, *each.broken)})
        if found.identical == cases:
            return f"All {cases} cases got the same reply each of {len(variants)} times."
        return (
            f"{cases - found.identical} of {cases} cases got different replies, and {flipped} went between right and "
            "wrong."
        )
    (pair,) = pairs
    return (
        f"Against {variants[0].variant}, {variants[1].variant} corrects {len(pair.corrected)} of {cases} cases and "
        f"breaks {len(pair.broken)}: {pair.conclusion} (p = {pair.p_value:.3g})."
    )
