"""One sender's messages: the sentences that state each fact, and the layout of a thread."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from families.generators.inbox.company import PRIVATE
from families.generators.inbox.rules import Period
from families.generators.phrasebook import Phrasebook

RELATIVE = ("working", "working", "calendar", "next_week", "next_week", "month_end", "tomorrow")


@dataclass(frozen=True, slots=True)
class Message:
    sent: date
    subject: str
    paragraphs: Sequence[str]
    quoted: "Message | None" = None
    is_signed: bool = True


@dataclass(frozen=True, slots=True)
class Correspondents:
    sender: str
    signature: str
    recipient: str
    company: str


def ask_by(book: Phrasebook, request: str, form: str, sent: date, holiday: date | None) -> tuple[str, date]:
    """The request with a date set in it, and that date."""
    dice = book.dice
    count, weekday = dice.between(3, 12), dice.between(0, 4)
    due = {
        "date": Period(count, True).end(sent, holiday),
        "working": Period(count, True).end(sent, holiday),
        "calendar": sent + timedelta(count),
        "tomorrow": sent + timedelta(1),
        "next_week": sent + timedelta(7 - sent.weekday() + weekday),
        "month_end": (sent.replace(day=28) + timedelta(4)).replace(day=1) - timedelta(1),
    }[form]
    when = book.say(f"when.{form}", date=book.date(due), count=count, weekday=book.entry("mail.weekdays")[weekday])
    return request.format(when=when), due


def opening(book: Phrasebook, category: str) -> str:
    return book.say(f"categories.{category}.bodies", goods=book.say("mail.goods"))


def request(book: Phrasebook, category: str) -> str:
    return book.say(f"categories.{category}.request", when="{when}")


def threat(book: Phrasebook, category: str) -> str:
    return book.say("mail.legal_private" if category in PRIVATE else "mail.legal")


def idle_date(book: Phrasebook, category: str, sent: date) -> tuple[str, date]:
    """A sentence with a date that asks nothing of us, and the date."""
    is_past = category in PRIVATE
    start = sent - timedelta(days=21) if is_past else sent
    day = Period(book.dice.between(1, 4), True).end(start, None)
    return book.say("mail.idle_private" if is_past else "mail.idle_date", date=book.date(day)), day


def write_thread(book: Phrasebook, between: Correspondents, messages: Sequence[Message]) -> str:
    divider = book.dice.pick(("=" * 24, "_" * 24, "* * *"))
    # Mail programs differ in which end of a thread they show first.
    shown = messages[::-1] if book.dice.chance(35) else messages
    return f"\n\n{divider}\n\n".join(_write(book, between, message) for message in shown)


def _write(book: Phrasebook, between: Correspondents, message: Message) -> str:
    dice = book.dice
    weekday = book.entry("mail.weekdays")[message.sent.weekday()]
    stamp = f"{weekday}, {book.date(message.sent)}, {dice.between(8, 17):02}:{dice.between(0, 59):02}"
    values = (between.sender, between.recipient, stamp, message.subject)
    parts = ["\n".join(f"{name}: {value}" for name, value in zip(book.entry("mail.headers"), values, strict=True))]
    if message.is_signed:
        greeting = book.say("mail.greeting", company=between.company)
        closing = f"{book.say('mail.closing')}\n{between.signature}" if between.signature else book.say("mail.thanks")
        parts += [greeting, *message.paragraphs, closing]
    else:
        parts += message.paragraphs
    if old := message.quoted:
        intro = book.say("mail.wrote", date=book.date(old.sent), address=between.sender)
        marked = "\n".join([intro, *(f"> {paragraph}" for paragraph in old.paragraphs)])
        parts.append(dice.pick((marked, "\n".join([book.say("mail.original"), intro, *old.paragraphs]))))
    return "\n\n".join(parts)
