"""Word a study's result. Its arms keep their declared order and look alike, whichever does better."""

from collections.abc import Sequence

from labbench.base.text import amount_text
from labbench.reports.studies import ArmFigures, ArmResult, StudyFacts, StudyResult
from labbench.views.document import Cell, Column, Document, Link, Section, Text, case_link, fact, notes, run_link, table
from labbench.views.phrases import count, figure, interval_text, score_text, state

STATES = {
    "frozen": "It is frozen, and no arm has begun.",
    "unfinished": "It is unfinished, so it has no result yet.",
    "awaiting_harness": "The patches wait for SWE-bench's harness: see `labbench study predictions` and `import`.",
}


def study_document(study: StudyFacts, arms: Sequence[ArmFigures]) -> Document:
    alone = zip(arms, (study.paired.broken, study.paired.corrected), strict=True) if study.paired else ()
    columns = list(map(_figures, arms))
    rows = [[label, *(column[label] for column in columns)] for label in (columns[0] if columns else ())]
    mixed_currencies = None
    if len({arm.currency for arm in arms}) > 1:
        mixed_currencies = "The arms' costs are not known to be in one currency, so compare them with care."
    result = Section(
        "result",
        "Result",
        finding=STATES.get(study.state) or _finding(study, arms),
        facts=[
            fact(f"Only {arm.arm} resolved", *(case_link(arm.run or "", task) for task in ids)) for arm, ids in alone
        ],
        tables=[table("Arms", ["", *(Column(_arm_title(arm), "figure") for arm in arms)], rows)] if arms else [],
        notes=notes(
            f"{count(study.n_tasks, 'locked task')}, one pass for each arm.",
            study.varies and f"The arms differ in: {study.varies}.",
            "Tokens and cost are as each runtime reported them. Medians are over the tasks that have the figure.",
            "A dash is a figure that is not known, or that waits until every task has a verdict.",
            mixed_currencies,
        ),
    )
    set_aside = {"Void runs": study.voided_runs, "Smoke runs, which do not count": study.smoke_runs}
    on_record = [
        fact("Protocol", f"SHA-256 {study.protocol_sha256}"),
        fact("Task lock", f"SHA-256 {study.tasks_lock_sha256}"),
        fact("Tasks, prompt and limits", f"SHA-256 {study.edition_hash}"),
        *(
            fact(f"Amendment A{change.amendment}, {change.created_at:%Y-%m-%d}", change.reason)
            for change in study.amendments
        ),
        *(fact(label, *map(run_link, names)) for label, names in set_aside.items() if names),
    ]
    return Document(f"Study {study.study}", [result, Section("record", "On record", facts=on_record)])


def tasks_section(study: StudyResult) -> Section:
    ids = sorted({task.id for arm in study.arms for task in arm.tasks})
    rows: list[list[Cell]] = [[task, *(_task(arm, task) for arm in study.arms)] for task in ids]
    columns: list[Column | str] = ["Task", *(Column(_arm_title(arm)) for arm in study.arms)]
    waiting = f"Neither arm has finished {study.n_tasks - len(ids):,} of the {count(study.n_tasks, 'locked task')}."
    return Section(
        "tasks",
        "Tasks by arm",
        tables=[table("Tasks by arm", columns, rows)] if rows else [],
        notes=notes(waiting if len(ids) < study.n_tasks else None),
    )


def _finding(study: StudyFacts, arms: Sequence[ArmFigures]) -> str:
    assert study.paired
    (first, second), paired = arms, study.paired
    return (
        f"{second.arm} against {first.arm}: {paired.conclusion}. Tasks that only {second.arm} resolves: "
        f"{len(paired.corrected)}; only {first.arm}: {len(paired.broken)} "
        f"(exact McNemar test, p = {paired.p_value:.3g})."
    )


def _arm_title(arm: ArmFigures) -> Text:
    return run_link(arm.run, arm.arm) if arm.run else Text(arm.arm)


def _money(amount: float | None, arm: ArmFigures) -> str:
    return "-" if amount is None else f"{amount_text(amount)} {arm.currency or ''}".strip()


def _figures(arm: ArmFigures) -> dict[str, str]:
    least = arm.cost_per_resolved_at_least
    medians = {
        "input tokens": arm.median_input_tokens,
        "output tokens": arm.median_output_tokens,
        "turns": arm.median_turns,
    }
    return {
        "Agent": arm.agent or "labbench's tool loop",
        "Model": "its own" if arm.model == arm.agent else arm.model,
        "Tasks finished": figure(arm.finished),
        # A count so far would invite stopping when it looks good.
        "Resolved": "-" if arm.resolved_rate is None else figure(arm.resolved),
        "Resolved rate, %": score_text(arm.resolved_rate and 100 * arm.resolved_rate),
        "95% interval": interval_text(arm.interval),
        "Cost per resolved task": _money(arm.cost_per_resolved, arm)
        if least is None
        else f"at least {_money(least, arm)}",
        "Total cost": _money(arm.total_cost, arm),
        **{f"Median {name}": figure(median, 1).removesuffix(".0") for name, median in medians.items()},
        "Median seconds": amount_text(arm.median_wall_seconds),
        "Stopped at a limit": figure(arm.stopped_at_a_limit),
        "Usage missing": figure(arm.usage_missing),
        "Cost missing": figure(arm.cost_missing),
        "Harness errors": figure(arm.harness_errors),
    }


def _task(arm: ArmResult, name: str) -> Text:
    task = next((task for task in arm.tasks if task.id == name), None)
    if task is None:
        return Text("not finished")
    spent = (
        f"tokens in {figure(task.input_tokens)}, out {figure(task.output_tokens)}; turns {figure(task.turns)}; "
        f"{amount_text(task.wall_seconds)} s; cost {_money(task.cost, arm)}"
    )
    cautions = {
        "usage missing": task.usage_missing,
        f"stopped at {task.stopped_at}": task.stopped_at,
        f"exit status {task.exit_status}": task.exit_status,
    }
    ended = state(task.outcome or "no_verdict_yet", spent, *filter(cautions.get, cautions))
    return Text(ended.text, ended.notes, ended.tone, Link("case", {"run": arm.run or "", "id": name}))
