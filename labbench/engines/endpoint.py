"""An OpenAI-compatible endpoint: find out what kind of server it is, and what it says of the model."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any
from urllib.parse import urlsplit

from families import Request
from labbench.base.errors import BadInputError, FaultError
from labbench.base.progress import Progress
from labbench.base.settings import Settings
from labbench.engines.chat import Chat
from labbench.engines.client import Client
from labbench.engines.dialects import BUDGET_MESSAGE, Dialect
from labbench.engines.reply import ServerRefusalError
from labbench.engines.templates import TODAY, prints_date
from labbench.engines.text_calls import leaves_calls_in_text
from labbench.models.settings import EndpointSettings, Server

_OWNERS: dict[str, Server] = {
    "llamacpp": "llama.cpp",
    "vllm": "vllm",
    "library": "ollama",
    "organization_owner": "lmstudio",
}


@contextmanager
def connect(model: EndpointSettings, settings: Settings, progress: Progress) -> Iterator[tuple[Chat, str | None]]:
    """The chat, and the server's build where it tells."""
    url = urlsplit(model.base_url)
    root, beside_api = f"{url.scheme}://{url.netloc}", url.path.removesuffix("/v1")
    progress.begin("connecting", model.base_url)
    with Client(root, _key(model), settings, progress, own_engine=False, loopback=model.on_loopback) as client:
        data = _ask(client, f"{url.path}/models").get("data")
        served = [entry for entry in data if isinstance(entry, dict)] if isinstance(data, list) else []
        owners = (_OWNERS[owner] for entry in served if (owner := str(entry.get("owned_by"))) in _OWNERS)
        server = model.server or ("openai" if url.hostname == "api.openai.com" else next(owners, "generic"))
        entry = _entry_for(model, served, server)
        build, context, day = None, entry.get("max_model_len") or entry.get("context_length"), None
        props = _ask(client, f"{beside_api}/props") if server == "llama.cpp" else {}
        if server == "llama.cpp":
            meta = entry.get("meta") or {}
            context = props.get("default_generation_settings", {}).get("n_ctx") or meta.get("n_ctx")
            day = TODAY if prints_date(str(props.get("chat_template"))) else None
            # The size is all that it tells of the weights behind the name.
            build = props.get("build_info") and f"{props['build_info']}, weights of {meta.get('size')} bytes"
        elif server == "ollama":
            build = _ask(client, f"{beside_api}/api/version").get("version")
        context = context if type(context) is int and 0 < context < 2**31 else None
        if context and model.context_tokens and context < model.context_tokens:
            raise BadInputError(
                f"{model.served_name} declares context_tokens = {model.context_tokens}, but {root} serves {context}. "
                "Correct the setting or the server."
            )
        budget, message = model.reasoning_tokens(does_reason=False), BUDGET_MESSAGE if server == "llama.cpp" else None
        dialect = Dialect(server, model.served_name, model, budget, message, day)
        chat = Chat(
            client,
            f"{url.path}/chat/completions",
            dialect,
            model.context_tokens or context,
            calls_in_text=leaves_calls_in_text(props),
        )
        if served and not entry:
            _try_unlisted(chat, _not_listed(model, served), progress)
        yield chat, build


def _key(model: EndpointSettings) -> str | None:
    if model.api_key_env is None:
        return None
    key = os.environ.get(model.api_key_env, "").strip()
    if not (key and key.isascii() and key.isprintable()):
        raise BadInputError(f"{model.served_name} takes its key from {model.api_key_env}, which holds none. Set it.")
    return key


def _ask(client: Client, path: str) -> dict[str, Any]:
    """These routes are optional, so a refusal only means that the server does not tell."""
    try:
        answer = client.json(path, seconds=12)
    except ServerRefusalError as refusal:
        # Guessing here would send a resumed run other settings than before, and void it.
        if refusal.status in (429, 502, 503, 504):
            raise FaultError(f"{client.root} answered HTTP {refusal.status}: {refusal}") from None
        return {}
    return answer if isinstance(answer, dict) else {}


def _entry_for(model: EndpointSettings, served: list[dict[str, Any]], server: Server) -> Any:
    for entry in served:
        names = [str(name) for name in (entry.get("id"), *(entry.get("aliases") or ()))]
        if model.served_name in (*names, PurePath(names[0]).stem, names[0].removesuffix(":latest")):
            return entry
    # These two answer to any name with whatever they have loaded, which would get the credit.
    if served and server in ("llama.cpp", "lmstudio"):
        raise BadInputError(_not_listed(model, served))
    return {}


def _not_listed(model: EndpointSettings, served: list[dict[str, Any]]) -> str:
    listed = ", ".join(str(entry.get("id")) for entry in served[:10])
    return f"{model.base_url} does not list a model {model.served_name!r}. It lists: {listed}."


def _try_unlisted(chat: Chat, problem: str, progress: Progress) -> None:
    """A gateway may serve more than it lists. But a mistyped name must not leave a run on record for good."""
    try:
        chat.ask(Request([{"role": "user", "content": "Hello."}], 16))
    except FaultError as fault:
        if fault.lasting:
            raise BadInputError(f"{problem} {fault}") from None
    progress.warn(problem)
