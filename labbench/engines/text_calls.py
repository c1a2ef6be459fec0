"""Tool calls that llama.cpp leaves in the text.

It learns a model's form of call from how the template prints earlier ones. Some templates, such as SmolLM3's, ask for
calls between <tool_call> tags and print none, so the server passes the calls on as part of the answer.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from judges import drop_reasoning
from labbench.engines.reply import Reply, parse_json

_CALL = re.compile(r"<tool_call>(.*?)(?:</tool_call>|\Z)", re.DOTALL)


def leaves_calls_in_text(props: Mapping[str, Any]) -> bool:
    """From llama-server's /props."""
    capabilities = props.get("chat_template_caps") or {}
    return bool(capabilities.get("supports_tools")) and capabilities.get("supports_tool_calls") is False


def with_text_calls(reply: Reply) -> Reply:
    """The text stays as it is, because that is how the template shows the calls in the next turn."""
    written = _CALL.findall(drop_reasoning(reply.content) or "")
    return reply if reply.tool_calls or not written else replace(reply, tool_calls=list(map(_call, written)))


def _call(text: str) -> dict[str, str]:
    found = parse_json(text.strip().encode(errors="replace"))
    if not (isinstance(found, dict) and isinstance(found.get("name"), str)):
        return {"id": "", "name": "", "arguments": text.strip()}
    arguments = found.get("arguments", {})
    spelled = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    return {"id": "", "name": found["name"], "arguments": spelled}
