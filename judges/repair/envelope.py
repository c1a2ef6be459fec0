"""Some servers constrain only objects, so a plain answer or a list is asked for inside one."""

from contextlib import suppress

from judges import exact_json
from judges.repair.wrappers import drop_reasoning

ENVELOPE = "answer"


def without_envelope(content: str) -> str:
    with suppress(ValueError):
        value = exact_json.loads(drop_reasoning(content) or "")
        value = value.get(ENVELOPE) if isinstance(value, dict) else value
        if isinstance(value, str | list):
            return value if isinstance(value, str) else exact_json.dumps(value)
    return content
