"""Judges decide what a reply is worth. Code runs only in the sandbox; all else here is a pure function of text."""

from judges import exact_json
from judges.checks.fields import FIELDS_VERSION, AnswerKey, judge_fields, judge_unrepaired
from judges.checks.patterns import PatternError, compile_pattern
from judges.code.tools import TOOLS, MalformedCallError, ToolCall, carry_out, parse_arguments
from judges.repair.json_repair import MAX_REPLY_CHARS, Refused, Repaired, repair
from judges.repair.wrappers import drop_reasoning, has_reasoning
from judges.sandbox import Invocation, Limits, Sandbox, SandboxError
from judges.sandbox.provider import BrokenReferenceError, Sandboxes
from judges.verdict import ABSENT, Outcome, Part, Tally, Verdict

__all__ = [
    "ABSENT",
    "FIELDS_VERSION",
    "MAX_REPLY_CHARS",
    "TOOLS",
    "AnswerKey",
    "BrokenReferenceError",
    "Invocation",
    "Limits",
    "MalformedCallError",
    "Outcome",
    "Part",
    "PatternError",
    "Refused",
    "Repaired",
    "Sandbox",
    "SandboxError",
    "Sandboxes",
    "Tally",
    "ToolCall",
    "Verdict",
    "carry_out",
    "compile_pattern",
    "drop_reasoning",
    "exact_json",
    "has_reasoning",
    "judge_fields",
    "judge_unrepaired",
    "parse_arguments",
    "repair",
]
