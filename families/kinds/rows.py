"""Read what the kinds that take rows share: a row's prompt, files, id, weight and tags, and blank rows."""

from collections.abc import Iterator
from decimal import Decimal
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, InstanceOf, StrictBool, field_validator, model_validator

from families.family import (
    MOST_OUTPUT_TOKENS,
    Case,
    Conversation,
    Family,
    FamilyError,
    MissingAnswersError,
    Request,
    Rows,
    Terms,
)
from families.kinds.variants import budget_of, earlier_turns_of
from families.prompts import Image, frozen_prompt
from families.readers.attachments import Attacher
from families.readers.validation import validate
from families.remedies import Import, Option
from judges import exact_json

Amount = Annotated[Decimal, Field(ge=0, le=10**12)]
Texts = Annotated[
    list[Annotated[str, Field(min_length=1)]],
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
]

# Other tools' keys for what decides a case. Ignoring one would judge less than its author meant.
_REFUSED = {
    **dict.fromkeys(("tools", "functions"), 'Function calls need kind = "calls" in a family.toml'),
    **dict.fromkeys(
        ("assert", "asserts", "assertions"),
        'Write its rules as "check": {"contains": [...], "regex": ...}, or import the file as promptfoo\'s',
    ),
    **dict.fromkeys(
        ("check", "contains", "not_contains", "regex", "min_words", "max_words"), "Rules for text need the kind fields"
    ),
}
_OTHER_FORMATS = {"messages": "chat", "target": "inspect", "vars": "promptfoo"}


def _pieces(prompt: Any) -> Any:
    pieces = prompt if isinstance(prompt, list) else [prompt]
    for piece in pieces:
        is_file = isinstance(piece, dict) and piece.keys() == {"file"} and isinstance(piece["file"], str)
        if not (is_file or isinstance(piece, str | Image)):
            raise ValueError('Write a text, or a list of texts and {"file": "PATH"}')
    return [Path(piece["file"]) if isinstance(piece, dict) else piece for piece in pieces]


def _tags(written: Any) -> Any:
    return [tag.strip() for tag in written.split("|") if tag.strip()] if isinstance(written, str) else written or []


_Pieces = Annotated[list[str | InstanceOf[Image] | InstanceOf[Path]], BeforeValidator(_pieces)]


class _CalledFunction(BaseModel):
    name: str
    arguments: str

    @field_validator("arguments")
    @classmethod
    def _is_json(cls, arguments: str) -> str:
        if not isinstance(exact_json.loads(arguments), dict):
            raise ValueError("A call's arguments are a JSON object, written as a text")
        return arguments


class _EarlierCall(BaseModel):
    id: str
    type: Literal["function"]
    function: _CalledFunction


class _Turn(BaseModel, extra="forbid"):
    """This is a message in OpenAI's form, with its content written as a prompt is."""

    role: Literal["system", "user", "assistant", "tool"]
    content: _Pieces = []
    name: str | None = None
    tool_calls: list[_EarlierCall] | None = None
    tool_call_id: str | None = None

    @model_validator(mode="after")
    def _system_is_text(self) -> Self:
        if self.role == "system" and not all(isinstance(piece, str) for piece in self.content):
            raise ValueError("A system message holds only text")
        return self


class Row(BaseModel, extra="forbid"):
    id: Annotated[
        str, BeforeValidator(lambda value: str(value) if exact_json.is_number(value) else value), Field(max_length=200)
    ] = ""
    prompt: _Pieces = []
    earlier_turns: list[_Turn] = []
    enforced_schema: dict[str, Any] | None = None
    attachments: Annotated[
        list[str], BeforeValidator(lambda value: [value] if value and isinstance(value, str) else value or [])
    ] = []
    expected: Any = None
    weight: Amount = Decimal(1)
    max_output_tokens: Annotated[int, Field(gt=0, le=MOST_OUTPUT_TOKENS)] | None = None
    tags: Annotated[list[str], BeforeValidator(_tags)] = []

    @field_validator("earlier_turns")
    @classmethod
    def _results_follow_calls(cls, turns: list[_Turn]) -> list[_Turn]:
        called: set[str] = set()
        for turn in turns:
            called |= {call.id for call in turn.tool_calls or ()}
            if turn.role == "tool" and turn.tool_call_id not in called:
                raise ValueError("A tool's result needs the tool_call_id of an earlier call")
        return turns

    def has_answer(self) -> bool:
        return not (self.expected is None or self.expected in ("", {}))


class RowOptions(BaseModel, extra="forbid"):
    instructions: str = ""
    trim_instructions: StrictBool = True
    shared_turns: Annotated[int, Field(ge=0, strict=True)] = 0
    """How many of the earlier turns all cases begin with, so that an engine reads them once."""
    blank: Literal["null", "unknown"] | None = None
    pdf_pages: Literal["text", "images"] = "text"


_Row = TypeVar("_Row", bound=Row)


def checked_row(model: type[_Row], place: str, data: dict[str, Any]) -> _Row:
    for name in data.keys() & _REFUSED.keys() - model.model_fields.keys():
        if data[name]:
            raise FamilyError(f"{place}: {name!r} would be ignored here. {_REFUSED[name]}.")
    # Other keys are the user's notes, unless they look like a misspelling of ours.
    known = tuple(model.model_fields)
    row = validate(
        model, {name: value for name, value in data.items() if name in known or _resembles(name, known)}, place
    )
    if not (row.attachments or any(not isinstance(part, str) or part.strip() for part in row.prompt)):
        if "prompt" not in data and (form := next((form for key, form in _OTHER_FORMATS.items() if key in data), None)):
            raise FamilyError(f"{place}: the prompt is missing. Write one, or import the file.", Import(form))
        raise FamilyError(
            f"{place}: the prompt is {'empty' if 'prompt' in data else 'missing'}. Write one, or remove the case."
        )
    return row


class CaseMaker:
    """It makes the cases of one family."""

    def __init__(self, given: Rows, terms: Terms, options: RowOptions) -> None:
        self._given, self._terms, self._options = given, terms, options
        self._attacher = Attacher(
            given.folder or given.source.parent, given.encoding, given.within, as_images=options.pdf_pages == "images"
        )
        self._systems: dict[str, str] = {}
        self._cases: list[Case] = []
        self._unknown = 0

    def rows(self, model: type[_Row], *, may_lack_answer: bool = False) -> Iterator[tuple[str, _Row]]:
        """Give each row with its place, and with an id. Those whose answer is unknown are left out."""
        for number, (place, data) in enumerate(self._given.rows, 1):
            row = checked_row(model, place, data)
            row.id = row.id.strip() or str(number)
            if row.has_answer() or may_lack_answer:
                yield place, row
            elif self._options.blank == "unknown":
                self._unknown += 1
            else:
                raise MissingAnswersError(
                    f"{place}: the expected answer is empty. Write one, or leave such cases out.",
                    Option("blank", "unknown"),
                )

    def add(self, place: str, row: Row, told: str, material: dict[str, Any], key: dict[str, Any], **files: Any) -> None:
        """`told` follows the instructions in the system message. What is empty in `material` and `key` is left out."""
        instructions, pieces = self._options.instructions, [*map(Path, row.attachments), *row.prompt]
        if not (instructions.strip() or any(not isinstance(piece, Path) for piece in pieces)):
            raise FamilyError(f"{place}: nothing says what to do with the file. Write a prompt, or give instructions.")
        prompt, images = frozen_prompt(self._attacher.prompt(place, pieces, instructions))
        if told not in self._systems:
            own = instructions.strip() if self._options.trim_instructions else instructions
            self._systems[told] = "\n\n".join(filter(None, (own, told)))
        turns = []
        for turn in row.earlier_turns:
            content, its_images = frozen_prompt(self._attacher.prompt(place, turn.content, instructions))
            turns.append(
                {"role": turn.role, "content": content} | turn.model_dump(exclude={"content"}, exclude_none=True)
            )
            images |= its_images
        shown = {"system": self._systems[told], "earlier_turns": turns, "prompt": prompt, **material}
        shown |= {"enforced_schema": row.enforced_schema, "shared_turns": self._options.shared_turns}
        shown = {name: value for name, value in (shown | {"max_output_tokens": row.max_output_tokens}).items() if value}
        key = {"expected": row.expected} | {name: value for name, value in (key | {"tags": row.tags}).items() if value}
        if images and "vision" not in self._terms.needs:
            self._terms = self._terms.model_copy(update={"needs": (*self._terms.needs, "vision")})
        self._cases.append(Case(row.id, row.weight, shown, key, place, images | files))

    def family(self) -> Family:
        remarks = [*self._given.remarks, *self._attacher.remarks]
        if self._unknown:
            remarks.append(f"{self._given.source}: cases left out, since their answer is unknown: {self._unknown:,}.")
        return Family(self._terms, self._cases, tuple(remarks))


def converse(terms: Terms, case: Case) -> Conversation:
    material = case.material
    system, turns = material.get("system"), earlier_turns_of(case)
    if turns and turns[0]["role"] == "system":  # many templates take only one
        system, turns = "\n\n".join(filter(None, (turns[0]["content"], system))), turns[1:]
    opening = [{"role": "system", "content": system}] if system else []
    enforced = material.get("enforced_schema")
    yield Request(
        [*opening, *turns, {"role": "user", "content": material["prompt"]}],
        budget_of(terms, case),
        exact_json.plain(enforced) if enforced else material.get("schema"),
        case.images,
        bool(enforced) or material.get("constrained", False),
        exact_json.plain(material.get("tools", [])),
        own_turns=len(turns[int(material.get("shared_turns", 0)) :]),
    )


@cache
def _resembles(name: str, known: tuple[str, ...]) -> bool:
    # The short keys are left out, since many ordinary words are one letter away from them.
    long_keys = [key for key in known if key not in ("tags", "check", "labels", "exact", "regex", "contains", "tools")]
    # Notes such as `source_schema` and `similarity` are near these.
    long_keys = [key for key in long_keys if key not in ("enforced_schema", "similar")]
    return name not in _REFUSED and bool(get_close_matches(name.lower(), long_keys, cutoff=0.72))
