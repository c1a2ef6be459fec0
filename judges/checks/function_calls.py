"""The `calls` judge: whether a reply makes just the expected function calls. None is carried out."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from judges.checks.arguments import Arguments
from judges.checks.fields import FIELDS_VERSION, AnswerKey, judge_value, pair_off
from judges.repair.json_repair import Refused, repair
from judges.verdict import Outcome, Verdict

CALLS_VERSION = f"calls-2+{FIELDS_VERSION}"


def judge_calls(
    rules: AnswerKey, tools: Sequence[Mapping[str, Any]], calls: Sequence[tuple[str, str]], *, repairs: bool = True
) -> Verdict:
    """`rules.expected` is the list of calls, and its rules name arguments. Each call made is a name and JSON text."""
    schemas = {tool["function"]["name"]: tool["function"].get("parameters", {}) for tool in tools}
    made, fixes = [], list[str]()
    for name, text in calls:
        read = repair(text.strip() or "{}")
        if not name or isinstance(read, Refused) or not isinstance(read.value, dict) or (read.fixes and not repairs):
            return Verdict(Outcome.NO_DELIVERY, f"a call cannot be read: {name} {text[:200]}".strip())
        if name not in schemas:
            return Verdict(Outcome.INCORRECT, f"it calls {name}, which is not among the tools")
        if unknown := unknown_arguments(read.value, schemas[name]):
            return Verdict(Outcome.INCORRECT, f"it gives {name} the argument {unknown[0]}, which its schema lacks")
        made.append((name, read.value))
        fixes += read.fixes
    if sorted(name for name, _ in made) != sorted(each["name"] for each in rules.expected):
        wanted, got = (
            ", ".join(names) or "no call" for names in ([e["name"] for e in rules.expected], [n for n, _ in made])
        )
        return Verdict(Outcome.INCORRECT, f"expected {wanted}, got {got}")
    verdicts = [
        {
            place: _judge_arguments(_rules_of_call(rules, index), each["arguments"], given, schemas[name])
            for place, (name, given) in enumerate(made)
            if name == each["name"]
        }
        for index, each in enumerate(rules.expected)
    ]
    pairs = pair_off([[place for place in row if row[place].outcome is Outcome.CORRECT] for row in verdicts])
    for index, row in enumerate(verdicts):
        if index not in pairs:
            left = next(place for place in row if place not in pairs.values())
            return Verdict(Outcome.INCORRECT, f"{made[left][0]}: {row[left].reason}")
        fixes += row[pairs[index]].fixes
    return Verdict(Outcome.CORRECT, "", 1, fixes=tuple(dict.fromkeys(fixes)))


def unknown_arguments(value: Any, schema: Mapping[str, Any], prefix: str = "") -> list[str]:
    if isinstance(value, list) and isinstance(items := schema.get("items"), dict):
        return [name for item in value for name in unknown_arguments(item, items, prefix)]
    # An inner object that lists no properties is free-form.
    if not isinstance(value, dict) or (prefix and "properties" not in schema):
        return []
    known = schema.get("properties", {})
    inner = (
        each
        for name in value
        if isinstance(known.get(name), dict)
        for each in unknown_arguments(value[name], known[name], f"{prefix}{name}.")
    )
    return [*(prefix + name for name in value if name not in known), *inner]


def _judge_arguments(
    rules: AnswerKey, expected: dict[str, Any], given: dict[str, Any], schema: Mapping[str, Any]
) -> Verdict:
    """In an answer a member too many would be ignored, but a function would act on it. So all get the same members."""
    if missing := [name for name in schema.get("required", ()) if name not in given]:
        return Verdict(Outcome.INCORRECT, f"{missing[0]}: is missing")
    arguments = Arguments(schema)
    arguments.notice(expected)
    arguments.notice(given)
    for path, others in rules.accept.items():
        arguments.notice(others, path)
    accept = {path: [arguments.completed(other, path) for other in others] for path, others in rules.accept.items()}
    key = replace(rules, expected=arguments.completed(expected), accept=accept, are_arguments=True)
    return judge_value(key, arguments.completed(given))


def _rules_of_call(rules: AnswerKey, index: int) -> AnswerKey:
    """`accept` names an argument of the second call as `1.city`. A bare `city` is that of the calls that have one."""
    accept: dict[str, list[Any]] = {}
    for path, others in rules.accept.items():
        first, _, rest = path.partition(".")
        owners = [place for place, call in enumerate(rules.expected) if first in call["arguments"]]
        if first == str(index) and rest:
            accept.setdefault(rest, []).extend(others)
        elif index in owners or not (owners or first.isdecimal()):
            accept.setdefault(path, []).extend(others)
    return replace(rules, accept=accept)
