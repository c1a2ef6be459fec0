"""Draw a document's provisions around one question, with a situation that lies close to their edges."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from families.generators.dice import Dice
from families.generators.policy.provisions import Amendment, Definition, Provision, Situation, Special, Tiers
from families.generators.policy.topics import Kind, Topic

# For each trap, the devices in the provision that is asked about: routine, moderate and hard.
_DEVICES = {
    "lookup": ("", "", "missed"),
    "unusual": ("", "exception", "tiers exception"),
    "exception": ("exception", "exception proviso", "tiers exception proviso"),
    "tiers": ("tiers", "tiers", "tiers exception"),
    "definition": ("defined", "tiers defined", "defined amendment"),
    "reference": ("reference", "tiers reference", "tiers reference"),
    "amendment": ("amendment", "amendment amendment", "exception amendment amendment"),
    "calculation": ("", "allowance maximum", "exception allowance maximum"),
}
_ELSEWHERE = ("tiers", "exception", "exception proviso", "defined", "amendment", "reference", "annex")


@dataclass(frozen=True, slots=True)
class Draft:
    kind: Kind
    asked: Topic
    situation: Situation
    definition: Definition
    provisions: dict[str, Provision]

    def answer(self) -> tuple[int, str] | None:
        provision = self.provisions.get(self.asked.key)
        if not provision or provision.in_annex:
            return None
        return (provision.total if self.asked.per else provision.figure)(self.situation, self.definition)


def draw_draft(dice: Dice, kind: Kind, trap: str, level: int) -> Draft:
    asked = dice.pick([topic for topic in kind.topics.values() if _suits(kind, topic, trap)])
    situation = Situation(
        measure=dice.pick(kind.measure.values[2:-2]),
        group=dice.between(0, 2),
        flag=int(dice.chance(20 if trap == "definition" else 50)),
        day=date(2026, 3, 2) + timedelta(7 * dice.between(0, 90) + dice.between(0, 4)),
        count=dice.pick(asked.per.values) if asked.per else 0,
    )
    step = kind.measure.values.step
    definition = Definition(situation.measure + step * dice.pick((-1, -1, 0, 0, 1)))

    # Every document leaves topics out and has devices off the question's path, so that its form gives nothing away.
    others = dice.shuffled([key for key in kind.topics if key not in (asked.key, asked.sibling)])
    plans = dict.fromkeys([asked.sibling, *others[1 + (trap != "silent") :]], "")
    for key in dice.sample(list(plans), 2 + level):
        plans[key] = dice.pick(("maximum", "allowance", "exception") if kind.topics[key].per else _ELSEWHERE)
    if trap == "silent":
        plans[asked.sibling] = ("", "tiers", "exception amendment")[level]
        if dice.chance(20):
            plans[asked.key] = "annex"
    else:
        plans[asked.key] = _DEVICES[trap][level]
        if trap == "reference":
            plans[asked.sibling] = "amendment" if level == 2 else ""

    drafter = _Drafter(dice, kind, asked, situation, level)
    provisions = {key: drafter.provision(kind.topics[key], plans[key].split()) for key in sorted(plans)}
    for key, provision in provisions.items():
        topic = kind.topics[key]
        source = provisions.get(topic.sibling)
        # A reference leads to one plain figure, which an amendment may have replaced.
        if "reference" in plans[key] and source and plans[source.topic] in ("", "amendment") and _alike(kind, topic):
            provision.special = Special(drafter.group(topic, 85), 0, source)
    return Draft(kind, asked, situation, definition, provisions)


def _suits(kind: Kind, topic: Topic, trap: str) -> bool:
    if trap == "silent":
        return True
    return bool(topic.per) == (trap == "calculation") and (trap != "reference" or _alike(kind, topic))


def _alike(kind: Kind, topic: Topic) -> bool:
    return topic.scale == kind.topics[topic.sibling].scale


@dataclass(frozen=True, slots=True)
class _Drafter:
    dice: Dice
    kind: Kind
    asked: Topic
    situation: Situation
    level: int

    def provision(self, topic: Topic, devices: Sequence[str]) -> Provision:
        dice = self.dice
        # No two figures of a topic are equal, so that a wrong path never ends at the right value.
        values = dice.sample([value for value in topic.scale.values if value != topic.usual], 7)
        provision = Provision(topic.key, values.pop(), in_annex="annex" in devices)
        if "tiers" in devices:
            provision.tiers = self._tiers(sorted(values.pop() for _ in range(3)))
        if "exception" in devices:
            barred = dice.between(0, 1) if "proviso" in devices else None
            group = self.group(topic, 90 if "proviso" in devices else 50 if "tiers" in devices else 75)
            provision.special = Special(group, values.pop(), barred_flag=barred)
        if "defined" in devices:
            provision.special = Special(None, values.pop())
        if "missed" in devices:
            provision.special = Special(self.group(topic, 0), values.pop())
            provision.amendments = [Amendment("general", self.situation.day + timedelta(1), values.pop())]
        for effective in self._effective_days(devices.count("amendment")):
            target = "special" if provision.special and dice.chance(70) else "general"
            provision.amendments.append(Amendment(target, effective, values.pop()))
        if topic.per and "allowance" in devices:
            provision.allowance = topic.per.values.step * dice.between(2, 5)
        if topic.per and "maximum" in devices:
            # A round sum near a typical total, which cuts some totals and not others.
            typical = provision.value * (self.situation.count or dice.pick(topic.per.values))
            provision.maximum = (typical * dice.between(45, 110) // 100_000 + 1) * 1000
        return provision

    def group(self, topic: Topic, percent: int) -> int:
        """For the topic that is asked about, the situation's own group so many times in a hundred."""
        percent = percent if topic is self.asked else 40
        return (self.situation.group + (0 if self.dice.chance(percent) else self.dice.between(1, 2))) % 3

    def _tiers(self, values: list[int]) -> Tiers:
        measures, own = self.kind.measure.values, self.situation.measure
        bounds = self.dice.sample([measure for measure in measures if measure != own], 2)
        if self.dice.chance(35 * self.level):
            bounds[0] = own
        return Tiers((min(bounds), max(bounds)), tuple(values), self.dice.chance(50))

    def _effective_days(self, count: int) -> list[date]:
        offsets = self.dice.sample((-45, -20, -6, 0, 1, 9), count)
        return [self.situation.day + timedelta(offset) for offset in sorted(offsets)]
