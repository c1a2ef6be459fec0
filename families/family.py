"""Define a family and its cases, in the form that an edition freezes."""

import hashlib
import re
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, Field

from families.remedies import RemediableError
from judges import Outcome, ToolCall, Verdict, exact_json

Capability = Literal["tools", "vision"]
MOST_OUTPUT_TOKENS = 1_000_000
NAME_PATTERN = r"^\w[\w.+-]{0,99}$"
SET_APART = "set_apart"
"""With this key a download says that its marked cases were chosen as this share."""
ITEM_NAME = re.compile(r"(?P<batch>.+-batch-[0-9a-f]{10})/(?P<number>[0-9]{1,9})")
"""A batch's table names each row so, and a case that was learnt from the row keeps that as its id."""
_OF_THE_ASKING = ("system", "schema", "enforced_schema", "shared_turns", "max_output_tokens")
_PARTS_OF_A_KEY = {
    name: place
    for place, name in enumerate(
        (
            *("expected", "assertions", "threshold", "judge", "notes", "accept", "tolerance", "similar", "unordered"),
            *("allow_extra", "semantic_fields", "date_fields", "check", "names_in_any_case", "exact", "labels"),
            *("decimal", "tags"),
        )
    )
}


class FamilyError(RemediableError):
    """A file cannot be used. The message names the file, the place and the remedy."""


class MissingAnswersError(FamilyError):
    """The cases can be read, and lack their answers. A model could draft those."""


class Terms(BaseModel, frozen=True, extra="forbid"):
    """Every kind of family declares these."""

    name: Annotated[str, Field(pattern=NAME_PATTERN)]
    kind: str = "fields"
    description: str = ""
    threshold: Annotated[Decimal, Field(gt=0, le=100)] = Decimal(80)
    delegate_at: Annotated[Decimal, Field(gt=0, le=100)] = Decimal(95)
    """A frozen edition leaves the default out, so it must never change."""
    max_output_tokens: Annotated[int, Field(gt=0, le=MOST_OUTPUT_TOKENS, strict=True)] = 2048
    score: Literal["cases", "fields", "points", "mean"] = "cases"
    practice: Annotated[Decimal, Field(ge=0, lt=1)] = Decimal(0)
    """The share of the cases that is set apart at the freeze, for tuning."""
    drafted_by: tuple[str, ...] = ()
    """The models whose answers a person confirmed as the key."""
    not_drafted: tuple[tuple[str, str], ...] = ()
    """One of those models, and the id of a case that the person answered without seeing its draft."""
    answered_by: Annotated[str, Field(max_length=300)] = ""
    """The model whose answers are the key, unchecked. A score then measures agreement with it."""
    repetitions: Annotated[int, Field(ge=1, le=100, strict=True)] = 1
    needs: tuple[Capability, ...] = ()
    length_tokens: Annotated[int, Field(gt=0, strict=True)] | None = None
    """For long documents: about how long each prompt is. Results then give the counts by each tokenizer."""
    depths: tuple[Annotated[int, Field(gt=0)], ...] = ()
    """For measuring speed: results give it for each depth, over the cases whose id starts with that number."""
    # These three are set by the kinds that have them.
    stages: tuple[str, ...] = ()
    toolchain: tuple[str, ...] = ()
    second_iteration: bool = False

    @property
    def error_bound(self) -> float:
        """Give the share of the automatic items that may be wrong."""
        return float((100 - self.delegate_at) / 100)

    def suits(self, capabilities: Iterable[str]) -> bool:
        """Tell whether a model with these capabilities is asked the family, which is otherwise omitted."""
        return set(self.needs) <= set(capabilities)


@dataclass(frozen=True, slots=True)
class Case:
    id: str
    weight: Decimal
    material: Mapping[str, Any]
    """All that the model may come to see. Its layout belongs to the family's kind, as does the key's."""
    key: Mapping[str, Any]
    """What only the judge sees."""
    origin: str = field(default="", compare=False)
    """The file and line, for messages. It is not frozen."""
    images: Mapping[str, Callable[[], bytes]] = field(default_factory=dict, compare=False)
    """Its images and other files, by the hash under which the material names them."""

    @property
    def tags(self) -> Sequence[str]:
        return self.key.get("tags", ())  # type: ignore[no-any-return]

    def reverses(self, now: "Case", earlier: Iterable["Case"]) -> bool:
        """Tell whether its key takes some part of the current one back to what it was before."""
        ours, current = _flattened(self.key), _flattened(now.key)
        changed = [path for path in ours.keys() | current.keys() if ours.get(path) != current.get(path)]
        return any(
            was.get(path) != current.get(path) and (ours.get(path) == was.get(path) or path not in ours)
            for was in (_flattened(case.key) for case in earlier)
            for path in changed
        )

    def question(self) -> dict[str, Any]:
        """Give its material without the instructions, the answer's form and the budget."""
        return {name: value for name, value in self.material.items() if name not in _OF_THE_ASKING}

    def task_hash(self) -> str:
        """Hash the prompt and the key, without the case's id, tags and instructions."""
        judged = {name: value for name, value in self.key.items() if name not in ("tags", "labels")}
        return hashlib.sha256(exact_json.dumps([self.question(), judged]).encode(errors="replace")).hexdigest()

    def material_differences(self, other: "Case") -> list[str]:
        """Name the parts of what the model sees that are not the same in the other."""
        ours, theirs = self.material, other.material
        unlike = (name for name in {**ours, **theirs} if ours.get(name) is not theirs.get(name))
        return [name for name in unlike if exact_json.dumps(ours.get(name)) != exact_json.dumps(theirs.get(name))]

    def has_key_of(self, other: "Case") -> bool:
        return self.key is other.key or exact_json.dumps(self.ordered_key()) == exact_json.dumps(other.ordered_key())

    def keyed_like(self, other: "Case") -> "Case":
        return replace(self, key=other.key)

    def ordered_key(self) -> Mapping[str, Any]:
        """Give the key of a row with its parts in the order that reading gives them, however it was corrected."""
        if not self.key.keys() <= _PARTS_OF_A_KEY.keys():
            return self.key
        return {name: self.key[name] for name in sorted(self.key, key=_PARTS_OF_A_KEY.__getitem__)}


@dataclass(frozen=True, slots=True)
class Family:
    terms: Terms
    cases: Sequence[Case]
    remarks: Sequence[str] = ()
    """What reading it detected or decided, for the user to check."""
    is_generated: bool = False
    practice: Sequence[Case] = ()
    """Marked by their author, or set apart at the freeze. They count in no score."""
    variant_of: str | None = None
    """In a probe, the family of the edition that this one asks in another way."""
    reading: Mapping[str, Any] = field(default_factory=dict, compare=False)
    """The options with which a table of new items is read as its own was. They are no part of its content."""

    @property
    def name(self) -> str:
        return self.terms.name

    @property
    def base_name(self) -> str:
        return self.variant_of or self.name

    @property
    def all_cases(self) -> list[Case]:
        return [*self.cases, *self.practice]


class OwnColumns(NamedTuple):
    """A drafted table keeps this much of the user's table, beside its cases."""

    titles: Sequence[str]
    cells: Sequence[Sequence[Any]]
    """For each case."""
    declared: Mapping[str, Any]
    """The options by which its answers were read."""


@dataclass(frozen=True, slots=True)
class Rows:
    """This is a family as a table, JSON lines or a generator gives it, before a kind has made cases of it."""

    source: Path
    """The file that `declared` is from."""
    declared: dict[str, Any]
    rows: Iterable[tuple[str, dict[str, Any]]]
    """Each with the place that it was read from."""
    remarks: Sequence[str] = ()
    """Reading the rows may add to them."""
    folder: Path | None = None
    """Where attachments are found, if not beside the source."""
    encoding: str | None = None
    names_in_any_case: bool = False
    within: Path | None = None
    """The folder that no attachment may lie outside of."""
    reading: Mapping[str, Any] = field(default_factory=dict)
    """As in `Family`."""
    lists_of_labels: Sequence[str] = ()
    """The fields that a table's `lists` declares to hold several labels."""
    own: OwnColumns | None = None
    """Only for a table that is read to be drafted."""


class Lesson(NamedTuple):
    """A lesson is a practice case as a model learns from it."""

    prompt: str
    answer: str
    """As a model should write it."""
    values: Mapping[str, Any]
    """The same by field."""


@dataclass(frozen=True, slots=True)
class Request:
    messages: Sequence[Mapping[str, Any]]
    """Each content is a prompt as `families.prompts` describes it."""
    max_output_tokens: int
    schema: Mapping[str, Any] | None = None
    """The answer's JSON schema, for a model that declares constrained output."""
    images: Mapping[str, Callable[[], bytes]] = field(default_factory=dict)
    is_constrained: bool = False
    """Whether the schema is enforced, whatever the model declares."""
    tools: Sequence[Mapping[str, Any]] = ()
    own_turns: int = 0
    """How many messages before the last belong to this case alone, and so to no prefix that cases share."""
    # The run loop sets the rest.
    family: str = ""
    """Whose examples a model is shown."""
    wants_confidence: bool = False
    may_share_prefix: bool = False
    examples: Mapping[int, Lesson] = field(default_factory=dict)
    """Those that were chosen for this case, in the order of showing, by their place among the family's lessons."""


@dataclass(frozen=True, slots=True)
class Effects:
    """This is what came of a reply's tool calls."""

    results: Sequence[str] = ()
    """One for each call, as the model is told."""
    malformed_calls: int = 0
    tool_seconds: float = 0.0
    final: Mapping[str, Any] | None = None
    """After a case's last reply: what its judge needs to know of the folder."""


@dataclass(frozen=True, slots=True)
class Answer:
    """A verdict may depend only on this part of a reply. Reasoning is only in `send_back`, which no judge reads."""

    content: str
    cut_off: str | None = None
    """Why the reply is incomplete, if a limit other than the context ended it."""
    out_of_context: str | None = None
    files: Mapping[str, str] | None = None
    """In place of the content, for work that was done elsewhere and came as files."""
    tool_calls: Sequence[ToolCall] = ()
    effects: Effects | None = None
    send_back: Mapping[str, Any] = field(default_factory=dict)
    """Fields of a reply with tool calls, such as its reasoning, that the server wants back in the next request."""

    @property
    def text(self) -> str:
        """Give all that the model wrote."""
        return self.content + "".join(call.arguments for call in self.tool_calls)

    def unfinished(self) -> Verdict | None:
        if self.out_of_context:
            return Verdict(Outcome.OUT_OF_CONTEXT, self.out_of_context)
        return Verdict(Outcome.NO_DELIVERY, self.cut_off) if self.cut_off else None


Conversation = Generator[Request, Answer, None]


def _flattened(value: Any, path: tuple[str, ...] = ()) -> dict[tuple[str, ...], str]:
    if isinstance(value, Mapping):
        return {inner: text for name in value for inner, text in _flattened(value[name], (*path, name)).items()}
    if isinstance(value, list) and path[:1] == ("accept",):
        return {(*path, exact_json.dumps(item)): "" for item in value}
    return {path: exact_json.dumps(value)}
