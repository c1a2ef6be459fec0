"""What the sheet's wording needs of a result, whether it is the lab's own or a published one.

Each protocol lists figures that both records have, so the type checker fails if the wording reads one that is not
published. A member is a property where the two records may differ in its exact type. Names of fields, labels and tags,
and all else that stays in the lab, are reached through `SheetResult.private`.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

from labbench.reports.decision import Advice
from labbench.reports.results import Report, Result
from labbench.reports.scores import FamilyVerdict
from labbench.reports.shortfalls import Reason
from labbench.views.agreement import Say, wording


class About(Protocol):
    run: str
    family: str
    model: str
    answered_as: str | None
    machine: str | None


class Interval(Protocol):
    low: float
    high: float


class Scoring(Protocol):
    verdict: FamilyVerdict
    score: float | None
    threshold: float
    delegate_at: float
    cases: int
    repetitions: int
    outcomes: dict[str, int]
    not_asked: int
    no_interval_because: str | None
    spans_threshold: bool | None
    cases_to_settle: int | None
    worst_error_rate: float | None

    @property
    def asked(self) -> int: ...
    @property
    def wrong(self) -> int: ...
    @property
    def interval(self) -> Interval | None: ...


class Gate(Protocol):
    cutoff: float
    automatic_share: float
    error_bound: float
    cases: int
    wrong: int


class CurvePoint(Protocol):
    share: float
    cases: int
    wrong: int
    cutoff: float


class Shortfall(Protocol):
    reason: Reason
    cases: int
    wrong: int
    others: int
    because: str | None

    @property
    def by(self) -> str | None: ...


class Decision(Protocol):
    advice: Advice | None
    no_advice_because: str | None
    automatic_share: float
    no_gate_because: str | None
    looks: int
    cases_to_prove: int | None

    @property
    def gate(self) -> Gate | None: ...
    @property
    def curve(self) -> Sequence[CurvePoint] | None: ...
    @property
    def shortfall(self) -> Shortfall | None: ...
    @property
    def cases_to_prove_if(self) -> str | None: ...


class History(Protocol):
    copies: int
    reused: int
    rekeyed: int
    score_before_amendments: float | None
    tuned_cases: int
    self_drafted_cases: int
    removed_cases: int
    removed_lost: int


class Losses(Protocol):
    score_without_repair: float | None
    rescues: int | None
    regressions: int | None

    @property
    def lost(self) -> Iterable[tuple[str, int]] | None: ...


class Costs(Protocol):
    seconds_per_correct: float | None
    wh_per_correct: float | None
    cost_per_correct: float | None

    @property
    def cost_basis(self) -> str | None: ...


class ToolUse(Protocol):
    turns: int
    tool_calls: int
    malformed_calls: int
    tool_seconds: float
    restarted_cases: int


class Resources(Protocol):
    context_tokens: int | None
    filled_tokens: int | None
    bound_mib: float | None
    cpu_expert_layers: int | None
    wall_seconds: float | None
    prompt_tokens_per_second: float | None
    generation_tokens_per_second: float | None
    draft_acceptance: float | None
    peak_memory_mib: float | None
    budget_mib: int | None
    reasoning_observed: int
    flags: list[str]

    @property
    def limited_by(self) -> str | None: ...
    @property
    def sampling(self) -> str: ...
    @property
    def tool_use(self) -> ToolUse | None: ...


class Speed(Protocol):
    tokens_per_second: float
    slowest: float
    fastest: float


class Depth(Protocol):
    depth: int
    replies: int
    prompt_tokens: int | None
    draft_acceptance: float | None

    @property
    def reading(self) -> Speed | None: ...
    @property
    def generation(self) -> Speed | None: ...


class Stage(Protocol):
    name: str
    stopped: int


class Extended(Protocol):
    base: float
    plus: float
    drop: float


class Iteration(Protocol):
    judged: int
    continued: int
    regressions: int


class Stages(Protocol):
    confined: bool | None
    grade: str | None
    zero_cases: int | None

    @property
    def stages(self) -> Sequence[Stage] | None: ...
    @property
    def extended(self) -> Extended | None: ...
    @property
    def second_iteration(self) -> Iteration | None: ...


class ListCounts(Protocol):
    expected: int
    found: int
    misread: int
    extra: int

    @property
    def missed(self) -> int: ...


class SliceCounts(Protocol):
    cases: int
    correct: int
    through_gate: int | None

    @property
    def by(self) -> str: ...


@dataclass(frozen=True, slots=True)
class SheetResult:
    about: About
    scoring: Scoring
    decision: Decision
    history: History
    losses: Losses
    costs: Costs
    resources: Resources
    stages: Stages
    description: str
    scored_by: str
    answered_by: str | None
    weights: str | int
    """It is the same for runs with the same weights."""
    caveats: Sequence[str]
    near_misses: int | None
    lists: Sequence[ListCounts]
    weak_slices: Sequence[SliceCounts]
    speeds: Sequence[Depth] | None
    private: Result | None = None
    """The lab's own record. A publication has none."""

    @property
    def lacking(self) -> str:
        """Name what an omitted model lacks."""
        return " and ".join(self.private.scoring.lacks if self.private else ()) or "a capability"

    @property
    def say(self) -> Say:
        return wording([self.answered_by])

    @classmethod
    def of(cls, result: Result) -> Self:
        return cls(
            about=result.about,
            scoring=result.scoring,
            decision=result.decision,
            history=result.history,
            losses=result.losses,
            costs=result.costs,
            resources=result.resources,
            stages=result.stages,
            description=result.about.description,
            scored_by=result.scoring.scored_by,
            answered_by=result.scoring.answered_by,
            weights=result.about.weights_hash,
            caveats=result.caveats.caveats,
            near_misses=result.breakdown.near_misses,
            lists=result.breakdown.lists,
            weak_slices=[part for part in result.breakdown.slices if part.weak],
            speeds=result.series.speeds,
            private=result,
        )


@dataclass(frozen=True, slots=True)
class SheetReport:
    edition: str
    results: Sequence[SheetResult]
    electricity_price: float | None
    currency: str | None
    private: Report | None = None
    """The lab's own record. A publication has none."""

    @property
    def say(self) -> Say:
        return wording(result.answered_by for result in self.results)

    @classmethod
    def of(cls, report: Report) -> Self:
        results = [SheetResult.of(result) for result in report.results]
        return cls(report.edition, results, report.electricity_price, report.currency, private=report)
