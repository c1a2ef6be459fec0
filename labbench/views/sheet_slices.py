"""The part of the sheet that says where a model fails. It names fields, labels and tags, so it is not published."""

from collections.abc import Iterator, Mapping

from labbench.reports.results import Report, Result
from labbench.reports.shortfalls import FEWEST_OF_A_LABEL
from labbench.reports.slices import Slice
from labbench.views.agreement import wording
from labbench.views.document import Cell, Column, Link, Section, Text, figures, notes, run_link, table
from labbench.views.phrases import percent, slice_name, some_of
from labbench.views.sheet_tables import CHART, share_marks, subject

_MOST_ROWS, _MOST_ROWS_OF_A_RUN = 12, 100
_MOST_RESULTS = 3


def slices_section(report: Report, labels: Mapping[str, str], *, is_whole: bool) -> Section | None:
    sliced = [result for result in report.results if any(part.name for part in result.breakdown.slices)]
    if not sliced:
        return None
    # A table for each model and family would bury the weak ones.
    is_brief = len(sliced) > _MOST_RESULTS and not is_whole
    most = 0 if is_brief else _MOST_ROWS_OF_A_RUN if is_whole else _MOST_ROWS
    groups = [rows for result in sliced if (rows := _slice_rows(result, labels, most=most))]
    say = wording(result.scoring.answered_by for result in sliced)
    columns: list[Column | str] = ["Model", "Family", "Slice", *figures(say("Right")), CHART, "", "Given in its place"]
    is_sound = not any(_flaw(part) for result in sliced for part in result.breakdown.slices)
    return Section(
        "slices",
        "Where it fails",
        finding="No field, label or tag is weak." if is_sound else "",
        intro="A slice is weak when it lies below the threshold by more than chance, allowing for how many slices "
        "there are. A slice of a few cases can be bad without being marked.",
        tables=[table("Slices", columns, *groups)] if groups else [],
        notes=notes(
            *(f"{subject(result.about, labels)}: {said}" for result in sliced if (said := " ".join(_rest(result)))),
            say("A label in a list's row counts as right here even if another field of that row is wrong.")
            if any(items.misread and items.labels for result in sliced for items in result.breakdown.lists)
            else None,
            "The table counts every answer. The advice counts cases with the same prompt only once."
            if groups and any(result.history.copies or result.scoring.repetitions > 1 for result in sliced)
            else None,
            "Only the weak slices are listed. A run's own page has them all." if is_brief else None,
        ),
    )


def _flaw(part: Slice) -> str:
    if part.by == "label" and not part.correct and part.cases >= FEWEST_OF_A_LABEL:
        return "never right"
    if part.filled and not part.filled_correct and part.filled >= FEWEST_OF_A_LABEL:
        return "never found"
    return "weak" if part.weak else ""


def _rest(result: Result) -> Iterator[str]:
    weak, say = [part for part in result.breakdown.slices if part.weak], wording([result.scoring.answered_by])
    if rest := result.breakdown.without_weak:
        right = "right" if result.scoring.scored_by == "cases" else "wholly right"
        got = f"it got {rest.correct:,} of {rest.cases:,} {say(right)}"
        if rest.keeps_tags:
            others = some_of([slice_name(part) for part in weak if part.by != "tag"])
            yield f"A weak label accounts for each weak tag. Without {others}, {got}."
        else:
            yield f"Without {some_of(list(map(slice_name, weak)))}, {got}."
        if any(part.by == "label" for part in weak):
            yield "But nobody knows an item's true label beforehand."
    if remedy := result.decision.remedy:
        label = f"{remedy.field} = {remedy.label}" if remedy.field else remedy.label
        yield (
            f"If a person checks every answer that says {label}, the promise holds for the others: {remedy.wrong:,} of "
            f"those {remedy.cases:,} were {say('wrong')}."
        )


def _slice_rows(result: Result, labels: Mapping[str, str], *, most: int) -> list[list[Cell]]:
    ranked = sorted(result.breakdown.slices, key=lambda part: (not _flaw(part), _share_right(part)))
    shown = [part for place, part in enumerate(ranked[:_MOST_ROWS_OF_A_RUN]) if place < most or _flaw(part)]
    rows: list[list[Cell]] = [
        [
            *(("", "") if place else (run_link(result.about.run, labels[result.about.run]), result.about.family)),
            Text(slice_name(part), link=wrong_cases(result, part)),
            _right_text(part),
            Text(
                "",
                tone="bad" if _flaw(part) else "plain",
                marks=share_marks(100 * _share_right(part), result.scoring.threshold),
            ),
            Text(wording([result.scoring.answered_by])(_flaw(part)), tone="bad") if _flaw(part) else "",
            ", ".join(f"{name} ×{times:,}" for name, times in list((part.confused_with or {}).items())[:3]),
        ]
        for place, part in enumerate(shown)
    ]
    if rows and most and (left := ranked[len(shown) :]):
        least = _share_right(left[0])
        rows.append(["", "", f"{len(left):,} more", "100%" if least == 1 else f"{percent(least)} or more", "", "", ""])
    return rows


def _share_right(part: Slice) -> float:
    """A field that is mostly empty would look good in a model that never fills it."""
    share = part.correct / part.cases
    return min(share, (part.filled_correct or 0) / part.filled) if part.filled else share


def _right_text(part: Slice) -> str:
    right = f"{part.correct:,} of {part.cases:,}"
    return f"{right}; {part.filled_correct:,} of {part.filled:,} with a value" if part.filled else right


def wrong_cases(result: Result, part: Slice) -> Link | None:
    where = {"run": result.about.run, "family": result.about.family, "only": "wrong", "by": part.by, "name": part.name}
    return Link("case", where | ({"field": part.field} if part.field else {})) if part.correct < part.cases else None
