"""Which tests a stage proved to have passed. A test that is skipped or never reported has not."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from xml.etree import ElementTree

_TAP_LINE = re.compile(r"\s*(not )?ok\b *(\d*) *-? *(.*)")
_TAP_SKIP = re.compile(r"# *(?:SKIP|TODO)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Failure:
    message: str
    trace: str = ""
    file: str | None = None
    line: int | None = None
    """Where the delivered code raised, if it did."""


Tests = dict[str, Failure | None]


def read_own(report: bytes) -> Tests:
    """From our unittest runner. A line that a kill cut off is left out."""
    tests: Tests = {}
    for entry in map(json.loads, report.split(b"\n")[:-1]):
        # Each subtest that fails has a line. The first stands.
        tests[entry["test"]] = tests.get(entry["test"]) or (entry.get("failure") and Failure(**entry["failure"]))
    return tests


def read_foreign(report: bytes) -> Tests:
    """JUnit XML or TAP."""
    tests: Tests = {}
    seen: Counter[str] = Counter()
    for name, failure in _junit(report) if report.lstrip().startswith(b"<") else _tap(report.decode(errors="replace")):
        # Tests of one name are told apart, or the first could stand in for those that never ran.
        seen[name] += 1
        tests[name if seen[name] == 1 else f"{name} ({seen[name]})"] = failure
    return tests


def _junit(report: bytes) -> list[tuple[str, Failure | None]]:
    try:
        # Without a document type there are no entities to expand.
        cases = () if b"<!DOCTYPE" in report else ElementTree.fromstring(report.lstrip()).iter("testcase")
    except (ElementTree.ParseError, ValueError, LookupError):
        return []
    results = []
    for case in cases:
        flaw = next((child for child in case if child.tag in ("failure", "error", "skipped")), None)
        failure = None if flaw is None else Failure(flaw.get("message") or flaw.tag, (flaw.text or "").strip()[:1200])
        results.append((".".join(filter(None, (case.get("classname"), case.get("name")))), failure))
    return results


def _tap(report: str) -> list[tuple[str, Failure | None]]:
    results = []
    for line in filter(None, map(_TAP_LINE.match, report.splitlines())):
        name, *is_skipped = _TAP_SKIP.split(line[3])
        failure = Failure("skipped" if is_skipped else "not ok") if line[1] or is_skipped else None
        results.append((name.strip() or line[2], failure))
    return results
