"""The sheet's opening: for each family one line, and at most three sentences on what to do with it and why."""

from collections.abc import Iterator, Mapping, Sequence

from labbench.base.progress import describe_time
from labbench.reports.monthly import Monthly
from labbench.reports.results import merit
from labbench.views.document import Section, Text, fact, notes
from labbench.views.phrases import TONES, change_text, count, money_range, money_text, percent
from labbench.views.reasons import evidence_text, history_clauses, shortfall_text
from labbench.views.sheet_inputs import SheetReport, SheetResult

ITEMS = 1000
"""Without a volume, costs are given for so many."""


def answer_section(report: SheetReport, labels: Mapping[str, str]) -> Section:
    families, answers = ranked_by_family(report.results), []
    for name, (best, *_) in families.items():
        model, description = labels[best.about.run], best.description
        subject = Text(name, [description] if description else [], TONES.get(best.decision.advice or "", "plain"))
        answers.append(fact(subject, _line(best, model, report.currency), " ".join(answer_sentences(best, model))))
    caveats: dict[str, dict[str, None]] = {}
    for result in report.results:
        for caveat in result.caveats:
            caveats.setdefault(caveat, {})[result.about.family] = None
    own_results = report.private.results if report.private else []
    dates = sorted({result.about.date for result in own_results if result.about.date})
    return Section(
        "answer",
        "The answer",
        answers=answers,
        notes=notes(
            _total(report),
            *(f"{name}: {said}" for name, rivals in families.items() if (said := without_paying(rivals, labels))),
            *(f"{', '.join(names)}: {caveat}" for caveat, names in caveats.items()),
            *(reuse_text(result, labels) for result in report.results if result.history.reused),
            "Measured on " + " to ".join(dict.fromkeys(map(str, dates[:1] + dates[-1:]))) + "." if dates else None,
        ),
    )


def ranked_by_family(results: Sequence[SheetResult]) -> dict[str, list[SheetResult]]:
    """Give each family's results, from the best advice down."""
    families: dict[str, list[SheetResult]] = {result.about.family: [] for result in results}
    for result in sorted(results, key=_merit):
        families[result.about.family].append(result)
    return families


def _merit(result: SheetResult) -> tuple[int, float, float]:
    decision, shortfall = result.decision, result.decision.shortfall
    errors_now = shortfall.wrong / shortfall.cases if shortfall and shortfall.reason == "drifted" else 0
    return merit(decision.advice, decision.automatic_share, result.scoring.score, errors_now)


def _month(result: SheetResult) -> Monthly | None:
    return result.private.month.monthly if result.private else None


def _line(result: SheetResult, model: str, currency: str | None) -> str:
    if result.decision.advice is None:
        return f"no advice for {model}"
    share, cost = f"{model} does {percent(result.decision.automatic_share)} alone", _cost(result, currency)
    return f"{share}; {cost}" if cost else share


def _cost(result: SheetResult, currency: str | None) -> str | None:
    month = _month(result)
    if month and month.way == "by_hand" and month.manual_cost is not None:
        return f"a month by hand costs {money_text(month.manual_cost, currency)}"
    if month and month.person_cost is not None and month.manual_cost is not None:
        return (
            f"a month costs {money_range(month, currency)}, against {money_text(month.manual_cost, currency)} by hand"
        )
    return items_cost_text(result, currency)


def items_cost_text(result: SheetResult, currency: str | None) -> str | None:
    if (money := money_for_items(result)) is not None:
        return f"{ITEMS:,} items cost {money_text(money, currency)} in {result.costs.cost_basis}"
    if (seconds := seconds_for_items(result)) is not None:
        return f"{ITEMS:,} items take it {describe_time(seconds)}"
    return None


def money_for_items(result: SheetResult) -> float | None:
    per_correct, scoring = result.costs.cost_per_correct, result.scoring
    return None if per_correct is None else ITEMS * per_correct * (1 - scoring.wrong / scoring.asked)


def seconds_for_items(result: SheetResult) -> float | None:
    seconds = result.resources.wall_seconds
    return None if seconds is None else ITEMS * seconds / result.scoring.asked


def answer_sentences(result: SheetResult, model: str) -> Iterator[str]:
    """Say first what to do, and then why."""
    decision = result.decision
    losses = result.private.losses if result.private else None
    if decision.advice is None:
        omitted = result.private.scoring.omitted_because if result.private else "it lacks a capability"
        unscored = "its run is incomplete" if result.scoring.verdict == "incomplete" else omitted
        yield f"There is no advice for {model}: {decision.no_advice_because or unscored}."
        return
    yield _what_to_do(result, model)
    if decision.gate and decision.advice == "delegate":
        bound = percent(decision.gate.error_bound, up=True)
        proof = ", which shows"
        if (gate := decision.gate).cases != result.scoring.asked:
            proof = f"; the {gate.cases:,} cases that count as its proof, with {gate.wrong:,} wrong, show"
        shown = result.say(f"{proof} with 95% confidence that at most {bound} of such items are wrong.")
        yield evidence_text(result) + shown
    else:
        yield "; ".join(filter(None, [evidence_text(result), shortfall_text(result)])) + "."
    looks = f"these cases have had {decision.looks:,} looks (official runs), and each raises the proof that is needed"
    if history := "; ".join([*([looks] if decision.looks > 1 else []), *history_clauses(result)]):
        yield f"{history[0].upper()}{history[1:]}."
    elif decision.advice != "delegate" and losses and (losses.try_tuning or losses.next_diagnostic):
        change = change_text(losses.next_diagnostic) if losses.next_diagnostic else "tuning them"
        yield f"Other settings may do better: try {change}."


def _what_to_do(result: SheetResult, model: str) -> str:
    advice, gate = result.decision.advice, result.decision.gate
    if advice == "delegate":
        return f"Let {model} do this alone."
    if gate is None:
        return f"Let {model} draft this, and have a person check." if advice == "review" else "Do not hand this over."
    bound = percent(gate.error_bound, up=True)
    surest = result.say(f"the items that it is surest of, with at most {bound} of those wrong")
    if advice == "review":
        if (month := _month(result)) and not month.checks_the_rest:
            return f"Let {model} finish {surest}, and have a person do the rest, which costs less than checking it."
        return f"Let {model} finish {surest}, and have a person check the rest."
    return f"Do not hand this over as a whole: let {model} finish only {surest}."


def _total(report: SheetReport) -> str | None:
    total = report.private.monthly_total if report.private else None
    if not total or len(total.runs) < 2 or total.person_cost is None or total.manual_cost is None:
        return None
    cost, manual = money_range(total, report.currency), money_text(total.manual_cost, report.currency)
    return f"A month of {len(total.runs):,} tasks together costs {cost}, against {manual} by hand."


def without_paying(rivals: Sequence[SheetResult], labels: Mapping[str, str]) -> str | None:
    best = rivals[0]
    unpaid = next((rival for rival in rivals if rival.decision.advice and rival.costs.cost_basis != "tokens"), None)
    if unpaid is None or unpaid is best:
        return None
    if unpaid.decision.automatic_share:
        ability = f"does {percent(unpaid.decision.automatic_share)} alone"
    else:
        ability = "can draft for a person to check" if unpaid.decision.advice == "review" else "is not good enough"
    return f"Without paying for tokens, the best is {labels[unpaid.about.run]}, which {ability}."


def reuse_text(result: SheetResult, labels: Mapping[str, str]) -> str:
    history = result.history
    reused_from = result.private.history.reused_from if result.private else []
    origins = ", ".join(f"{origin.cases:,} from {origin.run} of {origin.date}" for origin in reused_from)
    reused = f"the replies to {history.reused:,} of {count(result.scoring.asked, 'case')} were reused"
    return f"{labels[result.about.run]}, {result.about.family}: {reused}{f' ({origins})' if origins else ''}."
