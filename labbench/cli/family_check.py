"""`family check`: see a family as a model will, and try it, before anything is frozen."""

from dataclasses import replace
from typing import Annotated

import typer

from labbench.base.errors import BadInputError
from labbench.catalog.checks import FamilyCheck, Preview, check_family, preview
from labbench.cli import options
from labbench.cli.output import displayed, show, show_json, show_table
from labbench.experiments.tries import Tried, try_model
from labbench.lab import Lab
from labbench.views.phrases import reason_text

_SHOWN_CHARACTERS = 2400

app = typer.Typer()


@app.command(cls=options.TableCommand)
@options.with_table_options
def check(
    family: options.FamilyArgument,
    case: Annotated[str | None, typer.Option(metavar="ID", help="Show this case, and in full.")] = None,
    model: Annotated[
        str | None, typer.Option("--try", metavar="MODEL", help="Also ask this model a few cases. No reply is stored.")
    ] = None,
    count: Annotated[int, typer.Option("--cases", min=1, help="How many cases --try asks.")] = 3,
    base_url: options.BaseUrl = None,
    api_key_env: options.ApiKeyEnv = None,
    seed: options.Seed = None,
    unconfined: options.Unconfined = False,
    as_json: options.Json = False,
    *,
    table: options.TableOptions,
) -> None:
    """Show what a model will see, count tokens, and judge the reference answers. Exits with 2 if a check fails."""
    if base_url and model is None:
        raise BadInputError("--base-url goes with --try NAME.")
    found = options.read_one_family(family, seed=seed, table=table)
    seen = preview(found, case)
    with options.sandboxes(found.name, unconfined=unconfined) as (sandboxes, progress):
        checkup = check_family(found, sandboxes, progress)
    if not as_json:
        _show_preview(seen, in_full=case is not None)
        _show_checkup(checkup, seen)
    tried = []
    if model is not None and checkup.ok:
        lab = Lab(unconfined=unconfined)
        chosen = options.read_model(lab, model, base_url, api_key_env)
        cases = [each for each in found.cases if case in (None, each.id)][:count]
        with displayed(chosen.name) as progress:
            tried = try_model(lab, chosen, replace(found, cases=cases), progress)
    if as_json:
        show_json({**dict(checkup), **dict(seen), "detected": found.remarks, "tried": tried})
    elif tried:
        _show_tried(tried)
    raise typer.Exit(0 if checkup.ok else 2)


def _show_preview(seen: Preview, *, in_full: bool) -> None:
    example = seen.example
    sections = [(f"{example.id}: {each.role}", each.content) for each in example.messages]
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
    show(
        f"Tokens, by {tokens.counted_by}: {tokens.total:,} in all prompts, {tokens.longest_prompt:,} in the longest, "
        f"{tokens.longest_answer:,} in the longest answer." + f" Images: {tokens.images:,}." * bool(tokens.images)
    )
    if checkup.toolchain:
        show(f"Toolchain: {', '.join(f'{name} ({version})' for name, version in checkup.toolchain.items())}.")
    for warning in seen.warnings:
        show(warning)


def _show_tried(tried: list[Tried]) -> None:
    for each in tried:
        fixes = f"Fixes: {', '.join(each.fixes)}" if each.fixes else ""
        ending = [f"--- {each.id}: {each.outcome.replace('_', ' ')}", reason_text(each.stage, each.reason), fixes]
        show("\n".join([f"\n--- {each.id}: reply", *each.replies, *filter(None, ending)]))
    show("\nThis was a try. Nothing was frozen, and it counts in no result.")
