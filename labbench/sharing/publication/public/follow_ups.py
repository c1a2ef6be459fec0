"""What may be published of diagnostics and probes."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator

from labbench.reports.pairing import Conclusion
from labbench.runs.run_kinds import Question


class Paired(BaseModel):
    """The lab's records name the cases. Here they are only counted."""

    cases: int
    corrected: Annotated[int, BeforeValidator(len)]
    broken: Annotated[int, BeforeValidator(len)]
    p_value: float
    conclusion: Conclusion


class FamilyPair(Paired):
    family: str
    score_before: float
    score_after: float


class Spent(BaseModel):
    context_tokens: int | None
    prompt_tokens: int | None
    completion_tokens: int | None
    wall_seconds: float | None
    energy_wh: float | None
    peak_memory_mib: float | None
    reasoning_observed: int


class Diagnostic(Paired):
    run: str
    against: str
    model: str
    variable: str
    value: bool | int | float | str | None
    """None if it is withheld, or if the setting was removed."""
    value_withheld: bool
    families: list[FamilyPair]
    before: Spent
    after: Spent
    remarks: list[str]


class Variant(BaseModel):
    variant: str
    outcomes: dict[str, int]
    completion_tokens: int | None
    wall_seconds: float | None
    against_first: Paired | None
    same_replies: int | None


class ProbedFamily(BaseModel):
    family: str
    cases: int
    variants: list[Variant]
    finding: str


class Probe(BaseModel):
    run: str
    against: str
    question: Question
    families: list[ProbedFamily]


class SetAside(BaseModel):
    """A diagnostic or a probe that has no findings. It is listed so that no attempt is hidden."""

    run: str
    state: Literal["void", "incomplete"]
