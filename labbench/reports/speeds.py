"""Report the figures that a family has for each depth or each case: speeds, and the lengths of prompts."""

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
        speculation=run.applied.speculation,
        length_tokens=terms.length_tokens,
        lengths=lengths if terms.length_tokens else None,
        yardstick=YARDSTICK if terms.length_tokens else None,
    )


def _depth(depth: int, replies: Sequence[Row[Any]]) -> Depth:
    # A reply that filled the context was timed like any other. A refused prompt was not read.
    asked = [reply for reply in replies if reply.case_id.startswith(f"{depth}-") and reply.finish_reason != "refused"]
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
