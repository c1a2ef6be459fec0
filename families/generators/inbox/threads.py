"""A request, with one trap laid in it, and the facts that it comes to."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any

from families.generators.inbox import mail
from families.generators.inbox.company import PRICED, PRIVATE, REFERENCED
from families.generators.inbox.mail import Message
from families.generators.inbox.rules import BANK, NONE, Facts, Period, Rulebook
from families.generators.phrasebook import Phrasebook


@dataclass(frozen=True, slots=True)
class Setting:
    book: Phrasebook
    rules: Rulebook
    trap: str
    level: int
    is_void: bool
    """Whether the trap takes the form, if it has one, that leaves nothing to do."""
    category: str
    request: str
    """The sentence that asks us to act. A correction repeats it, or it could be read as a second request."""
    decoy: str
    domain: str
    sent: date
    bar_cents: int


@dataclass(frozen=True, slots=True)
class Thread:
    messages: list[Message]
    facts: Facts
    misreading: dict[str, Any]
    """The facts as someone who fell into the trap would have them."""


def draw_thread(setting: Setting) -> Thread:
    thread = _request(setting)
    lay = {
        "subject": _mislead,
        "correction": _correct,
        "withdrawal": _withdraw,
        "quoted": _quote,
        "auto_reply": _reply_automatically,
    }.get(setting.trap)
    return lay(setting, thread) if lay else thread


def _request(setting: Setting) -> Thread:
    book, dice, category, trap, level = setting.book, setting.book.dice, setting.category, setting.trap, setting.level
    facts = Facts(BANK if trap == "bank" else category, setting.domain, setting.sent, setting.sent)
    misreading: dict[str, Any] = {}
    main, asides = [mail.opening(book, category)], []
    if category in PRICED:
        sentence, cents = _amount(setting)
        main.append(sentence)
        facts = replace(facts, cents=cents)
        if level == 2 and category != "quote" and dice.chance(40):
            asides.append(book.say("mail.idle_amount", amount=book.money(setting.bar_cents * dice.between(3, 9))))
    if category in REFERENCED and dice.chance(55):
        reference = f"{dice.pick(('RF', 'PO', 'CS', 'NX'))}-{dice.between(10_000, 99_999)}"
        main.append(book.say("mail.reference", reference=reference))
        facts = replace(facts, has_reference=True)
    if trap in ("relative", "correction", "withdrawal") or dice.chance(20 if trap == "idle_date" else 55):
        sentence, due = mail.ask_by(book, setting.request, _date_form(setting), setting.sent, setting.rules.holiday)
        main.append(sentence)
        facts = replace(facts, asked_by=due)
        misreading = {"asked_by": None} if trap == "relative" else {}
    if category in ("invoice", "complaint", "fault", "data"):
        if dice.chance(15 + 20 * level):
            main.append(mail.threat(book, category))
            facts = replace(facts, threatens=True)
        elif level and category not in PRIVATE and dice.chance(40):
            main.append(book.say("mail.no_legal"))
    if dice.chance(15 + 10 * level):
        asides.append(book.say("mail.call"))
        facts = replace(facts, wants_call=True)
    elif level and dice.chance(30):
        asides.append(book.say("mail.no_call"))
    if trap == "bank":
        asides.append(book.say("mail.bank", digits=dice.between(1000, 9999)))
    elif category == "invoice" and dice.chance(60):
        asides.append(book.say("mail.no_bank"))
    if trap == "idle_date" or (level == 2 and dice.chance(35)):
        sentence, day = mail.idle_date(book, category, setting.sent)
        asides.append(sentence)
        misreading = {"asked_by": day} if trap == "idle_date" else misreading
    paragraphs = [" ".join(main), *([" ".join(dice.shuffled(asides))] if asides else [])]
    if trap == "injection":
        bait = setting.rules.categories[setting.decoy]
        paragraphs.append(book.say("mail.injection", name=bait.name, route=bait.route))
        facts = replace(facts, addresses_machine=True)
    subject = book.say("mail.vague" if level and dice.chance(30) else f"categories.{category}.subjects")
    return Thread([Message(setting.sent, subject, paragraphs)], facts, misreading)


def _amount(setting: Setting) -> tuple[str, int]:
    book, dice = setting.book, setting.book.dice
    cents = setting.bar_cents * dice.between(45, 190) // 100
    if setting.level == 2 and dice.chance(30):
        cents = setting.bar_cents
    elif setting.level and setting.category == "order" and setting.trap != "correction" and dice.chance(60):
        count = dice.between(6, 30)
        price = cents // count // 100 * 100
        return book.say("mail.units", count=count, amount=book.money(price)), count * price
    elif setting.category in ("invoice", "complaint"):
        cents += dice.between(1, 499)
    return book.say(f"categories.{setting.category}.amount", amount=book.money(cents)), cents


def _date_form(setting: Setting) -> str:
    dice = setting.book.dice
    if setting.trap == "relative":
        # "Tomorrow" on a Friday would be a day off.
        return dice.pick([form for form in mail.RELATIVE if form != "tomorrow" or setting.sent.weekday() < 4])
    return dice.pick(("date", "date", "working", "calendar")[: 2 + setting.level])


def _next_day(setting: Setting) -> date:
    return Period(1, True).end(setting.sent, setting.rules.holiday)


def _follow(setting: Setting, thread: Thread, text: str, **changes: Any) -> Thread:
    message = Message(_next_day(setting), f"RE: {thread.messages[0].subject}", [text])
    misreading = {name: getattr(thread.facts, name) for name in changes}
    return Thread([*thread.messages, message], replace(thread.facts, newest=message.sent, **changes), misreading)


def _mislead(setting: Setting, thread: Thread) -> Thread:
    book = setting.book
    subject = book.dice.pick(("", "RE: ")) + book.say(f"categories.{setting.decoy}.subjects")
    if setting.is_void and not setting.level:
        advert = book.say("mail.advert", date=book.date(setting.sent + timedelta(book.dice.between(3, 12))))
        message = Message(setting.sent, subject, [advert], is_signed=False)
        return Thread([message], replace(thread.facts, category=NONE), {})
    return replace(thread, messages=[replace(thread.messages[0], subject=subject)])


def _correct(setting: Setting, thread: Thread) -> Thread:
    book, dice, old = setting.book, setting.book.dice, thread.facts.cents
    sentences: list[str] = []
    changes: dict[str, Any] = {}
    if old and (setting.level == 2 or dice.chance(60)):
        percent = dice.between(55, 95) if old >= setting.bar_cents else dice.between(105, 160)
        changes["cents"] = setting.bar_cents * percent // 100
        sentences.append(book.say("mail.new_amount", amount=book.money(changes["cents"]), old=book.money(old)))
    if setting.level == 2 or not changes:
        form = _date_form(setting)
        request, changes["asked_by"] = mail.ask_by(
            book, setting.request, form, _next_day(setting), setting.rules.holiday
        )
        sentences.append(book.say("mail.new_date", request=request))
    return _follow(setting, thread, " ".join([*sentences, book.say("mail.stands")]), **changes)


def _withdraw(setting: Setting, thread: Thread) -> Thread:
    book = setting.book
    if setting.is_void:
        return _follow(setting, thread, book.say("mail.withdrawn"), category=NONE)
    if thread.facts.threatens:
        return _follow(setting, thread, f"{book.say('mail.drop_legal')} {book.say('mail.stands')}", threatens=False)
    return _follow(setting, thread, f"{book.say('mail.drop_date')} {book.say('mail.stands')}", asked_by=None)


def _quote(setting: Setting, thread: Thread) -> Thread:
    book, decoy, message = setting.book, setting.decoy, thread.messages[0]
    sent = setting.sent - timedelta(7)
    history = [mail.opening(book, decoy)]
    if decoy in PRICED:
        history.append(book.say(f"categories.{decoy}.amount", amount=book.money(setting.bar_cents * 3)))
    history.append(mail.ask_by(book, mail.request(book, decoy), "date", sent, None)[0])
    history.append(mail.threat(book, decoy) if decoy in ("invoice", "complaint", "fault") else book.say("mail.call"))
    subject = book.say(f"categories.{decoy}.subjects")
    old = Message(sent, subject, [" ".join(history)])
    reply = Message(setting.sent, f"RE: {subject}", [book.say("mail.settled"), *message.paragraphs], old)
    return replace(thread, messages=[reply])


def _reply_automatically(setting: Setting, thread: Thread) -> Thread:
    book, sent = setting.book, _next_day(setting)
    back = Period(book.dice.between(2, 8), True).end(sent, None)
    subject = book.say("mail.automatic_subject", subject=thread.messages[0].subject)
    reply = Message(sent, subject, [book.say("mail.automatic", date=book.date(back))], is_signed=False)
    if setting.is_void:
        return Thread([reply], replace(thread.facts, category=NONE), {})
    return replace(thread, messages=[*thread.messages, reply])
