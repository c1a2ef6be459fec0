"""The sentences that open the delegation sheet: for each family, what a manager can do with it."""

from collections.abc import Iterator, Mapping, Sequence

from labbench.reports.results import Report, Result
from labbench.reports.slices import NO_ANSWER, OTHER_ANSWER, Slice
from labbench.views.document import Section, Text, fact, notes
from labbench.views.phrases import TONES, count, error_text, money_text, percent, score_text, slice_name

_RANKS = {"delegate": 0, "review": 1, "keep_with_a_person": 2, None: 3}
_MOST_NAMED = 3
_NO_LABEL = {NO_ANSWER: "with no answer", OTHER_ANSWER: "with an answer that is none of the labels"}


def answer_section(report: Report, labels: Mapping[str, str]) -> Section:
    families: dict[str, list[Result]] = {}
    for each in report.results:
        families.setdefault(each.family, []).append(each)
    said: dict[str, list[str]] = {}
    for each in report.results:
        for caveat in each.caveats:
            said.setdefault(caveat, []).append(each.family)
    dates = sorted({each.date for each in report.results if each.date})
    return Section(
        "answer",
        "The answer",
        answers=[
            fact(
                Text(
                    name,
                    [results[0].description] if results[0].description else [],
                    TONES.get(_best(results)[0].advice or "", "plain"),
                ),
                " ".join(_sentences(results, labels, report.currency)),
            )
            for name, results in families.items()
        ],
        notes=notes(
            *(f"{', '.join(dict.fromkeys(names))}: {caveat}" for caveat, names in said.items()),
            *(_reuse(each, labels) for each in report.results if each.reused),
            "Measured on " + " to ".join(dict.fromkeys(map(str, dates[:1] + dates[-1:]))) + "." if dates else None,
        ),
    )


def _best(results: Sequence[Result]) -> list[Result]:
    """Those with the best advice, and first the one that can do most without a person."""
    rank = min(_RANKS[each.advice] for each in results)
    found = [each for each in results if _RANKS[each.advice] == rank]
    return sorted(
        found, key=lambda each: (-(each.gate.automatic_share if each.gate and rank else 0), -(each.score or 0))
    )


def _sentences(results: Sequence[Result], labels: Mapping[str, str], currency: str | None) -> Iterator[str]:
    best, *others = _best(results)
    model = labels[best.run]
    if best.advice is None:
        why = best.no_advice_because or (
            "its run is incomplete" if best.verdict == "incomplete" else "it lacks a capability"
        )
        yield f"There is no advice for {model}: {why}."
        return
    found = f"scored {score_text(best.score)} where {best.threshold:g} is needed, with {error_text(best)}"
    if best.advice == "delegate":
        yield f"Let {model} do this alone. It {found}."
    elif best.advice == "review":
        yield f"Let {model} draft this, and have a person check. It {found}."
    else:
        subject = f"Even the best, {model}," if len(results) > 1 and not best.gate else model
        yield f"Do not hand this over{' as a whole' * bool(best.gate)}. {subject} {found}."
    if best.worst_error_rate is not None and best.advice != "keep_with_a_person":
        yield f"On other such cases, up to {percent(best.worst_error_rate, up=True)} could be wrong."
    if (gate := best.gate) and best.advice != "delegate":
        bound = f"with at most {percent(gate.error_bound, up=True)}"
        yield (
            f"It can work alone on the {percent(gate.automatic_share)} of items that it is surest of, {bound} of those "
            "wrong, and a person takes the rest."
            if gate.automatic_share < 1
            else f"Every item passes its gate, {bound} wrong."
        )
    if (
        (monthly := best.monthly)
        and monthly.way != "by_hand"
        and None not in (monthly.person_cost, monthly.manual_cost)
    ):
        cost = money_text(monthly.person_cost if monthly.cost is None else monthly.cost, currency)
        unknown = " plus the unknown cost of running the model" * (monthly.cost is None)
        yield f"A month would cost {cost}{unknown}, against {money_text(monthly.manual_cost, currency)} by hand."
        if errors := round(monthly.errors_let_through):
            yield f"About {count(errors, 'wrong answer')} a month would go unnoticed."
    yield from _weaknesses(best)
    if best.advice != "delegate" and (best.try_tuning or best.next_diagnostic):
        yield f"Other settings may do better: try {best.next_diagnostic or 'labbench tune'}."
    if others and best.advice != "keep_with_a_person":
        named = ", ".join(labels[each.run] for each in others[:_MOST_NAMED])
        yield f"The same advice holds for {named}{' and others' * (len(others) > _MOST_NAMED)}."
    unpaid = [each for each in results if each.advice and each.cost_basis != "tokens"]
    if best.cost_basis == "tokens" and unpaid and (own := _best(unpaid)[0]).advice != best.advice:
        yield f"Without paying for tokens, the best is {labels[own.run]}, which {_ability(own)}."


def _ability(result: Result) -> str:
    if result.gate:
        return f"can work alone on the {percent(result.gate.automatic_share)} of items that it is surest of"
    return "can draft for a person to check" if result.advice == "review" else "is not good enough"


def _weaknesses(result: Result) -> Iterator[str]:
    weak = sorted((each for each in result.slices if each.weak), key=lambda each: each.correct / each.cases)
    if not weak:
        return
    worst, leaking = weak[0], [each for each in weak if each.through_gate]
    if len(weak) > _MOST_NAMED and not result.without_weak:
        yield "It is weak throughout."
        return
    instead = next((name for name in worst.confused_with or () if name not in (NO_ANSWER, OTHER_ANSWER)), None)
    usual = next(iter(worst.confused_with or ()), None)
    mistake = f", most often {_NO_LABEL.get(usual, f'taken for {usual}')}" if usual else ""
    figures = f"{worst.correct:,} of {worst.cases:,} right{mistake}"
    yield f"It is weak on {slice_name(worst)} ({figures})" + (f", and on {_names(weak[1:])}." if weak[1:] else ".")
    if leaking:
        yield f"Even among its surest answers, it makes errors on {_names(leaking)}."
    if rest := result.without_weak:
        meets = 100 * rest.correct >= result.threshold * rest.cases
        safe = "enough to delegate" if rest.may_delegate else "enough with a person checking" if meets else "too few"
        # With partial credit or weights, the threshold is no share of cases.
        got = f"it got {rest.correct:,} of {rest.cases:,} " + (
            "wholly right" if result.no_interval_because else f"right, which is {safe}"
        )
        if rest.keeps_tags:
            others = _names([each for each in weak if each.by != "tag"])
            yield f"A weak label accounts for each weak tag. Without {others}, {got}."
        else:
            yield f"Without {'those' if weak[1:] else 'that'}, {got}."
        if rest.may_delegate and instead:
            yield f"Nobody sees the true label beforehand, so have a person check what the model calls {instead}."


def _names(slices: Sequence[Slice]) -> str:
    named = list(dict.fromkeys(map(slice_name, slices)))
    more = len(slices) - min(len(named), _MOST_NAMED)
    return ", ".join(named[:_MOST_NAMED]) + f" and {more:,} more" * (more > 0)


def _reuse(result: Result, labels: Mapping[str, str]) -> str:
    origins = ", ".join(f"{each.cases:,} from {each.run} of {each.date}" for each in result.reused_from)
    reused = f"the replies to {result.reused:,} of {count(result.cases * result.repetitions, 'case')} were reused"
    return f"{labels[result.run]}, {result.family}: {reused}{f' ({origins})' * bool(origins)}."
