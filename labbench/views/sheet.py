"""The delegation sheet: what to do with each family, why, and what that costs. `sheet_opening.py` words its opening."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import groupby

from labbench.reports.results import Report, Result
from labbench.runs.flags import FLAGS
from labbench.views.document import (
    Action,
    Cell,
    Column,
    Document,
    Link,
    Mark,
    Section,
    Table,
    Text,
    fact,
    figures,
    notes,
    run_link,
    table,
)
from labbench.views.phrases import (
    amount_text,
    count,
    counts,
    error_text,
    figure,
    interval_text,
    percent,
    score_text,
    stage_lines,
    state,
    words,
)
from labbench.views.sheet_evidence import CHART, gates_section, monthly_section, slices_section
from labbench.views.sheet_opening import answer_section
from labbench.views.sheet_resources import hardware_section, resource_notes, speed_tables

_ACROSS = 5  # as many models as fit side by side on A4
_ADVICE = {
    "delegate": "Let the model work alone. It cleared the higher bar set for that, and even the worst error rate that "
    "its cases leave open meets the criterion.",
    "review": "Let the model draft, and have a person check. It meets the criterion, but errs too often, has a weak "
    "slice, or is not proven enough to work alone.",
    "keep_with_a_person": "Do not hand this over. The model does not meet the criterion.",
}
_UNSCORED = {"omitted": ("not tested", "lacks a capability"), "incomplete": ("no advice yet", "run is incomplete")}
_CAUSES = {
    "content": "wrong content",
    "format": "unreadable format",
    "output_budget": "ran out of output budget",
    "reasoning_budget": "ran out of reasoning budget",
    "context": "did not fit the context",
}
_GUIDE = {
    "Families and cases": "A family is one kind of task, and its cases are examples with known answers. A program "
    "judged each answer. The results hold for work that is like these cases.",
    "The advice": "A model meets the criterion when its score reaches the threshold. For “delegate”, the score must "
    "also reach the higher bar, and the whole interval must reach the threshold. No slice may be weak. "
    "Both bars were frozen with the edition.",
    "The interval": "The range in which the model's true rate of success plausibly lies (Wilson, 95%). Fewer cases "
    "make it wider. A family with partial credit, weights or repetitions has none, so “review” is its best advice.",
    "No ranking": "Models stand in the order in which they ran, and those with the same weights stand together, so "
    "that every setting that was tried is in view. A few points between two models may be chance.",
    "Repair": "Fixed rules tidy an answer's wrapping, such as a stray code fence, and never change a value. A program "
    "that uses the model without such tidying will get the score without repair.",
    "Dashes and tokens": "A dash means that a figure is unknown or does not apply. It never means zero. A token is a "
    "short word or a piece of one, and Wh are watt-hours.",
}
GUIDE = Section("reading", "How to read this", terms=[fact(*each) for each in _GUIDE.items()])


def sheet(report: Report, *, is_of_one_run: bool = False) -> Document:
    laid_out, labels = _Sheet(report), model_labels(report.results)
    sections: list[Section | None] = [Section("scores", "", "No results yet.")]
    if report.results:
        sections = [answer_section(report, labels), laid_out.decisions(), laid_out.scores()]
        sections += [slices_section(report, labels, is_whole=is_of_one_run), gates_section(report, labels)]
        sections += [monthly_section(report, labels)]
        sections += [laid_out.losses(), laid_out.costs()] if laid_out.scored else []
        sections += [laid_out.resources(), hardware_section(report)]
    voided = [run_link(each.run, f"{each.run} ({each.model}) is void. {each.reason}") for each in report.voided]
    sections += [Section("void", "Void runs", notes=voided)] if voided else []
    title = f"Edition {report.edition}" + (f", amendment {report.amendment}" if report.amendment else "")
    return Document(title, list(filter(None, sections)))


def summary(report: Report) -> Document:
    """What `run` prints: the answer, and one table."""
    labels = model_labels(report.results)
    rows: list[list[Cell]] = [
        [
            *(labels[each.run], each.family, each.run, state(each.verdict), _score(each), interval_text(each.interval)),
            words(each.advice or "-"),
            counts(each.outcomes | {"not asked": each.not_asked}) if each.verdict != "omitted" else "",
            *(figure(each.context_tokens), figure(each.generation_tokens_per_second, 1)),
        ]
        for each in report.results
    ]
    columns: list[Column | str] = [
        "Model",
        "Family",
        "Run",
        "Verdict",
        *figures("Score", "95% interval"),
        "Advice",
        "Outcomes",
    ]
    flagged = dict.fromkeys((each.run, flag) for each in report.results for flag in each.flags)
    said = [Text(f"{run}: {FLAGS[flag]}", tone="warn") for run, flag in flagged]
    said += [
        Text(f"{labels[e.run]}, {e.family}: {count(e.near_misses, 'near miss', 'near misses')}.")
        for e in report.results
        if e.near_misses
    ]
    more = f"The evidence: labbench report {report.edition}. The cases: labbench show {report.results[0].run}"
    # A pass of speed families alone was made for their speeds.
    speeds = speed_tables(report.results, labels) if all(each.speeds for each in report.results) else []
    tables = speeds or [table("Scores", [*columns, *figures("Context", "Write tok/s")], rows)]
    scores = Section("scores", "", tables=tables, notes=notes(*said, more))
    return Document(sheet(report).title, [replace(answer_section(report, labels), heading=""), scores])


def model_labels(results: Iterable[Result]) -> dict[str, str]:
    """By run. A name that several runs have comes with the machine, and if need be with the run."""
    runs, machines = {result.run: result for result in results}, defaultdict(set)
    for each in runs.values():
        machines[each.model].add(each.machine)
    placed = {
        run: each.model + f" on {each.machine or 'a remote endpoint'}" * (len(machines[each.model]) > 1)
        for run, each in runs.items()
    }
    times = Counter(placed.values())
    return {run: label + f" ({run})" * (times[label] > 1) for run, label in placed.items()}


class _Sheet:
    def __init__(self, report: Report) -> None:
        self._report = report
        self._labels = model_labels(report.results)
        self.scored = [result for result in report.results if result.score is not None]

    def decisions(self) -> Section:
        results = self._report.results
        by_place = {(each.run, each.family): each for each in results}
        families = {each.family: each for each in results}
        firsts = list({each.run: each for each in results}.values())
        sharing = Counter(each.weights_hash for each in firsts)
        numbers = {weights: n for n, weights in enumerate((w for w in sharing if sharing[w] > 1), 1)}

        def column(first: Result) -> Column:
            kin = (
                [f"same weights{f' ({numbers[first.weights_hash]})' * (len(numbers) > 1)}"]
                if first.weights_hash in numbers
                else []
            )
            return Column(run_link(first.run, self._labels[first.run], kin))

        tables = [
            table(
                "Advice",
                ["Family", *map(column, shown)],
                (
                    [Text(name, [_size(first)]), *(_decision(by_place[each.run, name]) for each in shown)]
                    for name, first in families.items()
                ),
            )
            for shown in _across_pages(firsts)
        ]
        is_unsure = any(each.spans_threshold for each in results)
        return Section(
            "decisions",
            "What to do with each kind of task",
            terms=[fact(state(name), meaning) for name, meaning in _ADVICE.items()],
            tables=tables,
            notes=notes(
                "† Too few cases to be sure of the advice: other cases could give the opposite verdict." * is_unsure,
            ),
        )

    def scores(self) -> Section:
        def cells(result: Result) -> list[Cell]:
            outcomes = counts(result.outcomes | {"not asked": result.not_asked})
            near = [count(result.near_misses, "near miss", "near misses")] if result.near_misses else []
            return [
                state(result.verdict),
                Text(_score(result), link=_lost_cases(result)),
                "lacks a needed capability" if result.verdict == "omitted" else Text(outcomes, near),
                Text("", tone=state(result.advice or "").tone, marks=_score_marks(result)),
                interval_text(result.interval),
            ]

        columns: list[Column | str] = ["Verdict", *figures("Score"), "Outcomes", CHART, *figures("95% interval")]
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
            tables=[self._table("Scores", columns, self._report.results, cells)],
            notes=[
                Text(f"{self._labels[each.run]}, {each.family}: {'; '.join(said)}.")
                for each in self.scored
                if (said := [*_doubts(each), *stage_lines(each)])
            ],
        )

    def losses(self) -> Section:
        first = min((each for each in self.scored if each.next_diagnostic), key=lambda e: e.score or 0, default=None)
        may_tune = any(each.try_tuning for each in self.scored)

        def cells(result: Result) -> list[Cell]:
            repair = [
                f"{result.rescues} rescued" * bool(result.rescues),
                f"{result.regressions} spoiled" * bool(result.regressions),
            ]
            return [
                Text("", marks=_loss_marks(result)),
                counts(dict(result.lost or ())) or "nothing",
                Text(score_text(result.score_without_repair), list(filter(None, repair))),
                *([_next_step(result)] if first or may_tune else []),
            ]

        columns: list[Column | str] = [
            CHART,
            "Lost to",
            *figures("Score without repair"),
            *["Try next"] * bool(first or may_tune),
        ]
        change = f"{first.run} --family {first.family} --set {first.next_diagnostic}" if first else ""
        return Section(
            "losses",
            "Where the lost cases went",
            intro="The full bar is all of a family's cases. Losses other than wrong content can often be fixed by a "
            "setting. “Rescued” cases were right only after repair.",
            legend=[Text(meaning, marks=[Mark("band", cause, 0, 100)]) for cause, meaning in _CAUSES.items()],
            tables=[self._table("Losses", columns, self.scored, cells)],
            notes=notes(change and f"To try one: labbench diagnose {change}", self._how_to_tune() * may_tune),
        )

    def _how_to_tune(self) -> str:
        has_practice = any(each.practice_cases for each in self.scored)
        cases = f"--edition {self._report.edition}" if has_practice else "--family PATH --practice 0.3"
        return f"To find better settings: labbench tune MODEL {cases} --out best.toml"

    def costs(self) -> Section:
        price, currency = self._report.electricity_price, self._report.currency
        tariff = "for which no price is set" if price is None else f"at {price:g} {currency or ''}".strip() + " per kWh"

        def cells(result: Result) -> list[Cell]:
            cost = result.cost_per_correct
            return [
                *map(amount_text, (result.seconds_per_correct, result.wh_per_correct)),
                Text(amount_text(cost), [f"paid for {result.cost_basis}"] if result.cost_basis else []),
                amount_text(cost and 1000 * cost),
            ]

        columns = figures("Seconds", "Wh", f"Cost, {currency}" if currency else "Cost", "For 1,000")
        return Section(
            "costs",
            "What one correct task costs",
            intro="Failed tasks are paid for too, so their cost is included. A paid model's cost is its token price. "
            f"A local model's is its device's electricity, {tariff}. Neither includes buying hardware, or a person's "
            "review.",
            tables=[self._table("Costs", columns, self.scored, cells)],
        )

    def resources(self) -> Section:
        def cells(result: Result) -> list[Cell]:
            return [
                figure(result.context_tokens),
                figure(result.prompt_tokens_per_second, 1),
                figure(result.generation_tokens_per_second, 1),
                figure(result.peak_memory_mib) + (f" / {result.budget_mib:,}" if result.budget_mib else ""),
                Text(", ".join(map(words, result.flags)), tone="warn" if result.flags else None),
            ]

        results = self._report.results
        columns: list[Column | str] = [*figures("Context", "Read tok/s", "Write tok/s", "Peak MiB / budget"), ""]
        return Section(
            "resources",
            "Context, memory and speed",
            intro="Context is how many tokens the model can hold at once.",
            tables=[self._table("Resources", columns, results, cells), *speed_tables(results, self._labels)],
            notes=resource_notes(results),
        )

    def _table(
        self,
        name: str,
        columns: Sequence[Column | str],
        results: Sequence[Result],
        cells: Callable[[Result], list[Cell]],
    ) -> Table:
        """A row for each result, and a group for each family."""
        groups = defaultdict(list)
        for each in results:
            cases = Link("cases", {"edition": self._report.edition, "family": each.family})
            groups[each.family].append(
                [run_link(each.run, self._labels[each.run]), Text(each.family, link=cases), *cells(each)]
            )
        return table(name, ["Model", "Family", *columns], *groups.values())


def _across_pages(runs: Sequence[Result]) -> list[list[Result]]:
    """Runs that share weights are parted only if they are too many for one table."""
    tables: list[list[Result]] = []
    for _, sharing in groupby(runs, lambda each: each.weights_hash):
        group = list(sharing)
        for start in range(0, len(group), _ACROSS):
            piece = group[start : start + _ACROSS]
            if not tables or len(tables[-1]) + len(piece) > _ACROSS:
                tables.append([])
            tables[-1] += piece
    return tables


def _score(result: Result) -> str:
    return "-" if result.score is None else f"{score_text(result.score)} / {result.threshold:g}"


def _lost_cases(result: Result) -> Link | None:
    has_lost = result.score is not None and result.outcomes["correct"] < result.cases * result.repetitions
    return Link("case", {"run": result.run, "family": result.family, "only": "wrong"}) if has_lost else None


def _size(result: Result) -> str:
    return count(result.cases, "case") + f", repeated {result.repetitions} times" * (result.repetitions > 1)


def _decision(result: Result) -> Text:
    if result.no_advice_because:
        return Text("no advice", [result.no_advice_because], "plain")
    if result.advice is None:
        text, why = _UNSCORED[result.verdict]
        return Text(text, [why], "plain")
    cause = (
        "broke the task's rules"
        if result.verdict == "invalid"
        else "some work earned nothing" * bool(result.zero_cases)
    )
    worst = result.worst_error_rate if result.advice != "keep_with_a_person" else None
    said = [
        f"{error_text(result)}{' †' * bool(result.spans_threshold)}",
        f"could be {percent(worst, up=True)}" if worst else "",
        count(weak, "weak slice") if (weak := sum(each.weak for each in result.slices)) else "",
    ]
    return state(result.advice, *filter(None, [*said, cause]))


def _doubts(result: Result) -> list[str]:
    """Why the verdict or the advice is less sure than it looks."""
    if result.no_interval_because:
        return [f"no interval is valid, since {result.no_interval_because}, so the advice cannot be to delegate"]
    if not result.spans_threshold:
        return []
    if result.cases_to_settle is None:
        return ["the interval spans the threshold, and no number of cases would settle a score that equals it"]
    return [
        f"the interval spans the threshold, and at this score about {result.cases_to_settle:,} cases would settle it"
    ]


def _next_step(result: Result) -> Text:
    if (change := result.next_diagnostic) is None:
        return Text("tune", link=Link("tune", {"run": result.run})) if result.try_tuning else Text("-")
    label = f"Queue the diagnostic {change} for {result.family} of {result.run}"
    return Text(
        change, action=Action(label, "/diagnostics", {"run": result.run, "set": change, "families": [result.family]})
    )


def _score_marks(result: Result) -> list[Mark]:
    if result.score is None:
        return []
    band = [Mark("band", "range", result.interval.low, result.interval.high)] if result.interval else []
    bars = [Mark("line", "delegate-at", result.delegate_at), Mark("line", "threshold", result.threshold)]
    return [Mark("band", "track", 0, 100), *band, *bars, Mark("dot", "point", result.score)]


def _loss_marks(result: Result) -> list[Mark]:
    marks, lost, start = [Mark("band", "track", 0, 100)], dict(result.lost or ()), 0.0
    for cause in filter(lost.get, _CAUSES):
        marks.append(
            Mark("band", cause, start, start := start + 100 * lost[cause] / (result.cases * result.repetitions))
        )
    return marks
