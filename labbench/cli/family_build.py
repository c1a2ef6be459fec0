"""The command that makes long-context families from a folder of documents."""

import re
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from families import write_folder
from families.generators.long_context.cases import STANDARD_LENGTHS
from families.generators.long_context.document import BYTES_PER_TOKEN, Document, Measure, estimated_tokens
from families.generators.long_context.folder import read_documents
from families.generators.long_context.lengths import Built, build_length
from families.generators.long_context.manuals import read_manuals
from families.generators.long_context.own_questions import read_own_questions
from families.generators.long_context.questions import LengthError
from labbench.base.errors import BadInputError
from labbench.base.progress import Progress
from labbench.base.settings import load_settings
from labbench.cli import options
from labbench.cli.output import displayed, show, show_json, show_table
from labbench.downloads.documents import fetch_package
from labbench.models.tokenizer import YARDSTICK, yardstick_tokens

app = typer.Typer()


@app.command()
def build(
    kind: Annotated[Literal["long-context"], typer.Argument(metavar="KIND", help="long-context.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder, which names the families.")],
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="[FOLDER]", help="Text, Markdown, PDF, DOCX and EML files. Default: the bundled ones."),
    ] = None,
    lengths: Annotated[
        str | None, typer.Option(metavar="N,N", help="In tokens, such as 2000,32k. Default: five, from 80k to 248k.")
    ] = None,
    cases: Annotated[int, typer.Option(metavar="N", min=1, max=100, help="For each length.")] = 3,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Chooses documents, labels and questions.")] = 1,
    questions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own: a table of document, question and answer.")
    ] = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Assemble whole documents into one family for each length, with questions spread over the depth."""
    wanted = STANDARD_LENGTHS if lengths is None else _read_lengths(lengths)
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise BadInputError(f"{out} exists and is not an empty folder. Name a new one.")
    stem = re.sub(r"[^\w.+]+", "-", out.resolve().name).strip("-.+")[:80] or kind
    built, left_out = [], {}
    with displayed(kind) as progress:
        measure, measured_by = _choose_measure(progress)
        documents = _documents(folder, questions, encoding, measure, progress)
        own = read_own_questions(questions, documents, encoding) if questions else []
        progress.begin("assembling", f"{len(documents):,} documents")
        for length in wanted:
            try:
                built.append(build_length(stem, documents, length, cases=cases, seed=seed, measure=measure, own=own))
            except LengthError as error:
                left_out[length] = f"For {length:,} tokens, {error}"
        # A standard length may be more than the folder holds. A length that was asked for by name must not go missing.
        if not built or (left_out and lengths is not None):
            raise BadInputError(next(iter(left_out.values())) + " Nothing was written.")
        write_folder(out, (file for each in built for file in each.files()))
        for reason in left_out.values():
            progress.warn(f"{reason} That length was left out.")
        for each in built:
            if each.unasked:
                progress.warn(
                    f"{each.name} had no room for {len(each.unasked)} of your questions, first at "
                    f"{each.unasked[0].origin}. Raise --cases, or the length if their documents are long."
                )
    families = [_summary(each, measure) for each in built]
    if as_json:
        show_json({"folder": out, "measured_by": measured_by, "families": families, "left_out": left_out})
        return
    rows = (
        (family["name"], case["id"], f"{case['tokens']:,}", case["documents"], " ".join(map(str, case["depths"])))
        for family in families
        for case in family["cases"]
    )
    show_table(("Family", "Case", "Tokens", "Documents", "Depths of the questions, %"), rows, ["Tokens", "Documents"])
    show(f"\nTokens are by {measured_by}. Next: labbench run MODEL --family {out}")


def _read_lengths(written: str) -> list[int]:
    matches = [re.fullmatch(r"([0-9]{1,8})(k?)", part.strip().lower()) for part in written.split(",")]
    lengths = [int(match[1]) * (1000 if match[2] else 1) if match else 0 for match in matches]
    if not all(1000 <= length <= 10_000_000 for length in lengths):
        raise BadInputError(
            f"--lengths is {written!r}. Write numbers from 1000 to 10000000, with commas only between them: 2000,32k"
        )
    return sorted(set(lengths))


def _choose_measure(progress: Progress) -> tuple[Measure, str]:
    if yardstick_tokens("") is not None:
        return lambda text: yardstick_tokens(text) or 0, YARDSTICK
    progress.warn(
        f"The vocabulary of {YARDSTICK} cannot be fetched, so lengths are estimated from characters and may be off "
        "by a third. Build again with a network for real counts."
    )
    return estimated_tokens, f"an estimate of {BYTES_PER_TOKEN} characters a token"


def _documents(
    folder: Path | None, questions: Path | None, encoding: str | None, measure: Measure, progress: "Progress"
) -> list[Document]:
    if folder is None:
        return list(read_manuals(partial(fetch_package, load_settings().cache, progress)))
    progress.begin("reading", str(folder))
    return read_documents(folder, measure, progress.tell, apart_from=questions, encoding=encoding)


def _summary(built: Built, measure: Measure) -> dict[str, Any]:
    cases = [
        {
            "id": case.row["id"],
            "tokens": measure(f"{case.system}\n\n{case.row['prompt']}"),
            "documents": len(case.row["sources"]),
            "depths": sorted(case.row["depth_percent"].values()),
        }
        for case in built.cases
    ]
    return {"name": built.name, "length_tokens": built.length_tokens, "cases": cases}
