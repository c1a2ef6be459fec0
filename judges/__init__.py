"""What a reply is worth. Code runs only in the sandbox; everything else here is a pure function of text.

The judges of code and of folders are imported from their own modules, so that a run without them does not load them.
"""

from judges import exact_json
from judges.fields import FIELDS_VERSION, AnswerKey, judge_fields, judge_unrepaired
from judges.repair import MAX_REPLY_CHARS, Refused, Repaired, repair
from judges.sandbox import Job, Limits, Sandbox, SandboxError
from judges.tally import Tally
from judges.tools import TOOLS, MalformedCallError, ToolCall, carry_out, parse_arguments
from judges.verdict import Outcome, Verdict
from judges.workshop import BrokenReferenceError, Workshop
from judges.wrappers import drop_reasoning, has_reasoning

__all__ = [
    "FIELDS_VERSION",
    "MAX_REPLY_CHARS",
    "TOOLS",
    "AnswerKey",
    "BrokenReferenceError",
    "Job",
    "Limits",
    "MalformedCallError",
    "Outcome",
    "Refused",
    "Repaired",
    "Sandbox",
    "SandboxError",
    "Tally",
    "ToolCall",
    "Verdict",
    "Workshop",
    "carry_out",
    "drop_reasoning",
    "exact_json",
    "has_reasoning",
    "judge_fields",
    "judge_unrepaired",
    "parse_arguments",
    "repair",
]
