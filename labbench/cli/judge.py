"""This command judges replies from elsewhere. It needs no model and no lab."""

from pathlib import Path
from typing import Annotated

import typer

from labbench.actions import families
from labbench.actions.families import Judged, Submissions
from labbench.base.errors import BadInputError
from labbench.base.settings import load_settings
from labbench.cli import options
from labbench.cli.output import displayed, show, show_json, show_table
from labbench.cli.table_options import TableCommand, TableOptions, with_table_options
from labbench.views.phrases import finding_lines, points_text, reason_text, score_text, stage_lines, state

app = typer.Typer()


@app.command(cls=TableCommand)
@with_table_options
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
    table: TableOptions,
) -> None:
    """Judge replies or files that were produced elsewhere. Nothing is stored."""
    if (responses is None) == (submissions is None):
        raise BadInputError("Give exactly one of --responses FILE and --submissions DIR.")
    settings = load_settings()
    with displayed(family) as progress:
        read = families.read_family(settings, family, progress, seed=seed, table=table)
        if submissions:
            comparison = families.judge_submissions(settings, read, submissions, progress, unconfined=unconfined)
        elif responses:
            judged = families.judge_responses(settings, read, responses, progress, unconfined=unconfined)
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
    for model in comparison.models:
        show("\n".join([f"--- {model.model}", *(f"Remark: {remark}." for remark in model.remarks)]))
        _show_judged(model)
        show("")
    categories = [name.capitalize() for name in comparison.models[0].categories or ()]
    columns = ["Model", *categories, "Score", *(["Grade"] if categories else []), "Verdict"]
    rows = (
        [
            *(model.model, *map(points_text, (model.categories or {}).values()), score_text(model.score)),
            *([model.grade] if model.grade else []),
            state(model.verdict),
        ]
        for model in comparison.models
    )
    show_table(columns, rows, columns[1:-1])
    threshold = comparison.models[0].threshold
    show(
        f"\nIn the order of their names. The threshold is {threshold:g}. One delivery each does not support a ranking."
    )
    for remark in comparison.remarks:
        show(f"Remark: {remark}.")
