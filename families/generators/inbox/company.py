"""Draw a company's rules around the request that it is about to get, and write them out."""

from collections.abc import Sequence
from datetime import date

from families.generators.inbox.rules import BANK, NONE, Category, Period, Rule, Rulebook, Threshold
from families.generators.phrasebook import Phrasebook

PRICED = ("invoice", "order", "quote", "complaint", "cancellation")
PRIVATE = ("data", "application")
REQUESTS = (*PRICED, "fault", *PRIVATE)
REFERENCED = ("invoice", "order", "complaint", "cancellation", "fault")


def draw_rulebook(
    book: Phrasebook, level: int, needed: Sequence[str], partners: Sequence[str], bar_cents: int, holiday: date | None
) -> Rulebook:
    """`needed` are the categories that the mail is or seems to be, the true one first."""
    dice = book.dice
    keys = list(dict.fromkeys([*needed, dice.pick(PRICED), dice.pick(REFERENCED), *dice.shuffled(REQUESTS)]))
    keys = keys[: 5 + level // 2]

    def some(allowed: Sequence[str], count: int, percent: int) -> tuple[str, ...]:
        # Rules that never touched the mail at hand would test nothing; rules that always did would give it away.
        pool = [key for key in dice.shuffled(keys) if key in allowed]
        if needed[0] in pool and dice.chance(percent):
            pool.sort(key=lambda key: key != needed[0])
        return tuple(dice.shuffled(pool[:count]))

    def exception(kind: str) -> Rule:
        route = book.say(f"mailboxes.{kind}")
        if kind == "amount":
            return Rule(kind, route, some(PRICED, 2, 80), Threshold(bar_cents, dice.chance(50)))
        return Rule(kind, route, domains=tuple(partners))

    def action(kind: str) -> Rule:
        name = book.say(f"actions.{kind}.name")
        if kind == "approve":
            bar = Threshold(bar_cents * dice.pick((1, 2, 3)) // 2, dice.chance(50))
            return Rule(kind, name, some(PRICED, 2, 60), bar)
        covered = {
            "acknowledge": some(REQUESTS, 3, 20),
            "log": some(REQUESTS, 2, 20),
            "reference": some(REFERENCED, 2, 60),
            "hold": (BANK,),
        }
        return Rule(kind, name, covered.get(kind, ()))

    optional = dice.sample(("acknowledge", "log", "approve", "reference", "call"), 2 + level)
    return Rulebook(
        {key: _category(book, key) for key in [*dice.shuffled([*keys, BANK]), NONE]},
        [exception(kind) for kind in dice.sample(("amount", "partner", "legal"), 3 if level else 2)],
        [action(kind) for kind in dice.shuffled([*optional, "hold", "report"])],
        first_wins=dice.chance(60),
        sender_prevails=dice.chance(50),
        from_oldest=dice.chance(50),
        holiday=holiday,
    )


def write_rulebook(book: Phrasebook, rules: Rulebook) -> str:
    def terms(rule: Rule) -> dict[str, str]:
        bar = rule.threshold
        return {
            "route": rule.outcome,
            "names": _either(book, [rules.categories[key].name for key in rule.categories]),
            "domains": _either(book, rule.domains),
            "threshold": book.say("rules.at_least" if bar.inclusive else "rules.over", amount=book.money(bar.cents))
            if bar
            else "",
        }

    exceptions = [
        book.say("rules.first" if rules.first_wins else "rules.last"),
        *(f"{n}. {book.say(f'rules.{rule.kind}', **terms(rule))}" for n, rule in enumerate(rules.exceptions, 1)),
        book.say("rules.exempt", bank=rules.categories[BANK].name, none=rules.categories[NONE].name),
    ]
    timing = [
        book.say("rules.sender" if rules.sender_prevails else "rules.earlier"),
        book.say("rules.from_oldest" if rules.from_oldest else "rules.from_newest"),
        *([book.say("rules.holiday", date=book.date(rules.holiday))] if rules.holiday else []),
    ]
    actions = [
        book.say("rules.actions"),
        *(f"- {rule.outcome}: {book.say(f'actions.{rule.kind}.when', **terms(rule))}" for rule in rules.actions),
    ]
    parts = book.dice.shuffled(["\n".join(exceptions), " ".join(timing), "\n".join(actions)])
    return "\n\n".join([_write_categories(book, rules), *parts])


def _category(book: Phrasebook, key: str) -> Category:
    dice = book.dice
    limit = dice.pick(
        (Period(dice.between(2, 5), True), Period(dice.between(4, 10), True), Period(dice.pick((7, 14, 30)), False))
    )
    has_limit = key != NONE and dice.chance(72)
    name, route = book.say(f"categories.{key}.name"), book.say(f"categories.{key}.mailboxes")
    return Category(key, name, route, limit if has_limit else None)


def _write_categories(book: Phrasebook, rules: Rulebook) -> str:
    is_table = book.dice.chance(40)
    form = "{name} | {covers} | {route} | {limit}" if is_table else book.dice.pick(book.entry("rules.lines"))
    lines = [book.say("rules.columns")] if is_table else []
    for category in rules.categories.values():
        limit = book.say("rules.unlimited")
        if category.limit:
            limit = book.say("rules.working" if category.limit.working else "rules.calendar", count=category.limit.days)
        covers = book.say(f"categories.{category.key}.covers")
        lines.append(form.format(name=category.name, covers=covers, route=category.route, limit=limit))
    return "\n".join(lines)


def _either(book: Phrasebook, names: Sequence[str]) -> str:
    return f" {book.say('rules.or')} ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))
