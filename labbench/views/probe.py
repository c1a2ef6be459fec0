"""Put what a probe found into words."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from labbench.base.text import amount_text
from labbench.reports.capacity import CapacityReport
from labbench.reports.probe_findings import ProbeReport
from labbench.views.document import Cell, Section, case_link, fact, figures, notes, run_link, table
from labbench.views.phrases import counts, figure


class Variant(Protocol):
    variant: str
    outcomes: dict[str, int]
    same_replies: int | None
    completion_tokens: int | None
    wall_seconds: float | None


class ProbedFamily(Protocol):
    family: str
    finding: str

    @property
    def variants(self) -> Sequence[Variant]: ...


class Probe(Protocol):
    run: str
    against: str

    @property
    def question(self) -> str: ...
    @property
    def families(self) -> Sequence[ProbedFamily]: ...


def variants_section(probe: Probe) -> Section:
    """Word a probe without naming any case or wording, as a publication does."""
    groups: list[list[list[Cell]]] = [
        [
            [
                *(variant.variant, family.family, counts(variant.outcomes)),
                *(figure(variant.same_replies), figure(variant.completion_tokens), amount_text(variant.wall_seconds)),
            ]
            for variant in family.variants
        ]
        for family in probe.families
    ]
    columns = figures("Same reply as the first", "Tokens written", "Seconds")
    return Section(
        "probe",
        f"{probe.run}: {probe.question}, on cases of {probe.against}",
        tables=[table("Variants", ["Variant", "Family", "Outcomes", *columns], *groups)],
        notes=notes(*(f"{family.family}: {family.finding}" for family in probe.families)),
    )


def probe_section(probe: ProbeReport) -> Section:
    section = variants_section(probe)
    changed = [
        fact(
            f"{label} by {variant.variant}",
            *(case_link(probe.run, f"{family.family}:{variant.variant}/{name}", name) for name in names),
        )
        for family in probe.families
        for variant in family.variants
        if variant.against_first
        for label, names in {
            "Corrected": variant.against_first.corrected,
            "Broken": variant.against_first.broken,
        }.items()
        if names
    ]
    return replace(
        section,
        facts=[*(fact(*wording) for wording in zip(("First", "Second"), probe.wordings, strict=False)), *changed],
        notes=notes(probe.wordings_used_as and f"The wordings were used as {probe.wordings_used_as}.", *section.notes),
    )


def capacity_section(capacity: CapacityReport) -> Section:
    rows: list[list[Cell]] = [
        [
            run_link(level.run, figure(level.users)),
            *map(amount_text, (level.median_seconds, level.p95_seconds, level.items_per_hour, level.warm_up_seconds)),
            *map(figure, (level.context_tokens, level.answers_changed, level.verdicts_changed, level.out_of_context)),
        ]
        for level in capacity.levels
    ]
    columns = figures("Median, s", "95th percentile, s", "Items an hour", "Warm-up, s", "Context each")
    columns += figures("Answers changed", "Between right and wrong", "Did not fit")
    return Section(
        "capacity",
        f"How many people {capacity.model} serves",
        tables=[table("Capacity", ["Users at once", *columns], rows)],
        notes=notes(
            f"Each row sends the same {capacity.cases:,} cases. A user sends the next as soon as the last is answered. "
            f"Changes are from {capacity.against}, which asked one at a time.",
            "In the warm-up, the server reads the instructions for each user. A row that has none includes that time.",
        ),
    )
