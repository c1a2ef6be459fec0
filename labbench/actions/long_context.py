"""Make long-context families from a folder of documents."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from pydantic import BaseModel

from families import write_folder
from families.generators.long_context.cases import STANDARD_LENGTHS
from families.generators.long_context.document import BYTES_PER_TOKEN, Measure, estimated_tokens
from families.generators.long_context.folder import read_documents
from families.generators.long_context.lengths import Built, build_length
from families.generators.long_context.manuals import read_manuals
from families.generators.long_context.own_questions import read_own_questions
from families.generators.long_context.questions import LengthError
from families.remedies import Option
from labbench.base.errors import BadInputError
from labbench.base.progress import Progress
from labbench.base.settings import Settings
from labbench.downloads.documents import fetch_package
from labbench.models.tokenizer import YARDSTICK, yardstick_tokens


class BuiltCase(BaseModel):
    id: str
    tokens: int
    documents: int
    depths: list[int]


class BuiltFamily(BaseModel):
    name: str
    length_tokens: int
    cases: list[BuiltCase]


class BuiltFolder(BaseModel):
    folder: Path
    measured_by: str
    families: list[BuiltFamily]
    left_out: dict[int, str]
    """These standard lengths could not be made. Each has the reason."""


def build_long_context(
    settings: Settings,
    folder: Path | None,
    out: Path,
    progress: Progress,
    *,
    lengths: Sequence[int] | None,
    cases: int,
    seed: int,
    questions: Path | None,
    encoding: str | None,
) -> BuiltFolder:
    """Write one family for each length. Without a folder, the documents are the bundled ones."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise BadInputError(f"{out} exists and is not an empty folder. Name a new one.")
    stem = re.sub(r"[^\w.+]+", "-", out.resolve().name).strip("-.+")[:80] or "long-context"
    measure, measured_by = _choose_measure(progress)
    if folder is None:
        documents = list(read_manuals(partial(fetch_package, settings.cache, progress)))
    else:
        progress.begin("reading", str(folder))
        documents = read_documents(folder, measure, progress.tell, apart_from=questions, encoding=encoding)
    own = read_own_questions(questions, documents, encoding) if questions else []
    progress.begin("assembling", f"{len(documents):,} documents")
    built, left_out = [], {}
    for length in lengths or STANDARD_LENGTHS:
        try:
            built.append(build_length(stem, documents, length, cases=cases, seed=seed, measure=measure, own=own))
        except LengthError as error:
            left_out[length] = f"For {length:,} tokens, {error}"
    # A standard length may be more than the folder holds. A length that was asked for by name must not go missing.
    if not built or (left_out and lengths):
        raise BadInputError(next(iter(left_out.values())) + " Nothing was written.")
    write_folder(out, (file for family in built for file in family.files()))
    for reason in left_out.values():
        progress.warn(f"{reason} That length was left out.")
    for family in built:
        if family.unasked:
            progress.advise(
                f"{family.name} had no room for {len(family.unasked)} of your questions, first at "
                f"{family.unasked[0].origin}. Raise the length if their documents are long, or else the cases.",
                Option("cases", "N"),
            )
    families = [_summary(family, measure) for family in built]
    return BuiltFolder(folder=out, measured_by=measured_by, families=families, left_out=left_out)


def _choose_measure(progress: Progress) -> tuple[Measure, str]:
    if yardstick_tokens("") is not None:
        return lambda text: yardstick_tokens(text) or 0, YARDSTICK
    progress.warn(
        f"The vocabulary of {YARDSTICK} cannot be fetched, so lengths are estimated from characters and may be off "
        "by a third. Build again with a network for real counts."
    )
    return estimated_tokens, f"an estimate of {BYTES_PER_TOKEN} characters a token"


def _summary(family: Built, measure: Measure) -> BuiltFamily:
    cases = [
        BuiltCase(
            id=case.row["id"],
            tokens=measure(f"{case.system}\n\n{case.row['prompt']}"),
            documents=len(case.row["sources"]),
            depths=sorted(case.row["depth_percent"].values()),
        )
        for case in family.cases
    ]
    return BuiltFamily(name=family.name, length_tokens=family.length_tokens, cases=cases)
