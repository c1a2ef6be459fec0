"""Commands that need no model and no lab: judge and repair."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from labbench.base.errors import BadInputError
from labbench.cli import options
from labbench.cli.output import say, show, show_json, show_table

if TYPE_CHECKING:
    from labbench.catalog.responses import Comparison, Judged

app = typer.Typer()


@app.command()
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
    column: options.Column = None,
    decimal: options.DecimalMark = None,
    dates: options.Dates = None,
    as_text: options.AsText = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    instructions: options.Instructions = None,
    unconfined: options.Unconfined = False,
    as_json: options.Json = False,
) -> None:
    """Judge replies or files that were produced elsewhere. Nothing is stored."""
    from labbench.catalog.responses import judge_answers, read_responses

    if (responses is None) == (submissions is None):
        raise BadInputError("Give exactly one of --responses FILE and --submissions DIR.")
    table = options.table_options(column, decimal, dates, as_text, sheet, encoding, instructions)
    found = options.read_one_family(family, seed=seed, table=table)
    answers = read_responses(found, responses) if responses else {}
    with options.sandboxes(found.name, unconfined=unconfined) as (sandboxes, progress):
        if submissions:
            from labbench.catalog.responses import judge_submissions

            comparison = judge_submissions(found, submissions, sandboxes, progress)
        else:
            judged = judge_answers(found, answers, sandboxes, progress)
    if as_json:
        show_json(comparison if submissions else judged)
    elif submissions:
        _show_comparison(comparison)
    else:
        _show_judged(judged)


def _show_judged(judged: "Judged") -> None:
    from labbench.reports.stages import finding_lines, staging_lines
    from labbench.views.tabular import reason_text, score_text

    rows = [
        (case.id, case.outcome.replace("_", " "), f"{case.points:g}", reason_text(case.stage, case.reason))
        for case in judged.cases
    ]
    show_table(("Case", "Outcome", "Points", "Reason"), rows, ["Points"])
    for case in judged.cases:
        if findings := case.detail.get("findings"):
            show("\n  ".join([f"\nLost in {case.id}:", *finding_lines(findings)]))
    show(f"\nScore {score_text(judged.score)}: {judged.points:g} of {judged.max_points:g} points.")
    for line in staging_lines(judged):
        show(f"{line[0].upper()}{line[1:]}.")
    if judged.grade:
        show(f"Verdict: {judged.verdict.replace('_', ' ')}, at a threshold of {judged.threshold:g}.")


def _show_comparison(comparison: "Comparison") -> None:
    from labbench.catalog.responses import comparison_table

    for each in comparison.models:
        show("\n".join([f"--- {each.model}", *(f"Remark: {remark}." for remark in each.remarks)]))
        _show_judged(each)
        show("")
    columns, rows = comparison_table(comparison)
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
    import judges
    from judges.exact_json import dumps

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
