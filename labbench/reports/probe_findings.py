"""Report what a probe found: its figures, and a sentence for each family."""

from pydantic import BaseModel
from sqlalchemy import Connection

from db.runs import Run
from labbench.reports.probes import ProbedFigures, probed_families
from labbench.runs.run_kinds import Probe, Question, variation_of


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
    """Return None until the probe is complete."""
    probe = variation_of(run)
    if not isinstance(probe, Probe):
        return None
    families = probed_families(connection, run, probe)
    if families is None:
        return None
    used_as = "a text in the cases, and its replacement" if probe.replaces else "the instructions for every case"
    return ProbeReport(
        run=run.name,
        against=f"official-{probe.official_run_id}",
        question=probe.question,
        wordings=probe.wordings,
        wordings_used_as=used_as if probe.wordings else None,
        families=[ProbedFamily(**dict(family), finding=_finding(probe.question, family)) for family in families],
    )


def _finding(question: Question, family: ProbedFigures) -> str:
    lost = family.format_losses
    if lost:
        helped = lost.cases - lost.right_when_asked_again - lost.still_lost
        finding = f"Of {lost.cases} lost cases, {helped} came right with help on the format"
        if lost.right_when_asked_again:
            finding += f", and {lost.right_when_asked_again} on merely being asked again"
        finding += f". Still lost: {lost.still_lost}"
        if lost.cut_off:
            finding += f", of which the output budget cut off {lost.cut_off}"
        return f"{finding}."
    cases, variants = family.cases, family.variants
    pairs = [variant.against_first for variant in variants if variant.against_first]
    if question == "repeatability":
        flipped = len({name for pair in pairs for name in (*pair.corrected, *pair.broken)})
        if family.identical == cases:
            return f"All {cases} cases got the same reply each of {len(variants)} times."
        return (
            f"{cases - family.identical} of {cases} cases got different replies, and {flipped} went between right and "
            "wrong."
        )
    (pair,) = pairs
    copies = " Cases with the same prompt count once in that test." if pair.copies else ""
    return (
        f"Against {variants[0].variant}, {variants[1].variant} corrects {len(pair.corrected)} of {cases} cases and "
        f"breaks {len(pair.broken)}: {pair.conclusion} (p = {pair.p_value:.3g}).{copies}"
    )
