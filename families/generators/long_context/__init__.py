"""Questions over many whole documents. The bundled family and the builder share `assemble`."""

from collections.abc import Iterator
from typing import Any

from families.family import FamilyError
from families.generators.long_context.cases import assemble
from families.generators.long_context.document import estimated_tokens
from families.generators.long_context.manuals import read_manuals
from families.generators.long_context.questions import LengthError
from families.generators.options import GeneratorOptions


def rows(options: GeneratorOptions) -> Iterator[dict[str, Any]]:
    length_tokens = options.declared.get("length_tokens")
    if type(length_tokens) is not int or length_tokens <= 0:
        raise FamilyError(f"{options.folder / 'family.toml'}: state the length, such as length_tokens = 80000.")
    documents = read_manuals(options.fetch)
    for number in range(1, options.cases + 1):
        # No tokenizer is asked, so that the bytes cannot depend on whether one is at hand.
        try:
            yield assemble(documents, length_tokens, options.seed, number, estimated_tokens).row
        except LengthError:
            raise FamilyError(
                f"{options.folder / 'family.toml'}: the bundled documents cannot fill {length_tokens:,} tokens. "
                "Set length_tokens between 2000 and 900000."
            ) from None
