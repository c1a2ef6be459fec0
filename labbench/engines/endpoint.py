"""A server that labbench does not start: find out what kind it is, and what it says of the model."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePath
from typing import Any
from urllib.parse import urlsplit

from db.facts import Facts
from labbench.base.errors import BadInputError, FaultError
from labbench.base.progress import Progress
from labbench.base.settings import Settings
from labbench.engines.chat import Chat
from labbench.engines.client import Client
from labbench.engines.dialects import BUDGET_MESSAGE, Dialect
from labbench.engines.model_hosts import LmStudio, Ollama, ask_about
from labbench.engines.reasoning import PROBE
from labbench.engines.reply import Reply, as_count
from labbench.engines.templates import TODAY, prints_date
from labbench.engines.text_calls import leaves_calls_in_text
from labbench.models.settings import DEFAULT_REASONING_BUDGET, EndpointSettings, Sampling, Server

_OWNERS: dict[str, Server] = {
    "llamacpp": "llama.cpp",
    "vllm": "vllm",
    "sglang": "sglang",
    "library": "ollama",
    "organization_owner": "lmstudio",
}
_HOSTS: dict[str | None, Server] = {
    "api.openai.com": "openai",
    "api.anthropic.com": "anthropic",
    "openrouter.ai": "openrouter",
}
_IGNORED_BY_ANTHROPIC = (
    "seed",
    "presence_penalty",
    "frequency_penalty",
    "reasoning_effort",
    "response_format",
    "logprobs",
)
# Our fields, and the names under which OpenRouter's list says that some provider of a model takes them.
_LISTED_BY_OPENROUTER = {
    **{name: {name} for name in (*Sampling.model_fields, "repetition_penalty", "logprobs")},
    "reasoning_effort": {"reasoning", "reasoning_effort"},
    "response_format": {"structured_outputs"},
}


@dataclass(frozen=True, slots=True)
class Connected:
    chat: Chat
    build: str | None
    capabilities: list[str]
    greeting: Reply
    """To the question that shows whether the model reasons."""


@contextmanager
def connect(
    model: EndpointSettings,
    settings: Settings,
    progress: Progress,
    *,
    precedent: Facts | None = None,
    needed_tokens: Callable[[], int] = lambda: 0,
) -> Iterator[Connected]:
    """What the server no longer tells is taken from the precedent. `needed_tokens` gives the context to ask for."""
    url = urlsplit(model.base_url)
    beside_api = url.path.removesuffix("/v1")
    progress.begin("connecting", model.base_url)
    new_client = partial(
        Client,
        f"{url.scheme}://{url.netloc}",
        _key(model),
        settings,
        own_engine=False,
        loopback=model.on_loopback,
        key_variable=model.api_key_env,
    )
    with ExitStack() as stack:
        client = stack.enter_context(new_client(progress))
        data = ask_about(client, f"{url.path}/models", is_needed=not model.server or bool(precedent)).get("data")
        served = [entry for entry in data if isinstance(entry, dict)] if isinstance(data, list) else []
        owners = (_OWNERS[owner] for entry in served if (owner := str(entry.get("owned_by"))) in _OWNERS)
        server = model.server or _HOSTS.get(url.hostname) or next(owners, None)
        server = server or (precedent.applied.server if precedent and not served else None)
        entry = _entry_for(model, served, server)
        dialect = Dialect("llama.cpp", model.served_name, model, 0)  # which takes every setting
        build, context = None, entry.get("max_model_len") or entry.get("context_length")
        props: dict[str, Any] = {}
        capabilities, host = list[str](model.capabilities), None
        if server == "llama.cpp":
            props, meta = ask_about(client, f"{beside_api}/props"), entry.get("meta") or {}
            context = props.get("default_generation_settings", {}).get("n_ctx") or meta.get("n_ctx")
            day = TODAY if prints_date(str(props.get("chat_template"))) else None
            dialect = replace(dialect, budget_message=BUDGET_MESSAGE, template_date=day)
            # The size is all that it tells of the weights behind the name.
            build = props.get("build_info") and f"{props['build_info']}, weights of {meta.get('size')} bytes"
        elif server == "vllm" and (precedent is None or precedent.engine_build):
            build = str(ask_about(client, f"{beside_api}/version").get("version", "")) or None
        elif server == "lmstudio":
            host = LmStudio(client, beside_api, model.served_name)
            stack.callback(host.unload, new_client, progress)
        elif server in (None, "ollama") and (found := Ollama.at(client, beside_api, model, is_sure=bool(server))):
            stack.callback(found.unload, new_client, progress)
            server, build = "ollama", found.build
            context = (precedent and precedent.context_tokens) or found.context_for(needed_tokens())
            capabilities = capabilities if "capabilities" in model.model_fields_set else found.capabilities
            dialect = replace(dialect, ollama_context=context)
        dropped = dict.fromkeys([*_ignored(server, entry), *(precedent.applied.dropped if precedent else ())])
        provider = _provider(model, server, precedent)
        dialect = replace(dialect, server=server or "generic", dropped=tuple(dropped), provider=provider)
        chat = Chat(client, url.path, dialect, None, calls_in_text=leaves_calls_in_text(props))
        if server == "llama.cpp":
            chat.learn_preamble(props)
        greeting = _greet(chat, _not_listed(model, served) if served and not entry else "", progress)
        if server == "openrouter":
            chat.dialect = replace(chat.dialect, provider=provider or greeting.reported.get("provider"))
        context = as_count(host.context() if host else context) or (precedent and precedent.context_tokens)
        if context and model.context_tokens and context < model.context_tokens:
            raise BadInputError(
                f"{model.served_name} declares context_tokens = {model.context_tokens}, but {client.root} serves "
                f"{context}. Correct the setting or the server."
            )
        chat.context_tokens = model.context_tokens or context or None
        yield Connected(chat, build or (precedent.engine_build if precedent else None), capabilities, greeting)


def _ignored(server: Server | None, entry: dict[str, Any]) -> Sequence[str]:
    """Name the fields that would have no effect. They are not sent, and the run says so."""
    if server == "anthropic":
        return _IGNORED_BY_ANTHROPIC
    if server == "openrouter" and isinstance(taken := entry.get("supported_parameters"), list):
        return [field for field, names in _LISTED_BY_OPENROUTER.items() if names.isdisjoint(map(str, taken))]
    return ()


def _provider(model: EndpointSettings, server: Server | None, precedent: Facts | None) -> str | None:
    if model.provider and server != "openrouter":
        raise BadInputError(f"{model.served_name} states provider, which only OpenRouter takes. Remove it.")
    return model.provider or (precedent.applied.provider if precedent else None)


def _key(model: EndpointSettings) -> str | None:
    if model.api_key_env is None:
        return None
    key = os.environ.get(model.api_key_env, "").strip()
    if not (key and key.isascii() and key.isprintable()):
        raise BadInputError(f"{model.served_name} takes its key from {model.api_key_env}, which holds none. Set it.")
    return key


def _entry_for(model: EndpointSettings, served: list[dict[str, Any]], server: Server | None) -> Any:
    for entry in served:
        names = [str(name) for name in (entry.get("id"), *(entry.get("aliases") or ()))]
        if model.served_name in (*names, PurePath(names[0]).stem, names[0].removesuffix(":latest")):
            return entry
    # These two answer to any name with whatever they have loaded, which would get the credit.
    if served and server in ("llama.cpp", "lmstudio"):
        raise BadInputError(_not_listed(model, served))
    return {}


def _not_listed(model: EndpointSettings, served: list[dict[str, Any]]) -> str:
    listed = ", ".join(repr(entry.get("id"))[1:-1] for entry in served[:10])
    return f"{model.base_url} does not list a model {model.served_name!r}. It lists: {listed}."


def _greet(chat: Chat, unlisted: str, progress: Progress) -> Reply:
    """Before any run is stored. A gateway may serve more than it lists, but a mistyped name must leave no run."""
    try:
        greeting = _ask_briefly(chat)
    except FaultError as fault:
        if fault.lasting and unlisted:
            raise BadInputError(f"{unlisted} {fault}") from None
        raise FaultError(
            str(fault), lasting=fault.lasting, outage=fault.outage and "sure", retry_after=fault.retry_after
        ) from None
    if unlisted:
        progress.warn(unlisted)
    return greeting


def _ask_briefly(chat: Chat) -> Reply:
    try:
        return chat.ask(PROBE)
    except FaultError as fault:
        if fault.outage or not fault.case_only or "tokens" not in str(fault):
            raise
        # Some APIs refuse a limit that leaves a reasoning model no room to answer.
        return chat.ask(replace(PROBE, max_output_tokens=DEFAULT_REASONING_BUDGET))
