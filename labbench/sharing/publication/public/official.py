"""What may be published of official runs."""

from typing import Literal

from pydantic import BaseModel

from judges import Outcome
from labbench.reports.decision import Advice
from labbench.reports.scores import FamilyVerdict
from labbench.reports.shortfalls import Reason


class OfficialRun(BaseModel):
    """Without the model's hash: it is a digest of a few settings, or of an address, which guessing would recover."""

    run: str
    model: str
    machine: str | None
    weights: int
    """The same number for runs with the same weights, or the same model of one endpoint."""
    weights_sha256: str | None
    """For local weights."""
    void: bool


class Interval(BaseModel):
    low: float
    high: float


class Lost(BaseModel):
    content: int
    format: int
    output_budget: int
    context: int
    reasoning_budget: int


class Stage(BaseModel):
    name: str
    stopped: int
    score: float


class Extended(BaseModel):
    base: float
    plus: float
    drop: float


class Iteration(BaseModel):
    judged: int
    continued: int
    regressions: int


class Speed(BaseModel):
    tokens_per_second: float
    slowest: float
    fastest: float


class Depth(BaseModel):
    depth: int
    replies: int
    prompt_tokens: int | None
    reading: Speed | None
    generation: Speed | None
    draft_acceptance: float | None


class ToolUse(BaseModel):
    turns: int
    tool_calls: int
    malformed_calls: int
    tool_seconds: float
    restarted_cases: int


class Gate(BaseModel):
    cutoff: float
    automatic_share: float
    error_bound: float
    cases: int
    wrong: int


class CurvePoint(BaseModel):
    share: float
    cases: int
    wrong: int
    cutoff: float


class Rest(BaseModel):
    cases: int
    correct: int
    may_delegate: bool


class Shortfall(BaseModel):
    reason: Reason
    cases: int
    wrong: int
    by: Literal["field", "label", "tag"] | None
    others: int
    because: str | None


class ListItems(BaseModel):
    expected: int
    found: int
    misread: int
    extra: int

    @property
    def missed(self) -> int:
        return self.expected - self.found - self.misread


class Result(BaseModel):
    run: str
    model: str
    answered_as: str | None
    machine: str | None
    family: str
    cases: int
    repetitions: int
    threshold: float
    delegate_at: float

    verdict: FamilyVerdict
    score: float | None
    baseline_score: float | None
    advice: Advice | None
    automatic_share: float
    looks: int
    shortfall: Shortfall | None
    cases_to_prove: int | None
    cases_to_prove_if: Literal["same_error_rate", "no_more_errors"] | None
    lists: list[ListItems]
    interval: Interval | None
    no_interval_because: str | None
    spans_threshold: bool | None
    cases_to_settle: int | None
    error_rate: str | None
    worst_error_rate: float | None
    without_weak: Rest | None
    gate: Gate | None
    no_gate_because: str | None
    curve: list[CurvePoint] | None

    outcomes: dict[str, int]
    not_asked: int
    reused: int
    rekeyed: int
    score_before_amendments: float | None
    copies: int
    tuned_cases: int
    self_drafted_cases: int
    removed_cases: int
    removed_lost: int
    lost: Lost | None
    repaired: int
    score_without_repair: float | None
    rescues: int | None
    regressions: int | None
    near_misses: int | None
    no_advice_because: str | None
    stages: list[Stage] | None
    extended: Extended | None
    second_iteration: Iteration | None
    grade: str | None
    zero_cases: int | None
    confined: bool | None

    wall_seconds: float | None
    energy_wh: float | None
    seconds_per_correct: float | None
    wh_per_correct: float | None
    cost_per_correct: float | None
    cost_basis: Literal["electricity", "tokens"] | None

    context_tokens: int | None
    limited_by: Literal["model", "memory", "cap"] | None
    filled_tokens: int | None
    bound_mib: float | None
    cpu_expert_layers: int | None
    peak_memory_mib: float | None
    budget_mib: int | None
    prompt_tokens: int | None
    completion_tokens: int | None
    prompt_tokens_per_second: float | None
    generation_tokens_per_second: float | None
    draft_acceptance: float | None
    speeds: list[Depth] | None
    sampling: Literal["default", "own"]
    reasoning_observed: int
    flags: list[str]
    tool_use: ToolUse | None

    @property
    def asked(self) -> int:
        return self.cases * self.repetitions

    @property
    def wrong(self) -> int:
        return self.asked - self.outcomes[Outcome.CORRECT]


class Slice(BaseModel):
    by: Literal["field", "label", "tag"]
    cases: int
    correct: int
    through_gate: int | None


class Unnamed(BaseModel):
    """What a result says of fields, labels and tags, without their names."""

    run: str
    family: str
    unjudged_fields: int
    weak_slices: list[Slice]
    caveats: list[str]


class Official(BaseModel):
    runs: list[OfficialRun]
    results: list[Result]
    unnamed: list[Unnamed]
    """One for each result."""
