"""Read the folders of a family whose answers are files: each exercise's brief, base, hidden tests and reference."""

import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from families.family import FamilyError, Terms
from families.readers.files import read_source, read_tree
from families.readers.validation import suggest
from judges.code.delivery import write_delivery


def _stays_inside(path: str) -> str:
    if path != posixpath.normpath(path) or path.startswith(("/", "..", "~")) or path == "." or len(path.split()) != 1:
        raise ValueError("Write each path relative to the working folder and without spaces, such as app/main.py")
    return path


Paths = Annotated[list[Annotated[str, AfterValidator(_stays_inside)]], Field(min_length=1)]
Toolchain = list[Annotated[str, Field(pattern=r"^\w[\w.+-]*$")]]


class Edit(BaseModel, extra="forbid"):
    file: str
    old: str
    new: str


Edits = Annotated[list[Edit], BeforeValidator(lambda value: [value] if isinstance(value, dict) else value)]


class ExerciseFile(BaseModel, extra="forbid"):
    """Every `exercise.toml` may state these."""

    id: Annotated[str, Field(min_length=1, max_length=200)] | None = None
    weight: Annotated[Decimal, Field(ge=0, le=10**12)] = Decimal(1)
    files: Paths


@dataclass(frozen=True, slots=True)
class Contents:
    brief: str
    base: dict[str, str]
    hidden: dict[str, str]
    reference: dict[str, str]


def exercise_folders(family: Path) -> Iterator[Path]:
    folders = sorted(path for path in (family / "exercises").glob("[!._]*") if path.is_dir())
    if not folders:
        raise FamilyError(f"{family} has no exercises. Give each a folder in {family / 'exercises'}.")
    return iter(folders)


def read_contents(folder: Path, files: list[str], earlier: Mapping[str, str] = {}) -> Contents:
    """`earlier` are files that are there before this delivery, besides the base."""
    base, reference = read_tree(folder / "base"), read_tree(folder / "reference")
    of_the_family = read_tree(folder.parents[1] / "tests") if folder.parent.name == "exercises" else {}
    hidden = {f"tests/{path}": text for path, text in (of_the_family | read_tree(folder / "tests")).items()}
    if extra := [path for path in reference if path not in files]:
        raise FamilyError(f"{folder / 'reference' / extra[0]} is not among the files asked for. Add it, or remove it.")
    missing = [path for path in files if path not in {**earlier, **base, **reference}]
    if not missing and not reference:
        missing = files
    if missing:
        raise FamilyError(f"{folder / 'reference' / missing[0]} is missing. The reference solution must deliver it.")
    if both := [path for path in hidden if path in files or path in base]:
        raise FamilyError(
            f"{folder / both[0]} is a hidden test, so the model can neither see nor deliver it. Move one."
        )
    return Contents(read_source(folder / "brief.md").strip(), base, hidden, reference)


def prompt_for(brief: str, base: Mapping[str, str], files: list[str], existing: Mapping[str, Any] = {}) -> str:
    shown = f"These files exist already:\n\n{write_delivery(base)}" if base else ""
    listed = ", ".join(f"`{path}`" for path in files)
    if len(files) == 1:
        how = f"Deliver the whole file {listed} in one code block, and no other file."
    else:
        some_exist = any(path in base or path in existing for path in files)
        optional = " Leave out one that exists and needs no change." if some_exist else ""
        how = (
            f"Deliver these files, each one whole, and no others: {listed}.{optional} Write each as a line "
            "`FILE: ` with its path, followed by its content in one fenced code block."
        )
    return "\n\n".join(filter(None, (brief, shown, how)))


def edited_files(source: Path, stage: str, edits: list[Edit], terms: Terms, contents: Contents) -> dict[str, str]:
    """Give the files in which a wrong solution differs from the reference."""
    if stage not in terms.stages:
        raise FamilyError(f"{source}: wrong.{stage} names no stage. {suggest(stage, terms.stages)}")
    files: dict[str, str] = {}
    for edit in edits:
        text = (contents.base | contents.reference | files).get(edit.file, "")
        if (count := text.count(edit.old)) != 1:
            raise FamilyError(
                f"{source}: the old text of wrong.{stage} is in {edit.file} {count} times, and must be once."
            )
        files[edit.file] = text.replace(edit.old, edit.new)
    return files
