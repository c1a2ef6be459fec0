"""A family and its cases, in the form that an edition freezes."""

import hashlib
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Protocol

from pydantic import BaseModel, Field

from families.remedies import RemediableError
from judges import Outcome, Part, Sandboxes, ToolCall, Verdict, exact_json

Capability = Literal["tools", "vision"]
MOST_OUTPUT_TOKENS = 1_000_000
NAME_PATTERN = r"^\w[\w.+-]{0,99}$"
_OF_THE_ASKING = ("system", "schema", "max_output_tokens")


class FamilyError(RemediableError):
    """A file that cannot be used. The message names the file, the place and the remedy."""


class MissingAnswersError(FamilyError):
    """The cases can be read, and lack their answers. A model could draft those."""


class Terms(BaseModel, frozen=True, extra="forbid"):
    """What every kind of family declares."""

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

    def suits(self, capabilities: Iterable[str]) -> bool:
        """Whether a model with these is asked the family, which is otherwise omitted."""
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
        """Whether its key takes some part of the current one back to what it was before."""
        ours, current = _flattened(self.key), _flattened(now.key)
        changed = [path for path in ours.keys() | current.keys() if ours.get(path) != current.get(path)]
        return any(
            was.get(path) != current.get(path) and (ours.get(path) == was.get(path) or path not in ours)
            for was in (_flattened(each.key) for each in earlier)
            for path in changed
        )

    def question(self) -> dict[str, Any]:
        """Its material without the instructions, the answer's form and the budget."""
        return {name: value for name, value in self.material.items() if name not in _OF_THE_ASKING}

    def task_hash(self) -> str:
        """The same for two cases with one prompt and one key, whatever their ids, tags and instructions."""
        judged = {name: value for name, value in self.key.items() if name not in ("tags", "labels")}
        return hashlib.sha256(exact_json.dumps([self.question(), judged]).encode(errors="replace")).hexdigest()

    def has_key_of(self, other: "Case") -> bool:
        return exact_json.dumps(self.key) == exact_json.dumps(other.key)


@dataclass(frozen=True, slots=True)
class Family:
    terms: Terms
    cases: Sequence[Case]
    remarks: Sequence[str] = ()
    """What reading it detected or decided, for the user to check."""
    is_generated: bool = False
    practice: Sequence[Case] = ()
    """Set apart at the freeze. They count in no score."""
    variant_of: str | None = None
    """In a probe, the family of the edition that this one asks in another way."""

    @property
    def name(self) -> str:
        return self.terms.name

    @property
    def base_name(self) -> str:
        return self.variant_of or self.name

    @property
    def all_cases(self) -> list[Case]:
        return [*self.cases, *self.practice]


@dataclass(frozen=True, slots=True)
class Rows:
    """A family as a table, JSON lines or a generator gives it, before a kind has made cases of it."""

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
    # The run loop sets these three.
    family: str = ""
    """Whose examples a model is shown."""
    wants_confidence: bool = False
    may_share_prefix: bool = False


@dataclass(frozen=True, slots=True)
class Effects:
    """What came of a reply's tool calls."""

    results: Sequence[str] = ()
    """One for each call, as the model is told."""
    malformed_calls: int = 0
    tool_seconds: float = 0.0
    final: Mapping[str, Any] | None = None
    """After a case's last reply: what its judge needs to know of the folder."""


@dataclass(frozen=True, slots=True)
class Answer:
    """The part of a reply that a verdict may depend on. Reasoning is only in `send_back`, which no judge reads."""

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
        """All that the model wrote."""
        return self.content + "".join(call.arguments for call in self.tool_calls)

    def unfinished(self) -> Verdict | None:
        if self.out_of_context:
            return Verdict(Outcome.OUT_OF_CONTEXT, self.out_of_context)
        return Verdict(Outcome.NO_DELIVERY, self.cut_off) if self.cut_off else None


class Unjudged(NamedTuple):
    """The fields of a case in which any text would do, and how many of its parts they are."""

    fields: Sequence[str] = ()
    parts: int = 0


@dataclass(frozen=True, slots=True)
class WrongAnswer:
    """A wrong answer that comes with a case, and the stage at which it must stop."""

    stage: str
    answers: Sequence[Answer]


Conversation = Generator[Request, Answer, None]


def _flattened(value: Any, path: tuple[str, ...] = ()) -> dict[tuple[str, ...], str]:
    if isinstance(value, Mapping):
        return {inner: text for name in value for inner, text in _flattened(value[name], (*path, name)).items()}
    if isinstance(value, list) and path[:1] == ("accept",):
        return {(*path, exact_json.dumps(each)): "" for each in value}
    return {path: exact_json.dumps(value)}


def changed_material(pairs: Sequence[tuple[Case, Case]]) -> Iterable[tuple[Case, str]]:
    for old, new in pairs:
        for name in differing_parts(old, new):
            yield new, f"the {name} part of {old.id!r} has changed, which the model sees."


def differing_parts(old: Case, new: Case) -> list[str]:
    names = {**old.material, **new.material}
    return [name for name in names if len({exact_json.dumps(each.material.get(name)) for each in (old, new)}) > 1]


class Workspace(Protocol):
    """A private folder in which one attempt at a case is worked."""

    def act(self, calls: Sequence[ToolCall]) -> Effects: ...

    def final(self) -> Mapping[str, Any]: ...


@dataclass(frozen=True, slots=True, kw_only=True)
class Kind:
    """How one kind of family is read, asked and judged."""

    read: Callable[[Path, dict[str, Any]], Family] | None = None
    """From the family's folder and the contents of its `family.toml`. A kind has either this or `from_rows`."""
    from_rows: Callable[[Rows], Family] | None = None
    converse: Callable[[Terms, Case], Conversation]
    """Given the same answers it must make the same requests, because a resumed run replays the stored ones."""
    deepest: Callable[[Terms, Case], Request | None]
    """A request whose prompt and budget fill the context as far as the whole case can. None if no one can tell."""
    judge: Callable[[Terms, Case, Sequence[Answer], Sandboxes], Verdict]
    judge_version: str
    reference: Callable[[Case], Sequence[Answer]]
    """Answers that must be judged correct. Empty if the case comes with none."""
    expected: Callable[[Case], str]
    """The answer key, for a person to read."""
    judges_inline: bool
    """Whether judging is light enough to run between two timed generations."""
    parts: Callable[[Case], int | Decimal] = lambda _: 1
    categories: Callable[[Case], dict[str, Decimal]] = lambda _: {}
    """The most that the case can give in each category of a grade, weighted."""
    wrong_answers: Callable[[Case], Iterable[WrongAnswer]] = lambda _: ()
    unrepaired: Callable[[Case, Sequence[Answer], Verdict], Verdict] = lambda _, __, verdict: verdict
    """From the verdict on finished answers, the one that they would get without format repair."""
    with_key: Callable[[Case, str], Case] | None = None
    """The case with another answer key, written as `expected` writes one. None if a key is more than such a text."""
    accepting: Callable[[Case, Mapping[str, str]], Case] | None = None
    """The case with a verdict's `near_miss` among its right answers."""
    values: Callable[[Case], Mapping[str, Any]] = lambda _: {}
    """What is expected, by field."""
    alternatives: Callable[[Case], Mapping[str, Sequence[str]]] = lambda _: {}
    """The other right answers, by field and as a person would type them."""
    labelled: Callable[[Sequence[Case]], Sequence[str]] = lambda _: ()
    """The fields whose values are labels."""
    compared: Callable[[Case, Answer, Outcome], Sequence[Part]] | None = None
    """Sets an answer with this outcome beside the key. The parts are stored with the verdict."""
    with_values: Callable[[Case, Mapping[str, str]], Case] | None = None
    """The case with these fields expecting what a person typed."""
    example: Callable[[Case], tuple[str, str] | None] = lambda _: None
    """Its prompt and a right answer, if the two can be shown as a worked example."""
    has_confidence: bool = False
    """Whether an answer is a short text, in which the model's confidence means something."""
    unjudged: Callable[[Case], Unjudged] = lambda _: Unjudged()
    judges_text: bool = True
    """False if what counts is a reply's calls, so that one which repeats the prompt may be right."""
    doubts: Callable[[Family], list[str]] = lambda _: []
    """What would make a score say less than it seems to. Real work can look like this too, so none is refused."""
    changes: Callable[[Sequence[tuple[Case, Case]]], Iterable[tuple[Case, str]]] = changed_material
    """For an amendment, from each frozen case and its corrected one: what is otherwise for the model, in words."""
    files: Callable[[Case], Mapping[str, str]] = lambda _: {}
    """The files that the model is to deliver, each with the text that it starts from."""
    open_workspace: Callable[[Terms, Case, Sandboxes], AbstractContextManager[Workspace]] | None = None
    """For work with tools. Each answer then comes with its effects, and an interrupted case starts again."""
    can_judge: Callable[[Case, Sequence[Answer]], bool] = lambda _, __: True
    """False while the verdict has yet to come from elsewhere."""
