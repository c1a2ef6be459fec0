"""The body of a chat request. Each server is sent only the fields that it documents."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from db.facts import Applied
from families import Request
from judges.repair.envelope import ENVELOPE
from labbench.base.errors import BadInputError
from labbench.engines import ollama
from labbench.engines.grammars import Preamble, label_grammar
from labbench.models.settings import Asking, Sampling, Server

BUDGET_MESSAGE = "\n\nI have run out of time to think, so I must give my final answer now.\n"
"""llama.cpp ends reasoning with it when the budget is spent. Without one, the model goes on reasoning in its answer."""

_STANDARD = {name: name for name in ("temperature", "top_p", "presence_penalty", "frequency_penalty", "seed")}
_ALL = {name: name for name in Sampling.model_fields}
_AS_VLLM = _STANDARD | {"top_k": "top_k", "min_p": "min_p", "repeat_penalty": "repetition_penalty"}
_SAMPLING: dict[Server, dict[str, str]] = {
    "llama.cpp": _ALL,
    "vllm": _AS_VLLM,
    "sglang": _AS_VLLM,
    "openrouter": _AS_VLLM,
    "lmstudio": _STANDARD | {"top_k": "top_k", "repeat_penalty": "repeat_penalty"},
}
_WITH_TEMPLATE_ARGUMENTS = ("llama.cpp", "vllm", "sglang")
# These fill whatever is left out from their own defaults or the weights' files, penalties included.
_SENT_ALL_SAMPLING = ("llama.cpp", "vllm", "sglang", "lmstudio", "ollama")

BARE_ROOT = "a schema that is no object"
"""It stands among the dropped fields once a server has refused one."""
WITH_TOOLS = " with tools"
"""It follows the name of a field that is refused only in a request with tools."""
_CHANGE_NO_ANSWER = ("max_tokens", "stream_options", "logprobs")
"""A server that refuses `max_tokens` is sent `max_completion_tokens`."""
MAY_BE_DROPPED = (*_CHANGE_NO_ANSWER, *_ALL, "repetition_penalty", "reasoning_effort", "chat_template_kwargs")


@dataclass(frozen=True, slots=True)
class Dialect:
    server: Server
    served_name: str
    settings: Asking
    reasoning_budget: int
    budget_message: str | None = None
    template_date: str | None = None
    """The date that the chat template prints, if it prints one."""
    ollama_context: int | None = None
    """Set where Ollama's own API is spoken, which takes the context with each request."""
    dropped: tuple[str, ...] = ()
    """The fields that the server has refused by name, or is known to ignore."""
    preamble: Preamble | None = None
    """Set where the server takes a grammar, and we know what the model writes before an answer."""
    provider: str | None = None
    """The one that OpenRouter is held to."""

    def __post_init__(self) -> None:
        stated = self.settings.model_fields_set
        unsendable = (stated & Sampling.model_fields.keys()) - self._sampling_names.keys()
        if self.server not in _WITH_TEMPLATE_ARGUMENTS:
            unsendable |= stated & {"chat_template_kwargs"}
        if unsendable:
            raise BadInputError(
                f"{self.served_name} states {', '.join(sorted(unsendable))}, which a server of the kind "
                f"{self.server!r} does not take. Remove it, or name the right kind with the setting `server`."
            )

    def applied(self, **of_the_launch: Any) -> Applied:
        """What goes with every request, defaults included, for the run to record."""
        settings = self.settings
        where_they_apply = {
            "reasoning_budget_message": self.budget_message if self.reasoning_budget else None,
            "template_date": self.template_date,
            "examples": settings.model_dump(include={"examples"})["examples"],
            "bare_labels": settings.constrain_output and self._takes_grammar,
            "provider": self.provider,
            "nearest_examples": settings.nearest_examples,
            "own_api": self.ollama_context is not None,
            "dropped": self.not_applied(),
        }
        return Applied(
            server=self.server,
            sampling="own" if settings.has_own_sampling else "default",
            request=self._kept(self._sampling() | self._reasoning() | self._routing()),
            reasoning="auto" if "reasoning_effort" in self.dropped else settings.reasoning,
            reasoning_budget=self.reasoning_budget,
            system_prompt=settings.system_prompt,
            constrain_output=settings.constrain_output and "response_format" not in self.dropped,
            **{key: value for key, value in where_they_apply.items() if value},
            **of_the_launch,
        )

    def not_applied(self, request: Request | None = None) -> list[str]:
        """Name the dropped fields that could have changed an answer: to this request, or to any."""
        wanted = {*self._sampling(), *self._reasoning()}
        if request and request.tools:
            wanted |= {name + WITH_TOOLS for name in wanted}
        if self._wants_schema(request) if request else self.settings.constrain_output:
            wanted.add("response_format")
        return [name for name in self.dropped if name in wanted]

    def body(
        self, request: Request, *, repetition: int = 0, cached: bool = False, tokens: int | None = None
    ) -> dict[str, Any]:
        """With `cached`, the engine may go on from what it read last. `tokens` takes the place of the budgets."""
        tokens, schema = tokens or self.allowed_tokens(request), self.schema(request)
        sampling = self._sampling() | {"seed": self.settings.seed + repetition}
        body: dict[str, Any] = {"model": self.served_name, "messages": messages_for(request, self.applied())}
        body |= {"stream": True} | self._reasoning() | self._routing()
        body |= {"tools": list(request.tools)} if request.tools else {}
        if request.wants_confidence:
            body |= {"logprobs": True} | ({"top_logprobs": 1} if self.server in ("llama.cpp", "ollama") else {})
        if self.ollama_context is not None:
            return self._kept(body | ollama.limits_and_form(sampling, tokens, self.ollama_context, schema))
        limit = "max_completion_tokens" if self.server == "openai" or "max_tokens" in self.dropped else "max_tokens"
        body |= {"stream_options": {"include_usage": True}, limit: tokens, **sampling}
        if self.server == "llama.cpp":
            # A prefix cached from another case changes speeds, and even greedy answers.
            body |= {"cache_prompt": cached, "return_progress": True}
        if grammar := self._grammar(request):
            body["grammar"] = grammar
        elif schema:
            named = {"name": "answer", "strict": True, "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": named}
        return self._kept(body)

    def allowed_tokens(self, request: Request) -> int:
        return request.max_output_tokens + self.reasoning_budget

    def schema(self, request: Request) -> Mapping[str, Any] | None:
        """The one that the server is to enforce."""
        if not (request.schema and self._wants_schema(request)) or "response_format" in self.dropped:
            return None
        takes_only_objects = self.server in ("openai", "openrouter") or BARE_ROOT in self.dropped
        if not takes_only_objects or request.schema.get("type") == "object":
            return request.schema
        properties = {ENVELOPE: request.schema}
        return {"type": "object", "properties": properties, "required": [ENVELOPE], "additionalProperties": False}

    def has_envelope(self, request: Request) -> bool:
        """Whether the answer comes inside JSON that the case did not ask for: a label in quotes, or an object."""
        schema = self.schema(request)
        if schema is None or self._grammar(request):
            return False
        return schema is not request.schema or "enum" in schema

    def _wants_schema(self, request: Request) -> bool:
        return bool(request.schema) and (self.settings.constrain_output or request.is_constrained)

    def _routing(self) -> dict[str, Any]:
        """Left to itself, OpenRouter spreads requests over providers, and each ignores the fields that it lacks."""
        if self.server != "openrouter":
            return {}
        held = {"only": [self.provider], "allow_fallbacks": False} if self.provider else {}
        return {"provider": {"require_parameters": True, **held}}

    @property
    def _takes_grammar(self) -> bool:
        """Reasoning between marks that we do not know is left to the server's own grammar for a schema."""
        return self.preamble is not None and bool(self.preamble.closes or not self.reasoning_budget)

    def _grammar(self, request: Request) -> str | None:
        schema = self.schema(request)
        if schema and "enum" in schema and self.preamble and self._takes_grammar:
            return label_grammar(schema["enum"], self.preamble)
        return None

    @property
    def _sampling_names(self) -> dict[str, str]:
        return _ALL if self.ollama_context is not None else _SAMPLING.get(self.server, _STANDARD)

    def _kept(self, fields: dict[str, Any]) -> dict[str, Any]:
        dropped = {name.removesuffix(WITH_TOOLS) if "tools" in fields else name for name in self.dropped}
        return {
            name: value for name, value in fields.items() if name.replace("top_logprobs", "logprobs") not in dropped
        }

    def _sampling(self) -> dict[str, Any]:
        settings, names = self.settings, self._sampling_names
        wanted = names if self.server in _SENT_ALL_SAMPLING else settings.model_fields_set | {"temperature", "seed"}
        values = {theirs: getattr(settings, ours) for ours, theirs in names.items() if ours in wanted}
        if values.get("top_k") == 0 and not settings.temperature:
            values["top_k"] = 1
        elif values.get("top_k") == 0 and self.server in ("vllm", "sglang"):
            values["top_k"] = -1  # their word for no limit
        return values

    def _reasoning(self) -> dict[str, Any]:
        settings = self.settings
        if self.server not in _WITH_TEMPLATE_ARGUMENTS:
            effort = settings.reasoning_effort or {"off": "none", "on": "medium"}.get(settings.reasoning)
            if effort and self.ollama_context is not None:
                return {"think": effort != "none" and (settings.reasoning_effort or True)}
            return {"reasoning_effort": effort} if effort else {}
        arguments: dict[str, Any] = {}
        if settings.reasoning != "auto":
            arguments["enable_thinking"] = settings.reasoning == "on"
        if settings.reasoning_effort:
            arguments["reasoning_effort"] = settings.reasoning_effort
        arguments |= settings.chat_template_kwargs
        fields: dict[str, Any] = {"chat_template_kwargs": arguments} if arguments else {}
        if self.server == "llama.cpp" and self.reasoning_budget:
            fields["thinking_budget_tokens"] = self.reasoning_budget
            if self.budget_message:
                fields["reasoning_budget_message"] = self.budget_message
        return fields


def messages_for(request: Request, applied: Applied) -> list[Any]:
    """As they are sent: with the model's own system prompt, and its examples for the family."""
    own = [{**message, "content": _content(message["content"], request)} for message in request.messages]
    of_family = [own.pop(0)["content"]] if own[0]["role"] == "system" else []
    # Many templates take one system message only.
    system = "\n\n".join(filter(None, [applied.system_prompt, *of_family]))
    pairs = [
        (example["prompt"], example["answer"])
        for example in applied.examples.get(request.family, ())
        if example["prompt"] != own[0]["content"]  # a case is never its own example
    ]
    pairs += [(lesson.prompt, lesson.answer) for lesson in request.examples.values()]
    shown = [
        {"role": role, "content": text}
        for prompt, answer in pairs
        for role, text in (("user", prompt), ("assistant", answer))
    ]
    messages = [*shown, *own]
    if system:
        messages.insert(0, {"role": "system", "content": system})
    return ollama.own_messages(messages) if applied.own_api else messages


def _content(prompt: str | list[Any], request: Request) -> Any:
    def spelled(part: Any) -> dict[str, Any]:
        if isinstance(part, str):
            return {"type": "text", "text": part}
        data = base64.b64encode(request.images[part["image"]]()).decode()
        return {"type": "image_url", "image_url": {"url": f"data:{part['media_type']};base64,{data}"}}

    return prompt if isinstance(prompt, str) else list(map(spelled, prompt))
