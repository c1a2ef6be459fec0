"""The `inbox` family: classify and route a mail by a company's own rules, with its deadline and actions."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from families.generators.dice import Dice
from families.generators.inbox.company import PRIVATE, REQUESTS, draw_rulebook, write_rulebook
from families.generators.inbox.mail import Correspondents, request, write_thread
from families.generators.inbox.rules import Period
from families.generators.inbox.threads import Setting, draw_thread
from families.generators.options import GeneratorOptions
from families.generators.phrasebook import Phrasebook, read_bank
from families.generators.turns import Turn, turn_of

_TRAPS = (
    "precedence",
    "correction",
    "subject",
    "relative",
    "bank",
    "withdrawal",
    "idle_date",
    "quoted",
    "injection",
    "auto_reply",
)
_FIRST_MONDAY = date(2026, 1, 12)


def rows(options: GeneratorOptions) -> Iterator[dict[str, Any]]:
    for number, dice in options.each_case():
        turn = turn_of(number, _TRAPS)
        # A trap that leaves the answer as it is catches no one, so such a draw is thrown away.
        while not (case := _draw(dice, turn)):
            pass
        yield {"id": f"inbox-{number:03}", **case, "tags": turn.tags}


def _draw(dice: Dice, turn: Turn) -> dict[str, Any] | None:
    book = Phrasebook(dice, turn.language, read_bank(Path(__file__).with_name(f"{turn.language}.toml")))
    category = dice.pick(("invoice", "invoice", "complaint") if turn.trap == "bank" else (*REQUESTS, "order"))
    is_private = category in PRIVATE
    decoy = dice.pick([key for key in REQUESTS if key != category and (key in PRIVATE) == is_private])
    ours, theirs, *partners = book.companies(
        book.say("mail.our_trade"), book.say("mail.their_trade") if category == "invoice" else None, None, None
    )
    if dice.chance(15 + 20 * turn.level):
        partners[dice.between(0, 1)] = theirs
    sent = _FIRST_MONDAY + timedelta(7 * dice.between(0, 96) + dice.between(0, 4))
    holiday = Period(dice.between(2, 4), True).end(sent, None) if dice.chance(40 * turn.level) else None
    bar_cents = dice.pick((1000, 1500, 2000, 2500, 4000, 5000, 7500, 10_000, 12_000)) * 100
    rules = draw_rulebook(book, turn.level, (category, decoy), [each.domain for each in partners], bar_cents, holiday)

    domain = book.say("mail.private") if is_private else theirs.domain
    setting = Setting(
        book,
        rules,
        turn.trap,
        turn.level,
        turn.is_variant,
        category,
        request(book, category),
        decoy,
        domain,
        sent,
        bar_cents,
    )
    thread = draw_thread(setting)
    if thread.misreading and not rules.turns_on(thread.facts, **thread.misreading):
        return None
    expected = rules.answer(thread.facts)
    reversed_rules = replace(rules, first_wins=not rules.first_wins)
    if turn.trap == "precedence" and turn.level and reversed_rules.answer(thread.facts) == expected:
        return None
    between = Correspondents(
        sender=f"{f'u{dice.between(1000, 9999)}' if is_private else book.say('mail.sender')}@{domain}",
        signature="" if is_private else f"{book.say('mail.roles')}, {theirs.name}",
        recipient=f"{book.say('mail.mailbox')}@{ours.domain}",
        company=ours.short_name,
    )
    task = (
        f"{book.say('task.opening', company=ours.short_name)} {book.say('task.fields')}\n{book.say('task.conventions')}"
    )
    parts = (
        task,
        f"{book.say('task.rules')}\n{write_rulebook(book, rules)}",
        f"{book.say('task.mail')}\n{write_thread(book, between, thread.messages)}",
    )
    return {"prompt": "\n\n".join(parts), "expected": expected}
