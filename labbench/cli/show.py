"""This command shows a run case by case, or one case in full."""

import shlex
from typing import Annotated

import typer

from labbench.actions import runs
from labbench.cli import options, output
from labbench.cli.output import show_json, show_table
from labbench.lab import Lab
from labbench.reports.cases import CaseDetail, CaseRecord, ListRecord, field_name
from labbench.reports.run_records import RunRecord
from labbench.views.phrases import finding_lines, reason_text, state
from labbench.views.run import findings

app = typer.Typer()


@app.command()
def show(
    run: Annotated[str, typer.Argument(metavar="RUN", help="A run of any kind, such as official-12.")],
    case: Annotated[str | None, typer.Argument(metavar="[CASE]", help="A case's id, for its prompt and reply.")] = None,
    as_json: options.Json = False,
) -> None:
    """Show a run case by case, or one case in full."""
    lab = Lab()
    record = runs.get_run(lab, run)
    details = runs.get_case(lab, run, case) if case else []
    listed: list[CaseRecord] = [*details] or list(runs.list_cases(lab, run).values())
    if as_json:
        show_json({**dict(record), "cases": listed})
    elif details:
        for place, detail in enumerate(details):
            output.show(f"\n{_case_text(detail)}" if place else _case_text(detail))
            for paired in detail.lists:
                _show_list(paired)
    else:
        _show_run(record, listed)


def _show_list(paired: ListRecord) -> None:
    output.show(f"--- {paired.field or 'the list'}, item by item")
    rows = [(state(item.outcome), item.expected, item.given, ", ".join(item.wrong_fields)) for item in paired.items]
    show_table(("Item", "Expected", "Given", "Wrong fields"), rows)


def _how_to_accept(run: RunRecord, case: CaseRecord) -> str:
    amend = f"labbench edition amend {run.edition}"
    family = f"{case.family}/" if case.id.startswith(f"{case.family}/") else ""
    field = shlex.quote(family + field_name(next(iter(case.near_miss or {}))))
    return (
        f"To accept one for all models: {amend} --accept {shlex.quote(f'{run.run}:{case.id}')} --reason TEXT\n"
        f"To preview accepting all of a field's: {amend} --accept-field {field} --dry-run\n"
    )


def _show_run(run: RunRecord, cases: list[CaseRecord]) -> None:
    engine = f"{run.engine} {run.engine_build or ''}".strip()
    output.show(f"{run.run}: {run.model} on {run.machine or 'a remote endpoint'}, edition {run.edition}, {engine}\n")
    if run.purpose:
        output.show(f"It is a {run.purpose}, and counts in no official result.\n")
    repeated = {case.family for case in cases if case.repetition}
    rows = [
        (
            case.id + (f" #{case.repetition + 1}" if case.family in repeated else ""),
            state(case.outcome or ""),
            reason_text(case.stage, case.reason),
            ", ".join(case.fixes),
        )
        for case in cases
    ]
    show_table(("Case", "Outcome", "Reason", "Fixes"), rows)
    output.show("")
    if near := [case for case in cases if case.near_miss]:
        show_table(("Near miss", "Reason"), [(case.id, case.reason) for case in near])
        output.show(_how_to_accept(run, near[0]) if run.kind == "official" else "")
    output.show_sections(findings(run))
    for note in run.notes:
        output.show(f"{note.at:%Y-%m-%d %H:%M} UTC, {note.kind}: {note.text}")
    if run.void_reason:
        output.show(f"This run is void. {run.void_reason}")


def _case_text(case: CaseDetail) -> str:
    sections = []
    for turn in case.turns:
        attempt = f", attempt {turn.attempt + 1}" if case.turns[-1].attempt else ""
        sections += [(message.role + attempt, message.content) for message in turn.messages]
        if turn.reasoning:
            sections.append(("reasoning", turn.reasoning))
        if turn.content is not None:
            sure = "" if turn.confidence is None else f", confidence {turn.confidence:.4f}"
            sections.append(
                (
                    f"reply ({turn.finish_reason}{sure}){', in an interrupted attempt' if turn.interrupted else ''}",
                    turn.content,
                )
            )
        for call in turn.calls:
            sections += [
                (f"call of {call.name}", call.arguments),
                ("result", "It was not carried out." if call.result is None else call.result),
            ]
        if turn.agent:
            sections.append(("agent", "\n".join(f"{name}: {value}" for name, value in turn.agent.items())))
    final = case.final or {}
    if "patch" in final:
        sections.append(("patch", final["patch"] or "It is empty."))
    sections += [
        (f"left in {path}", "It is gone." if text is None else text) for path, text in final.get("changes", {}).items()
    ]
    fixes = f"\nFixes: {', '.join(case.fixes)}" if case.fixes else ""
    ending = f"{case.id}: {case.outcome or 'open'}" + (f" at {case.stage}" if case.stage else "")
    sections += [("answer key", case.expected), (ending, case.reason + fixes)]
    sections += [(f"before amendment {old.amendment + 1}: {old.outcome}", old.reason) for old in case.earlier_verdicts]
    if findings := case.detail.get("findings"):
        sections.append(("lost points", "\n".join(finding_lines(findings))))
    if checks := case.detail.get("checks"):
        lines = (
            f"{check['name']}: {check['points']:g} of {check['max_points']:g}. {check['problem'] or ''}"
            for check in checks
        )
        sections.append(
            ("checks, after the last turn allowed" if case.detail["out_of_turns"] else "checks", "\n".join(lines))
        )
    if log := case.detail.get("log"):
        sections.append(("log", log))
    if second := case.detail.get("iteration"):
        broken = [f"Regression in {test}" for test in second["regressions"] or ()]
        ending = f"second iteration: {second['outcome']}" + (f" at {second['stage']}" if second["stage"] else "")
        sections.append((ending, "\n".join([second["reason"], *broken, second.get("log", "")])))
    return "\n".join(f"--- {heading}\n{text}".strip() for heading, text in sections)
