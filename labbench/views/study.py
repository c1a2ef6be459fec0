"""A study's result as Markdown, and as a sealed folder."""

from collections.abc import Sequence

from labbench.reports.studies import ArmFigures, StudyFacts
from labbench.views.sheet import amount_text, interval_text, markdown_table
from labbench.views.tabular import escaped, figure, score_text

STATES = {
    "frozen": "It is frozen, and no arm has begun.",
    "unfinished": "It is unfinished, so it has no result yet.",
    "awaiting_harness": "The patches wait for SWE-bench's harness: see `labbench study predictions` and `import`.",
}


def markdown(study: StudyFacts, arms: Sequence[ArmFigures]) -> str:
    lines = [f"# Study {study.study}", "", STATES.get(study.state) or _finding(study, arms), ""]
    if arms:
        rows = zip(*map(_column, arms), strict=True)
        table = [(label, *row) for label, row in zip(_LABELS, rows, strict=True)]
        lines += [*markdown_table(("", *(arm.arm for arm in arms)), table, [arm.arm for arm in arms]), ""]
    notes = [
        f"{study.n_tasks} locked tasks, one pass for each arm"
        + (f". The arms differ in: {study.varies}." if study.varies else "."),
        "Tokens and cost are as each runtime reported them. Medians are over the tasks that have the figure.",
        *["The arms' costs are not known to be in one currency, so compare them with care."]
        * (len({arm.currency for arm in arms}) > 1),
        *(f"Only {arm.arm} resolved: {', '.join(ids)}" for arm, ids in _alone(study, arms) if ids),
        f"Protocol: SHA-256 {study.protocol_sha256}",
        f"Task lock: SHA-256 {study.tasks_lock_sha256}",
        *(f"Amendment A{each.amendment}, {each.created_at:%Y-%m-%d}: {each.reason}" for each in study.amendments),
        *[f"Void runs: {', '.join(study.voided_runs)}"] * bool(study.voided_runs),
        *[f"Smoke runs, which do not count: {', '.join(study.smoke_runs)}"] * bool(study.smoke_runs),
    ]
    return "\n".join([*lines, *(f"- {escaped(note)}" for note in notes)])


def _finding(study: StudyFacts, arms: Sequence[ArmFigures]) -> str:
    assert study.paired
    (first, second), paired = arms, study.paired
    return escaped(
        f"{second.arm} against {first.arm}: {paired.conclusion}. Tasks that only {second.arm} resolves: "
        f"{len(paired.corrected)}; only {first.arm}: {len(paired.broken)} "
        f"(exact McNemar test, p = {paired.p_value:.3g})."
    )


def _alone(study: StudyFacts, arms: Sequence[ArmFigures]) -> list[tuple[ArmFigures, list[str]]]:
    return list(zip(arms, (study.paired.broken, study.paired.corrected), strict=True)) if study.paired else []


_LABELS = (
    *("Agent", "Model", "Tasks finished", "Resolved", "Resolved rate, %", "95% interval", "Cost per resolved task"),
    *("Total cost", "Median input tokens", "Median output tokens", "Median turns", "Median seconds"),
    *("Stopped at a limit", "Usage missing", "Cost missing", "Harness errors"),
)


def _column(arm: ArmFigures) -> list[str]:
    def money(amount: float | None) -> str:
        return "-" if amount is None else f"{amount_text(amount)} {arm.currency or ''}".strip()

    at_least = arm.cost_per_resolved_at_least
    medians = (arm.median_input_tokens, arm.median_output_tokens, arm.median_turns)
    return [
        arm.agent or "labbench's tool loop",
        "its own" if arm.model == arm.agent else arm.model,
        figure(arm.finished),
        "-" if arm.resolved_rate is None else figure(arm.resolved),
        score_text(arm.resolved_rate and 100 * arm.resolved_rate),
        interval_text(arm.interval),
        money(arm.cost_per_resolved) if at_least is None else f"at least {money(at_least)}",
        money(arm.total_cost),
        *(figure(each, 1).removesuffix(".0") for each in medians),
        amount_text(arm.median_wall_seconds),
        *map(figure, (arm.stopped_at_a_limit, arm.usage_missing, arm.cost_missing, arm.harness_errors)),
    ]
