"""An edition's standing official runs as JUnit XML: a suite for each run and family."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from sqlalchemy import Connection

from db import runs
from db.runs import Run
from editions import Plan
from families import Family
from judges import Outcome
from labbench.base.text import spelled_out
from labbench.reports.cases import CaseRecord, case_name
from labbench.reports.results import Result
from labbench.sharing.export.details import Details
from labbench.views.phrases import reason_text

_COUNTS = {"tests": "", "failures": "/failure", "errors": "/error", "skipped": "/skipped"}
_PROPERTIES = ("run", "model", "machine", "family", "verdict", "score", "threshold", "advice", "automatic_share")


def document(connection: Connection, details: Details, plan: Plan, official: Sequence[Run]) -> str:
    report, by_name = details.report, {run.name: run for run in official}
    families = {family.name: family for family in plan.families}
    records = {run.run: {(case.id, case.repetition): case for case in run.cases} for run in details.official}
    root = Element("testsuites", name=report.edition)
    for result in report.results:
        suite = _add(
            root,
            "testsuite",
            name=f"{report.edition}: {result.about.model} ({result.about.run}): {result.about.family}",
        )
        properties = _add(suite, "properties")
        stated = {"edition": report.edition, "amendment": report.amendment}
        figures = result.model_dump()
        for name, value in (stated | {name: figures[name] for name in _PROPERTIES}).items():
            if value is not None:
                _add(properties, "property", name=name, value=str(value))
        seconds: defaultdict[tuple[str, int], float] = defaultdict(float)
        for reply in runs.reply_figures(connection, by_name[result.about.run], result.about.family):
            seconds[reply.case_id, reply.repetition] += reply.wall_seconds
        _add_cases(suite, plan, families[result.about.family], result, records[result.about.run], seconds)
        _count(suite)
    _count(root)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _add_cases(
    suite: Element,
    plan: Plan,
    family: Family,
    result: Result,
    records: Mapping[tuple[str, int], CaseRecord],
    seconds: Mapping[tuple[str, int], float],
) -> None:
    for repetition in range(result.scoring.repetitions):
        for case in family.cases:
            name = f"{case.id} (repetition {repetition + 1})" if result.scoring.repetitions > 1 else case.id
            element = _add(
                suite, "testcase", classname=f"{result.about.model}.{result.about.run}.{family.name}", name=name
            )
            if (case.id, repetition) in seconds:
                element.set("time", f"{seconds[case.id, repetition]:.3f}")
            if result.scoring.verdict == "omitted":
                _add(element, "skipped", message=f"omitted: {result.scoring.omitted_because}")
                continue
            record = records[case_name(family.name, case.id, families=len(plan.families)), repetition]
            if record.outcome is None:
                _add(element, "skipped", message="not asked, or not judged yet")
            elif record.outcome is not Outcome.CORRECT:
                tag = "error" if record.outcome is Outcome.FAULT else "failure"
                _add(element, tag, type=record.outcome.value, message=reason_text(record.stage, record.reason))


def _add(parent: Element, tag: str, **attributes: str) -> Element:
    return SubElement(parent, tag, {name: spelled_out(value) for name, value in attributes.items()})


def _count(element: Element) -> None:
    for name, child in _COUNTS.items():
        element.set(name, str(len(element.findall(f".//testcase{child}"))))
