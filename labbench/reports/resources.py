"""Report what a family's pass took: context, memory, time and tokens."""

from typing import Literal

from pydantic import BaseModel

from db.runs import Run
from db.totals import Measures
from labbench.reports.costs import energy_wh, ratio


class ToolUse(BaseModel):
    """An attempt that was interrupted counts in no figure of its run."""

    turns: int
    tool_calls: int
    malformed_calls: int
    tool_seconds: float
    """No part of `wall_seconds`, or of any speed."""
    restarted_cases: int


class Resources(BaseModel):
    context_tokens: int | None
    limited_by: Literal["model", "memory", "cap"] | None
    filled_tokens: int | None
    """How deep the context was filled to prove that it fits."""
    bound_mib: float | None
    """A generous bound on the peak when full, where the rest of the fill was skipped."""
    cpu_expert_layers: int | None
    """The layers whose experts stayed in host memory, as stated or as found."""
    wall_seconds: float | None
    prompt_tokens: int | None
    completion_tokens: int | None
    prompt_tokens_per_second: float | None
    generation_tokens_per_second: float | None
    draft_acceptance: float | None
    peak_memory_mib: float | None
    budget_mib: int | None
    energy_wh: float | None
    sampling: Literal["default", "own"]
    reasoning_asked: str
    reasoning_observed: int
    """In how many replies."""
    flags: list[str]
    tool_use: ToolUse | None


def resources_of(run: Run, measured: Measures, tool_use: ToolUse | None) -> Resources:
    fit, launch = run.fit, run.applied.launch
    return Resources(
        context_tokens=run.context_tokens,
        limited_by=fit.limited_by if fit else None,
        filled_tokens=fit.filled_tokens if fit else None,
        bound_mib=fit.bound_mib if fit else None,
        budget_mib=fit.budget_mib if fit else None,
        cpu_expert_layers=launch.cpu_expert_layers if launch else None,
        wall_seconds=ratio(measured.wall_seconds, 1),
        prompt_tokens=measured.prompt_tokens,
        completion_tokens=measured.completion_tokens,
        # With no token read or timed there is no speed, which is not a speed of zero.
        prompt_tokens_per_second=ratio(measured.read_tokens or None, measured.read_seconds),
        generation_tokens_per_second=ratio(measured.timed_tokens or None, measured.generation_seconds),
        draft_acceptance=ratio(measured.draft_accepted_tokens, measured.draft_tokens),
        peak_memory_mib=measured.peak_memory_mib,
        energy_wh=energy_wh(measured),
        sampling=run.applied.sampling,
        reasoning_asked=run.applied.reasoning,
        reasoning_observed=measured.reasoned,
        flags=list(measured.flags),
        tool_use=tool_use,
    )
