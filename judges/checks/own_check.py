"""Put an answer to a family's own check, in the sandbox."""

import json
from collections.abc import Mapping
from typing import Any

from judges import exact_json
from judges.sandbox import Invocation, Limits, SandboxError
from judges.sandbox.provider import Sandboxes

OWN_CHECK_VERSION = "own-check-1"
"""Raise it with any change, here or in repair, that can alter what a check is given."""

SECONDS = 5


class CheckError(SandboxError):
    """The check gave no verdict. That says nothing about the answer."""


def run_check(source: str, case: Mapping[str, Any], answer: Any, sandboxes: Sandboxes) -> tuple[bool, str]:
    """Give whether the answer is right, and the check's reason. Each call has a process of its own."""
    invocation = Invocation("own_check", {"source": source, "arguments": exact_json.dumps([case, answer])})
    with sandboxes.reused(Limits()) as sandbox:
        ran = sandbox.run(invocation, SECONDS)
    if ran.exceeded:
        problem = f"reached {ran.exceeded.replace('time limit', f'time limit of {SECONDS} s')}"
    else:
        try:
            report = json.loads(ran.report)
        except ValueError:
            report = {"problem": f"ended with the status {ran.status}"}
        if "is_right" in report:
            return report["is_right"], report["reason"]
        problem = report["problem"]
    raise CheckError(
        f"On the answer {exact_json.brief(answer)} to {case['id']!r}, the family's check {problem.rstrip('.')}. "
        "Correct the check, by an amendment if the family is frozen."
    )
