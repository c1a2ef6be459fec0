"""The part of the sheet that says how each run was made, how fast it was, and on which machine."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from labbench.reports.results import Report, Result
from labbench.reports.speeds import Speed
from labbench.runs.flags import FLAGS
from labbench.views.document import Cell, Section, Table, Text, figures, notes, run_link, table
from labbench.views.phrases import count, figure, span

_LIMITS = {"model": "the model", "memory": "memory", "cap": "a cap"}
_MOST_KIN = 5


def resource_notes(results: Sequence[Result]) -> list[Text]:
    by_run, by_weights = defaultdict(list), defaultdict[str, dict[str, None]](dict)
    for result in results:
        by_run[result.run].append(result)
        by_weights[result.weights_hash][result.run] = None
    lines = []
    for run, of_run in by_run.items():
        kin = [other for other in by_weights[of_run[0].weights_hash] if other != run]
        lines.append(Text(f"{run}: {'; '.join(_how_it_ran(of_run[0], kin))}."))
        lines += [Text(f"{run}: {FLAGS[flag]}", tone="warn") for flag in sorted({f for e in of_run for f in e.flags})]
        lines += [
            Text(f"{run}, {each.family}: {'; '.join(said)}.") for each in of_run if (said := [*_particulars(each)])
        ]
    return lines


def speed_tables(results: Sequence[Result], labels: Mapping[str, str]) -> list[Table]:
    def speed(found: Speed | None) -> Text:
        spread = [f"{found.slowest:,.1f} to {found.fastest:,.1f}"] if found else []
        return Text(figure(found.tokens_per_second if found else None, 1), spread)

    groups: list[list[list[Cell]]] = [
        [
            [
                *(labels[result.run], result.family, *map(figure, (each.depth, each.replies, each.prompt_tokens))),
                *map(speed, (each.reading, each.generation)),
                "-" if each.draft_acceptance is None else f"{each.draft_acceptance:.0%}",
            ]
            for each in result.speeds
        ]
        for result in results
        if result.speeds
    ]
    columns = figures("Depth", "Replies", "Prompt tokens", "Read tok/s", "Write tok/s", "Drafts accepted")
    return [table("Speed by depth", ["Model", "Family", *columns], *groups)] if groups else []


def hardware_section(report: Report) -> Section | None:
    """Only once machines can be compared."""
    if len({result.machine for result in report.results} - {None}) < 2:
        return None
    groups: dict[str, list[list[Cell]]] = {result.family: [] for result in report.results}
    for each in report.smallest_machines:
        model = run_link(each.run, each.model, [each.run])
        groups[each.family].append([each.family, each.machine, figure(each.memory_mib), model])
    rows = (found or [[family, "none of those measured", "-", ""]] for family, found in groups.items())
    return Section(
        "hardware",
        "The smallest measured machine that meets the criterion",
        tables=[table("Smallest machines", ["Family", "Machine", *figures("Memory MiB"), "Model"], *rows)],
        notes=notes(
            "For each model that meets it; a family's smallest comes first. Having no GPU counts as less than any GPU."
        ),
    )


def _how_it_ran(result: Result, kin: Sequence[str]) -> Iterator[str]:
    yield f"{result.model} on {result.machine or 'a remote endpoint'}"
    yield f"{result.sampling} sampling"
    if result.limited_by:
        yield f"context limited by {_LIMITS[result.limited_by]}"
    if kin:
        yield f"same weights as {', '.join(kin[:_MOST_KIN])}" + " and others" * (len(kin) > _MOST_KIN)
    if result.bound_mib:
        yield f"filled to {result.filled_tokens:,} tokens, which bounds it at {result.bound_mib:,.0f} MiB when full"
    elif result.filled_tokens and result.filled_tokens != result.context_tokens:
        yield f"proved filled to {result.filled_tokens:,} tokens, as deep as the edition goes"
    if result.cpu_expert_layers:
        yield f"the experts of {result.cpu_expert_layers} layers in host memory"


def _particulars(result: Result) -> Iterator[str]:
    if result.reasoning_observed:
        yield f"reasoned in {count(result.reasoning_observed, 'reply', 'replies')}"
    if result.draft_acceptance is not None:
        yield f"{result.draft_acceptance:.0%} of drafted tokens accepted"
    if result.speeds and result.speculation:
        yield "speculation: " + ", ".join(f"{key} = {value}" for key, value in result.speculation.items())
    if result.lengths:
        yield f"prompt tokens by the model's tokenizer: {span(each.model_tokens for each in result.lengths)}"
        yield f"by {result.yardstick}: {span(each.yardstick_tokens for each in result.lengths)}"
    if use := result.tool_use:
        calls = f"{count(use.tool_calls, 'tool call')} ({use.malformed_calls:,} malformed)"
        yield f"{count(use.turns, 'turn')}, {calls}, {use.tool_seconds:,.1f} s in tools"
        if use.restarted_cases:
            yield f"{count(use.restarted_cases, 'case')} restarted from a clean folder"
