"""These commands serve pre-registered studies of two arms."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from labbench.actions import foreground, studies
from labbench.actions.jobs import queued_records
from labbench.actions.studies import Findings, SmokeArm
from labbench.base.text import amount_text
from labbench.cli import options
from labbench.cli.amending import settle
from labbench.cli.foreground import exit_status, watched
from labbench.cli.options import DryRun, Enqueue, NoMetadata, Out, Sign, Yes
from labbench.cli.output import displayed, say, show, show_json, show_list, show_table
from labbench.lab import Lab
from labbench.reports.studies import StudyResult
from labbench.views.markdown import markdown
from labbench.views.phrases import words
from labbench.views.study import study_document

app = typer.Typer()
study_app = typer.Typer(help="Test whether one change to an agent alters its success and cost.", no_args_is_help=True)
app.add_typer(study_app, name="study")

_File = Annotated[Path, typer.Argument(metavar="FILE", help="A study.toml, or its folder.")]
_Name = Annotated[str, typer.Argument(metavar="STUDY", help="A frozen study's name.")]
_Arm = Annotated[str, typer.Option(metavar="NAME", help="The arm, by its name in study.toml.")]


@study_app.command()
def freeze(file: _File, unconfined: options.Unconfined = False, as_json: options.Json = False) -> None:
    """Freeze and hash the protocol, the task lock and the hidden tests, so that you can publish the hashes first."""
    lab = Lab(unconfined=unconfined)
    with displayed("study") as progress:
        result = studies.freeze_study(lab, file, progress)
    _show_result(result, as_json=as_json)


@study_app.command()
def preflight(file: _File, unconfined: options.Unconfined = False, as_json: options.Json = False) -> None:
    """Check programs, keys, models, repositories and disk. Nothing is spent. Exits with 1 if a check fails."""
    lab = Lab(unconfined=unconfined)
    with displayed("study") as progress:
        findings = studies.preflight(lab, file, progress)
    _show_findings(findings, as_json=as_json)
    raise typer.Exit(0 if findings.ok else 1)


@study_app.command()
def run(
    file: _File,
    smoke: Annotated[bool, typer.Option("--smoke", help="Only the first task, in a run that does not count.")] = False,
    enqueue: Enqueue = False,
    unconfined: options.Unconfined = False,
    as_json: options.Json = False,
) -> None:
    """Check and freeze a study, and run both arms. The same command resumes it, skipping finished tasks."""
    lab = Lab(unconfined=unconfined)
    with displayed("study") as progress:
        queued = studies.queue_study(lab, file, progress, smoke=smoke)
    if isinstance(queued, Findings):
        _show_findings(queued, as_json=as_json)
        say("Error: the preflight failed, so nothing was started.")
        raise typer.Exit(1)
    if enqueue:
        jobs = [job for job, _ in queued_records(queued.arms)]
        if as_json:
            show_list(jobs)
        else:
            show("\n".join(f"Job {job.id}, the {job.purpose}, is {job.state}." for job in jobs))
        return
    with watched() as watcher:
        endings = foreground.work_jobs(lab, queued.arms, watcher)
    if smoke:
        _show_smoke(queued.edition.name, studies.get_smoke_results(lab, queued.edition, endings), as_json=as_json)
    else:
        _show_result(studies.get_study(lab, queued.edition.name), as_json=as_json)
    raise typer.Exit(exit_status(endings))


@study_app.command()
def report(name: _Name, as_json: options.Json = False) -> None:
    """Show a study's result, as Markdown. Exits with 1 until it is complete."""
    result = studies.get_study(Lab(), name)
    _show_result(result, as_json=as_json)
    raise typer.Exit(0 if result.state == "complete" else 1)


@study_app.command("list")
def list_studies(as_json: options.Json = False) -> None:
    """List the frozen studies."""
    listed = studies.list_studies(Lab()).values()
    if as_json:
        show_list(listed)
    elif listed:
        rows = [
            (
                result.study,
                result.n_tasks,
                result.varies,
                words(result.state),
                result.paired and result.paired.conclusion,
            )
            for result in listed
        ]
        show_table(("Study", "Tasks", "Varies", "State", ""), rows, ["Tasks"])
    else:
        show("There are no studies. Start one with: labbench study run FILE")


@study_app.command()
def amend(
    file: _File,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="The amendment's text, which is published.")],
    dry_run: DryRun = False,
    yes: Yes = False,
    unconfined: options.Unconfined = False,
    as_json: options.Json = False,
) -> None:
    """Append a numbered amendment to the protocol, and judge both arms by the hidden tests as they are now."""
    lab = Lab(unconfined=unconfined)
    with displayed("study") as progress:
        pending = studies.preview_study_amendment(lab, file, reason, progress)
    settle(lab, pending, dry_run=dry_run, yes=yes, as_json=as_json)


@study_app.command()
def predictions(
    name: _Name,
    arm: _Arm,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A new .jsonl file.")],
    as_json: options.Json = False,
) -> None:
    """Write an arm's patches as predictions for SWE-bench's harness."""
    written = studies.write_predictions(Lab(), name, arm, out)
    if as_json:
        show_json(written)
    else:
        show(f"{out} has {written.predictions} predictions. Once the harness has judged them:")
        show(f"labbench study import {name} {written.model_name_or_path}.RUN_ID.json --arm {arm}")


@study_app.command("import")
def import_report(
    name: _Name,
    file: Annotated[
        Path, typer.Argument(metavar="REPORT", help="The harness's report, under the name that it gave it.")
    ],
    arm: _Arm,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: options.Json = False,
) -> None:
    """Take an arm's verdicts from the report of SWE-bench's harness."""
    lab = Lab()
    with displayed(name) as progress:
        pending = studies.preview_harness_report(lab, name, arm, file, progress)
    settle(lab, pending, dry_run=dry_run, yes=yes, as_json=as_json)


@study_app.command()
def seal(
    name: _Name, out: Out, sign: Sign = None, no_metadata: NoMetadata = False, as_json: options.Json = False
) -> None:
    """Write a complete study's result as sealed JSON and Markdown, for `labbench verify`."""
    sealed = studies.seal_study(Lab(), name, out, sign, no_metadata=no_metadata, may_ask=sys.stdin.isatty())
    if as_json:
        show_json({"study": name, "out": out, **dict(sealed)})
    else:
        show(f"Sealed {name} in {out}, {'' if sealed.signed else 'not '}signed. Its hash is {sealed.artifact_sha256}.")


def _show_result(result: StudyResult, *, as_json: bool) -> None:
    if as_json:
        show_json(result)
    else:
        show(markdown(study_document(result, result.arms)))


def _show_smoke(study: str, arms: Sequence[SmokeArm], *, as_json: bool) -> None:
    if as_json:
        show_json({"study": study, "smoke": arms})
        return
    columns = ("Arm", "Run", "Task", "Outcome", "Exit status", "Tokens in", "Tokens out", "Cost", "")
    rows = [
        (
            *(arm.arm, arm.run, task.id, task.outcome, task.exit_status),
            *(task.input_tokens, task.output_tokens, amount_text(task.cost), task.reason),
        )
        for arm in arms
        for task in arm.tasks
    ]
    show_table(columns, rows, columns[4:8])
    show("\nThis smoke run does not count. `labbench show RUN TASK` has each transcript and patch.")


def _show_findings(findings: Findings, *, as_json: bool) -> None:
    if as_json:
        show_json(findings)
    else:
        for check in findings.checks:
            show(f"{'PASS' if check.ok else 'FAIL'} {check.name}: {check.text}")
