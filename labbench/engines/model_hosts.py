"""Ollama and LM Studio load a model when it is asked for. What we caused to load is unloaded, to free the device."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self

from labbench.base.errors import FaultError
from labbench.base.progress import Progress
from labbench.engines.client import Client
from labbench.engines.refusals import ServerRefusalError
from labbench.engines.reply import as_count
from labbench.models.settings import EndpointSettings

_SMALLEST_CONTEXT = 4096
_UNLOAD_SECONDS = 10

NewClient = Callable[[Progress], Client]


def ask_about(client: Client, path: str, body: dict[str, Any] | None = None, *, is_needed: bool = True) -> Any:
    """These routes are optional, so a refusal only means that the server does not tell. An outage is a fault."""
    try:
        answer = client.json(path, body, seconds=12, is_patient=is_needed)
    except ServerRefusalError as refusal:
        # Guessing here would send a run other settings than it should have.
        if refusal.may_pass and is_needed:
            message = str(refusal.as_fault(client.root + path))
            if path.endswith("/models"):
                message += " If it never answers there, name its kind with the setting `server`."
            raise FaultError(message, outage="sure", retry_after=refusal.retry_after) from None
        return {}
    return answer if isinstance(answer, dict) else {}


class Ollama:
    def __init__(self, client: Client, path: str, model: EndpointSettings, version: str, shown: dict[str, Any]) -> None:
        self._path, self._model, self._shown = path, model, shown
        self._was_loaded = bool(self._listed(client, "ps"))
        weights = str(self._listed(client, "tags").get("digest", ""))[:12]
        self.build = f"{version}, model {weights}" if weights else version
        self.capabilities = [name for name in ("tools", "vision") if name in (shown.get("capabilities") or ())]

    @classmethod
    def at(cls, client: Client, path: str, model: EndpointSettings, *, is_sure: bool) -> Self | None:
        """None unless Ollama's own API is there. A proxy may offer only the OpenAI routes, and others imitate a few."""
        if not (version := ask_about(client, f"{path}/api/version", is_needed=is_sure).get("version")):
            return None
        shown = ask_about(client, f"{path}/api/show", {"model": model.served_name})
        return cls(client, path, model, str(version), shown) if shown else None

    def context_for(self, needed_tokens: int) -> int:
        """The declared one, else that of the model's Modelfile, else enough. Ollama lowers it to the trained one."""
        own = re.search(r"^num_ctx\s+(\d+)", str(self._shown.get("parameters")), re.MULTILINE)
        reasoning = self._model.reasoning_tokens(does_reason="thinking" in (self._shown.get("capabilities") or ()))
        enough = max(_SMALLEST_CONTEXT, 2 ** (needed_tokens + reasoning).bit_length())
        wanted = self._model.context_tokens or (int(own[1]) if own else enough)
        about = self._shown.get("model_info") or {}
        return min(wanted, as_count(about.get(f"{about.get('general.architecture')}.context_length")) or wanted)

    def unload(self, new_client: NewClient, progress: Progress) -> None:
        if self._was_loaded:
            return
        with _tidying(new_client, progress) as client:
            client.json(f"{self._path}/api/generate", {"model": self._model.served_name, "keep_alive": 0}, seconds=5)
            deadline = time.monotonic() + (0 if progress.stopping else _UNLOAD_SECONDS)
            while time.monotonic() < deadline and self._listed(client, "ps"):
                time.sleep(0.1)

    def _listed(self, client: Client, route: str) -> Any:
        listed = ask_about(client, f"{self._path}/api/{route}").get("models") or ()
        names = (self._model.served_name, f"{self._model.served_name}:latest")
        return next((entry for entry in listed if isinstance(entry, dict) and entry.get("name") in names), {})


class LmStudio:
    """Through its own REST API, which it has from version 0.4."""

    def __init__(self, client: Client, path: str, name: str) -> None:
        self._client, self._path, self._name = client, path, name
        self._loaded_before = self._instances(client).keys()

    def context(self) -> int | None:
        """Once the model is loaded."""
        instances = self._instances(self._client)
        config: dict[str, Any] = instances.get(self._name) or next(iter(instances.values()), {})
        return as_count(config.get("context_length"))

    def unload(self, new_client: NewClient, progress: Progress) -> None:
        with _tidying(new_client, progress) as client:
            for name in self._instances(client).keys() - self._loaded_before:
                client.json(f"{self._path}/api/v1/models/unload", {"instance_id": name}, seconds=_UNLOAD_SECONDS)

    def _instances(self, client: Client) -> dict[str, Any]:
        """Each one's configuration, by its id."""
        return {
            str(instance.get("id")): instance.get("config") or {}
            for model in ask_about(client, f"{self._path}/api/v1/models").get("models") or ()
            for instance in model.get("loaded_instances") or ()
            if self._name in (model.get("key"), instance.get("id"))
        }


@contextmanager
def _tidying(new_client: NewClient, progress: Progress) -> Iterator[Client]:
    """With a client of its own, since a job that was cancelled can make no more requests."""
    hurried = Progress()
    hurried.longest_pause_seconds = 0
    try:
        with new_client(hurried) as client:
            yield client
    except (FaultError, ServerRefusalError):
        progress.warn("The server did not unload the model, so the next job may have to wait for the device.")
