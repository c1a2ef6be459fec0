"""Bring a server to its steady state, in which each user's slot has read a family's instructions."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from labbench.base.errors import FaultError
from labbench.engines.reasoning import PROBE
from labbench.runs.attempts import Assignment
from labbench.runs.serving import ServedModel


def warm_up(served: ServedModel, assignment: Assignment, users: int) -> float | None:
    """Give the seconds that it took, or None if the server refused. No case is sent, since it would then be cached."""
    model, chat = served.model, served.chat
    assert model
    assert chat
    case = served.with_examples(assignment.as_sent(next(assignment.converse())))
    request = replace(
        case, messages=[*case.messages[:-1], *PROBE.messages], max_output_tokens=PROBE.max_output_tokens, examples={}
    )
    budget, started = chat.dialect.reasoning_budget, time.monotonic()
    chat.dialect = replace(chat.dialect, reasoning_budget=0)
    try:
        with ThreadPoolExecutor(users, "user") as threads:
            list(threads.map(model.ask, [request] * users))
    except FaultError as fault:
        if fault.outage or not fault.case_only:
            raise
        return None
    finally:
        chat.dialect = replace(chat.dialect, reasoning_budget=budget)
    return time.monotonic() - started
