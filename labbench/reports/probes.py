"""Report what a probe found, by variant. It is about the bench, so it gives no model a score or a verdict."""

import operator
from collections.abc import Sequence

from pydantic import BaseModel
from sqlalchemy import Connection

from db import editions, runs
from db.runs import Run, Slot
from families import variants
from judges import Outcome
from labbench.engines.limits import is_over_budget
from labbench.reports.costs import ratio
from labbench.reports.pairing import Paired, Verdicts, pair, prompts_of, times_correct
from labbench.runs.run_kinds import Probe


class VariantResult(BaseModel):
    variant: str
    outcomes: dict[str, int]
    completion_tokens: int | None
    wall_seconds: float | None
    against_first: Paired | None
    same_replies: int | None
    """Cases whose replies are, character for character, those of the first variant."""


class FormatLosses(BaseModel):
    """These count the cases that are lost as things stand: an amendment may have shown that some never were."""

    cases: int
    right_when_asked_again: int
    still_lost: int
    cut_off: int
    """Of those still lost."""


class ProbedFigures(BaseModel):
    family: str
    cases: int
    variants: list[VariantResult]
    identical: int
    """The cases whose replies are the same in all variants."""
    format_losses: FormatLosses | None


def probed_families(connection: Connection, run: Run, probe: Probe) -> list[ProbedFigures] | None:
    """Give None until the probe is complete."""
    edition = editions.get(connection, run.edition_id)
    amendment = edition.amendment
    verdicts, summed = runs.verdicts(connection, run, amendment), runs.totals_of(connection, run, amendment)
    if len(verdicts) < sum(len(ids) * len(probe.variants[family]) for family, ids in probe.cases.items()):
        return None
    is_of_format, families = probe.question == "format", []
    official = runs.verdicts(connection, runs.official_of(connection, run), amendment) if is_of_format else {}
    for family, ids in probe.cases.items():
        names = {variant: variants.variant_name(family, variant) for variant in probe.variants[family]}
        right = {variant: times_correct(verdicts, name, str) for variant, name in names.items()}
        said = {
            variant: [_said(connection, run, Slot(name, case, 0)) for case in ids] for variant, name in names.items()
        }
        first, prompts = probe.variants[family][0], prompts_of(connection, edition, family, str)
        results = [
            VariantResult(
                variant=variant,
                outcomes={
                    outcome.value: summed[name].tally.outcomes[outcome]
                    for outcome in Outcome
                    if outcome != Outcome.FAULT
                },
                completion_tokens=summed[name].measures.completion_tokens,
                wall_seconds=ratio(summed[name].measures.wall_seconds, 1),
                against_first=None if variant == first else pair(right[first], right[variant], prompts),
                same_replies=None if variant == first else sum(map(operator.eq, said[first], said[variant])),
            )
            for variant, name in names.items()
        ]
        identical = sum(all(reply == replies[0] for reply in replies) for replies in zip(*said.values(), strict=True))
        losses = _format_losses(family, list(names.values()), ids, verdicts, official) if is_of_format else None
        families.append(
            ProbedFigures(family=family, cases=len(ids), variants=results, identical=identical, format_losses=losses)
        )
    return families


def _said(connection: Connection, run: Run, slot: Slot) -> list[object]:
    return [(reply.reasoning, reply.content) for reply in runs.replies(connection, run, slot)]


def _format_losses(
    family: str, names: Sequence[str], ids: Sequence[str], verdicts: Verdicts, official: Verdicts
) -> FormatLosses:
    lost = {slot.case_id for slot, row in official.items() if slot.family == family and row.outcome != Outcome.CORRECT}
    tries = [[verdicts[Slot(name, case, 0)] for name in names] for case in ids if case in lost]
    still_lost = [row for row in tries if all(verdict.outcome != Outcome.CORRECT for verdict in row)]
    return FormatLosses(
        cases=len(tries),
        right_when_asked_again=sum(row[0].outcome == Outcome.CORRECT for row in tries),
        still_lost=len(still_lost),
        cut_off=sum(is_over_budget(row[-1].reason) for row in still_lost),
    )
