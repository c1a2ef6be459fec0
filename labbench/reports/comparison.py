"""Compare two passes over the same cases: a diagnostic against its official run, or two official runs."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from db import editions, runs
from db.runs import Run, Slot
from db.tables import UNLIKE
from editions import Edition
from families import fingerprint
from judges import Outcome
from labbench.base.errors import BadInputError, NotFoundError, Step
from labbench.base.text import Printable
from labbench.reports.cases import case_name
from labbench.reports.circumstances import asked_otherwise
from labbench.reports.costs import energy_wh, ratio, spent_on
from labbench.reports.pairing import Paired, pair, prompts_of, times_correct
from labbench.reports.scores import standing_of


class Side(BaseModel):
    """This is what one of the two runs spent on the compared families."""

    run: str
    model: str
    edition: str
    name: str = ""
    """What tells it from the other side: its model, and for two runs of one model also a date, edition or run."""
    context_tokens: int | None
    prompt_tokens: int | None
    completion_tokens: int | None
    wall_seconds: float | None
    energy_wh: float | None
    peak_memory_mib: float | None
    reasoning_observed: int
    """In how many replies."""


class FamilyPair(Paired):
    family: str
    score_before: float
    score_after: float


class Comparison(Paired):
    run: str
    against: str
    families: list[FamilyPair]
    left_out: list[str]
    """Families from which one of the two was omitted."""
    before: Side
    after: Side
    cases_left_out: dict[str, list[str]] = Field(default={})
    """By run, between two editions: its cases that the other lacks, or asks or judges otherwise."""
    has_same_cases: bool = True
    """Whether both editions have the same cases and key."""
    asked_otherwise: list[str] = Field(default=[])
    """For one model: how labbench's asking differs between the two."""
    answered_by: list[Printable] = Field(default=[])
    """The models whose unchecked answers are the key of a compared family."""


class Retried(BaseModel):
    id: str
    repetition: int
    outcome: Outcome
    attempts: int
    """The official one included."""
    seconds_to_correct: float | None


def require_official(run: Run) -> Run:
    if run.kind != "official":
        raise BadInputError(f"{run.name} is not an official run. Name one like official-12.")
    if run.void_reason is not None:
        raise BadInputError(f"{run.name} is void. {run.void_reason}")
    return run


def are_alike(edition: Edition, other: Edition) -> bool:
    """Tell whether they have the same cases and key, as a dated edition and its base do."""
    return (edition.content_hash, edition.key_hash) == (other.content_hash, other.key_hash)


def compare(connection: Connection, first: Run, second: Run, family: str | None = None) -> Comparison:
    """Report what changes in going from the first to the second, in all families or in one of the second's."""
    if require_official(first).id == require_official(second).id:
        raise BadInputError(f"That is {first.name} twice. Name two runs.")
    both = [editions.get(connection, run.edition_id) for run in (first, second)]
    is_alike = are_alike(*both)
    if family is not None and all(listing.terms.name != family for listing in editions.listings(connection, both[1])):
        raise NotFoundError(f"{both[1].name} has no family {family!r}.")
    for kind in both[0].judge_versions.keys() & both[1].judge_versions.keys():
        if both[0].judge_versions[kind] != both[1].judge_versions[kind]:
            raise BadInputError(
                f"{both[0].name} was judged by {both[0].judge_versions[kind]} and {both[1].name} by "
                f"{both[1].judge_versions[kind]}. Bring the older up to date first.",
                Step("amend_edition", "EDITION"),
            )
    if is_alike:
        comparison = compare_passes(connection, first, second, None if family is None else [family])
    else:
        comparison = _on_shared_cases(connection, first, second, family)
    if isinstance(comparison, str):
        raise BadInputError(f"{comparison} Finish it first: asking for the same pass resumes it.")
    if not comparison.families:
        shared = "family in which both were asked" if is_alike else "case in common, with the same prompt and answer"
        raise BadInputError(f"{first.name} and {second.name} have no {shared}.")
    comparison.before.name, comparison.after.name = _names(first, second, *both)
    terms = [editions.listing_of(connection, both[1], compared.family).terms for compared in comparison.families]
    comparison.answered_by = sorted({one.answered_by for one in terms if one.answered_by})
    comparison.asked_otherwise = asked_otherwise(first, second) if first.model_hash == second.model_hash else []
    return comparison


def _names(first: Run, second: Run, edition: Edition, other: Edition) -> tuple[str, str]:
    model = first.model_name
    if model != second.model_name:
        return model, second.model_name
    if edition.id == other.id:
        return f"{model} ({first.name})", f"{model} ({second.name})"
    if (edition.base or edition.name) != (other.base or other.name):
        return f"{model} on {edition.name}", f"{model} on {other.name}"
    earlier, later = (
        f"{model} on {either.date}" if either.date else f"{model} at first" for either in (edition, other)
    )
    return earlier, later


def _on_shared_cases(connection: Connection, first: Run, second: Run, family: str | None) -> Comparison | str:
    """Cases are matched by their prompt and answer key, since an id is often only a row's number."""
    sides = [(run, editions.get(connection, run.edition_id)) for run in (first, second)]
    ours, theirs = (judged_cases(connection, *side) for side in sides)
    if isinstance(ours, str) or isinstance(theirs, str):
        return ours if isinstance(ours, str) else str(theirs)
    shared: defaultdict[str, list[tuple[JudgedCase, JudgedCase]]] = defaultdict(list)
    for key in (key for key in theirs if key in ours and family in (None, theirs[key].slot.family)):
        shared[theirs[key].slot.family].append((ours[key], theirs[key]))

    def paired(pairs: Sequence[tuple[JudgedCase, JudgedCase]]) -> Paired:
        before = {new.name: old.share_correct for old, new in pairs}
        after = {new.name: new.share_correct for _, new in pairs}
        return pair(before, after, {new.name: (new.slot.family, new.prompt) for _, new in pairs})

    def score(cases: Sequence[JudgedCase]) -> float:
        return float(100 * sum(case.points for case in cases) / (sum(case.max_points for case in cases) or 1))

    every = [matched for pairs in shared.values() for matched in pairs]
    before, after = (
        _side_on(connection, *side, [matched[index].slot for matched in every]) for index, side in enumerate(sides)
    )
    return Comparison(
        **dict(paired(every)),
        run=second.name,
        against=first.name,
        families=[
            FamilyPair(
                **dict(paired(pairs)),
                family=name,
                score_before=score([old for old, _ in pairs]),
                score_after=score([new for _, new in pairs]),
            )
            for name, pairs in shared.items()
        ],
        left_out=[],
        has_same_cases=False,
        before=before,
        after=after,
        cases_left_out={
            run.name: [case.name for key, case in own.items() if key not in other]
            for run, own, other in ((first, ours, theirs), (second, theirs, ours))
        },
    )


class JudgedCase(NamedTuple):
    slot: Slot
    name: str
    prompt: bytes
    """Its fingerprint."""
    share_correct: float
    points: Decimal
    max_points: Decimal


def judged_cases(connection: Connection, run: Run, edition: Edition) -> dict[tuple[str, int], JudgedCase] | str:
    """Key the cases by what is asked and expected, and by which copy of that each is."""
    families = editions.content(connection, edition).families
    verdicts = runs.verdicts(connection, run, edition.amendment)
    judged, copies = {}, Counter[str]()
    for family in families:
        if not run.is_asked(family.terms):
            continue
        for case in family.cases:
            slots = [Slot(family.name, case.id, number) for number in range(family.terms.repetitions)]
            if not verdicts.keys() >= set(slots):
                return f"{run.name} is incomplete in {family.name}."
            rows, task = [verdicts[slot] for slot in slots], case.task_hash()
            copies[task] += 1
            judged[task, copies[task]] = JudgedCase(
                slots[0],
                case_name(family.name, case.id, families=len(families)),
                fingerprint(family.terms, case),
                sum(row.outcome == Outcome.CORRECT for row in rows) / len(rows),
                sum((row.points for row in rows), Decimal()),
                sum((row.max_points for row in rows), Decimal()),
            )
    return judged


def _side_on(connection: Connection, run: Run, edition: Edition, slots: Sequence[Slot]) -> Side:
    cases = {slot[:2] for slot in slots}
    replies = [
        reply
        for family in {slot.family for slot in slots}
        for reply in runs.reply_figures(connection, run, family)
        if (reply.family, reply.case_id) in cases
    ]
    spent = _spent(run, edition, replies)
    is_timed = not any(UNLIKE in reply.flags.split() for reply in replies)
    return (
        spent if is_timed else spent.model_copy(update=dict.fromkeys(("wall_seconds", "energy_wh", "peak_memory_mib")))
    )


def compare_passes(connection: Connection, first: Run, second: Run, only: Sequence[str] | None) -> Comparison | str:
    """Give the comparison, or the reason why it is too early for one."""
    sides = [(run, editions.get(connection, run.edition_id)) for run in (first, second)]
    listings = editions.listings(connection, sides[0][1])
    summed = [runs.totals_of(connection, run, edition.amendment) for run, edition in sides]
    verdicts = [runs.verdicts(connection, run, edition.amendment) for run, edition in sides]
    families, left_out = [], []
    whole: tuple[dict[str, int], dict[str, int]] = ({}, {})
    prompts: dict[str, Hashable] = {}
    for listing in listings:
        name = listing.terms.name
        if only is not None and name not in only:
            continue
        decided = {
            run.name: standing_of(listing, by_family[name].tally, run)
            for (run, _), by_family in zip(sides, summed, strict=True)
        }
        if any(verdict == "omitted" for verdict, _ in decided.values()):
            left_out.append(name)
            continue
        for run_name, (verdict, _) in decided.items():
            if verdict == "incomplete":
                return f"{run_name} is incomplete in {name}."
        name_of_case = partial(case_name, name, families=len(listings))
        before, after = (times_correct(of_a_run, name, name_of_case) for of_a_run in verdicts)
        prompts |= prompts_of(connection, sides[0][1], name, name_of_case)
        whole[0].update(before)
        whole[1].update(after)
        score_before, score_after = (score for _, score in decided.values())
        paired = pair(before, after, prompts)
        families.append(FamilyPair(**dict(paired), family=name, score_before=score_before, score_after=score_after))
    spent = [_side(connection, run, edition, [compared.family for compared in families]) for run, edition in sides]
    return Comparison(
        **dict(pair(*whole, prompts)),
        run=second.name,
        against=first.name,
        families=families,
        left_out=left_out,
        before=spent[0],
        after=spent[1],
    )


def _side(connection: Connection, run: Run, edition: Edition, families: Sequence[str]) -> Side:
    by_family = runs.totals_of(connection, run, edition.amendment)
    return _spent(run, edition, [by_family[family].measures for family in families])


def _spent(run: Run, edition: Edition, measured: Sequence[Any]) -> Side:
    """Add up what was spent on these families, or on these replies."""
    spent = spent_on(measured)
    return Side(
        run=run.name,
        model=run.model_name,
        edition=edition.name,
        context_tokens=run.context_tokens,
        prompt_tokens=spent.prompt_tokens,
        completion_tokens=spent.completion_tokens,
        wall_seconds=ratio(spent.wall_seconds, 1),
        energy_wh=energy_wh(spent),
        peak_memory_mib=max(filter(None, (measures.peak_memory_mib for measures in measured)), default=None),
        reasoning_observed=sum(measures.reasoned for measures in measured),
    )


def retried_cases(connection: Connection, run: Run, edition: Edition, families: Sequence[str]) -> list[Retried]:
    seconds: defaultdict[Slot, Counter[int]] = defaultdict(Counter)
    for reply in (reply for family in families for reply in runs.reply_figures(connection, run, family)):
        seconds[Slot(reply.family, reply.case_id, reply.repetition)][reply.attempt] += reply.wall_seconds
    count, retried = len(editions.listings(connection, edition)), []
    for slot, verdict in runs.verdicts(connection, run, edition.amendment).items():
        if len(taken := [time for attempt, time in seconds[slot].items() if attempt <= verdict.attempt]) > 1:
            retried.append(
                Retried(
                    id=case_name(slot.family, slot.case_id, families=count),
                    repetition=slot.repetition,
                    outcome=verdict.outcome,
                    attempts=len(taken),
                    seconds_to_correct=ratio(sum(taken), 1) if verdict.outcome == Outcome.CORRECT else None,
                )
            )
    return retried
