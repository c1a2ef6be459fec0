"""What a run records about how it was made. Each record is stored as JSON, with only the keys that were set."""

from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel, JsonValue, SerializerFunctionWrapHandler, model_serializer

from families import Terms

CLASSIFIER = "classifier"
"""The built-in model goes by this name, in the place of weights."""


class Record(BaseModel, frozen=True, extra="allow"):
    @model_serializer(mode="wrap")
    def _as_stated(self, dump: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        # A return type would take the place of the record's fields in the API's schema.
        return {name: value for name, value in dump(self).items() if name in self.model_fields_set}


class AppliedLaunch(Record):
    """With the other launch settings."""

    kv_cache_type: str
    flash_attention: bool
    cpu_expert_layers: int


class Applied(Record):
    """The settings in effect, defaults included. An outside agent with a model of its own has none."""

    server: Literal[
        "openai", "anthropic", "openrouter", "llama.cpp", "ollama", "vllm", "sglang", "lmstudio", "generic"
    ] = "generic"
    sampling: Literal["default", "own"] = "default"
    request: dict[str, JsonValue] = {}
    """The fields that go with every request."""
    reasoning: str = "auto"
    reasoning_budget: int = 0
    reasoning_budget_message: str | None = None
    system_prompt: str = ""
    constrain_output: bool = False
    bare_labels: bool = False
    """Whether a constrained label came without the quotes that a JSON schema forces."""
    template_date: str | None = None
    examples: dict[str, list[dict[str, str]]] = {}
    """By family. Each has a `prompt` and its `answer`."""
    nearest_examples: int = 0
    encoder: str | None = None
    learnt_from: dict[str, int] = {}
    """By family, the number of practice cases that the classifier learnt, or that the nearest examples come from."""
    own_api: bool = False
    """Whether Ollama's own API was spoken."""
    dropped: list[str] = []
    """The fields that the server ignores, or refused by name before the first case."""
    provider: str | None = None
    """The one that OpenRouter was held to."""
    cache_instructions: bool = False
    """Whether the engine read a family's instructions once for all its cases."""
    launch: AppliedLaunch | None = None
    speculation: dict[str, JsonValue] | None = None


class TriedLoad(Record):
    context_tokens: int
    peak_memory_mib: float | None
    """None if it ran out of memory."""
    fits: bool | None
    filled_tokens: int
    remembered: bool


class Fit(Record):
    context_tokens: int
    budget_mib: int
    peak_memory_mib: float
    filled_tokens: int
    bound_mib: float | None = None
    """On the peak when full, where the rest of the fill was skipped."""
    limited_by: Literal["model", "memory", "cap"]
    loads: list[TriedLoad]
    cpu_expert_layers: int | None = None
    """Where labbench chose it."""


class Hardware(Record):
    """What a reader needs to know of the machine behind a result, and nothing that identifies it."""

    device: str
    device_kind: Literal["gpu", "cpu"]
    device_memory_mib: int
    driver: str | None
    processor: str
    cores: int | None
    threads: int | None
    host_memory_mib: int
    system: str
    engine_instructions: list[str] | None = None

    @property
    def computer(self) -> str:
        """What tells two computers apart that go by one name. A GPU's id is part of the machine already."""
        return f"{self.processor} with {self.threads} threads"


@dataclass(frozen=True, slots=True, kw_only=True)
class Facts:
    engine: str
    engine_build: str | None = None
    context_tokens: int | None = None
    capabilities: list[str] = field(default_factory=list)
    applied: Applied = field(default_factory=Applied)
    fit: Fit | None = None
    hardware: Hardware | None = None

    @property
    def computer(self) -> str | None:
        return self.hardware.computer if self.hardware else None

    def is_asked(self, terms: Terms) -> bool:
        """Tell whether the run has the family. It is omitted otherwise."""
        return terms.suits(self.capabilities) and (self.engine != CLASSIFIER or terms.name in self.applied.learnt_from)

    def differences(self, now: "Facts") -> dict[str, tuple[object, object]]:
        """What was otherwise here than it is now, of the things that one run must not mix."""
        pairs: dict[str, tuple[object, object]] = {
            "engine build": (self.engine_build, now.engine_build),
            "processor": (self.computer, now.computer),
            "context": (self.context_tokens, now.context_tokens),
            "settings in effect": (self.applied.model_dump(), now.applied.model_dump()),
        }
        return {name: (old, new) for name, (old, new) in pairs.items() if old != new}


class Source(Record):
    """A model's settings as its file states them, with the places of its files. `labbench.models` checks the rest."""

    weights: str | None = None
    projector: str | None = None
    draft: str | None = None
    encoder: str | None = None
    api_key_env: str | None = None
    system_prompt: str = ""
    input_price_per_million: float | None = None
    output_price_per_million: float | None = None
    agent: str | None = None
    """An outside agent that brings its own model stands in the place of one."""

    @property
    def is_local(self) -> bool:
        """Tell whether it is weights that labbench starts an engine for."""
        return self.weights is not None and not self.is_classifier

    @property
    def is_classifier(self) -> bool:
        return self.weights == CLASSIFIER

    @property
    def files(self) -> dict[str, str]:
        """By setting."""
        return {} if self.is_classifier else self.model_dump(include={"weights", "projector", "draft"})


class Layout(Record):
    """This says how a batch's items came, so that they can be given back alike and a person's answers be read."""

    source: str = ""
    """The name of the file or folder."""
    titles: list[str] = []
    """Of the user's own columns."""
    sheet: str = ""
    separator: str = ""
    decimal: Literal["point", "comma"] = "point"
    dates: str | None = None
    """The order of day, month and year, if the family's table showed one."""
    declaration: str = ""
    """For a draft, as TOML: what its table declares, to be asked and judged as it was drafted."""
    lost_files: list[str] = []
    """For a draft of 0.2.0: the documents that were gone when the lab was upgraded."""
