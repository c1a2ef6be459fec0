"""A tuning in words, and its best settings as a file."""

import tomli_w

from labbench.base.hashes import digest
from labbench.base.text import amount_text
from labbench.reports.tuning import TrialRecord, Tuning
from labbench.views.document import Cell, Section, Text, figures, notes, run_link, table
from labbench.views.phrases import count, figure

_KEPT = {None: "the start", "better": "kept: better", "cheaper": "kept: cheaper, and not much worse"}


def tuning_section(found: Tuning) -> Section:
    rows: list[list[Cell]] = [
        [
            run_link(each.run, each.change) if each.run else each.change,
            *map(figure, (each.cases, each.correct, each.corrected, each.broken)),
            amount_text(each.seconds),
            _outcome(each, found.trials[0].cases),
        ]
        for each in found.trials
    ]
    kept = [each.change for each in found.trials[1:] if each.kept]
    best = f"The best settings{' so far' * (not found.finished)}: {'; '.join(kept).removesuffix('.')}." if kept else ""
    failed = "; ".join(each.change for each in found.trials[1:] if each.state == "faulted")
    best = best or ("No change did better than the settings as given." if found.finished else "")
    unreasoned = "; ".join(each.change for each in found.trials if each.did_not_reason)
    return Section(
        "tuning",
        f"Trials of {found.model} on {count(found.practice_cases, 'practice case')} of {found.edition}",
        finding=f"{best} These failed, and may yet be better: {failed}.".strip() if failed else best,
        tables=[table("Trials", ["Change", *figures("Cases", "Correct", "Corrected", "Broken", "Seconds"), ""], rows)],
        notes=notes(
            "Each change is tried on top of those that were kept. One that is dropped early was asked more than its "
            "share of the cases that the best had lost, so its count of correct ones is no score.",
            unreasoned
            and f"No reply reasoned with {unreasoned}, so what reasoning would gain is unknown. Examples can stop a "
            'model from reasoning. To try it without them, tune a settings file that has reasoning = "on".',
            "The practice cases chose these settings, and so flatter them. Only an official run gives their score.",
        ),
    )


def settings_file(found: Tuning) -> str:
    return _headed(tomli_w.dumps(found.settings, multiline_strings=False))


def is_as_written(text: str) -> bool:
    """Whether it is a settings file of a tuning that nobody has edited since."""
    return text == _headed(text.partition("\n")[2])


def _headed(settings: str) -> str:
    return f"# Written by labbench tune ({digest(settings)[:8]}). Its examples, if any, quote your cases.\n{settings}"


def _outcome(trial: TrialRecord, cases: int) -> Text:
    if trial.state != "done":
        return Text(trial.state, list(filter(None, [trial.message])), "warn")
    if trial.kept:
        return Text(_KEPT.get(trial.standing, "kept"), tone="good")
    return Text("dropped early" if trial.cases < cases else trial.standing or "")
