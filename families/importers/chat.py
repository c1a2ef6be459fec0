"""Import logs of chats in OpenAI's form. The key of a case is what the logged model answered."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from families.family import FamilyError
from families.importers.imported import Imported, UnusableError
from families.importers.messages import Message, asked, calls_in, checked_messages, text_in
from families.kinds.field_checks import is_prose
from families.readers.files import read_json_lines
from judges import drop_reasoning, exact_json
from judges.repair.wording import readings
from judges.repair.wrappers import unwrap

_UNNAMED = "the logged model"
_MOST_NAMED = 3
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")
_UNFINISHED = {"length": "the logged answer was cut off", "content_filter": "the logged answer was withheld"}


def read_chat_log(path: Path, *, answered_by: str | None = None, encoding: str | None = None) -> Imported:
    imported, models, forms = Imported(path), dict[str, str](), set[object]()
    for number, (place, record) in enumerate(_records(path, encoding or ""), 1):
        request, response = _request_and_response(place, record)
        try:
            row = _row(place, request, response, imported)
        except UnusableError as reason:
            imported.leave_out(place, reason)
            continue
        own_id = record.get("custom_id") or record.get("id")
        imported.rows.append((place, {"id": str(number), "own_id": own_id, **row}))
        models[place] = str(_member(response, "model") or request.get("model") or record.get("model") or "")
        forms.add(str(_member(request.get("response_format"), "type")))
    _settle_kind(imported)
    named = [name for name, _ in Counter(models[place] for place, _ in imported.rows).most_common() if name]
    if len(named) > _MOST_NAMED:
        named[_MOST_NAMED - 1 :] = [f"{len(named) - _MOST_NAMED + 1:,} other models"]
    imported.declared["answered_by"] = name = answered_by or " and ".join(named) or _UNNAMED
    imported.remarks.append(
        f"The key is what {name} answered, so the sheet will speak of agreement with it. If a person wrote or "
        "checked those answers, remove answered_by from family.toml."
    )
    if "json_schema" in forms:
        imported.remarks.append(
            "The logged schemas are enforced. Unlike OpenAI's, a local server does not show a model their descriptions."
        )
    if "json_object" in forms:
        imported.remarks.append("The log's JSON mode is not enforced. A reply's JSON is found by format repair.")
    return imported


def _records(path: Path, encoding: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """A batch has its requests and its results in two files, which one may hold one after the other."""
    batch: dict[str, tuple[str, dict[str, Any]]] = {}
    for place, record in read_json_lines(path, encoding):
        name = record.get("custom_id")
        if not isinstance(name, str):
            yield place, record
        elif name not in batch:
            batch[name] = place, record
        elif ("response" in record) != ("response" in batch[name][1]):
            batch[name] = batch[name][0], batch[name][1] | record
        else:
            raise FamilyError(f"{place}: the custom_id {name!r} is also at {batch[name][0]}. Import each batch alone.")
    yield from batch.values()


def _member(value: Any, name: str) -> Any:
    return value.get(name) if isinstance(value, dict) else None


def _opened(value: Any) -> Any:
    """A gateway may keep a body as a text, or inside an account of the HTTP exchange."""
    value = _member(value, "body") or value
    with suppress(ValueError):
        if isinstance(value, str) and isinstance(parsed := exact_json.loads(value), dict):
            return parsed if parsed.keys() & {"messages", "choices"} else value
    return value


def _request_and_response(place: str, record: dict[str, Any]) -> tuple[dict[str, Any], Any]:
    holders = (record, *(_opened(record.get(name)) for name in ("request", "body", "input")))
    request = next((holder for holder in holders if isinstance(holder, dict) and "messages" in holder), None)
    if request is None and "custom_id" in record:
        raise FamilyError(f"{place} is a batch's result without its request. Join the batch's two files into one.")
    if request is None:
        raise FamilyError(
            f'{place} has no "messages", by themselves or under "request" or "body". Its keys are: '
            f"{', '.join(list(record)[:20])}. Give one chat in OpenAI's form on each line."
        )
    if "choices" in record:
        return request, record
    name = next((name for name in ("response", "completion", "output", "preferred_output") if name in record), None)
    return request, name and (_opened(record[name]) or {})


def _row(place: str, request: dict[str, Any], response: Any, imported: Imported) -> dict[str, Any]:
    messages = checked_messages(place, request["messages"])
    if response is not None:
        messages = [*messages, _answer_in(response)]
    # In a file for fine-tuning, the weight 0 marks an answer that is not to be learnt.
    replies = [
        index
        for index, message in enumerate(messages)
        if index and (messages[index - 1]["role"], message["role"]) == ("user", "assistant")
        if message.get("weight") != 0
    ]
    if not replies:
        raise UnusableError("it has no answer to a user's message")
    if response is not None and replies[-1] != len(messages) - 1:
        raise UnusableError("it answers a tool's result, and a case ends with a user's message")
    row, answer = asked(messages[: replies[-1]], imported), messages[replies[-1]]
    if tools := _tools(request):
        calls = [call["function"] for call in calls_in(answer)]
        if not (calls or text_in(answer.get("content")).strip()):
            raise UnusableError("the logged answer is empty, or a refusal")
        return row | {"tools": tools, "expected": calls}
    if calls_in(answer):
        raise UnusableError("its answer calls a tool, and the log does not say which were offered")
    schema = _member(_member(request.get("response_format"), "json_schema"), "schema")
    return row | ({"enforced_schema": schema} if schema else {}) | _key(text_in(answer.get("content")))


def _answer_in(response: Any) -> Message:
    choices = _member(response, "choices") or response
    choice = choices[0] if isinstance(choices, list) and choices else choices
    if reason := _UNFINISHED.get(str(_member(choice, "finish_reason"))):
        raise UnusableError(reason)
    message = _member(choice, "message") or choice
    if isinstance(message, str):
        return {"role": "assistant", "content": message}
    if _member(choice, "error") or not isinstance(message, dict) or not message.keys() & {"content", "tool_calls"}:
        raise UnusableError("its request failed, or its response is no chat completion")
    return message | {"role": "assistant"}


def _tools(request: dict[str, Any]) -> Any:
    functions = request.get("functions")
    older = [{"type": "function", "function": one} for one in functions] if isinstance(functions, list) else None
    return request.get("tools") or older


def _key(content: str) -> dict[str, Any]:
    text = unwrap(drop_reasoning(content) or "")[0]
    if not text:
        raise UnusableError("the logged answer is empty, or a refusal")
    with suppress(ValueError):
        if isinstance(value := exact_json.loads(text), dict | list) and value != {}:
            return {"expected": value}
    # The judge forgives a reply its full stop or its bold type, and would not forgive the key.
    *_, (bare, _) = readings(text, is_whole_reply=False)
    return {"expected": text} | ({"accept": [bare]} if bare != text else {})


def _settle_kind(imported: Imported) -> None:
    offers_tools = 2 * sum("tools" in row for _, row in imported.rows) > len(imported.rows)
    for place, row in imported.rows:
        if ("tools" in row) != offers_tools:
            imported.leave_out(place, f"it offers {'no ' if offers_tools else ''}tools, unlike most. Import it apart")
    imported.rows = [(place, row) for place, row in imported.rows if ("tools" in row) == offers_tools]
    if offers_tools:
        imported.declared["kind"] = "calls"
        imported.remarks.append("The calls are compared. Where the answer was a text, a model must only make no call.")
        return
    imported.declared["describe_fields"] = False
    answers = [row["expected"] for _, row in imported.rows]
    if all(isinstance(answer, str) and _NUMBER.fullmatch(answer) for answer in answers):
        for _, row in imported.rows:
            row["accept"] = [exact_json.Number(row["expected"])]  # so that 31.50 agrees with 31.5
    if prose := _fields_of_prose(answers):
        imported.declared["semantic_fields"] = prose
        imported.remarks.append(f"These fields are free text, so they are not compared: {', '.join(prose)}.")


def _fields_of_prose(answers: list[Any]) -> list[str]:
    texts: dict[str, list[str]] = {}
    for answer in answers:
        for name, value in answer.items() if isinstance(answer, dict) else ():
            if isinstance(value, str):
                texts.setdefault(name, []).append(value)
    return [name for name, values in texts.items() if 2 * sum(map(is_prose, set(values))) > len(values)]
