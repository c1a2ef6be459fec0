"""Which tests a stage proved to have passed. A test that is skipped or never reported has not."""

import json
import re
from dataclasses import dataclass
from xml.etree import ElementTree

_TAP_LINE = re.compile(r"\s*(not )?ok\b *(\d*) *-? *(.*)")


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
    entries = map(json.loads, report.split(b"\n")[:-1])
    return _by_name([(entry["test"], entry.get("failure") and Failure(**entry["failure"])) for entry in entries])


def read_foreign(report: bytes) -> Tests:
    """JUnit XML or TAP."""
    return _by_name(_junit(report) if report.lstrip().startswith(b"<") else _tap(report.decode(errors="replace")))


def _by_name(results: list[tuple[str, Failure | None]]) -> Tests:
    tests: Tests = {}
    for name, failure in results:
        tests[name] = tests.get(name) or failure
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
        name, _, directive = line[3].partition("#")
        is_skipped = directive.strip().upper().startswith(("SKIP", "TODO"))
        failure = Failure("skipped" if is_skipped else "not ok") if line[1] or is_skipped else None
        results.append((name.strip() or line[2], failure))
    return results
