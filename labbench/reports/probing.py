"""What a probe found, by variant. It is about the bench, so it gives no model a score or a verdict."""

import operator
from collections.abc import Sequence

from pydantic import BaseModel
from sqlalchemy import Connection

from db import editions, runs, totals
from db.runs import Run, Slot
from judges import Outcome
from labbench.reports.comparison import Paired, pair, times_correct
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


def _finding(question: Question, cases: int, results: Sequence[VariantResult], identical: int) -> str:
    """It names no case, so that it may be published."""
    pairs = [result.against_first for result in results if result.against_first]
    if question == "repeatability":
        flipped = len({name for each in pairs for name in (*each.corrected, *each.broken)})
        if identical == cases:
            return f"All {cases} cases got the same reply each of {len(results)} times."
        return (
            f"{cases - identical} of {cases} cases got different replies, and {flipped} went between right and wrong."
        )
    if question == "format":
        by_chance, by_format = results[0].outcomes["correct"], len({name for each in pairs for name in each.corrected})
        chance = f"; {by_chance} came right on merely being asked again" * bool(by_chance)
        return (
            f"Of {cases} lost cases, {by_format} came right with help on the format{chance}. "
            f"{cases - by_chance - by_format} stayed lost, so format is not their cause."
        )
    (found,) = pairs
    return (
        f"Against {results[0].variant}, {results[1].variant} corrects {len(found.corrected)} of {cases} cases and "
        f"breaks {len(found.broken)}: {found.conclusion} (p = {found.p_value:.3g})."
    )
