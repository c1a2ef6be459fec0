"""These errors say what to do next, without knowing whether they will be read in a terminal, a program or a page."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass


class Remedy:
    """A remedy is a way to follow an error's advice. Each front end spells it in its own way."""


@dataclass(frozen=True)
class Option(Remedy):
    """Repeat the request with this option. `Option("as_text", "zip")` is `--as-text zip` on the command line."""

    name: str
    value: str = ""


@dataclass(frozen=True)
class Import(Remedy):
    """Import the file as one of this format. That can only be done on the machine."""

    form: str

    @property
    def command(self) -> str:
        return f"labbench family import {self.form} FILE --out DIR"


class RemediableError(Exception):
    """The message is complete, and names no command, option or route. Its last sentence is the advice."""

    def __init__(self, message: str, *remedies: Remedy) -> None:
        super().__init__(message)
        self.remedies = remedies


def remedies_of(error: Exception) -> tuple[Remedy, ...]:
    return error.remedies if isinstance(error, RemediableError) else ()


def with_remedies(message: str, remedies: Iterable[Remedy], spell: Callable[[Remedy], str | None]) -> str:
    """Add the remedies to a message: "Choose one." becomes "Choose one: --sheet NAME".

    `spell` gives None for a remedy that its front end does not offer.
    """
    spelled = [text for text in map(spell, remedies) if text]
    if not spelled:
        return message
    return f"{message.removesuffix('.')}: {' or '.join(spelled)}"
