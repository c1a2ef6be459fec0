"""Set the models' scores against their costs. A race has a chart of its own, since its counts are no scores."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from string import ascii_uppercase

from labbench.base.progress import describe_time
from labbench.reports.choices import Choice
from labbench.reports.results import Result
from labbench.views.agreement import wording
from labbench.views.document import Link, Text, notes, run_link
from labbench.views.phrases import count, interval_text, money_text, score_text, some_of, state
from labbench.views.sheet_inputs import SheetReport, SheetResult
from labbench.views.sheet_opening import ITEMS, money_for_items, seconds_for_items

_FOR_ITEMS, _SECONDS = f"For {ITEMS:,} items", f"Seconds for {ITEMS:,} items"


@dataclass(frozen=True, slots=True)
class Point:
    letter: str
    """A run has the same in each chart. A number would read as a rank."""
    model: Text
    cost: float
    cost_text: str
    height: float
    """From 0 to 100."""
    height_text: str
    standing: Text
    """The advice, or for a race what became of the candidate."""
    interval: tuple[float, float] | None = None
    is_best: bool = False


@dataclass(frozen=True, slots=True)
class Tradeoff:
    title: str
    is_official: bool
    across: str
    up: str
    """These two name the axes, and the next two the columns of the table beside the chart."""
    cost_title: str
    height_title: str
    threshold: float | None
    points: Sequence[Point]
    notes: Sequence[Text]


def tradeoffs_of(report: SheetReport, best: Result, labels: Mapping[str, str], race: Choice | None) -> list[Tradeoff]:
    """`report` has one family's results. Money and time are not mixed, and a cost that is not known is not drawn."""

    def chart(
        title: str, across: str, cost_of: Callable[[SheetResult], float | None], spell: Callable[[float], str]
    ) -> Tradeoff:
        points, unscored, unpriced = [], [], []
        for place, result in enumerate(report.results):
            model = labels[result.about.run]
            if result.scoring.score is None:
                unscored.append(model)
            elif (cost := cost_of(result)) is None:
                unpriced.append(model)
            else:
                points.append(_point(result, _letter(place), model, cost, spell(cost), is_best=result.private is best))
        said = notes(
            "A line is the 95% interval. Where two overlap, the difference may be chance."
            if any(point.interval for point in points)
            else None,
            f"Not drawn, since this cost is not known: {some_of(unpriced)}." if unpriced else None,
            f"Not drawn, for lack of a score: {some_of(unscored)}." if unscored else None,
        )
        return Tradeoff(
            title=title,
            is_official=True,
            across=across,
            up="Score",
            cost_title=_FOR_ITEMS,
            height_title="Score (95% interval)",
            threshold=best.scoring.threshold,
            points=points,
            notes=said,
        )

    money = f"Tokens or electricity for {ITEMS:,} items" + (f", {report.currency}" if report.currency else "")
    charts = [
        chart("Score against money", money, money_for_items, lambda cost: money_text(cost, report.currency)),
        chart("Score against time", _SECONDS, seconds_for_items, _time_text),
    ]
    charts.sort(key=lambda chart: -len(chart.points))
    if race:
        charts.append(_race(race))
    return [chart for chart in charts if chart.points]


def _letter(place: int) -> str:
    rounds, within = divmod(place, len(ascii_uppercase))
    return f"{ascii_uppercase[within]}{rounds or ''}"


def _time_text(seconds: float) -> str:
    return describe_time(seconds) if seconds >= 1 else "under 1 s"


def _point(result: SheetResult, letter: str, model: str, cost: float, cost_text: str, *, is_best: bool) -> Point:
    score, interval = result.scoring.score, result.scoring.interval
    assert score is not None
    return Point(
        letter=letter,
        model=run_link(result.about.run, model),
        cost=cost,
        cost_text=cost_text,
        height=score,
        height_text=f"{score_text(score)} ({interval_text(interval) if interval else 'no interval'})",
        standing=state(result.decision.advice or "no_advice"),
        interval=(interval.low, interval.high) if interval else None,
        is_best=is_best,
    )


def _race(race: Choice) -> Tradeoff:
    say, points, unasked = wording(race.answered_by), [], []
    for place, candidate in enumerate(race.candidates):
        if not candidate.cases or candidate.seconds_per_case is None:
            unasked.append(candidate.model)
            continue
        seconds = ITEMS * candidate.seconds_per_case
        outcome = "It went on to an official pass." if candidate.stage == "finalist" else "It is still in the race."
        points.append(
            Point(
                letter=_letter(place).lower(),
                model=Text(candidate.model, link=Link("run", {"run": candidate.trials[0]})),
                cost=seconds,
                cost_text=_time_text(seconds),
                height=100 * candidate.correct / candidate.cases,
                height_text=f"{candidate.correct:,} of {count(candidate.cases, 'case')}",
                standing=Text(candidate.dropped or outcome),
            )
        )
    said = notes(
        "A race gives no verdict and no rank: it stops early, and it flatters the winner. Only an official pass "
        "gives a score.",
        "It counts the practice cases of all the edition's tasks together." if len(race.answered_by) > 1 else None,
        f"Not drawn, since they answered no case: {some_of(unasked)}." if unasked else None,
    )
    return Tradeoff(
        title="The race, on practice cases",
        is_official=False,
        across=_SECONDS,
        up=say("Practice cases right, %"),
        cost_title=_FOR_ITEMS,
        height_title=say("Right"),
        threshold=None,
        points=points,
        notes=said,
    )
