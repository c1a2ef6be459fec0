"""What a probe found, by variant. It is about the bench, so it gives no model a score or a verdict."""

import operator
from collections.abc import Sequence

from pydantic import BaseModel
from sqlalchemy import Connection

from db import editions, runs, totals
from db.runs import Run, Slot
from judges import Outcome
from labbench.engines.limits import is_over_budget
from labbench.reports.comparison import Paired, Verdicts, pair, times_correct
from labbench.reports.costs import ratio
from labbench.runs.variations import Probe, Question


class VariantResult(BaseModel):
    variant: str
    outcomes: dict[str, int]
    completion_tokens: int | None
    wall_seconds: float | None
    against_first: Paired | None
    same_replies: int | None
    """Cases whose replies are, character for character, those of the first variant."""


class ProbedFamily(BaseModel):
    family: str
    cases: int
    variants: list[VariantResult]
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
    probe, amendment = Probe.model_validate(run.variation), editions.get(connection, run.edition_id).amendment
    verdicts, tallies = runs.verdicts(connection, run, amendment), totals.tallies(connection, run, amendment)
    if len(verdicts) < sum(len(ids) * len(probe.variants[family]) for family, ids in probe.cases.items()):
        return None
    official = (
        runs.verdicts(connection, runs.official_of(connection, run), amendment) if probe.question == "format" else {}
    )
    measures, families = totals.measures(connection, run), []
    for family, ids in probe.cases.items():
        names = {variant: f"{family}:{variant}" for variant in probe.variants[family]}
        right = {variant: times_correct(verdicts, name, str) for variant, name in names.items()}
        said = {
            variant: [_said(connection, run, Slot(name, each, 0)) for each in ids] for variant, name in names.items()
        }
        first = probe.variants[family][0]
        results = [
            VariantResult(
                variant=variant,
                outcomes={each.value: tallies[name].outcomes[each] for each in Outcome if each is not Outcome.FAULT},
                completion_tokens=measures[name].completion_tokens,
                wall_seconds=ratio(measures[name].wall_seconds, 1),
                against_first=None if variant == first else pair(right[first], right[variant]),
                same_replies=None if variant == first else sum(map(operator.eq, said[first], said[variant])),
            )
            for variant, name in names.items()
        ]
        identical = sum(all(reply == replies[0] for reply in replies) for replies in zip(*said.values(), strict=True))
        if probe.question == "format":
            finding = _format_finding(family, list(names.values()), ids, verdicts, official)
        else:
            finding = _finding(probe.question, len(ids), results, identical)
        families.append(ProbedFamily(family=family, cases=len(ids), variants=results, finding=finding))
    used_as = "a text in the cases, and its replacement" if probe.replaces else "the instructions for every case"
    return ProbeReport(
        run=run.name,
        against=f"official-{probe.official_run_id}",
        question=probe.question,
        wordings=probe.wordings,
        wordings_used_as=used_as if probe.wordings else None,
        families=families,
    )


def _said(connection: Connection, run: Run, slot: Slot) -> list[object]:
    return [(reply.reasoning, reply.content) for reply in runs.replies(connection, run, slot)]


def _format_finding(
    family: str, variants: Sequence[str], ids: Sequence[str], found: Verdicts, official: Verdicts
) -> str:
    """Of the cases that are lost as things stand: an amendment may have shown that some never were."""
    still_lost = {
        slot.case_id for slot, row in official.items() if slot.family == family and row.outcome != Outcome.CORRECT
    }
    tries = [[found[Slot(variant, case, 0)] for variant in variants] for case in ids if case in still_lost]
    by_chance = sum(each[0].outcome == Outcome.CORRECT for each in tries)
    lost = [each for each in tries if all(verdict.outcome != Outcome.CORRECT for verdict in each)]
    cut_off = sum(is_over_budget(each[-1].reason) for each in lost)
    return (
        f"Of {len(tries)} lost cases, {len(tries) - by_chance - len(lost)} came right with help on the format"
        + f", and {by_chance} on merely being asked again" * bool(by_chance)
        + f". Still lost: {len(lost)}"
        + f", of which the output budget cut off {cut_off}" * bool(cut_off)
        + "."
    )


def _finding(question: Question, cases: int, results: Sequence[VariantResult], identical: int) -> str:
    pairs = [result.against_first for result in results if result.against_first]
    if question == "repeatability":
        flipped = len({name for each in pairs for name in (*each.corrected, *each.broken)})
        if identical == cases:
            return f"All {cases} cases got the same reply each of {len(results)} times."
        return (
            f"{cases - identical} of {cases} cases got different replies, and {flipped} went between right and wrong."
        )
    (found,) = pairs
    return (
        f"Against {results[0].variant}, {results[1].variant} corrects {len(found.corrected)} of {cases} cases and "
        f"breaks {len(found.broken)}: {found.conclusion} (p = {found.p_value:.3g})."
    )
