"""Tool calls that a server leaves in the text.

llama.cpp learns a model's form of call from how the template prints earlier ones. Some templates, such as SmolLM3's,
ask for calls between <tool_call> tags and print none. There the text is the call. Anywhere else it is a malformed one.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from families import Request
from judges import drop_reasoning
from labbench.engines.assembly import parse_json
from labbench.engines.reply import Reply

_CALL = re.compile(r"<tool_call>(.*?)(?:</tool_call>|\Z)", re.DOTALL)
_MARK = r"<tool_call>|<function=|\[TOOL_CALLS\]|<\|python_tag\|>|<\|tool_call"


def leaves_calls_in_text(props: Mapping[str, Any]) -> bool:
    """From llama-server's /props."""
    capabilities = props.get("chat_template_caps") or {}
    return bool(capabilities.get("supports_tools")) and capabilities.get("supports_tool_calls") is False


def with_text_calls(reply: Reply, request: Request, *, is_asked_for: bool) -> Reply:
    """The text stays as it is, because that is how the template shows the calls in the next turn."""
    if reply.tool_calls or not request.tools:
        return reply
    text = drop_reasoning(reply.content) or ""
    if is_asked_for and (written := _CALL.findall(text)):
        return replace(reply, tool_calls=list(map(_call, written)))
    names = "|".join(re.escape(tool["function"]["name"]) for tool in request.tools)
    as_json = rf'\{{[^{{}}]{{0,80}}"(?:name|tool)"\s*:\s*"(?:{names})"\s*,\s*"(?:arguments|parameters|args)"\s*:'
    return replace(reply, tool_calls=[malformed_call(text.strip())]) if re.search(f"{_MARK}|{as_json}", text) else reply


def malformed_call(text: str) -> dict[str, str]:
    return {"id": "", "name": "", "arguments": text}


def _call(text: str) -> dict[str, str]:
    found = parse_json(text.strip().encode(errors="replace"))
    if not (isinstance(found, dict) and isinstance(found.get("name"), str)):
        return malformed_call(text.strip())
    arguments = found.get("arguments", {})
    spelled = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    return {"id": "", "name": found["name"], "arguments": spelled}
