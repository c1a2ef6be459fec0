"""Our own agent: the model calls tools on a private folder until it says that it is done, or its turns are used up."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, Field

from families.family import Answer, Case, Conversation, Effects, Request, Terms
from judges import TOOLS, MalformedCallError, Sandbox, ToolCall, carry_out, parse_arguments

_MOST_CALLS = 40  # in one reply


class LoopLimits(BaseModel, extra="forbid"):
    max_turns: Annotated[int, Field(ge=1, le=1000, strict=True)] = 30
    command_seconds: Annotated[int, Field(ge=1, le=3600, strict=True)] = 60


@dataclass(frozen=True, slots=True)
class SandboxWorkspace:
    sandbox: Sandbox
    command_seconds: int
    final: Callable[[], Mapping[str, Any]]

    def act(self, calls: Sequence[ToolCall]) -> Effects:
        started, results, malformed = time.monotonic(), [], 0
        for number, call in enumerate(calls):
            try:
                if number >= _MOST_CALLS:
                    raise MalformedCallError(f"a reply may have {_MOST_CALLS} calls")
                results.append(carry_out(call, self.sandbox, self.command_seconds))
            except MalformedCallError as error:
                results.append(f"Error: the call was not carried out, since {error}.")
                malformed += 1
        return Effects(results, malformed, time.monotonic() - started)


def loop_material(prompt: str, limits: LoopLimits) -> dict[str, Any]:
    system = (
        "You work in a folder, through the tools. Look at the files before you change them, and check your work. "
        f"You have {limits.max_turns} replies at most, and a command has {limits.command_seconds} seconds. "
        "When the task is done, say so in a reply that calls no tool."
    )
    return {
        "system": system,
        "prompt": prompt,
        "tools": TOOLS,
        **limits.model_dump(include=set(LoopLimits.model_fields)),
    }


def converse(terms: Terms, case: Case) -> Conversation:
    material = case.material
    messages = [{"role": "system", "content": material["system"]}, {"role": "user", "content": material["prompt"]}]
    for turn in range(int(material["max_turns"])):
        answer = yield Request(list(messages), terms.max_output_tokens, tools=material["tools"])
        if answer.cut_off or not (answer.tool_calls and answer.effects):
            return
        messages += _exchange(turn, answer, answer.effects)


def ran_out_of_turns(answers: Sequence[Answer]) -> bool:
    return bool(answers[-1].tool_calls)


def _exchange(turn: int, answer: Answer, effects: Effects) -> list[dict[str, Any]]:
    # Some servers send no ids, and some templates take only those of nine letters and digits.
    calls = [call._replace(id=call.id or f"c{turn:04}{number:04}") for number, call in enumerate(answer.tool_calls)]
    spelled = [
        {"id": c.id, "type": "function", "function": {"name": c.name or "unnamed", "arguments": _legible(c)}}
        | dict(c.opaque or {})
        for c in calls
    ]
    results = zip(calls, effects.results, strict=True)
    return [
        {"role": "assistant", "content": answer.content, "tool_calls": spelled, **answer.send_back},
        *({"role": "tool", "tool_call_id": call.id, "content": result} for call, result in results),
    ]


def _legible(call: ToolCall) -> str:
    """A server parses earlier calls for its template, and would refuse the whole request for a broken one."""
    try:
        return call.arguments if parse_arguments(call) else "{}"
    except MalformedCallError:
        return "{}"
