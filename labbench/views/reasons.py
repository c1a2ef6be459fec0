"""Why a result got its advice, in words. Errors are always a count and a percentage.

In a publication the names of labels and fields are withheld, so each sentence must read well without them.
"""

from collections.abc import Iterator

from labbench.reports.evidence import NO_ANSWER, NULL_LABEL, OTHER_ANSWER
from labbench.views.drift import changes_clause
from labbench.views.phrases import count, error_percent, group_name, list_name, percent, score_text
from labbench.views.sheet_inputs import SheetResult, Shortfall

_CAUSES = {
    "format": "had no readable answer",
    "output_budget": "ran out of output budget",
    "reasoning_budget": "ran out of reasoning budget",
    "context": "did not fit the context",
}
_NO_LABEL = {NO_ANSWER: "with no answer", OTHER_ANSWER: "with an answer that is none of the labels"}


def evidence_text(result: SheetResult) -> str:
    scoring = result.scoring
    said = f"It scored {score_text(scoring.score)}"
    if result.scored_by != "cases":
        said += " by its fields" if result.scored_by == "fields" else " by its points"
    if result.answered_by:
        said += f" for agreement with {result.answered_by}"
    if scoring.score is not None and scoring.score < scoring.threshold:
        said += f" where {scoring.threshold:g} is needed"
    unit = "cases" if scoring.repetitions == 1 else "answers"
    said += f", with {_share(scoring.wrong, scoring.asked, result.say(f'{unit} wrong'))}"
    if lists := [items for items in result.lists if items.found < items.expected]:
        worst = min(lists, key=lambda items: items.found / items.expected)
        lost = f"{_items_of(list_name(worst))} {'missed or misread' if worst.misread else 'missed'}"
        said += f" and {_share(worst.expected - worst.found, worst.expected, lost)}"
    return said


def shortfall_text(result: SheetResult) -> str:
    """Give the main reason why the task is not delegated, as a clause."""
    shortfall, scoring = result.decision.shortfall, result.scoring
    field = result.private.breakdown.worst_field if result.private else None
    if shortfall is None:
        return ""
    is_within_bound = 100 * scoring.wrong <= (100 - scoring.delegate_at) * scoring.asked
    if shortfall.reason in ("promise_broken", "drifted") or is_within_bound:
        return _reason(result, shortfall)
    cause, lost = max(dict(result.losses.lost or ()).items(), key=lambda pair: pair[1])
    in_field = f"the field that lost most is {field.field} ({count(field.cases, 'case')})" if field else ""
    if cause != "content":
        said = f"the largest cause is that {lost:,} {_CAUSES[cause]}"
    elif shortfall.reason == "weak_slice" and shortfall.by == "field" and in_field:
        said = ""
    else:
        said = _reason(result, shortfall)
    return ", and ".join(filter(None, [said, in_field]))


def history_clauses(result: SheetResult) -> Iterator[str]:
    history, decision = result.history, result.decision
    if history.removed_cases and not (decision.shortfall and decision.shortfall.reason == "removed_cases"):
        yield f"{_removed(history.removed_cases, history.removed_lost)}, and the advice allows for that"
    if history.score_before_amendments is not None:
        yield f"before its answer key was amended it scored {score_text(history.score_before_amendments)}"
    if history.rekeyed:
        replies = count(history.rekeyed, "reused reply", "reused replies")
        yield result.say(f"{replies} counted as wrong under an earlier key")
    if history.tuned_cases:
        yield f"its proof leaves out the {count(history.tuned_cases, 'case')} that it was tuned on"
    if history.self_drafted_cases:
        yield f"its proof leaves out the {count(history.self_drafted_cases, 'case')} whose answer it drafted"


def _reason(result: SheetResult, shortfall: Shortfall) -> str:
    scoring, cases, wrong = result.scoring, shortfall.cases, shortfall.wrong
    name, field = _names(result)
    lost = result.say("wrong")
    # The table of slices counts every answer, and the proof each prompt once.
    unit = "distinct cases" if result.history.copies else "cases"
    of_them = f"{unit} {lost}" if result.history.copies else lost
    bound, leeway = (percent(1 - bar / 100, up=True) for bar in (scoring.delegate_at, scoring.threshold))
    match shortfall.reason:
        case "no_better_than_commonest":
            return "that is no better than always giving the commonest answer" + _named(name)
        case "one_answer":
            return f"all the cases in its proof expect one answer{_named(name)}, so always giving that would do"
        case "never_right":
            others = f", as it is on {count(shortfall.others, 'more label')}" if shortfall.others else ""
            return f"it is {lost} in all {cases:,} {unit} of {_group(result, shortfall)}{_mistake(result)}{others}"
        case "missed_items":
            return f"at most {bound} of the items may be missed"
        case "extra_items":
            extra = _share(wrong, cases, f"{_items_of(field)} that it gives are extra")
            return f"{extra}, and at most {leeway} may be"
        case "rare_answers":
            usual = f"the commonest {field or 'answer'}{_named(name)}"
            return f"where a case does not expect {usual}, it gets {_share(wrong, cases, of_them)}"
        case "weak_slice":
            others = f", and on {count(shortfall.others, 'more slice')}" if shortfall.others else ""
            errors = _share(wrong, cases, of_them) + _mistake(result)
            return f"it is weak on {_group(result, shortfall)}, with {errors}{others}"
        case "too_many_errors":
            is_in_view = 100 * scoring.wrong > (100 - scoring.delegate_at) * scoring.asked
            counted = "" if is_in_view else f", and of the cases in its proof {wrong:,} of {cases:,} are"
            return f"to work alone, at most {bound} may be {lost}{counted}"
        case "removed_cases":
            return f"{_removed(cases, wrong)}, and those still count{_to_prove(result)}"
        case "too_few_cases":
            few = "the cases are" if cases == scoring.asked else f"only {cases:,} count as evidence, which is"
            # Beside a gate, which has the same bound, it must be plain that this is about the whole task.
            share = f"{bound} of all items" if result.decision.gate else bound
            return f"{few} too few to show that at most {share} are {lost}{_missed_too(result)}{_to_prove(result)}"
        case "no_promise":
            return f"nothing can be promised, since {shortfall.because}"
        case "promise_broken":
            since = f"the {count(cases, 'case')} from after the alarm, with {wrong:,} {lost}, cannot earn it back"
            broken = "an audit in real use found the promise broken"
            return f"{broken}, and {since if cases else 'only newer cases can earn it back'}{_to_prove(result)}"
        case "drifted":
            withdrawn = result.private.decision.withdrawn if result.private else None
            when = f"on {withdrawn.date}" if withdrawn else "later"
            again = f"when asked again {when}, it had {_share(wrong, cases, lost)}"
            changes = f": {changes_clause(withdrawn)}" if withdrawn else ""
            return f"the advice is lowered until a later repeat earns it back, since {again}{changes}"
        case "below_threshold":
            return "it does not meet the criterion"


def _to_prove(result: SheetResult) -> str:
    decision = result.decision
    if decision.cases_to_prove is None:
        return ""
    alike = "like them" if decision.cases_to_prove_if == "same_error_rate" else result.say("without an error")
    return f": about {decision.cases_to_prove:,} more cases {alike} would prove it"


def _missed_too(result: SheetResult) -> str:
    return ", and as few items missed" if result.lists else ""


def _removed(cases: int, lost: int) -> str:
    return f"{count(cases, 'case')} {'was' if cases == 1 else 'were'} removed after a run that lost {lost:,} of them"


def _share(part: int, whole: int, what: str) -> str:
    return f"{part:,} of {whole:,} {what} ({error_percent(part, whole)})"


def _items_of(field: str | None) -> str:
    return f"items of {field}" if field else "list items"


def _names(result: SheetResult) -> tuple[str | None, str | None]:
    """Give the name of the label or slice that the shortfall is about, and that of its field."""
    shortfall = result.private.decision.shortfall if result.private else None
    return (shortfall.name, shortfall.field) if shortfall else (None, None)


def _named(name: str | None) -> str:
    if not name:
        return ""
    return f" ({'null' if name == NULL_LABEL else name})"


def _group(result: SheetResult, shortfall: Shortfall) -> str:
    return group_name(shortfall.by or "label", *_names(result))


def _mistake(result: SheetResult) -> str:
    for label in result.private.breakdown.slices if result.private else ():
        if label.by == "label" and (label.name, label.field) == _names(result) and label.confused_with:
            usual = next(iter(label.confused_with))
            return f", most often {_NO_LABEL.get(usual, f'taken for {usual}')}"
    return ""
