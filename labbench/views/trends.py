"""Draw an edition's dated repeats as a table, with the nights that were missed."""

from collections.abc import Sequence

from labbench.reports.trends import Point, Series
from labbench.views.document import Cell, Column, Section, Text, figures, table
from labbench.views.drift import changed_replies, changes_link, withdrawal_text
from labbench.views.phrases import TONES, count, figure, score_text, state, words


def trends_section(all_series: Sequence[Series]) -> Section:
    columns: list[Column | str] = [*figures("Score"), "Advice", *figures("Write tok/s", "Context", "Replies changed")]
    return Section(
        "trends",
        "",
        finding=f"Dated editions of {all_series[0].edition}. They watch for drift, and are no part of its results. "
        "Each night is compared with the last complete one.",
        tables=[table("Trends", ["Model", "Family", "Date", *columns, "What changed"], *map(_rows, all_series))],
        notes=[Text(f"{series.model}, {series.family}: {finding_of(series).text}") for series in all_series],
    )


def finding_of(series: Series) -> Text:
    """Say what the repeats mean for the advice that stands."""
    standing, latest = series.standing, series.points[-1]
    if standing is None or standing.decision.advice is None:
        return Text(f"This model has no advice in {series.edition} that a repeat could bear out.", tone="plain")
    advice = standing.decision.advice
    if withdrawn := standing.decision.withdrawn:
        said = f"{withdrawal_text(standing)} It comes back when a later repeat earns it."
        return Text(said, tone="bad" if advice == "keep_with_a_person" else "warn", link=changes_link(withdrawn))
    scored = [(point, point.from_base) for point in series.points if point.from_base]
    if not scored:
        return Text(f"The advice is still {words(advice)}, but none of these repeats has a score.", tone="warn")
    last, from_base = scored[-1]
    said = f"The advice is still {words(advice)}."
    link = None
    if from_base.replies_changed:
        changed = count(from_base.replies_changed, "reply was", "replies were")
        said += f" On {last.date}, {changed} not the same as in {series.edition}."
        link = changed_replies(series.edition, series.family, from_base.run, last.result.about.run)
    else:
        said += f" On {last.date}, every reply was the same as in {series.edition}."
    if lower := sum(night.earns_less for _, night in scored):
        said += f" But {lower:,} of these {count(len(scored), 'repeat')} earned less."
    is_unchecked = last is not latest or any(night.date > last.date for night in series.missed)
    if is_unchecked:
        said += " No later night has given a score."
    return Text(said, tone="warn" if lower or is_unchecked else TONES[advice], link=link)


def _rows(series: Series) -> list[list[Cell]]:
    by_date = {point.date: _cells(point) for point in series.points}
    by_date |= {night.date: [*["-"] * 5, Text(f"missed. {night.why}", tone="warn")] for night in series.missed}
    return [[series.model, series.family, str(day), *by_date[day]] for day in sorted(by_date)]


def _cells(point: Point) -> list[Cell]:
    score, used = point.result.scoring.score, point.result.resources
    return [
        *(score_text(score), state(point.result.decision.advice or "-")),
        *(figure(used.generation_tokens_per_second, 1), figure(used.context_tokens)),
        Text(figure(point.replies_changed), ["drift"] if point.drift else [], "warn" if point.drift else None),
        "; ".join(point.changes),
    ]
