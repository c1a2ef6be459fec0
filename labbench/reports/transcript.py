"""Give one case turn by turn: what was asked, what was said, and what the tools answered."""

import base64
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator
from sqlalchemy import Connection

from db.facts import Applied
from db.runs import Run
from families import Case, Request, text_of, variants
from labbench.base.text import Printable, PrintableData
from labbench.engines.dialects import messages_for
from labbench.reports.requests import as_shown
from labbench.runs.attempts import Assignment, Attempt, attempts_in, requests_of


class Call(BaseModel):
    name: Printable
    arguments: Printable
    result: Printable | None
    """None for a call that was cut off or interrupted, and so has no result."""


class Message(BaseModel):
    role: str
    content: Annotated[Printable, BeforeValidator(lambda content: text_of(content, image="[image]"))]


class Part(BaseModel):
    """A part of a prompt is a text, or an image as a data URL."""

    text: Printable | None = None
    image: str | None = None


def parts_of(case: Case) -> list[Part]:
    """Give the prompt, after any earlier turns, each under its role."""
    turns, pieces = variants.earlier_turns_of(case), []
    for turn in [*turns, {"role": "user", "content": variants.prompt_of(case)}]:
        if turns:
            pieces.append(f"[{turn['role']}]")
        pieces += [turn["content"]] if isinstance(turn["content"], str) else turn["content"]
    return [
        Part(text=part)
        if isinstance(part, str)
        else Part(image=f"data:{part['media_type']};base64,{base64.b64encode(case.images[part['image']]()).decode()}")
        for part in pieces
    ]


class Turn(BaseModel):
    attempt: int = 0
    messages: list[Message]
    """With tools, only an attempt's first turn has any: the later ones add just the calls and their results."""
    content: Printable | None = None
    reasoning: Printable | None = None
    finish_reason: Printable | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    wall_seconds: float | None = None
    confidence: float | None = None
    calls: list[Call] = []
    tool_seconds: float | None = None
    interrupted: bool = False
    """Whether its attempt was given up, to start again from a clean folder."""
    agent: PrintableData | None = None
    """For an outside agent, whose whole output is the content: how it started and ended, and what it reported."""


def turns_of(connection: Connection, run: Run, assignment: Assignment, replies: Sequence[Any]) -> list[Turn]:
    """The last has no content if it is still to be asked."""
    attempts, turns = attempts_in(assignment, replies) or [Attempt()], []
    for attempt in attempts:
        rows = [reply for reply in replies if reply.attempt == attempt.number]
        was_given_up = not attempt.is_complete and attempt is not attempts[-1]
        for number, (request, row) in enumerate(zip_longest(requests_of(assignment, attempt), rows)):
            said = {} if row is None else row._asdict() | {"calls": _calls(row), "agent": row.reported.get("agent")}
            if said or not (was_given_up or (number and assignment.kind.workspaces)):
                shown = (
                    []
                    if number and assignment.kind.workspaces
                    else _as_told(as_shown(connection, run, assignment.as_sent(request), row), run.applied)
                )
                shown = shown[-1:] if said.get("agent") else shown  # it has a system message of its own
                turns.append(Turn(**said | {"attempt": attempt.number, "messages": shown, "interrupted": was_given_up}))
    return turns


def _as_told(request: Request, applied: Applied) -> list[Any]:
    texts = [{**message, "content": text_of(message["content"], image="[image]")} for message in request.messages]
    return messages_for(replace(request, messages=texts), applied.model_copy(update={"own_api": False}))


def _calls(reply: Any) -> list[Call]:
    pairs = zip_longest(reply.tool_calls or (), reply.results or ())
    return [Call(name=call["name"], arguments=call["arguments"], result=result) for call, result in pairs]
