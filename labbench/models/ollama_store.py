"""Find the weights that Ollama has downloaded. `ollama:NAME` is such a model, run by our own engine.

A store has a manifest for each name, at HOST/OWNER/MODEL/TAG, which lists files in `blobs/` by their SHA-256.
"""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from families import suggest
from labbench.base.errors import BadInputError, NotFoundError
from labbench.models.networks import Network, UnusableError, read_network

PREFIX = "ollama:"
SERVICE_STORE = Path("/usr/share/ollama/.ollama/models")

_MANIFEST_FOLDERS = ("manifests-v2", "manifests")  # Ollama looks in this order
_OWN_HOST = re.compile(r"^(registry\.ollama\.ai|ollama\.com)/(library/)?")
_LAYER = "application/vnd.ollama.image."
_MOST_MANIFEST_BYTES = 4 * 1024 * 1024


class _Layer(BaseModel):
    mediaType: str = ""  # noqa: N815
    digest: str = ""


class _Manifest(_Layer):
    layers: list[_Layer] | None = None
    config: _Layer | None = None
    manifests: list["_Manifest"] = []
    """A name may have one for each of Ollama's engines. Each is written out here, or is a blob."""
    runner: str = ""


class _Config(BaseModel):
    renderer: str = ""
    """It names a chat template that is part of Ollama's code."""


@dataclass(frozen=True, slots=True)
class OllamaModel:
    name: str
    """As `ollama list` shows it."""
    files: dict[str, Path]
    """By setting: `weights`, and perhaps `projector`. There are none if Ollama keeps it in another form."""
    has_own_template: bool
    has_adapter: bool

    def check(self, networks: Mapping[str, Network]) -> None:
        """Refuse a model that llama.cpp would not load, or would answer with as a different model."""
        if not networks or any(network.is_in_ollama_format for network in networks.values()):
            reason = "it is in a format that only Ollama can load"
        elif self.has_adapter:
            reason = "Ollama adds an adapter to its weights"
        elif self.has_own_template and not networks["weights"].has_chat_template:
            reason = "only Ollama has its chat template"
        else:
            return
        raise UnusableError(f"{reason}. Run {self.name} with Ollama as its endpoint")


def stored_models() -> list[OllamaModel]:
    stated = os.environ.get("OLLAMA_MODELS")
    stores = [Path(stated).expanduser().absolute()] if stated else [Path.home() / ".ollama/models", SERVICE_STORE]
    by_name: dict[str, OllamaModel] = {}
    for store in stores:
        with suppress(OSError):  # the service's store may be closed to this user
            for model in _models_in(store):
                by_name.setdefault(model.name, model)
    return list(by_name.values())


def with_paths(stated: dict[str, Any]) -> dict[str, Any]:
    """Give the settings with files in the place of `weights = "ollama:NAME"`."""
    written = stated.get("weights")
    if not (isinstance(written, str) and written.startswith(PREFIX)):
        return stated
    name, by_name = written.removeprefix(PREFIX), {model.name: model for model in stored_models()}
    model = by_name.get(name) or by_name.get(f"{name}:latest")
    if model is None:
        advice = suggest(name, by_name) if by_name else "If the store is not in its usual place, set OLLAMA_MODELS."
        raise NotFoundError(f"Ollama's store has no model {name!r}. {advice}")
    try:
        model.check({key: read_network(path) for key, path in model.files.items()})
    except UnusableError as reason:
        raise BadInputError(f"{written} cannot be used: {reason}.") from None
    paths = {key: str(path) for key, path in model.files.items()}
    return paths | {key: value for key, value in stated.items() if key != "weights"}


def _models_in(store: Path) -> Iterator[OllamaModel]:
    for folder in (store / name for name in _MANIFEST_FOLDERS):
        for file in sorted(folder.glob("*/*/*/*")):
            try:
                manifest = _manifest_for_llama_cpp(store, _Manifest.model_validate_json(_small_file(file)))
            except (OSError, ValidationError):
                continue  # Ollama does not list it either
            name = f"{_OWN_HOST.sub('', str(file.parent.relative_to(folder)))}:{file.name}"
            if manifest.layers:  # a model in Ollama's cloud has none
                yield _model(store, name, manifest)


def _manifest_for_llama_cpp(store: Path, manifest: _Manifest) -> _Manifest:
    for variant in sorted(manifest.manifests, key=lambda variant: (variant.runner != "llamacpp", variant.runner)):
        if variant.layers:
            return variant
        with suppress(OSError):  # only the variant that this machine uses is downloaded
            return _Manifest.model_validate_json(_small_file(_blob(store, variant)))
    return manifest


def _model(store: Path, name: str, manifest: _Manifest) -> OllamaModel:
    layers = manifest.layers or []
    kinds = [layer.mediaType.removeprefix(_LAYER) for layer in layers]
    files = {}
    if kinds.count("model") == 1:
        files["weights"] = _blob(store, layers[kinds.index("model")])
        if "projector" in kinds:
            files["projector"] = _blob(store, layers[kinds.index("projector")])
    config = _Config()
    with suppress(OSError, ValidationError):
        config = _Config.model_validate_json(_small_file(_blob(store, manifest.config or _Layer())))
    return OllamaModel(name, files, "template" in kinds or bool(config.renderer), "adapter" in kinds)


def _blob(store: Path, layer: _Layer) -> Path:
    return store / "blobs" / re.sub(r"\W", "-", layer.digest)


def _small_file(path: Path) -> bytes:
    if not path.is_file() or path.stat().st_size > _MOST_MANIFEST_BYTES:
        raise FileNotFoundError(path)
    return path.read_bytes()
