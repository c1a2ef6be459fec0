"""Read the short form in which a cell of promptfoo's CSV holds an assertion, such as `contains: 18`."""

import re
from typing import Any

_TYPES = (
    r"i?contains(?:-all|-any)?|(?:is|contains)-(?:html|json|sql|xml)|equals|starts-with|regex|levenshtein|word-count"
    r"|is-refusal|is-valid-(?:openai-)?function-call|is-valid-openai-tools-call|tool-call-f1|skill-used|finish-reason"
    r"|(?:llm|agent|search)-rubric|(?:answer|conversation)-relevance|context-(?:faithfulness|recall|relevance)"
    r"|model-graded-(?:closedqa|factuality)|factuality|g-eval|pi|classifier|moderation|guardrails"
    r"|similar(?::cosine|:dot|:euclidean)?|bleu|gleu|meteor|rouge-n|perplexity(?:-score)?|cost|latency"
    r"|javascript|python|ruby|webhook|trace-(?:error-spans|span-count|span-duration)|trajectory:[a-z-]+"
)
_ASSERTION = re.compile(rf"((?:not-)?(?:{_TYPES}))(?:\(([0-9]+(?:\.[0-9]+)?)\))?(?::(.*))?", re.DOTALL)
_OLDER_NAMES = {"fn:": "javascript", "eval:": "javascript", "grade:": "llm-rubric"}
_DISTANCE_IN_A_CELL = 0.75  # promptfoo's default there, so that only the same text passes
_LISTED = re.compile(r'[\s,]*(?:"((?:\\.|""|[^"\\])*)"\s*(?=,|$)|([^,\s][^,]*))', re.DOTALL)
_UNMISTAKABLE = re.compile(r"(?:not-)?(?:i?contains|equals|regex|javascript|similar|levenshtein|\w+(?:-\w+)+)")


def assertion_in(cell: str) -> dict[str, Any]:
    for prefix, name in _OLDER_NAMES.items():
        if cell.startswith(prefix):
            return {"type": name}
    if program := re.fullmatch(r"file://.*\.(py|[cm]?[jt]s)(?::.*)?", cell):
        return {"type": "python" if program[1] == "py" else "javascript"}
    if not (written := _ASSERTION.fullmatch(cell)):
        return {"type": "equals", "value": cell}
    name, threshold, value = written.groups()
    assertion: dict[str, Any] = {"type": name} | ({"value": value.strip()} if value is not None else {})
    if name.endswith("levenshtein"):
        assertion["threshold"] = float(threshold or _DISTANCE_IN_A_CELL)
    return assertion


def is_assertion(cell: str) -> bool:
    """Tell whether a cell of any table is one. A label such as `cost` or `python: 3.12` is not."""
    written = _ASSERTION.fullmatch(cell)
    return bool(written and _UNMISTAKABLE.fullmatch(written[1]) and (written[3] or "-" in written[1]))


def listed_in(value: str) -> list[str]:
    """Split a text at its commas. An item in double quotes may hold some."""
    return [
        re.sub(r'\\(["\\])|"(")', r"\1\2", item[1]) if item[1] is not None else item[2].strip()
        for item in _LISTED.finditer(value)
    ]
