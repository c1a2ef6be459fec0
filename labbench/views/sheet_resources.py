"""The part of the sheet that says what each run cost, how it was made and how fast, and on which machine."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from labbench.base.text import amount_text
from labbench.reports.results import Report
from labbench.reports.speeds import Series
from labbench.runs.flags import FLAGS
from labbench.views.document import Cell, Column, Section, Table, Text, figures, notes, run_link, table
from labbench.views.phrases import count, figure, span, words
from labbench.views.sheet_inputs import SheetReport, SheetResult, Speed
from labbench.views.sheet_tables import result_table

_LIMITS = {"model": "the model", "memory": "memory", "cap": "a cap"}
_MOST_KIN = 5


def costs_section(report: SheetReport, scored: Sequence[SheetResult], labels: Mapping[str, str]) -> Section:
    price, currency = report.electricity_price, report.currency
    tariff = "for which no price is set" if price is None else f"at {price:g} {currency or ''}".strip() + " per kWh"

    def cells(result: SheetResult) -> list[Cell]:
        costs, money = result.costs, result.costs.cost_per_correct
        return [
            *map(amount_text, (costs.seconds_per_correct, costs.wh_per_correct)),
            Text(amount_text(money), [f"paid for {costs.cost_basis}"] if costs.cost_basis else []),
            amount_text(money and 1000 * money),
        ]

    columns = figures("Seconds", "Wh", f"Cost, {currency}" if currency else "Cost", "For 1,000")
    return Section(
        "costs",
        report.say("What one correct task costs"),
        intro="Failed tasks are paid for too, so their cost is included. A paid model's cost is its token price. "
        f"A local model's is its device's electricity, {tariff}. Neither includes buying hardware, or a person's "
        "review.",
        tables=[result_table("Costs", report.edition, labels, columns, scored, cells)],
    )


def resources_section(report: SheetReport, labels: Mapping[str, str]) -> Section:
    def cells(result: SheetResult) -> list[Cell]:
        used = result.resources
        return [
            figure(used.context_tokens),
            figure(used.prompt_tokens_per_second, 1),
            figure(used.generation_tokens_per_second, 1),
            figure(used.peak_memory_mib) + (f" / {used.budget_mib:,}" if used.budget_mib else ""),
            Text(", ".join(map(words, used.flags)), tone="warn" if used.flags else None),
        ]

    results = report.results
    columns: list[Column | str] = [*figures("Context", "Read tok/s", "Write tok/s", "Peak MiB / budget"), ""]
    return Section(
        "resources",
        "Context, memory and speed",
        intro="Context is how many tokens the model can hold at once.",
        tables=[
            result_table("Resources", report.edition, labels, columns, results, cells),
            *speed_tables(results, labels),
        ],
        notes=_resource_notes(results),
    )


def _resource_notes(results: Sequence[SheetResult]) -> list[Text]:
    by_run, by_weights = defaultdict(list), defaultdict[str | int, dict[str, None]](dict)
    for result in results:
        by_run[result.about.run].append(result)
        by_weights[result.weights][result.about.run] = None
    lines = []
    for run, of_run in by_run.items():
        kin = [other for other in by_weights[of_run[0].weights] if other != run]
        lines.append(Text(f"{run}: {'; '.join(_how_it_ran(of_run[0], kin))}."))
        flags = sorted({flag for result in of_run for flag in result.resources.flags})
        lines += [Text(f"{run}: {FLAGS[flag]}", tone="warn") for flag in flags]
        for result in of_run:
            if said := "; ".join(_particulars(result)):
                lines.append(Text(f"{run}, {result.about.family}: {said}."))
    return lines


def speed_tables(results: Sequence[SheetResult], labels: Mapping[str, str]) -> list[Table]:
    def speed(measured: Speed | None) -> Text:
        spread = [f"{measured.slowest:,.1f} to {measured.fastest:,.1f}"] if measured else []
        return Text(figure(measured.tokens_per_second if measured else None, 1), spread)

    groups: list[list[list[Cell]]] = [
        [
            [
                *(
                    labels[result.about.run],
                    result.about.family,
                    *map(figure, (depth.depth, depth.replies, depth.prompt_tokens)),
                ),
                *map(speed, (depth.reading, depth.generation)),
                "-" if depth.draft_acceptance is None else f"{depth.draft_acceptance:.0%}",
            ]
            for depth in result.speeds
        ]
        for result in results
        if result.speeds
    ]
    columns = figures("Depth", "Replies", "Prompt tokens", "Read tok/s", "Write tok/s", "Drafts accepted")
    return [table("Speed by depth", ["Model", "Family", *columns], *groups)] if groups else []


def hardware_section(report: Report) -> Section | None:
    """Return None unless there are machines to compare."""
    if len({result.about.machine for result in report.results} - {None}) < 2:
        return None
    groups: dict[str, list[list[Cell]]] = {result.about.family: [] for result in report.results}
    for smallest in report.smallest_machines:
        model = run_link(smallest.run, smallest.model, [smallest.run])
        groups[smallest.family].append([smallest.family, smallest.machine, figure(smallest.memory_mib), model])
    rows = (group or [[family, "none of those measured", "-", ""]] for family, group in groups.items())
    return Section(
        "hardware",
        "The smallest measured machine that meets the criterion",
        tables=[table("Smallest machines", ["Family", "Machine", *figures("Memory MiB"), "Model"], *rows)],
        notes=notes(
            "For each model that meets it; a family's smallest comes first. Having no GPU counts as less than any GPU."
        ),
    )


def _how_it_ran(result: SheetResult, kin: Sequence[str]) -> Iterator[str]:
    yield f"{result.about.model} on {result.about.machine or 'a remote endpoint'}"
    yield f"{result.resources.sampling} sampling"
    if result.resources.limited_by:
        yield f"context limited by {_LIMITS[result.resources.limited_by]}"
    if kin:
        yield f"same weights as {', '.join(kin[:_MOST_KIN])}" + (" and others" if len(kin) > _MOST_KIN else "")
    used = result.resources
    if used.bound_mib:
        yield f"filled to {used.filled_tokens:,} tokens, which bounds it at {used.bound_mib:,.0f} MiB when full"
    elif used.filled_tokens and used.filled_tokens != used.context_tokens:
        yield f"proved filled to {used.filled_tokens:,} tokens, as deep as the edition goes"
    if used.cpu_expert_layers:
        yield f"the experts of {used.cpu_expert_layers} layers in host memory"


def _particulars(result: SheetResult) -> Iterator[str]:
    if result.resources.reasoning_observed:
        yield f"reasoned in {count(result.resources.reasoning_observed, 'reply', 'replies')}"
    if result.resources.draft_acceptance is not None:
        yield f"{result.resources.draft_acceptance:.0%} of drafted tokens accepted"
    if result.private:
        yield from _of_series(result.private.series)
    if use := result.resources.tool_use:
        calls = f"{count(use.tool_calls, 'tool call')} ({use.malformed_calls:,} malformed)"
        yield f"{count(use.turns, 'turn')}, {calls}, {use.tool_seconds:,.1f} s in tools"
        if use.restarted_cases:
            yield f"{count(use.restarted_cases, 'case')} restarted from a clean folder"


def _of_series(series: Series) -> Iterator[str]:
    if series.speeds and series.speculation:
        yield "speculation: " + ", ".join(f"{key} = {value}" for key, value in series.speculation.items())
    if series.lengths:
        yield f"prompt tokens by the model's tokenizer: {span(length.model_tokens for length in series.lengths)}"
        yield f"by {series.yardstick}: {span(length.yardstick_tokens for length in series.lengths)}"
