"""What the sheet's tables share: the models' labels, and a row for each result."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from labbench.views.document import Cell, Column, Link, Mark, Table, Text, run_link, table
from labbench.views.sheet_inputs import About, SheetResult

CHART = Column(Text(""), "chart")


def model_labels(abouts: Iterable[About]) -> dict[str, str]:
    """Name each run's model. A name that several runs have comes with the machine, and if need be with the run."""
    runs, machines = {about.run: about for about in abouts}, defaultdict(set)
    for about in runs.values():
        machines[about.model].add(about.machine)

    def label(about: About) -> str:
        name = about.model
        if about.answered_as not in (None, about.model):
            name += f" (answered by {about.answered_as})"
        return f"{name} on {about.machine or 'a remote endpoint'}" if len(machines[about.model]) > 1 else name

    placed = {run: label(about) for run, about in runs.items()}
    times = Counter(placed.values())
    return {run: f"{name} ({run})" if times[name] > 1 else name for run, name in placed.items()}


def subject(about: About, labels: Mapping[str, str]) -> str:
    return f"{labels[about.run]}, {about.family}"


def share_marks(share: float, line: float) -> Sequence[Mark]:
    return [Mark("band", "track", 0, 100), Mark("band", "share", 0, share), Mark("line", "threshold", line)]


def result_table(
    name: str,
    edition: str,
    labels: Mapping[str, str],
    columns: Sequence[Column | str],
    results: Sequence[SheetResult],
    cells: Callable[[SheetResult], list[Cell]],
) -> Table:
    """Make a row for each result, and a group for each family."""
    groups = defaultdict(list)
    for result in results:
        run, family = result.about.run, result.about.family
        cases = Link("cases", {"edition": edition, "family": family})
        groups[family].append([run_link(run, labels[run]), Text(family, link=cases), *cells(result)])
    return table(name, ["Model", "Family", *columns], *groups.values())
