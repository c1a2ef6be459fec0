"""Commands for pre-registered studies of two arms."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from db import editions
from db.jobs import Job
from editions import Edition
from labbench.base.errors import ConflictError
from labbench.base.text import amount_text
from labbench.cli import options
from labbench.cli.edition import settle
from labbench.cli.foreground import work_jobs
from labbench.cli.options import DryRun, Enqueue, NoMetadata, Out, Sign, Yes
from labbench.cli.output import displayed, say, show, show_json, show_list, show_table
from labbench.experiments.studies import swebench
from labbench.experiments.studies.declaration import read_study
from labbench.experiments.studies.preflight import check_study
from labbench.experiments.studies.registry import draft_study_amendment, find_study, register, submit_arms
from labbench.experiments.studies.swebench import draft_import
from labbench.lab import Lab
from labbench.reports.records import job_record
from labbench.reports.studies import locked_tasks, study_result, task_results
from labbench.runs.doctor import Findings
from labbench.runs.run_kinds import Arm
from labbench.sharing.publication.study import seal_study
from labbench.views.markdown import markdown
from labbench.views.study import study_document

app = typer.Typer()
study_app = typer.Typer(help="Test whether one change to an agent alters its success and cost.", no_args_is_help=True)
app.add_typer(study_app, name="study")

_File = Annotated[Path, typer.Argument(metavar="FILE", help="A study.toml, or its folder.")]
_Name = Annotated[str, typer.Argument(metavar="STUDY", help="A frozen study's name.")]
_Arm = Annotated[str, typer.Option(metavar="NAME")]


@study_app.command()
def freeze(file: _File, unconfined: options.Unconfined = False, as_json: options.Json = False) -> None:
    """Freeze and hash the protocol, the task lock and the hidden tests, so that you can publish the hashes first."""
    lab = Lab(unconfined=unconfined)
    with displayed("study") as progress:
        edition = register(lab, read_study(lab, file, progress), progress)
    _show_result(lab, edition, as_json=as_json)


@study_app.command()
def preflight(file: _File, unconfined: options.Unconfined = False, as_json: options.Json = False) -> None:
    """Check programs, keys, models, repositories and disk. Nothing is spent. Exits with 1 if a check fails."""
    lab = Lab(unconfined=unconfined)
    with displayed("study") as progress:
        findings = check_study(lab, read_study(lab, file, progress), progress)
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
        study = read_study(lab, file, progress)
        findings = check_study(lab, study, progress)
        edition = register(lab, study, progress) if findings.ok else None
    if edition is None:
        _show_findings(findings, as_json=as_json)
        say("Error: the preflight failed, so nothing was started.")
        raise typer.Exit(1)
    submitted = submit_arms(lab, edition, study.arms, smoke=smoke)
    if enqueue:
        records = [job_record(job) for job, _ in submitted]
        show_list(records) if as_json else show(
            "\n".join(f"Job {e.id}, the {e.purpose}, is {e.state}." for e in records)
        )
        return
    ended, status = work_jobs(lab, submitted)
    _show_smoke(lab, edition, ended, as_json=as_json) if smoke else _show_result(lab, edition, as_json=as_json)
    raise typer.Exit(status)


@study_app.command()
def report(name: _Name, as_json: options.Json = False) -> None:
    """Show a study's result, as Markdown. Exits with 1 until it is complete."""
    lab = Lab()
    raise typer.Exit(0 if _show_result(lab, find_study(lab, name), as_json=as_json) == "complete" else 1)


@study_app.command("list")
def list_studies(as_json: options.Json = False) -> None:
    """List the frozen studies."""
    lab = Lab()
    with lab.db.read() as connection:
        found = [study_result(connection, each, lab.tariff) for each in editions.listed(connection, of_studies=True)]
    if as_json:
        show_list(found)
    elif found:
        rows = [
            (e.study, e.n_tasks, e.varies, e.state.replace("_", " "), e.paired and e.paired.conclusion) for e in found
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
        draft = draft_study_amendment(lab, read_study(lab, file, progress), reason, progress)
    settle(lab, draft, dry_run=dry_run, yes=yes, as_json=as_json)


@study_app.command()
def predictions(
    name: _Name,
    arm: _Arm,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A new .jsonl file.")],
    as_json: options.Json = False,
) -> None:
    """Write an arm's patches as predictions for SWE-bench's harness."""
    lab = Lab()
    found = swebench.predictions(lab, find_study(lab, name), arm)
    if out.exists() or out.suffix != ".jsonl":
        raise ConflictError(f"{out} exists, or does not end in .jsonl as the harness needs. Name another file.")
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text("".join(json.dumps(each) + "\n" for each in found))
    label = found[0]["model_name_or_path"]
    if as_json:
        show_json({"path": out, "predictions": len(found), "model_name_or_path": label})
    else:
        show(f"{out} has {len(found)} predictions. Once the harness has judged them:")
        show(f"labbench study import {name} {label}.RUN_ID.json --arm {arm}")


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
        draft = draft_import(lab, find_study(lab, name), arm, file, progress)
    settle(lab, draft, dry_run=dry_run, yes=yes, as_json=as_json)


@study_app.command()
def seal(
    name: _Name, out: Out, sign: Sign = None, no_metadata: NoMetadata = False, as_json: options.Json = False
) -> None:
    """Write a complete study's result as sealed JSON and Markdown, for `labbench verify`."""
    lab = Lab()
    key = sign or lab.settings.signing_key
    sealed = seal_study(lab, find_study(lab, name), out, key, no_metadata=no_metadata, may_ask=sys.stdin.isatty())
    if as_json:
        show_json({"study": name, "out": out, **dict(sealed)})
    else:
        show(f"Sealed {name} in {out}, {'' if sealed.signed else 'not '}signed. Its hash is {sealed.artifact_sha256}.")


def _show_result(lab: Lab, edition: Edition, *, as_json: bool) -> str:
    """Returns its state."""
    with lab.db.read() as connection:
        result = study_result(connection, editions.get(connection, edition.id), lab.tariff)
    show_json(result) if as_json else show(markdown(study_document(result, result.arms)))
    return result.state


def _show_smoke(lab: Lab, edition: Edition, ended: list[Job], *, as_json: bool) -> None:
    with lab.db.read() as connection:
        first = locked_tasks(connection, edition)[:1]
        arms = [
            (
                Arm.model_validate(job.variation).name,
                job.run_name,
                task_results(connection, edition, job, first, lab.tariff),
            )
            for job in ended
        ]
    if as_json:
        show_json(
            {"study": edition.name, "smoke": [{"arm": arm, "run": run, "tasks": tasks} for arm, run, tasks in arms]}
        )
        return
    columns = ("Arm", "Run", "Task", "Outcome", "Exit status", "Tokens in", "Tokens out", "Cost", "")
    rows = [
        (arm, run, t.id, t.outcome, t.exit_status, t.input_tokens, t.output_tokens, amount_text(t.cost), t.reason)
        for arm, run, tasks in arms
        for t in tasks
    ]
    show_table(columns, rows, columns[4:8])
    show("\nThis smoke run does not count. `labbench show RUN TASK` has each transcript and patch.")


def _show_findings(findings: Findings, *, as_json: bool) -> None:
    if as_json:
        show_json(findings)
    else:
        show("\n".join(f"{'PASS' if each.ok else 'FAIL'} {each.name}: {each.text}" for each in findings.checks))
