"""A bundled family as files of the user's own: to read, to edit, or to keep private under another seed."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from families.family import FamilyError
from families.files import read_source, read_tree, suggest
from families.generating import generate
from families.images import Image
from families.reading import Reading, bundled_declaration, bundled_families
from judges import exact_json

_NOT_COPIED = re.compile(r"^(name|generator|seed|cases) *=.*\n", re.MULTILINE)


def copied_files(name: str, reading: Reading) -> Iterator[tuple[str, str | bytes]]:
    if name not in bundled_families():
        raise FamilyError(f"There is no bundled family {name!r}. {suggest(name, bundled_families())}")
    folder, declared = bundled_declaration(name)
    if "generator" not in declared:
        if reading.seed is not None:
            raise FamilyError(f"{name} is not generated, so a seed would not change it. Leave --seed out.")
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
    """Without generating or fetching anything."""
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
