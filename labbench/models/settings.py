"""A model's settings file. Only the keys that a file states count towards the model's identity."""

import ipaddress
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, JsonValue, field_validator, model_validator

from db.facts import CLASSIFIER
from db.models import Model
from families import Capability, validate
from labbench.base.errors import BadInputError

DEFAULT_REASONING_BUDGET = 4096
FILE_KEYS = ("weights", "projector", "draft")
NO_FILE = "none"
"""As `projector` or `draft`, it keeps the file beside the weights from being used."""

Server = Literal["openai", "anthropic", "openrouter", "llama.cpp", "ollama", "vllm", "sglang", "lmstudio", "generic"]
_Count = Annotated[int, Field(ge=0, le=10_000_000)]
_Positive = Annotated[int, Field(gt=0, le=10_000_000)]
_Share = Annotated[float, Field(ge=0, le=1)]
_Penalty = Annotated[float, Field(ge=-2, le=2)]
_Price = Annotated[float, Field(ge=0)]
_Encoder = Annotated[str | None, Field(min_length=1)]


class _Strict(BaseModel, extra="forbid", frozen=True, strict=True, allow_inf_nan=False):
    pass


class Sampling(_Strict):
    temperature: Annotated[float, Field(ge=0, le=5)] = 0.0
    top_p: _Share = 1.0
    top_k: _Count = 0
    min_p: _Share = 0.0
    presence_penalty: _Penalty = 0.0
    frequency_penalty: _Penalty = 0.0
    repeat_penalty: Annotated[float, Field(gt=0, le=5)] = 1.0
    seed: Annotated[int, Field(ge=0, le=2_000_000_000)] = 42


class Example(_Strict):
    prompt: Annotated[str, Field(min_length=1)]
    answer: Annotated[str, Field(min_length=1)]


class Asking(Sampling):
    """How any model is asked."""

    reasoning: Literal["auto", "on", "off"] = "auto"
    reasoning_budget: _Positive | None = None
    reasoning_effort: Annotated[str, Field(pattern=r"^[a-z]{1,20}$")] | None = None
    chat_template_kwargs: dict[str, JsonValue] = {}
    system_prompt: str = ""
    constrain_output: bool = False
    examples: dict[str, list[Example]] = {}
    """By family. They are shown as earlier turns of the conversation."""
    nearest_examples: Annotated[int, Field(ge=0, le=64)] = 0
    """How many of the practice cases that are most like it each case is shown."""
    encoder: _Encoder = None

    @model_validator(mode="after")
    def _reasoning_agrees(self) -> Self:
        if self.reasoning == "off" and (self.reasoning_budget or self.reasoning_effort):
            raise ValueError('reasoning = "off" takes no budget and no effort. Remove one or the other')
        return self

    @model_validator(mode="after")
    def _encoder_has_a_use(self) -> Self:
        if self.encoder and not self.nearest_examples:
            raise ValueError("encoder only finds the nearest examples. Set nearest_examples, or remove it")
        return self

    @property
    def own_text(self) -> str:
        """All that these settings may add to a prompt."""
        shown = (f"{each.prompt}\n{each.answer}" for examples in self.examples.values() for each in examples)
        return "\n".join([self.system_prompt, *shown])

    @property
    def has_own_sampling(self) -> bool:
        return bool(self.model_fields_set & Sampling.model_fields.keys())

    @property
    def forbids_reasoning(self) -> bool:
        switched_off = self.chat_template_kwargs.get("enable_thinking") is False or self.reasoning_effort == "none"
        return self.reasoning == "off" or switched_off

    def reasoning_tokens(self, *, does_reason: bool) -> int:
        """The budget that comes on top of a family's `max_output_tokens`. Some models reason although told not to."""
        is_asked_to = self.reasoning == "on" or self.reasoning_effort or self.reasoning_budget
        if does_reason or (is_asked_to and not self.forbids_reasoning):
            return self.reasoning_budget or DEFAULT_REASONING_BUDGET
        return 0


class Launch(_Strict):
    """What decides how much memory an engine takes."""

    engine: Literal["llama-server", "llama-cpp-python"] = "llama-server"
    kv_cache_type: Literal["f32", "f16", "bf16", "q8_0", "q5_1", "q5_0", "q4_1", "q4_0", "iq4_nl"] = "f16"
    flash_attention: bool = True
    gpu_layers: _Count | None = None
    cpu_expert_layers: _Count = 0
    batch_tokens: _Positive = 2048
    micro_batch_tokens: _Positive = 512
    threads: Annotated[int, Field(gt=0, le=1024)] | None = None
    projector: str | None = None
    draft: str | None = None
    draft_tokens: _Positive = 16
    draft_min_probability: _Share = 0.75
    ngram: Literal["simple", "mod"] | None = None

    def uses_processor(self, *, has_gpu: bool) -> bool:
        return not has_gpu or self.gpu_layers is not None or self.cpu_expert_layers > 0

    @property
    def tokens_at_once(self) -> int:
        return min(self.batch_tokens, self.micro_batch_tokens)


class LocalSettings(Asking, Launch):
    weights: str
    max_context: Annotated[int, Field(ge=256, le=100_000_000)] | None = None
    cache_instructions: bool = True

    @model_validator(mode="after")
    def _launch_agrees(self) -> Self:
        has_draft = self.draft not in (None, NO_FILE)
        if not has_draft and self.model_fields_set & {"draft_tokens", "draft_min_probability"}:
            raise ValueError("draft_tokens and draft_min_probability need a draft model. Set draft, or remove them")
        if has_draft and self.ngram:
            raise ValueError("draft and ngram are two ways to speculate. Remove one")
        if not self.flash_attention and "q" in self.kv_cache_type:
            raise ValueError("a quantised kv_cache_type needs flash attention. Remove flash_attention = false")
        return self


class EndpointSettings(Asking):
    base_url: str
    served_name: Annotated[str, Field(pattern=r"^[^\x00-\x1f]{1,200}$")]
    server: Server | None = None
    provider: Annotated[str, Field(pattern=r"^[^\x00-\x1f]{1,200}$")] | None = None
    capabilities: list[Capability] = []
    context_tokens: _Positive | None = None
    api_key_env: Annotated[str, Field(pattern=r"^[A-Z_][A-Z0-9_]*$")] | None = None
    input_price_per_million: _Price | None = None
    output_price_per_million: _Price | None = None

    @field_validator("base_url")
    @classmethod
    def _one_spelling(cls, url: str) -> str:
        parts = urlsplit(url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("Write it like http://127.0.0.1:11434/v1")
        path = parts.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
        return f"{parts.scheme}://{parts.netloc.lower()}{path}"

    @property
    def on_loopback(self) -> bool:
        host = urlsplit(self.base_url).hostname or ""
        try:
            address = ipaddress.ip_address(host)
        except ValueError:
            return host == "localhost"
        return address.is_loopback or address.is_unspecified


class ClassifierSettings(_Strict):
    weights: Literal["classifier"]
    encoder: _Encoder = None


LanguageModelSettings = LocalSettings | EndpointSettings
ModelSettings = LanguageModelSettings | ClassifierSettings


def settings_of(model: Model) -> ModelSettings:
    return parse_settings(model.source.model_dump(), model.name)


def parse_settings(stated: Mapping[str, Any], place: object) -> ModelSettings:
    # Checked first, since a validation error would repeat the value.
    if (
        any(mark in str(stated.get("base_url", "")) for mark in "@?")
        or not str(stated.get("api_key_env", "A")).isupper()
    ):
        raise BadInputError(
            f"{place}: keys are never stored. Keep the key in an environment variable, give that variable's name "
            "as api_key_env, and leave user, password and query out of the URL."
        )
    if stated.get("weights") == CLASSIFIER:
        if others := sorted(stated.keys() - ClassifierSettings.model_fields.keys()):
            raise BadInputError(f"{place}: the classifier's only setting is encoder. Remove {', '.join(others)}.")
        return validate(ClassifierSettings, stated, place)
    is_endpoint = "base_url" in stated or "served_name" in stated
    ours, theirs = (EndpointSettings, LocalSettings) if is_endpoint else (LocalSettings, EndpointSettings)
    for key in stated:
        if key in theirs.model_fields and key not in ours.model_fields:
            meant_for = "local weights, not an endpoint" if is_endpoint else "an endpoint, not local weights"
            raise BadInputError(f"{place}: {key} is a setting for {meant_for}. Remove it.")
    return validate(EndpointSettings, stated, place) if is_endpoint else validate(LocalSettings, stated, place)
