"""How a probe, a diagnostic or a study's arm departs from an official pass, as its job and its run store it."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from db.tables import RunKind
from editions import Plan
from families import Case, Family
from families.kinds import variants

Question = Literal["format", "layout", "repeatability", "wording"]
VariableName = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]


class Diagnostic(BaseModel):
    official_run_id: int
    variable: str
    value: JsonValue
    families: list[str]
    amendment: int | None = None
    """For retries, since the answer key decides which cases get one."""

    @property
    def purpose(self) -> str:
        shown = self.value if isinstance(self.value, str) else "none" if self.value is None else _spelled(self.value)
        return f"diagnostic of official-{self.official_run_id}: {self.variable}={shown[:60]}"

    @property
    def retries(self) -> int:
        return self.value if self.variable == "retries" and isinstance(self.value, int) else 0

    def vary(self, plan: Plan) -> Plan:
        families = [family for family in plan.families if family.name in self.families]
        if self.variable == "max_output_tokens" and isinstance(budget := self.value, int):
            families = [_with_budget(family, budget) for family in families]
        return replace(plan, families=families)


class Probe(BaseModel):
    official_run_id: int
    question: Question
    cases: dict[str, list[str]]
    """By family."""
    variants: dict[str, list[str]]
    """By family. The first is the one that the others are compared with."""
    wordings: list[str] = []
    replaces: bool = False
    """Whether the first wording is in the cases, so that the second takes its place. Else each is the instructions."""

    @property
    def purpose(self) -> str:
        return f"{self.question} probe of official-{self.official_run_id}"

    def vary(self, plan: Plan) -> Plan:
        """Each variant of a family becomes a family, named FAMILY:VARIANT."""
        families = []
        for family in plan.families:
            chosen = [case for case in family.cases if case.id in self.cases.get(family.name, ())]
            for variant in self.variants.get(family.name, ()):
                terms = family.terms.model_copy(update={"name": f"{family.name}:{variant}", "repetitions": 1})
                families.append(Family(terms, list(map(self._change(variant), chosen))))
        return replace(plan, families=families)

    def _change(self, variant: str) -> Callable[[Case], Case]:
        if self.question != "wording":
            changes = {"reminded": variants.reminded, "constrained": variants.constrained}
            return (changes | {"all-first": variants.images_first}).get(variant, lambda case: case)
        wording = self.wordings[VARIANTS["wording"].index(variant)]
        if self.replaces:
            return partial(variants.reworded, old=self.wordings[0], new=wording)
        return partial(variants.instructed, instructions=wording)


class Agent(BaseModel):
    """An outside agent's command line."""

    model_config = ConfigDict(extra="forbid")

    name: str
    command: Annotated[list[str], Field(min_length=1)]
    version_flags: list[str] = ["--version"]
    usage: Literal["claude-code", "aider", "mini-swe-agent", "json"] | None = None
    variables: dict[VariableName, str] = {}
    folders: list[str] = []


class Arm(BaseModel):
    """Its model is its job's."""

    name: str
    position: int
    varies: str
    agent: Agent | None = None
    instructions: str = ""
    flags: list[str] = []
    mcp: str | None = None
    """The configuration's text."""
    environment: list[str] = []
    """Names only."""
    network: bool = False
    smoke: int = 0
    """The number of a one-task run that does not count."""

    @property
    def purpose(self) -> str:
        return f"{'smoke run of the ' if self.smoke else ''}study arm {self.name}"

    def vary(self, plan: Plan) -> Plan:
        (family,) = plan.families
        cases = family.cases[: 1 if self.smoke else None]
        told = [variants.with_note(case, self.instructions) if self.instructions else case for case in cases]
        return replace(plan, families=[replace(family, cases=told)])


VARIANTS: dict[Question, tuple[str, ...]] = {
    "format": ("as-asked", "reminded", "constrained"),
    "layout": ("interleaved", "all-first"),
    "repeatability": ("first", "second", "third"),
    "wording": ("first", "second"),
}

Variation = Diagnostic | Probe | Arm

KINDS: dict[RunKind, type[Variation]] = {"diagnostic": Diagnostic, "probe": Probe, "study": Arm}


def variation_of(kind: RunKind, stored: Mapping[str, Any] | None) -> Variation | None:
    """None for an official pass."""
    return None if stored is None else KINDS[kind].model_validate(stored)


def varied(plan: Plan, variation: Variation | None) -> Plan:
    return variation.vary(plan) if variation else plan


def retries_of(variation: Variation | None) -> int:
    return variation.retries if isinstance(variation, Diagnostic) else 0


def _with_budget(family: Family, budget: int) -> Family:
    terms = family.terms.model_copy(update={"max_output_tokens": budget})
    return Family(terms, list(map(variants.without_own_budget, family.cases)))


def _spelled(value: JsonValue) -> str:
    return json.dumps(value, ensure_ascii=False)
