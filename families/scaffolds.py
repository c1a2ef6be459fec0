"""Write a new family's folder: from a template, from a bundled family, or from an import."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from families.family import FamilyError
from families.generators.registry import generate
from families.prompts import Image
from families.readers.files import read_source, read_tree
from families.readers.validation import suggest
from families.sources import ReadOptions, bundled_declaration, bundled_families
from families.writing import fill_folder, is_empty, write_whole
from judges import exact_json

_TEMPLATES = Path(__file__).parent / "templates"

_NOT_COPIED = re.compile(r"^(name|generator|seed|cases) *=.*\n", re.MULTILINE)


def template_files(kind: str) -> Iterator[tuple[str, str]]:
    kinds = [folder.name for folder in _TEMPLATES.iterdir()]
    if kind not in kinds:
        raise FamilyError(f"There is no template for the kind {kind!r}. {suggest(kind, kinds)}")
    return iter(read_tree(_TEMPLATES / kind).items())


def write_folder(target: Path, files: Iterable[tuple[str, str | bytes]]) -> list[str]:
    """Write all of it or nothing, and never over the user's files. Return the paths written."""
    if target.exists() and not (target.is_dir() and is_empty(target)):
        raise FamilyError(f"{target} exists and is not an empty folder. Name a new one.")
    written = []
    with fill_folder(target) if _must_stay(target.resolve()) else write_whole(target) as draft:
        draft.mkdir(exist_ok=True)
        for path, content in files:
            (draft / path).parent.mkdir(parents=True, exist_ok=True)
            (draft / path).write_bytes(
                content.encode(errors="backslashreplace") if isinstance(content, str) else content
            )
            written.append(path)
    return written


def _must_stay(folder: Path) -> bool:
    if not folder.exists():
        return False
    is_in_use = folder.samefile(Path.cwd()) or folder.is_mount() or any(folder.iterdir())
    return is_in_use or not os.access(folder.parent, os.W_OK)


def copied_files(name: str, reading: ReadOptions) -> Iterator[tuple[str, str | bytes]]:
    if name not in bundled_families():
        raise FamilyError(f"There is no bundled family {name!r}. {suggest(name, bundled_families())}")
    folder, declared = bundled_declaration(name)
    if "generator" not in declared:
        if reading.seed is not None:
            raise FamilyError(f"{name} is not generated, so a seed would not change it. Leave the seed out.")
        yield from read_tree(folder).items()
        return
    yield "family.toml", _NOT_COPIED.sub("", read_source(folder / "family.toml"))
    lines = []
    for row in generate(folder, declared, reading.seed, reading.fetch)[1]:
        if isinstance(parts := row["prompt"], list):
            yield from ((_file_of(part), part.load()) for part in parts if isinstance(part, Image))
            row["prompt"] = [{"file": _file_of(part)} if isinstance(part, Image) else part for part in parts]
        lines.append(exact_json.dumps(row) + "\n")
    yield "cases.jsonl", "".join(lines)


def bundled_summary(name: str) -> dict[str, Any]:
    """Summarise a bundled family without generating or fetching anything."""
    folder, declared = bundled_declaration(name)
    return {
        "name": name,
        "kind": declared.get("kind", "fields"),
        "cases": int(declared.get("cases") or _count_cases(folder)),
        "generated": "generator" in declared,
        "description": declared.get("description", ""),
    }


def _count_cases(folder: Path) -> int:
    lines = folder / "cases.jsonl"
    return (
        len(lines.read_bytes().splitlines()) if lines.exists() else len(list(folder.glob("exercises/*/exercise.toml")))
    )


def _file_of(image: Image) -> str:
    return f"images/{image.hash[:16]}.png"
