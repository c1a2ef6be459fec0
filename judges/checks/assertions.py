"""Judge a reply by promptfoo's deterministic assertions, with the meaning that promptfoo gives them.

So nothing is forgiven: `equals` and `contains` mind letter case, `contains: 18` finds 18 in 180, and JSON in a code
fence fails `is-json`.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Any, NoReturn

from judges import exact_json
from judges.checks.javascript_patterns import from_javascript
from judges.checks.text_rules import matches

ASSERTIONS_VERSION = "promptfoo-1"
"""Raise it with any change that can alter a verdict."""

SET = "assert-set"

_USUAL_DISTANCE = 5
_MOST_OBJECTS, _LONGEST_OBJECT = 200, 100_000
_NOT_JSON = object()
_COMMENT = re.compile(r"(?m)(?<![^\s,{\[])//.*$")

Assertion = Mapping[str, Any]


def failures(assertions: Sequence[Assertion], threshold: Any, text: str) -> list[str]:
    """Name the assertions that make the text fail. Give none if it passes."""
    return _outcome(assertions, threshold, text)[1]


def _outcome(assertions: Sequence[Assertion], threshold: Any, text: str) -> tuple[float, list[str]]:
    """Give the score too. With a threshold, that alone decides."""
    earned, weights, failed = 0.0, 0.0, list[str]()
    for assertion in assertions:
        if assertion["type"] == SET:
            score, its_failures = _outcome(assertion["assert"], assertion.get("threshold"), text)
        elif _holds(assertion, text):
            score, its_failures = 1.0, []
        else:
            value = f" {exact_json.brief(assertion['value'])}" if "value" in assertion else ""
            score, its_failures = 0.0, [assertion["type"] + value]
        if weight := float(assertion.get("weight", 1)):
            earned, weights, failed = earned + score * weight, weights + weight, failed + its_failures
    score = earned / weights if weights else 0.0
    if threshold is None:
        return score, failed
    return score, [] if score >= float(threshold) else failed or [f"the threshold {threshold}"]


def _holds(assertion: Assertion, text: str) -> bool:
    name, value = assertion["type"].removeprefix("not-"), assertion.get("value")
    if name == "levenshtein":
        holds = _distance(text, assertion["value"]) <= assertion.get("threshold", _USUAL_DISTANCE)
    else:
        holds = _TESTS[name](text, value)
    return not holds if assertion["type"].startswith("not-") else bool(holds)


def _distance(text: str, other: str) -> int:
    from rapidfuzz.distance import Levenshtein

    # JavaScript counts UTF-16's units, so an emoji is two.
    units = (memoryview(each.encode("utf-16-le", "surrogatepass")).cast("H").tolist() for each in (text, other))
    return int(Levenshtein.distance(*units))


def _equals(text: str, value: Any) -> bool:
    if isinstance(value, str):
        return text == value
    return exact_json.same(_parsed(text), exact_json.plain(value))


def _has_word_count(text: str, value: Mapping[str, Any]) -> bool:
    words = len(text.split())
    return bool(value.get("min", 0) <= words <= value.get("max", words))


def _parsed(text: str) -> Any:
    def refuse(constant: str) -> NoReturn:
        raise ValueError(constant)

    with suppress(ValueError, RecursionError):
        return json.loads(text, parse_constant=refuse)
    return _NOT_JSON


def _fits(value: Any, schema: Any) -> bool:
    if value is _NOT_JSON:
        return False
    with suppress(ValueError):  # a value that JSON cannot hold
        return schema is None or bool(validator_of(exact_json.dumps(schema)).is_valid(value))
    return False


@lru_cache(64)
def validator_of(schema: str) -> Any:
    """Raise ValueError if it is no JSON schema."""
    import jsonschema_rs

    def refuse(address: str) -> NoReturn:
        raise ValueError("a schema cannot refer to another file")

    return jsonschema_rs.Draft7Validator(json.loads(schema), validate_formats=True, retriever=refuse)


def _objects_in(text: str) -> Iterator[Any]:
    """promptfoo closes an object that is left open, drops comments, and reads it as YAML, so `{a: 1}` is one."""
    end = 0
    for opening in islice(re.finditer(r"\{", text), _MOST_OBJECTS):
        if opening.start() < end:
            continue
        rest, depth = text[opening.start() :][:_LONGEST_OBJECT], 0
        for brace in re.finditer(r"[{}]", rest):
            depth += 1 if brace[0] == "{" else -1
            if not depth:
                rest = rest[: brace.end()]
                break
        if isinstance(value := _loosely_parsed(rest + "}" * depth), dict):
            end = opening.start() + len(rest)
            yield value


def _loosely_parsed(text: str) -> Any:
    if (value := _parsed(text)) is not _NOT_JSON:
        return value
    from judges.core_yaml import load_yaml

    with suppress(ValueError):
        return load_yaml(_COMMENT.sub("", text))
    return _NOT_JSON


_TESTS: dict[str, Callable[[str, Any], bool]] = {
    "equals": _equals,
    "contains": lambda text, value: value in text,
    "icontains": lambda text, value: value.lower() in text.lower(),
    "contains-all": lambda text, values: all(value in text for value in values),
    "contains-any": lambda text, values: any(value in text for value in values),
    "icontains-all": lambda text, values: all(value.lower() in text.lower() for value in values),
    "icontains-any": lambda text, values: any(value.lower() in text.lower() for value in values),
    "starts-with": lambda text, value: text.startswith(value),
    "regex": lambda text, pattern: matches(from_javascript(pattern), text),
    "is-json": lambda text, schema: _fits(_parsed(text), schema),
    "contains-json": lambda text, schema: any(_fits(value, schema) for value in _objects_in(text)),
    "word-count": _has_word_count,
}

HONOURED = (*_TESTS, "levenshtein", SET)
