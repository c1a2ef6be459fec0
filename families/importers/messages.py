"""Read chat messages, in OpenAI's form or Inspect's, as a case's earlier turns and prompt."""

import base64
import re
from collections.abc import Sequence
from typing import Any

from families.family import FamilyError
from families.importers.imported import Imported, UnusableError
from families.readers.files import find_file, read_bytes
from judges import exact_json

_ROLES = {"system": "system", "developer": "system", "user": "user", "assistant": "assistant", "tool": "tool"}
_TEXT_PARTS = ("text", "input_text", "output_text")
_DATA_URL = re.compile(r"data:image/(\w+);base64,(.*)", re.DOTALL)

Message = dict[str, Any]


def checked_messages(place: str, written: Any) -> list[Message]:
    if not (isinstance(written, list) and all(isinstance(message, dict) for message in written)):
        raise FamilyError(f'{place}: the messages must be a list of {{"role", "content"}}.')
    for message in written:
        if not isinstance(role := message.get("role"), str) or role not in (*_ROLES, "function"):
            raise FamilyError(f"{place}: a message has the role {exact_json.brief(role)}. Use {', '.join(_ROLES)}.")
    return written


def asked(messages: Sequence[Message], imported: Imported) -> dict[str, Any]:
    """Give the keys of a row that ask a model these messages."""
    if not messages or messages[-1]["role"] != "user":
        raise UnusableError("it does not end with a user's message")
    turns = [_turn(message, imported) for message in messages]
    # Many templates take one system message only.
    while turns[0]["role"] == "system" == turns[1]["role"]:
        turns[:2] = [{"role": "system", "content": f"{turns[0]['content']}\n\n{turns[1]['content']}"}]
    if turns[0]["role"] == "system" and not turns[0]["content"]:
        del turns[0]
    *earlier, last = turns
    return ({"earlier_turns": earlier} if earlier else {}) | {"prompt": last["content"]}


def text_in(content: Any) -> str:
    if isinstance(content, str | None):
        return content or ""
    texts = [_text_of(part) for part in content] if isinstance(content, list) else [None]
    if None in texts:
        raise UnusableError("an answer or a system message holds something else than text")
    return "\n\n".join(filter(None, texts))


def calls_in(message: Message) -> list[dict[str, Any]]:
    """Give its calls in OpenAI's present form, from the older `function_call` and from Inspect's too."""
    older = [{"function": message["function_call"]}] if message.get("function_call") else []
    written, calls = message.get("tool_calls") or older, []
    if not (isinstance(written, list) and all(isinstance(call, dict) for call in written)):
        raise UnusableError("its tool_calls are no list of calls")
    for call in written:
        function = call.get("function")
        if isinstance(function, str):
            function = {"name": function, "arguments": call.get("arguments")}
        if not (isinstance(function, dict) and isinstance(function.get("name"), str)):
            raise UnusableError("it has a tool call that names no function")
        arguments = function.get("arguments") or "{}"
        spelled = arguments if isinstance(arguments, str) else exact_json.dumps(arguments)
        function = {"name": function["name"], "arguments": spelled}
        calls.append({"id": str(call.get("id") or "call"), "type": "function", "function": function})
    return calls


def _turn(message: Message, imported: Imported) -> Message:
    role, content = _ROLES.get(message["role"], "tool"), message.get("content")
    turn: Message = {"role": role, "content": _content(content, imported) if role == "user" else text_in(content)}
    if role == "tool":
        return turn | {"tool_call_id": str(message.get("tool_call_id") or "call")}
    if calls := calls_in(message):
        turn["tool_calls"] = calls
    return turn | ({"name": message["name"]} if message.get("name") else {})


def _content(content: Any, imported: Imported) -> Any:
    if not isinstance(content, list):
        return text_in(content)
    pieces = [_image(part, imported) if _text_of(part) is None else _text_of(part) for part in content]
    return text_in(pieces) if all(isinstance(piece, str) for piece in pieces) else pieces


def _text_of(part: Any) -> str | None:
    if isinstance(part, dict) and part.get("type") in _TEXT_PARTS:
        part = part.get("text")
    return part if isinstance(part, str) else None


def _image(part: Any, imported: Imported) -> dict[str, str]:
    address = (part.get("image_url") or part.get("image")) if isinstance(part, dict) else None
    if isinstance(address, dict):
        address = address.get("url")
    if not isinstance(address, str):
        name = part.get("type") if isinstance(part, dict) else part
        raise UnusableError(f"it has a part of the type {exact_json.brief(name)}, which is no text and no image")
    if embedded := _DATA_URL.fullmatch(address):
        try:
            return imported.attach(base64.b64decode(embedded[2]), f".{embedded[1]}")
        except ValueError:
            raise UnusableError("its image is damaged") from None
    # Only Inspect names files. A log is written by strangers, and must not bring in this machine's.
    file = find_file(imported.source.parent, address) if "image" in part and "://" not in address else None
    if file is None or not file.resolve().is_relative_to(imported.source.parent.resolve()):
        raise UnusableError("its image is neither in the file nor beside it, and labbench fetches none")
    return imported.attach(read_bytes(file), file.suffix)
