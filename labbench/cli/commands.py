"""This is the list of commands, as `labbench --help` groups them. To add a command, give it a line here."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any, NamedTuple

import typer
from typer.core import TyperGroup


class Listed(NamedTuple):
    name: str
    module: str
    """This module of `labbench.cli` has the command in its `app`."""
    summary: str


GROUPS = {
    "Start here": [
        Listed("demo", "run", "See it work, with a tiny model."),
        Listed("family", "family", "Check, start or import a set of your own cases."),
        Listed("choose", "choose", "Find the best model for your cases, within a time."),
        Listed("run", "run", "Measure models on your cases."),
        Listed("report", "report", "Show the results, with advice on what to delegate."),
        Listed("show", "show", "Show a run case by case, or one case in full."),
        Listed("serve", "daemon", "Serve the dashboard and the API, and work the queue."),
    ],
    "Put it to work": [
        Listed("apply", "apply", "Answer new items, and mark those that need a person."),
        Listed("audit", "audit", "Read a person's answers back, and test the promise."),
    ],
    "Prepare cases and models": [
        Listed("draft", "draft", "Have models propose the answers that your table lacks."),
        Listed("edition", "edition", "Freeze a set of families, or correct its answers."),
        Listed("model", "model", "Register models under names, and find some to try."),
        Listed("fit", "fit", "Find the largest context that fits this device."),
        Listed("tune", "tune", "Find a model's best settings on practice cases."),
    ],
    "Look into a result": [
        Listed("compare", "report", "Show what one run corrects and breaks beside another."),
        Listed("diagnose", "experiment", "Repeat a run with one variable changed."),
        Listed("probe", "experiment", "Test format, wording, repeatability or capacity."),
        Listed("trends", "report", "Show how dated repeats have drifted."),
        Listed("void", "void", "Void a run, so that its pass can be made again."),
        Listed("study", "study", "Test one change to an agent, with a frozen protocol."),
        Listed("judge", "judge", "Judge replies that were produced elsewhere."),
        Listed("repair", "repair", "Show what format repair makes of a text."),
    ],
    "Share and deploy": [
        Listed("recipe", "share", "Write what it takes to deploy a model as it was measured."),
        Listed("export", "share", "Write every result and reply into a private folder."),
        Listed("publish", "share", "Write the results as a sealed site, without the cases."),
        Listed("verify", "share", "Check a sealed folder, and who signed it."),
    ],
    "The queue": [
        Listed("enqueue", "job", "Queue a model's official pass."),
        Listed("jobs", "job", "List the jobs."),
        Listed("cancel", "job", "Cancel a job."),
        Listed("pause", "job", "Free the device, and start nothing."),
        Listed("resume", "job", "Work the queue again."),
        Listed("schedule", "schedule", "Queue work every night."),
    ],
    "Machines and storage": [
        Listed("doctor", "machine", "Check this machine's device, engine and sandbox."),
        Listed("worker", "daemon", "Work one device's share of a PostgreSQL lab."),
        Listed("machine", "machine", "List or forget the machines that have workers."),
        Listed("backup", "db", "Copy a SQLite lab to a file."),
        Listed("forget", "forget", "Remove an edition, a batch, a draft or an upload for good."),
        Listed("db", "db", "Move a lab to PostgreSQL."),
    ],
}
_MODULES = {listed.name: listed.module for group in GROUPS.values() for listed in group}


def commands_of(module: str) -> Mapping[str, Any]:
    # A parent gives the module's commands their plain help, which they do not declare themselves.
    parent = typer.Typer(rich_markup_mode=None)
    parent.add_typer(import_module(f"labbench.cli.{module}").app)
    return typer.main.get_group(parent).commands


class _LazyCommands(Mapping[str, Any]):
    def __getitem__(self, name: str) -> Any:
        return commands_of(_MODULES[name])[name]

    def __iter__(self) -> Iterator[str]:
        return iter(_MODULES)

    def __len__(self) -> int:
        return len(_MODULES)


class GroupedCommands(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.commands = _LazyCommands()  # type: ignore[assignment]  # nothing adds to them

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        return self.commands[cmd_name] if cmd_name in _MODULES else None

    def list_commands(self, ctx: Any) -> list[str]:
        return list(_MODULES)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, _MODULES))
        for title, group in GROUPS.items():
            with formatter.section(title):
                formatter.write_dl([(listed.name.ljust(width), listed.summary) for listed in group])
