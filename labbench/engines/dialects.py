"""The body of a chat request. Each server is sent only the fields that it documents."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from db.facts import Applied
from families import Request
from labbench.base.errors import BadInputError
from labbench.engines.reply import ENVELOPE
from labbench.models.settings import Asking, Sampling, Server

BUDGET_MESSAGE = "\n\nI have run out of time to think, so I must give my final answer now.\n"
"""llama.cpp ends reasoning with it when the budget is spent. Without one, the model goes on reasoning in its answer."""

_STANDARD = {name: name for name in ("temperature", "top_p", "presence_penalty", "frequency_penalty", "seed")}
_SAMPLING: dict[Server, dict[str, str]] = {
    "llama.cpp": {name: name for name in Sampling.model_fields},
    "vllm": _STANDARD | {"top_k": "top_k", "min_p": "min_p", "repeat_penalty": "repetition_penalty"},
    "lmstudio": _STANDARD | {"top_k": "top_k", "repeat_penalty": "repeat_penalty"},
}
_WITH_TEMPLATE_ARGUMENTS = ("llama.cpp", "vllm")


@dataclass(frozen=True, slots=True)
class Dialect:
    server: Server
    served_name: str
    settings: Asking
    reasoning_budget: int
    budget_message: str | None = None
    template_date: str | None = None
    """The date that the chat template prints, if it prints one."""

    def __post_init__(self) -> None:
        stated = self.settings.model_fields_set
        unsendable = (stated & Sampling.model_fields.keys()) - _SAMPLING.get(self.server, _STANDARD).keys()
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
        }
        return Applied(
            server=self.server,
            sampling="own" if settings.has_own_sampling else "default",
            request=self._sampling() | self._reasoning(),
            reasoning=settings.reasoning,
            reasoning_budget=self.reasoning_budget,
            system_prompt=settings.system_prompt,
            constrain_output=settings.constrain_output,
            **{key: value for key, value in where_they_apply.items() if value},
            **of_the_launch,
        )

    def body(self, request: Request, *, repetition: int = 0, turn: int = 0) -> dict[str, Any]:
        limit = "max_completion_tokens" if self.server == "openai" else "max_tokens"
        body = {
            "model": self.served_name,
            "messages": self._messages(request),
            "stream": True,
            "stream_options": {"include_usage": True},
            limit: request.max_output_tokens + self.reasoning_budget,
            **self._sampling(),
            **self._reasoning(),
            "seed": self.settings.seed + repetition,
        }
        if self.server == "llama.cpp":
            # A prefix cached from another case changes speeds, and even greedy answers.
            body |= {"cache_prompt": turn > 0, "return_progress": True}
        if request.tools:
            body["tools"] = list(request.tools)
        if schema := self.schema(request):
            named = {"name": "answer", "strict": True, "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": named}
        return body

    def schema(self, request: Request) -> Mapping[str, Any] | None:
        """The one that the server is to enforce."""
        if not (request.schema and (self.settings.constrain_output or request.is_constrained)):
            return None
        if self.server != "openai" or request.schema.get("type") == "object":
            return request.schema
        # OpenAI takes only an object.
        properties = {ENVELOPE: request.schema}
        return {"type": "object", "properties": properties, "required": [ENVELOPE], "additionalProperties": False}

    def has_envelope(self, request: Request) -> bool:
        """Whether the answer comes inside JSON that the case did not ask for: a label in quotes, or an object."""
        schema = self.schema(request)
        return schema is not None and (schema is not request.schema or "enum" in schema)

    def _messages(self, request: Request) -> list[Any]:
        messages = [{**message, "content": _content(message["content"], request)} for message in request.messages]
        own = self.settings.system_prompt
        if not own:
            return messages
        # Many templates take one system message only.
        of_family = [messages.pop(0)["content"]] if messages[0]["role"] == "system" else []
        return [{"role": "system", "content": "\n\n".join([own, *of_family])}, *messages]

    def _sampling(self) -> dict[str, Any]:
        names = _SAMPLING.get(self.server, _STANDARD)
        if self.server != "llama.cpp":
            wanted = self.settings.model_fields_set | {"temperature", "seed"}
            return {theirs: getattr(self.settings, ours) for ours, theirs in names.items() if ours in wanted}
        # llama.cpp fills whatever is left out from its own defaults or the weights' metadata.
        values = {name: getattr(self.settings, name) for name in names}
        return values | {"top_k": 1} if not self.settings.temperature and not self.settings.top_k else values

    def _reasoning(self) -> dict[str, Any]:
        settings = self.settings
        if self.server not in _WITH_TEMPLATE_ARGUMENTS:
            effort = settings.reasoning_effort or {"off": "none", "on": "medium"}.get(settings.reasoning)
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


def _content(prompt: str | list[Any], request: Request) -> Any:
    def spelled(part: Any) -> dict[str, Any]:
        if isinstance(part, str):
            return {"type": "text", "text": part}
        data = base64.b64encode(request.images[part["image"]]()).decode()
        return {"type": "image_url", "image_url": {"url": f"data:{part['media_type']};base64,{data}"}}

    return prompt if isinstance(prompt, str) else list(map(spelled, prompt))
