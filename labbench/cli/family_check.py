"""`family check` shows a family as a model will see it, and tries it, before anything is frozen."""

from typing import Annotated

import typer

from labbench.actions import families
from labbench.actions.families import FamilyCheck, Preview
from labbench.actions.tries import Tried, try_family
from labbench.base.errors import BadInputError
from labbench.base.settings import load_settings
from labbench.cli import inputs, options
from labbench.cli.output import displayed, show, show_json, show_table
from labbench.cli.table_options import TableCommand, TableOptions, with_table_options
from labbench.lab import Lab
from labbench.views.phrases import reason_text

_SHOWN_CHARACTERS = 2400

app = typer.Typer()


@app.command(cls=TableCommand)
@with_table_options
def check(
    family: options.FamilyArgument,
    case: Annotated[str | None, typer.Option(metavar="ID", help="Show this case, and in full.")] = None,
    model: Annotated[
        str | None, typer.Option("--try", metavar="MODEL", help="Also ask this model a few cases. No reply is stored.")
    ] = None,
    count: Annotated[int, typer.Option("--cases", metavar="N", min=1, help="How many cases --try asks.")] = 3,
    base_url: options.BaseUrl = None,
    api_key_env: options.ApiKeyEnv = None,
    seed: options.Seed = None,
    unconfined: options.Unconfined = False,
    as_json: options.Json = False,
    *,
    table: TableOptions,
) -> None:
    """Show what a model will see, count tokens, and judge the reference answers. Exits with 2 if a check fails."""
    if base_url and model is None:
        raise BadInputError("--base-url goes with --try NAME.")
    settings = load_settings()
    with displayed(family) as progress:
        read = families.read_family(settings, family, progress, seed=seed, table=table)
        seen, checkup = families.check_family(settings, read, case, progress, unconfined=unconfined)
    if not as_json:
        _show_preview(seen, in_full=case is not None)
        _show_checkup(checkup, seen)
    tried = []
    if model is not None and checkup.ok:
        lab = Lab(unconfined=unconfined)
        chosen = inputs.read_model(lab, model, base_url, api_key_env)
        with displayed(chosen.name) as progress:
            tried = try_family(lab, chosen, read, count, progress, only_case=case)
    if as_json:
        show_json({**dict(checkup), **dict(seen), "detected": read.remarks, "tried": tried})
    elif tried:
        _show_tried(tried)
    raise typer.Exit(0 if checkup.ok else 2)


def _show_preview(seen: Preview, *, in_full: bool) -> None:
    example = seen.example
    sections = [(f"{example.id}: {message.role}", message.content) for message in example.messages]
    for heading, text in [*sections, ("answer key, which the model does not see", example.expected)]:
        half = _SHOWN_CHARACTERS // 2
        if not in_full and len(text) > _SHOWN_CHARACTERS:
            text = f"{text[:half]}\n[... --case {example.id} shows all of it ...]\n{text[-half:]}"
        show(f"--- {heading}\n{text}")
    show("")


def _show_checkup(checkup: FamilyCheck, seen: Preview) -> None:
    has_wrong_ones = {trial.case for trial in checkup.trials if trial.answer != "reference"}
    if shown := [trial for trial in checkup.trials if not trial.ok or trial.case in has_wrong_ones]:
        rows = [(trial.case, trial.answer, "ok" if trial.ok else "FAILED", trial.text) for trial in shown]
        show_table(("Case", "Answer", "", "Finding"), rows)
        show("")
    failed, tokens = sum(not trial.ok for trial in checkup.trials), seen.tokens
    show(f"{checkup.family}: {checkup.cases} cases, {len(checkup.trials)} checks, {failed} failed.")
    images = f" Images: {tokens.images:,}." if tokens.images else ""
    show(
        f"Tokens, by {tokens.counted_by}: {tokens.total:,} in all prompts, {tokens.longest_prompt:,} in the longest, "
        f"{tokens.longest_answer:,} in the longest answer.{images}"
    )
    if checkup.toolchain:
        show(f"Toolchain: {', '.join(f'{name} ({version})' for name, version in checkup.toolchain.items())}.")
    for warning in seen.warnings:
        show(warning)


def _show_tried(tried: list[Tried]) -> None:
    for case in tried:
        fixes = f"Fixes: {', '.join(case.fixes)}" if case.fixes else ""
        ending = [f"--- {case.id}: {case.outcome.replace('_', ' ')}", reason_text(case.stage, case.reason), fixes]
        show("\n".join([f"\n--- {case.id}: reply", *case.replies, *filter(None, ending)]))
    show("\nThis was a try. Nothing was frozen, and it counts in no result.")
