"""What a reply is worth. Code runs only in the sandbox; everything else here is a pure function of text."""

from judges import exact_json
from judges.calls import Comparison, record_calls
from judges.checks import (
    CHECKS_FILE,
    CHECKS_VERSION,
    FolderCheck,
    Inspection,
    final_folder,
    inspect_folder,
    matching,
    record_changes,
)
from judges.delivery import Delivery, Order, accept_files, read_delivery, write_delivery
from judges.fields import FIELDS_VERSION, AnswerKey, judge_fields, judge_unrepaired
from judges.patches import APPLIES, PATCH_VERSION, PatchJudge, check_out, record_patch
from judges.repair import MAX_REPLY_CHARS, Refused, Repaired, repair
from judges.rubric import RUBRIC_VERSION, Check, Rubric, by_category, mark
from judges.sandbox import Job, Limits, Sandbox, SandboxError
from judges.stages import STAGES_VERSION, BrokenReferenceError, Exercise, Stage, StagedJudge, StageResult
from judges.tally import Tally
from judges.tools import TOOLS, MalformedCallError, ToolCall, carry_out, parse_arguments
from judges.verdict import Outcome, Verdict
from judges.workshop import Workshop
from judges.wrappers import drop_reasoning, has_reasoning

__all__ = [
    "APPLIES",
    "CHECKS_FILE",
    "CHECKS_VERSION",
    "FIELDS_VERSION",
    "MAX_REPLY_CHARS",
    "PATCH_VERSION",
    "RUBRIC_VERSION",
    "STAGES_VERSION",
    "TOOLS",
    "AnswerKey",
    "BrokenReferenceError",
    "Check",
    "Comparison",
    "Delivery",
    "Exercise",
    "FolderCheck",
    "Inspection",
    "Job",
    "Limits",
    "MalformedCallError",
    "Order",
    "Outcome",
    "PatchJudge",
    "Refused",
    "Repaired",
    "Rubric",
    "Sandbox",
    "SandboxError",
    "Stage",
    "StageResult",
    "StagedJudge",
    "Tally",
    "ToolCall",
    "Verdict",
    "Workshop",
    "accept_files",
    "by_category",
    "carry_out",
    "check_out",
    "drop_reasoning",
    "exact_json",
    "final_folder",
    "has_reasoning",
    "inspect_folder",
    "judge_fields",
    "judge_unrepaired",
    "mark",
    "matching",
    "parse_arguments",
    "read_delivery",
    "record_calls",
    "record_changes",
    "record_patch",
    "repair",
    "write_delivery",
]
