"""A family and its cases, in the form that an edition freezes."""

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal, Protocol

from pydantic import BaseModel, ConfigDict, Field

from judges import Outcome, Sandboxes, ToolCall, Verdict

Capability = Literal["tools", "vision"]
MOST_OUTPUT_TOKENS = 1_000_000
NAME_PATTERN = r"^\w[\w.+-]{0,99}$"


class FamilyError(Exception):
    """A file that cannot be used. The message names the file, the place and the remedy."""


class Terms(BaseModel):
    """What every kind of family declares."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    # NAME_PATTERN, but pydantic takes 40 ms of every command to compile a counted \w.
    name: Annotated[str, Field(pattern=r"^\w[\w.+-]*$", max_length=100)]
    kind: str = "fields"
    description: str = ""
    threshold: Annotated[Decimal, Field(gt=0, le=100)] = Decimal(80)
    delegate_at: Annotated[Decimal, Field(gt=0, le=100)] = Decimal(95)
    """A frozen edition leaves the default out, so it must never change."""
    max_output_tokens: Annotated[int, Field(gt=0, le=MOST_OUTPUT_TOKENS, strict=True)] = 2048
    score: Literal["cases", "fields", "points", "mean"] = "cases"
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
    """By the hash under which the material names them."""


@dataclass(frozen=True, slots=True)
class Family:
    terms: Terms
    cases: Sequence[Case]
    remarks: Sequence[str] = ()
    """What reading it detected or decided, for the user to check."""
    is_generated: bool = False

    @property
    def name(self) -> str:
        return self.terms.name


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


@dataclass(frozen=True, slots=True)
class WrongAnswer:
    """A wrong answer that comes with a case, and the stage at which it must stop."""

    stage: str
    answers: Sequence[Answer]


Conversation = Generator[Request, Answer, None]


class Workspace(Protocol):
    """A private folder in which one attempt at a case is worked."""

    def act(self, calls: Sequence[ToolCall]) -> Effects: ...

    def final(self) -> Mapping[str, Any]: ...


@dataclass(frozen=True, slots=True)
class Kind:
    """How one kind of family is read, asked and judged."""

    read: Callable[[Path, dict[str, Any]], Family]
    """From the family's folder and the contents of its `family.toml`."""
    converse: Callable[[Terms, Case], Conversation]
    """Given the same answers it must make the same requests, because a resumed run replays the stored ones."""
    deepest: Callable[[Terms, Case], Request | None]
    """A request whose prompt and budget fill the context as far as the whole case can. None if no one can tell."""
    judge: Callable[[Terms, Case, Sequence[Answer], Sandboxes], Verdict]
    judge_version: str
    reference: Callable[[Case], Sequence[Answer]]
    """Answers that must be judged correct."""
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
    open_workspace: Callable[[Terms, Case, Sandboxes], AbstractContextManager[Workspace]] | None = None
    """For work with tools. Each answer then comes with its effects, and an interrupted case starts again."""
    can_judge: Callable[[Case, Sequence[Answer]], bool] = lambda _, __: True
    """False while the verdict has yet to come from elsewhere."""
