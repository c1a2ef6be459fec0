"""Write a draft out as numbered clauses, and the question that is put to it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from families.generators.phrasebook import Phrasebook
from families.generators.policy.drafts import Draft
from families.generators.policy.provisions import Provision
from families.generators.policy.topics import Topic

_FEWEST_CLAUSES = 14


@dataclass(frozen=True, slots=True)
class _Clause:
    section: str
    name: str
    text: str
    """Other clauses stand in it as `<name>` until they have numbers."""


def write_document(book: Phrasebook, draft: Draft) -> tuple[str, dict[str, str]]:
    """The text, and each clause's number by its name."""
    dice = book.dice
    company = book.companies(book.say("document.trade"))[0].short_name
    general, special, final, amendments = book.entry("sections").values()
    clauses = [_Clause(general, "scope", book.say("document.scope", company=company))]
    if any(each.special and each.special.group is None for each in draft.provisions.values()):
        clauses.append(_Clause(dice.pick((general, final)), "definition", _definition(book, draft)))
    for provision in dice.shuffled(list(draft.provisions.values())):
        clauses += _clauses(book, draft, provision)
    fillers = dice.shuffled([*book.entry("document.filler"), *book.entry("clauses.common")])
    for index, filler in enumerate(fillers[: max(dice.between(3, 5), _FEWEST_CLAUSES - len(clauses))]):
        text = filler.format(small=dice.between(2, 6), large=dice.pick((12, 18, 24, 36)))
        clauses.append(_Clause(dice.pick((general, final, final)), f"filler{index}", text))

    used = list(dict.fromkeys(clause.section for clause in clauses))
    last = [section for section in (special, final, amendments) if section in used]
    layout = dice.pick(("sections", "sections", "labelled", "headed", "bare"))
    numbers: dict[str, str] = {}
    lines = [book.say("document.title", company=company)]
    for place, section in enumerate([*(section for section in used if section not in last), *last], 1):
        if layout != "bare":
            lines += ["", section]
        for index, clause in enumerate((clause for clause in clauses if clause.section == section), 1):
            number = numbers[clause.name] = f"{place}.{index}" if layout == "sections" else str(len(numbers) + 1)
            label = {"sections": number, "labelled": f"{book.say('clauses.label')} {number}."}.get(layout, f"{number}.")
            lines.append(f"{label} {_capital(clause.text)}")
    return re.sub(r"<(.+?)>", lambda name: numbers[name[1]], "\n".join(lines)), numbers


def write_question(book: Phrasebook, draft: Draft, hearsay: bool) -> str:
    dice, situation, topic = book.dice, draft.situation, draft.asked
    measure = draft.kind.measure.write(book, situation.measure)
    facts = [
        book.say("asking.measure", measure=book.say("document.measure"), value=measure),
        book.entry("document.groups")[situation.group],
        book.entry("document.flags")[situation.flag],
        book.say("document.dated", date=book.date(situation.day)),
    ]
    facts = dice.shuffled(facts)
    listed = "\n".join(f"- {_capital(fact)}" for fact in facts)
    prose = " ".join(f"{_capital(fact)}." for fact in facts)
    if topic.per:
        question = dice.pick(topic.asks).format(count=topic.per.write(book, situation.count))
    else:
        question = dice.pick(topic.asks) if dice.chance(85) else book.say("asking.plain", noun=topic.noun)
    if hearsay and topic.usual:
        question += " " + book.say("asking.hearsay", value=topic.scale.write(book, topic.usual))
    unit = book.country.currency if topic.scale.unit == "money" else book.say(f"units.{topic.scale.unit}")
    return (
        f"{book.say('task.situation')}\n{dice.pick((listed, prose))}\n\n"
        f"{book.say('task.question')}\n{question} {book.say('asking.answer_in', unit=unit)}"
    )


def _definition(book: Phrasebook, draft: Draft) -> str:
    return book.say(
        "clauses.definition",
        term=book.say("document.term"),
        measure=book.say("document.measure"),
        low=draft.kind.measure.write(book, draft.definition.lowest_measure),
        condition=book.entry("document.flags")[draft.definition.flag],
    )


def _clauses(book: Phrasebook, draft: Draft, provision: Provision) -> Iterator[_Clause]:
    topic = draft.kind.topics[provision.topic]
    apart = book.say("sections.special")

    def clause(section: str, role: str, form: str, value: int, target: str = "general", **terms: str) -> _Clause:
        figure, pointer = topic.scale.write(book, value), f"<{provision.clause(target)}>"
        text = book.say(f"clauses.{form}", noun=topic.noun, value=figure, target=pointer, **terms)
        return _Clause(section, provision.clause(role), text)

    yield _Clause(topic.heading, provision.clause("general"), _general(book, draft, topic, provision))
    if special := provision.special:
        section = book.dice.pick((topic.heading, apart, apart))
        condition = "" if special.group is None else book.entry("document.groups")[special.group]
        if special.source:
            source = f"<{special.source.clause('general')}>"
            yield clause(section, "special", "reference", 0, condition=condition, source=source)
        elif condition:
            yield clause(section, "special", "exception", special.value, condition=condition)
        else:
            yield clause(section, "special", "defined", special.value, term=book.say("document.term"))
        if special.barred_flag is not None:
            condition = book.entry("document.flags")[special.barred_flag]
            yield clause(apart, "proviso", "proviso", 0, "special", condition=condition)
    # The allowance and the maximum hold whichever clause gives the rate, and say so by naming all of them.
    also = book.say("clauses.also", target=f"<{provision.clause('special')}>") if special else ""
    if topic.per and provision.allowance:
        count = topic.per.write(book, provision.allowance)
        yield clause(topic.heading, "allowance", "allowance", 0, count=count, also=also)
    if provision.maximum:
        yield clause(apart, "maximum", "maximum", provision.maximum, also=also)
    for index, amendment in enumerate(provision.amendments):
        # Agreed before the situation arose, even if it takes effect later; and in the order of taking effect.
        agreed = min(amendment.effective, draft.situation.day) - timedelta(30 - 9 * index + book.dice.between(0, 5))
        dates = {"agreed": book.date(agreed), "effective": book.date(amendment.effective)}
        section, events = book.say("sections.amendments"), book.say("document.events")
        yield clause(
            section, f"amendment{index}", "amendment", amendment.value, amendment.target, events=events, **dates
        )


def _general(book: Phrasebook, draft: Draft, topic: Topic, provision: Provision) -> str:
    if provision.in_annex:
        return book.say("clauses.annex", noun=topic.noun, letter=book.dice.pick("ABC"))
    if tiers := provision.tiers:
        low, high = (draft.kind.measure.write(book, bound) for bound in tiers.bounds)
        first, second, third = (topic.scale.write(book, value) for value in tiers.values)
        form = "clauses.tiers_up_to" if tiers.bound_is_in_lower else "clauses.tiers_from"
        terms = {"low": low, "high": high, "first": first, "second": second, "third": third}
        return book.say(form, noun=topic.noun, measure=book.say("document.measure"), **terms)
    value = topic.scale.write(book, provision.value)
    return (
        topic.rule.format(value=value)
        if book.dice.chance(70)
        else book.say("clauses.rule", noun=topic.noun, value=value)
    )


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]
