"""The part of the sheet that gives every model's advice and score."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from labbench.views.document import Cell, Column, Link, Mark, Section, Text, fact, figures, notes, run_link, table
from labbench.views.phrases import count, counts, error_percent, interval_text, percent, score_text, stage_lines, state
from labbench.views.reasons import history_clauses, shortfall_text
from labbench.views.sheet_inputs import SheetReport, SheetResult
from labbench.views.sheet_tables import CHART, result_table

_ACROSS = 5  # as many models as fit side by side on A4
_ADVICE = {
    "delegate": "Let the model work alone. Its cases show, with 95% confidence, that its errors stay within the bound.",
    "review": "Let the model draft, and have a person check. It meets the criterion, but errs too often, fails on "
    "some kind of item, or is not proven enough to work alone.",
    "keep_with_a_person": "Do not hand this over. The model does not meet the criterion.",
}


def decisions_section(report: SheetReport, labels: Mapping[str, str]) -> Section:
    by_place = {(result.about.run, result.about.family): result for result in report.results}
    families = {result.about.family: result for result in report.results}
    # One result stands for each run.
    runs = list({result.about.run: result for result in report.results}.values())
    sharing = [weights for weights, times in Counter(run.weights for run in runs).items() if times > 1]

    def column(run: SheetResult) -> Column:
        kin = []
        if run.weights in sharing:
            kin = [f"same weights ({sharing.index(run.weights) + 1})" if len(sharing) > 1 else "same weights"]
        return Column(run_link(run.about.run, labels[run.about.run], kin))

    tables = [
        table(
            "Advice",
            ["Family", *map(column, shown)],
            (
                [Text(name, [_size(first)]), *(_decision(by_place[run.about.run, name]) for run in shown)]
                for name, first in families.items()
            ),
        )
        for shown in _across_pages(runs)
    ]
    is_unsure = any(result.scoring.spans_threshold for result in report.results)
    unsure = "† Too few cases to be sure of the verdict: other cases could give the opposite one."
    return Section(
        "decisions",
        "What to do with each kind of task",
        terms=[fact(state(name), report.say(meaning)) for name, meaning in _ADVICE.items()],
        tables=tables,
        notes=notes(unsure if is_unsure else None),
    )


def scores_section(report: SheetReport, labels: Mapping[str, str]) -> Section:
    def cells(result: SheetResult) -> list[Cell]:
        scoring, near_misses = result.scoring, result.near_misses
        near = [count(near_misses, "near miss", "near misses")] if near_misses else []
        return [
            state("void" if result.private and result.private.about.void else scoring.verdict),
            Text(score_text(scoring.score), link=_lost_cases(result)),
            f"{scoring.threshold:g}",
            f"lacks {result.lacking}" if scoring.verdict == "omitted" else Text(outcomes_text(result), near),
            Text("", tone=state(result.decision.advice or "").tone, marks=_score_marks(result)),
            interval_text(scoring.interval),
        ]

    columns: list[Column | str] = ["Verdict", *figures("Score", "Needed"), "Outcomes", CHART, *figures("95% interval")]
    has_rivals = len(labels) > 1
    return Section(
        "scores",
        "Scores against the threshold",
        intro="Out of 100, rounded down, and from one pass. Where the band crosses the threshold, the verdict "
        "could be chance.",
        legend=[
            Text("score", marks=[Mark("dot", "point", 50)]),
            Text("95% interval", marks=[Mark("band", "range", 0, 100)]),
            Text("threshold", marks=[Mark("line", "threshold", 50)]),
            Text("bar for delegating", marks=[Mark("line", "delegate-at", 50)]),
        ],
        tables=[result_table("Scores", report.edition, labels, columns, report.results, cells)],
        notes=[
            Text(f"{labels[result.about.run]}, {result.about.family}: {'; '.join(said)}.")
            for result in report.results
            if (said := [*(_reasons(result) if has_rivals else ()), *_doubts(result), *stage_lines(result.stages)])
        ],
    )


def outcomes_text(result: SheetResult) -> str:
    return result.say(counts(result.scoring.outcomes | {"not asked": result.scoring.not_asked}))


def _across_pages(runs: Sequence[SheetResult]) -> list[list[SheetResult]]:
    """Runs that share weights are parted only if they are too many for one table."""
    tables: list[list[SheetResult]] = []
    for _, sharing in groupby(runs, lambda run: run.weights):
        group = list(sharing)
        for start in range(0, len(group), _ACROSS):
            piece = group[start : start + _ACROSS]
            if not tables or len(tables[-1]) + len(piece) > _ACROSS:
                tables.append([])
            tables[-1] += piece
    return tables


def _lost_cases(result: SheetResult) -> Link | None:
    if result.scoring.score is None or not result.scoring.wrong:
        return None
    return Link("case", {"run": result.about.run, "family": result.about.family, "only": "wrong"})


def _size(result: SheetResult) -> str:
    cases, times = count(result.scoring.cases, "case"), result.scoring.repetitions
    return f"{cases}, repeated {times} times" if times > 1 else cases


def _decision(result: SheetResult) -> Text:
    decision, scoring = result.decision, result.scoring
    if decision.no_advice_because:
        return Text("no advice", [decision.no_advice_because], "plain")
    if scoring.verdict == "omitted":
        return Text("not tested", [f"lacks {result.lacking}"], "plain")
    if decision.advice is None:
        return Text("no advice yet", ["run is incomplete"], "plain")
    said = [f"{error_percent(scoring.wrong, scoring.asked)} wrong{' †' if scoring.spans_threshold else ''}"]
    if gate := decision.gate:
        said.append(f"{percent(gate.automatic_share)} alone, with at most {percent(gate.error_bound, up=True)} wrong")
    elif decision.shortfall and decision.shortfall.reason == "promise_broken":
        said.append("promise broken in an audit")
    elif scoring.worst_error_rate and decision.advice == "review":
        said.append(f"could be {percent(scoring.worst_error_rate, up=True)}")
    if decision.shortfall and decision.shortfall.reason == "drifted":
        said = [f"lowered after drift: {error_percent(decision.shortfall.wrong, decision.shortfall.cases)} wrong now"]
        said += [f"{percent(gate.automatic_share)} alone"] if gate else []
    if weak := len(result.weak_slices):
        said.append(count(weak, "weak slice"))
    if scoring.verdict == "invalid":
        said.append("broke the task's rules")
    elif result.stages.zero_cases:
        said.append("some work earned nothing")
    return state(decision.advice, *map(result.say, said))


def _reasons(result: SheetResult) -> Iterator[str]:
    """The opening gives these for the best model alone."""
    shortfall = result.decision.shortfall
    if result.decision.advice == "review" or (shortfall and shortfall.reason == "drifted"):
        yield shortfall_text(result)
    yield from history_clauses(result)


def _doubts(result: SheetResult) -> Iterator[str]:
    """Say why the verdict is less sure than it looks."""
    scoring = result.scoring
    if scoring.no_interval_because:
        yield f"no interval is valid, since {scoring.no_interval_because}"
    elif scoring.spans_threshold and scoring.cases_to_settle is None:
        yield "the interval spans the threshold, and no number of cases would settle a score that equals it"
    elif scoring.spans_threshold:
        cases = f"{scoring.cases_to_settle:,}"
        yield f"the interval spans the threshold, and at this score about {cases} cases would settle it"


def _score_marks(result: SheetResult) -> list[Mark]:
    scoring = result.scoring
    if scoring.score is None:
        return []
    band = [Mark("band", "range", scoring.interval.low, scoring.interval.high)] if scoring.interval else []
    bars = [Mark("line", "delegate-at", scoring.delegate_at), Mark("line", "threshold", scoring.threshold)]
    return [Mark("band", "track", 0, 100), *band, *bars, Mark("dot", "point", scoring.score)]
