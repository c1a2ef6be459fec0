"""What a reply is worth. Code runs only in the sandbox; everything else here is a pure function of text."""

from judges import exact_json
from judges.calls import Comparison, record_calls
from judges.delivery import Delivery, Order, accept_files, read_delivery, write_delivery
from judges.fields import FIELDS_VERSION, AnswerKey, judge_fields, judge_unrepaired
from judges.repair import MAX_REPLY_CHARS, Refused, Repaired, repair
from judges.rubric import RUBRIC_VERSION, Check, Rubric, by_category, mark
from judges.sandbox import Job, Limits, SandboxError
from judges.stages import STAGES_VERSION, BrokenReferenceError, Exercise, Stage, StagedJudge, StageResult
from judges.tally import Tally
from judges.verdict import Outcome, Verdict
from judges.workshop import Workshop
from judges.wrappers import drop_reasoning, has_reasoning

__all__ = [
    "FIELDS_VERSION",
    "MAX_REPLY_CHARS",
    "RUBRIC_VERSION",
    "STAGES_VERSION",
    "AnswerKey",
    "BrokenReferenceError",
    "Check",
    "Comparison",
    "Delivery",
    "Exercise",
    "Job",
    "Limits",
    "Order",
    "Outcome",
    "Refused",
    "Repaired",
    "Rubric",
    "SandboxError",
    "Stage",
    "StageResult",
    "StagedJudge",
    "Tally",
    "Verdict",
    "Workshop",
    "accept_files",
    "by_category",
    "drop_reasoning",
    "exact_json",
    "has_reasoning",
    "judge_fields",
    "judge_unrepaired",
    "mark",
    "read_delivery",
    "record_calls",
    "repair",
    "write_delivery",
]
