"""Word the suggested models. Each MODEL has a line to itself, so that it can be copied whole."""

import shlex
from collections.abc import Iterator, Sequence

from labbench.models.estimates import WORKING_TOKENS
from labbench.reports.suggestions import Suggestion, Suggestions
from labbench.views.document import Section, Text, notes

_PLACES = {
    "registered": "registered",
    "folder": "in a model folder",
    "hub": "in the hub cache",
    "ollama": "in Ollama's store",
    "lmstudio": "in LM Studio's store",
}


def suggestion_sections(suggestions: Suggestions) -> list[Section]:
    here = [model for model in suggestions.models if model.is_here]
    listed = [model for model in suggestions.models if not model.is_here]
    able = f" with {' and '.join(suggestions.needs)}" if suggestions.needs else ""
    opening = f"Models{able} for the {suggestions.device}, within {suggestions.budget_mib:,} MiB."
    passed_over = [f"{model.name}: {model.reason}." for model in suggestions.passed_over]
    return [
        Section("device", "", opening),
        Section("here", "On this machine", notes=_entries(here) or notes("None was found.")),
        Section("passed-over", "Passed over", notes=notes(*passed_over)),
        Section("listed", f"Open models to download, as of {suggestions.list_date}", notes=_entries(listed)),
        Section("next", "", notes=notes(*_closing(suggestions))),
    ]


def _entries(models: Sequence[Suggestion]) -> list[Text]:
    lines = []
    for model in models:
        if model.fits:
            lines += [Text(shlex.quote(model.model), tone="good"), Text(f"  {'; '.join(_details(model))}")]
    return lines + [Text(f"Too large: {model.name}, {_memory(model)}") for model in models if not model.fits]


def _details(model: Suggestion) -> Iterator[str]:
    yield _memory(model)
    if model.uses_host_memory:
        yield "partly in host memory"
    yield _PLACES.get(model.source) or f"{model.download_mib:,} MiB to download"
    if model.capabilities:
        yield ", ".join(model.capabilities)
    if model.licence:
        yield model.licence
    others = [option.name for option in model.quantisations if option.model != model.model]
    if others:
        yield f"or {', '.join(others)}"


def _memory(model: Suggestion) -> str:
    if model.context_tokens is None:
        return "an endpoint"
    if model.memory_mib is None:
        return f"ran out of memory at {model.context_tokens:,} tokens"
    if model.is_measured:
        return f"measured {model.memory_mib:,} MiB at {model.context_tokens:,} tokens"
    return f"estimated {model.memory_mib:,} MiB"


def _closing(suggestions: Suggestions) -> Iterator[str]:
    yield f"An estimate is for a context of up to {WORKING_TOKENS:,} tokens. To measure a model: labbench fit MODEL"
    if not suggestions.is_gpu:
        yield "On a processor, start with the small ones. A mixture of experts is much faster than its size suggests."
