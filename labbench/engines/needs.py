"""What a model needs of an engine, as far as it can be known before its files are downloaded."""

from dataclasses import dataclass
from typing import Self

from labbench.engines.program import SIMPLE_DRAFT
from labbench.models.gguf_header import architecture_in, drafting_in
from labbench.models.identity import beginning_of
from labbench.models.settings import LocalSettings

_KNOWN_TO_EVERY_BUILD = "llama"


@dataclass(frozen=True, slots=True)
class Needs:
    model_name: str
    settings: LocalSettings
    architectures: list[str]
    """Of the weights and the draft."""
    drafting: str | None

    @classmethod
    def of(cls, name: str, settings: LocalSettings) -> Self:
        beginnings = [beginning_of(reference) for reference in (settings.weights, settings.draft) if reference]
        architectures = set(filter(None, map(architecture_in, beginnings))) - {_KNOWN_TO_EVERY_BUILD}
        drafting = (drafting_in(beginnings[-1]) or SIMPLE_DRAFT) if settings.draft else None
        return cls(name, settings, sorted(architectures), drafting)
