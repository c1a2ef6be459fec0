"""What a reply is worth. Everything here is a pure function of text."""

from judges import exact_json
from judges.fields import FIELDS_VERSION, AnswerKey, judge_fields
from judges.repair import MAX_REPLY_CHARS, Refused, Repaired, repair
from judges.verdict import Outcome, Verdict
from judges.wrappers import drop_reasoning, has_reasoning

__all__ = [
    "FIELDS_VERSION",
    "MAX_REPLY_CHARS",
    "AnswerKey",
    "Outcome",
    "Refused",
    "Repaired",
    "Verdict",
    "drop_reasoning",
    "exact_json",
    "has_reasoning",
    "judge_fields",
    "repair",
]
