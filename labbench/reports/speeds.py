"""Figures that a family has for each depth or each case, not only as a whole: speeds, and the lengths of prompts."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Row

from db.runs import Run
from families import Terms
from labbench.models.tokenizer import YARDSTICK


class Speed(BaseModel):
    tokens_per_second: float
    """Summed tokens over summed time."""
    slowest: float
    fastest: float


class Depth(BaseModel):
    depth: int
    replies: int
    """Those that fitted the context."""
    prompt_tokens: int | None
    """Their mean, by the model's own tokenizer."""
    reading: Speed | None
    generation: Speed | None
    draft_acceptance: float | None


class Length(BaseModel):
    case: str
    model_tokens: int | None
    yardstick_tokens: int | None


class Series(BaseModel):
    speeds: list[Depth] | None = None
    speculation: dict[str, Any] | None = None
    """The settings under which a draft model or n-grams proposed tokens."""
    length_tokens: int | None = None
    lengths: list[Length] | None = None
    yardstick: str | None = None


def series_of(terms: Terms, run: Run, replies: Sequence[Row[Any]]) -> Series:
    lengths = [
        Length(
            case=reply.case_id,
            model_tokens=reply.prompt_tokens or reply.reported.get("refused_tokens"),
            yardstick_tokens=reply.yardstick_tokens,
        )
        for reply in replies
    ]
    return Series(
        speeds=[_depth(depth, replies) for depth in terms.depths] or None,
        speculation=run.applied.get("speculation"),
        length_tokens=terms.length_tokens,
        lengths=lengths if terms.length_tokens else None,
        yardstick=YARDSTICK if terms.length_tokens else None,
    )


def series_lines(series: Series) -> list[str]:
    lines = [f"at depth {each.depth:,}: {_depth_text(each)}" for each in series.speeds or ()]
    if series.speeds and series.speculation:
        lines.append("speculation: " + ", ".join(f"{key} = {value}" for key, value in series.speculation.items()))
    if series.lengths:
        own, neutral = (
            _span([e.model_tokens for e in series.lengths]),
            _span([e.yardstick_tokens for e in series.lengths]),
        )
        lines.append(f"prompt tokens by the model's tokenizer: {own}; by {series.yardstick}: {neutral}")
    return lines


def _depth(depth: int, replies: Sequence[Row[Any]]) -> Depth:
    # A reply that filled the context was timed like any other. A refused prompt was not read.
    asked = [each for each in replies if each.case_id.startswith(f"{depth}-") and each.finish_reason != "refused"]
    counts = [reply.prompt_tokens for reply in asked]
    drafted = sum(reply.draft_tokens or 0 for reply in asked)
    return Depth(
        depth=depth,
        replies=len(asked),
        prompt_tokens=round(sum(counts) / len(counts)) if counts and None not in counts else None,
        reading=_speed([(reply.read_tokens, reply.read_seconds) for reply in asked]),
        generation=_speed([(reply.timed_tokens, reply.generation_seconds) for reply in asked]),
        draft_acceptance=sum(reply.draft_accepted_tokens or 0 for reply in asked) / drafted if drafted else None,
    )


def _speed(timings: Sequence[tuple[Any, Any]]) -> Speed | None:
    rates = [tokens / seconds for tokens, seconds in timings if tokens and seconds]
    if not rates or any(None in timing for timing in timings):
        return None
    tokens, seconds = map(sum, zip(*timings, strict=True))
    return Speed(tokens_per_second=tokens / seconds, slowest=min(rates), fastest=max(rates))


def _depth_text(depth: Depth) -> str:
    if not depth.replies:
        return "no reply was timed"
    speeds = {"reads": depth.reading, "writes": depth.generation}
    said = [
        f"{verb} {speed.tokens_per_second:,.1f} tok/s ({speed.slowest:,.1f} to {speed.fastest:,.1f})"
        for verb, speed in speeds.items()
        if speed
    ] or ["the server reports no speeds"]
    if depth.draft_acceptance is not None:
        said.append(f"accepts {depth.draft_acceptance:.0%} of drafted tokens")
    size = "" if depth.prompt_tokens is None else f" of about {depth.prompt_tokens:,} tokens"
    return f"{', '.join(said)}, over {depth.replies} prompts{size}"


def _span(counts: Sequence[int | None]) -> str:
    known = sorted({count for count in counts if count is not None})
    return " to ".join(f"{count:,}" for count in dict.fromkeys(known[:1] + known[-1:])) or "not known"
