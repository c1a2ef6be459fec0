"""Commands that need no model and no lab: judge and repair."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

import judges
from judges.exact_json import dumps
from labbench.base.errors import BadInputError
from labbench.catalog.responses import Judged, Submissions, judge_answers, judge_submissions, read_responses
from labbench.cli import options
from labbench.cli.output import say, show, show_json, show_table
from labbench.views.phrases import finding_lines, points_text, reason_text, score_text, stage_lines, state

app = typer.Typer()


@app.command(cls=options.TableCommand)
@options.with_table_options
def judge(
    family: options.FamilyArgument,
    responses: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help='Lines of {"id", "content", "finish_reason"}, or EvalPlus samples.'),
    ] = None,
    submissions: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A folder of delivered files for each model, to compare.")
    ] = None,
    seed: options.Seed = None,
    unconfined: options.Unconfined = False,
    as_json: options.Json = False,
    *,
    table: options.TableOptions,
) -> None:
    """Judge replies or files that were produced elsewhere. Nothing is stored."""
    if (responses is None) == (submissions is None):
        raise BadInputError("Give exactly one of --responses FILE and --submissions DIR.")
    found = options.read_one_family(family, seed=seed, table=table)
    answers = read_responses(found, responses) if responses else {}
    with options.sandboxes(found.name, unconfined=unconfined) as (sandboxes, progress):
        if submissions:
            comparison = judge_submissions(found, submissions, sandboxes, progress)
        else:
            judged = judge_answers(found, answers, sandboxes, progress)
    if as_json:
        show_json(comparison if submissions else judged)
    elif submissions:
        _show_comparison(comparison)
    else:
        _show_judged(judged)


def _show_judged(judged: Judged) -> None:
    rows = [
        (case.id, state(case.outcome), f"{case.points:g}", reason_text(case.stage, case.reason))
        for case in judged.cases
    ]
    show_table(("Case", "Outcome", "Points", "Reason"), rows, ["Points"])
    for case in judged.cases:
        if findings := case.detail.get("findings"):
            show("\n  ".join([f"\nLost in {case.id}:", *finding_lines(findings)]))
    show(f"\nScore {score_text(judged.score)}: {judged.points:g} of {judged.max_points:g} points.")
    for line in stage_lines(judged):
        show(f"{line[0].upper()}{line[1:]}.")
    if judged.grade:
        show(f"Verdict: {judged.verdict.replace('_', ' ')}, at a threshold of {judged.threshold:g}.")


def _show_comparison(comparison: Submissions) -> None:
    for each in comparison.models:
        show("\n".join([f"--- {each.model}", *(f"Remark: {remark}." for remark in each.remarks)]))
        _show_judged(each)
        show("")
    categories = [name.capitalize() for name in comparison.models[0].categories or ()]
    columns = ["Model", *categories, "Score", *(["Grade"] if categories else []), "Verdict"]
    rows = (
        [
            *(each.model, *map(points_text, (each.categories or {}).values()), score_text(each.score)),
            *([each.grade] if each.grade else []),
            state(each.verdict),
        ]
        for each in comparison.models
    )
    show_table(columns, rows, columns[1:-1])
    threshold = comparison.models[0].threshold
    show(
        f"\nIn the order of their names. The threshold is {threshold:g}. One delivery each does not support a ranking."
    )
    for remark in comparison.remarks:
        show(f"Remark: {remark}.")


@app.command()
def repair(
    lines: Annotated[
        bool, typer.Option("--lines", help='Read lines of {"text"}, and answer each with a line.')
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Show what format repair makes of the text on stdin."""

    def as_line(result: judges.Repaired | judges.Refused) -> str:
        if isinstance(result, judges.Refused):
            return dumps({"refused": result.reason})
        return dumps({"value": result.value, "fixes": result.fixes})

    if lines:
        for number, line in enumerate(sys.stdin.buffer, 1):
            if line.strip():
                print(as_line(judges.repair(_text_in(line, number))), flush=True)
        return
    result = judges.repair(sys.stdin.buffer.read().decode(errors="surrogateescape"))
    if as_json:
        print(as_line(result))
    elif isinstance(result, judges.Refused):
        show(f"Refused as {result.reason}: {result.detail}.")
    else:
        show(dumps(result.value))
        say(f"Fixes: {', '.join(result.fixes) or 'none'}")


def _text_in(line: bytes, number: int) -> str:
    try:
        text = json.loads(line)["text"]
    except (ValueError, KeyError, TypeError, RecursionError):
        text = None
    if not isinstance(text, str):
        raise BadInputError(f'Line {number} of the input is not of the form {{"text": "..."}}.')
    return text
