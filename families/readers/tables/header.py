"""Find a table's header, and which column is what."""

import difflib
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field

from families.family import FamilyError, MissingAnswersError
from families.readers.tables.cells import Row, Sheet
from families.readers.validation import suggest
from families.remedies import Option

Mapped = Mapping[str, list[str]]

_EXPECTED = re.compile(r"expected(?:(\s*\.\s*|[\s_:-]+)(\S.*))?", re.IGNORECASE | re.DOTALL)
_WHOLE_ANSWER = ("answer", "output", "result", "reply", "response")
_ATTACHMENT = re.compile(r"attachments?(?:[ _-]?\d+|\..+)?")
ASKING_ROLES = ("prompt", "attachment", "id")
_SINGLE = ("id", "weight", "tags", "tools")
_ONLY_WHEN_ASKED = "practice"
"""A column with this title may as well hold the name of a dental practice."""
_TEXT_RULES = "contains|not[ _]contains|regex|min[ _]words|max[ _]words"
_RULE = re.compile(
    rf"accept(?:\s*\.\s*(?P<field>\S.*))?|(?:check\.(?:(?P<checked>.+)\.)?)?(?P<rule>{_TEXT_RULES})", re.IGNORECASE
)
_NOT_COLUMNS = ("tolerance", "unordered", "allow_extra", "threshold")
_BEYOND_THE_TABLE = 1_000_000


@dataclass(slots=True)
class Columns:
    """By their positions."""

    header: Row
    single: dict[str, int] = field(default_factory=dict)
    prompts: list[int] = field(default_factory=list)
    attachments: list[int] = field(default_factory=list)
    answers: dict[str, int] = field(default_factory=dict)
    """By field. A plain answer has the empty name."""
    rules: dict[str, int] = field(default_factory=dict)
    """Under `accept.FIELD` or `check.FIELD.RULE`, where FIELD may be empty."""

    @property
    def used(self) -> set[int]:
        return {*self.single.values(), *self.prompts, *self.attachments, *self.answers.values(), *self.rules.values()}

    @property
    def asking(self) -> list[int]:
        return [*self.prompts, *self.attachments]

    def title(self, column: int) -> str:
        return " ".join(self.header.at(column).text.split())


def folded(title: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", title).casefold().split())


def sureness(row: Row, mapped: Mapped) -> int:
    """Tell how surely a row is the header: 2 if it names what is asked and what is expected, 1 if either."""
    roles = {folded(title): role_of(role) or "" for role, titles in mapped.items() for title in titles}
    named = {roles.get(folded(cell.text)) or role_of(cell.text) or "" for cell in row.cells if len(cell.text) < 200}
    # A line that was split by the wrong separator is one cell, which may well begin with "expected".
    has_answer = len(row.cells) > 1 and any(role.startswith(("expected", "check")) for role in named)
    return bool(named & {"prompt", "attachment"}) + has_answer


def names_a_role(row: Row, mapped: Mapped) -> bool:
    """Tell whether it has a title that the user gave, or one of ours. "Expected by Friday" alone is just a text."""
    given = {folded(title) for titles in mapped.values() for title in titles}
    titles = [folded(cell.text) for cell in row.cells if len(cell.text) < 200]
    return any(title in given or title == "expected" or role_of(title) in ("prompt", "attachment") for title in titles)


def read_columns(
    sheet: Sheet, header: Row, mapped: Mapped, fields: list[str] | None, *, may_lack_answers: bool
) -> Columns:
    columns, place = Columns(header), sheet.place(header) if header.number else sheet.file
    titles = {index: columns.title(index) for index, cell in enumerate(header.cells) if cell.text}
    listing = f"The header has: {', '.join(repr(title[:60]) for title in titles.values())}."
    assigned = []
    for written, names in mapped.items():
        role = known_role(written, names[0])
        for name in names:
            matches = [index for index, title in titles.items() if folded(title) == folded(name)]
            if len(matches) != 1:
                count = "more than one" if matches else "no"
                raise FamilyError(
                    f"{place}: there is {count} column {name!r}, to be the {written}. {listing} Name another.",
                    Option("column", f"{written}=TITLE"),
                )
            assigned.append((role, matches[0]))
    taken, roles = {index for _, index in assigned}, {role for role, _ in assigned}
    for index, title in titles.items():
        if index not in taken and (own := role_of(title)) and own not in roles:
            assigned.append((own, index))
    for role, index in assigned:
        name = role.removeprefix("expected").removeprefix(".")
        holder = columns.answers if role.startswith("expected") else columns.rules
        if role in (*_SINGLE, _ONLY_WHEN_ASKED):
            holder = columns.single
        if role == "attachment":
            columns.attachments.append(index)
        elif role == "prompt" and (role in roles or not columns.prompts):
            columns.prompts.append(index)
        elif role == "prompt" or folded(name) in map(folded, holder):
            raise FamilyError(f"{place}: the column {role!r} appears twice. Rename or remove one.")
        else:
            holder[name] = index
    if not (columns.prompts or columns.attachments):
        raise FamilyError(
            f"{place}: it is not clear which column holds what is asked. {listing} Name the one to ask, or the one "
            "that lists files.",
            Option("column", "prompt=TITLE"),
            Option("column", "attachment=TITLE"),
        )
    if fields is not None:
        wanted = [name for name in fields if name not in columns.answers]
        if not fields and not columns.answers:
            wanted = [""]
        # Their columns are empty, and lie beyond any that a table can have.
        columns.answers |= {name: _BEYOND_THE_TABLE + place for place, name in enumerate(wanted)}
    has_checks = may_lack_answers or any(role.startswith("check") for role in columns.rules)
    if not (columns.answers or has_checks) or ("" in columns.answers and len(columns.answers) > 1):
        problem = FamilyError if columns.answers else MissingAnswersError
        said = "it is not clear which column holds the right answers"
        if columns.answers:
            said = "give either one column 'expected', or one 'expected.FIELD' per field"
        raise problem(
            f"{place}: {said}. {listing} Name the columns of answers.",
            Option("column", "expected=TITLE"),
            Option("column", "expected.FIELD=TITLE"),
        )
    for index, title in titles.items():
        if index not in columns.used and not role_of(title):
            _check_unused(place, title)
    return columns


def known_role(written: str, title: str) -> str:
    """Read the role that the user gave to the column with this title."""
    role = _ONLY_WHEN_ASKED if folded(written) == _ONLY_WHEN_ASKED else role_of(written)
    if role is None:
        known = ("prompt", "expected", "expected.FIELD", "accept", "accept.FIELD", "attachment", "practice", *_SINGLE)
        raise FamilyError(
            f"The column {title!r} cannot be {written!r}. {suggest(written, known)} Give it another role.",
            Option("column", f"ROLE={title}"),
        )
    return role


def role_of(title: str) -> str | None:
    plain = folded(title)
    if plain in ("prompt", *_SINGLE):
        return plain
    if _ATTACHMENT.fullmatch(plain):
        return "attachment"
    if rule := _RULE.fullmatch(title.strip()):
        name = (rule["rule"] or "").lower().replace(" ", "_")
        return f"check.{rule['checked'] or ''}.{name}" if name else f"accept.{rule['field'] or ''}"
    if not (expected := _EXPECTED.fullmatch(" ".join(title.split()))):
        return None
    gap, name = expected.groups()
    return "expected" if not name or ("." not in gap and name.lower() in _WHOLE_ANSWER) else f"expected.{name}"


def is_note(title: str) -> bool:
    """Tell whether a column with this title is left alone when its table is read."""
    try:
        _check_unused("", title)
    except FamilyError:
        return False
    return role_of(title) is None


def _check_unused(place: str, title: str) -> None:
    """Other columns are the user's notes, but a misspelt one would leave a field unjudged or a file unseen."""
    head = re.split(r"[._ ]", folded(title))[0]
    ignored = f"{place}: the column {title!r} would be ignored."
    if head in ("accept", "assert") or folded(title).startswith("check."):
        raise FamilyError(f"{ignored} Name it accept.FIELD, contains, regex or check.FIELD.RULE, or else 'note'.")
    if head in _NOT_COLUMNS:
        raise FamilyError(f"{ignored} To set {head}, name the table in a family.toml; if it is only a note, rename it.")
    if difflib.get_close_matches(head, ["expected"], cutoff=0.8):
        raise FamilyError(f"{ignored} Name it 'expected.FIELD' to have it judged, or 'note' if it is not an answer.")
    if difflib.get_close_matches(head, ["attachment"], cutoff=0.85):
        raise FamilyError(f"{ignored} Name it 'attachment' if it lists files, or else 'note'.")
