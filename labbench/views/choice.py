"""Put a choice into words: what fits in its time, and how the race went."""

from labbench.base.progress import describe_time
from labbench.base.text import amount_text
from labbench.reports.choices import CandidateRecord, Choice
from labbench.views.agreement import wording
from labbench.views.document import Cell, Section, Text, figures, notes, run_link, table
from labbench.views.phrases import count, figure

_STAGES = {
    "waiting": "waiting",
    "racing": "racing now",
    "raced": "raced",
    "tuned": "raced and tuned",
    "finalist": "official pass",
    "left_out": "not tried",
}


def plan_text(choice: Choice) -> str:
    racing = [candidate.model for candidate in choice.candidates if candidate.stage != "left_out"]
    said = (
        f"Racing {', '.join(racing)}, in this order, on up to {choice.race_cases:,} of the "
        f"{count(choice.practice_cases, 'practice case')} each. The chosen one's official pass then takes "
        f"{count(choice.scored_requests, 'request')}."
    )
    if not (choice.hours and choice.slowest_seconds_per_case):
        return said
    budget = 3600 * choice.hours
    for_all = budget / (len(racing) * choice.race_cases + choice.scored_requests)
    return (
        f"{said} In {describe_time(budget)}, all of that fits at {amount_text(for_all)} s a case. A slower model is "
        f"asked fewer practice cases, and one that takes over {amount_text(choice.slowest_seconds_per_case)} s is "
        "dropped, since its official pass would not fit."
    )


def candidate_text(choice: Choice, candidate: CandidateRecord) -> str:
    """Say where a candidate stands after one of its heats."""
    right = f"{candidate.correct:,} of {count(candidate.cases, 'practice case')} {wording(choice.answered_by)('right')}"
    if not candidate.cases:
        return f"{candidate.model}: {candidate.dropped or 'no answer yet.'}"
    return f"{candidate.model}: {right}{_with(candidate)}. {candidate.dropped or 'It stays in the running.'}"


def choice_section(choice: Choice) -> Section:
    rows: list[list[Cell]] = [
        [
            run_link(candidate.trials[0], candidate.model) if candidate.trials else candidate.model,
            _STAGES[candidate.stage],
            *(figure(number if candidate.trials else None) for number in (candidate.cases, candidate.correct)),
            amount_text(candidate.seconds if candidate.trials else None),
            _outcome(choice, candidate),
        ]
        for candidate in choice.candidates
    ]
    counts = figures("Cases", wording(choice.answered_by)("Correct"), "Seconds")
    return Section(
        "choice",
        f"The race on the practice cases of {choice.edition}",
        finding=_finding(choice),
        tables=[table("Candidates", ["Candidate", "How far", *counts, "Outcome"], rows)],
        notes=notes(
            "The candidates stand in the order of their turns. A race gives no verdict and no rank: it stops early, "
            "and it flatters the winner. Only an official pass gives a score."
        ),
    )


def _finding(choice: Choice) -> str:
    finalists = [candidate for candidate in choice.candidates if candidate.stage == "finalist"]
    chosen = next((candidate for candidate in finalists if candidate.model == choice.chosen), None)
    said = [f"Chosen: {chosen.model}{_with(chosen)}."] if chosen else []
    if choice.state == "done":
        requests = sum(candidate.requests for candidate in choice.candidates) + len(finalists) * choice.scored_requests
        said.append(f"It all took {count(requests, 'request')} and {describe_time(choice.seconds)}.")
    elif all(candidate.dropped for candidate in choice.candidates):
        said.append("No model is chosen, since every candidate was dropped.")
    elif choice.state == "running":
        said.append("It is under way.")
    elif chosen:
        said.append(
            "An official pass is unfinished or void, and gives no score. Ask for the choice again to resume it."
        )
    else:
        said.append("It has stopped before its end.")
    return " ".join(said)


def _outcome(choice: Choice, candidate: CandidateRecord) -> Text:
    if candidate.stage != "finalist":
        return Text(candidate.dropped or "")
    return Text("Chosen." if candidate.model == choice.chosen else "A finalist too.", tone="good")


def _with(candidate: CandidateRecord) -> str:
    changes = []
    for key in candidate.changed:
        value = candidate.settings.get(key)
        if isinstance(value, dict) and key == "examples":
            value = sum(map(len, value.values()))
        changes.append(f"no {key}" if value is None else f"{key}={str(value).lower()}")
    return f", with {', '.join(changes)}" if changes else ""
