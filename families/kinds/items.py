"""Make cases of new items, so that each is asked just as a family's own cases are."""

import hashlib
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from pathlib import Path
from typing import Any

from families.family import Case, Family, FamilyError
from families.kinds import own_check, variants
from families.kinds.rows import Row, checked_row
from families.prompts import Part, frozen_prompt, images_in
from families.readers.attachments import Attacher
from families.readers.files import read_bytes
from families.readers.items import WrittenItem

_KINDS = ("fields", own_check.NAME, "sql", "calls")
_END_OF_DOCUMENT = re.compile(r"(?:^|\n\n)\[End of [^\n]*\](?:\n\n|$)")
_FEWEST_PROMPTS, _FEWEST_WORDS = 5, 5
_DIFFERENCES = {"earlier_turns": "earlier turns", "tools": "tools"}


@dataclass(frozen=True, slots=True)
class NewItem:
    id: str = ""
    prompt: str = ""
    """As its row had it."""
    attachments: Sequence[tuple[str, str]] = ()
    """Each one's name and hash."""
    own_input: Mapping[str, Any] = field(default_factory=dict)
    """What it has of its own, beside the pattern's."""
    files: Mapping[str, Callable[[], bytes]] = field(default_factory=dict)
    """Its attachments and images, by hash."""
    case: Case | None = None
    """As it is asked, unless it has a problem."""
    problem: str | None = None


def pattern_of(family: Family) -> Case:
    """Give a case without a prompt, which has all that the family's cases share. Its key shows an answer's form."""
    if family.terms.kind not in _KINDS or family.terms.depths:
        raise FamilyError(
            f"{family.name} cannot take new items, since a case of it is more than one text with its files. Only "
            "families of the kinds fields, sql and calls can."
        )
    first = family.cases[0]
    for case in family.cases:
        if unlike := set(first.material_differences(case)) - {"prompt", "max_output_tokens"}:
            what = next((words for name, words in _DIFFERENCES.items() if name in unlike), "instructions or fields")
            raise FamilyError(
                f"The cases {first.id!r} and {case.id!r} of {family.name} have different {what}, so nothing tells how "
                "to ask a new item. Make a family of each sort of case."
            )
    material = {**first.material, "prompt": ""}
    material["max_output_tokens"] = max(variants.budget_of(family.terms, case) for case in family.cases)
    images = {name: first.images[name] for name in variants.images_named(material)}
    # An answer without nulls shows the type of every field.
    fullest = min(family.cases, key=lambda case: _nulls_in(case.key["expected"]))
    key = {name: value for name, value in fullest.key.items() if name not in ("tags", "accept", "notes")}
    return Case("pattern", Decimal(1), material, key, images=images)


def decimal_mark_of(family: Family) -> str | None:
    """Give the mark by which its judge reads numbers, if it declares one."""
    return family.cases[0].key.get("decimal")


def case_of(pattern: Case, name: str, material: Mapping[str, Any], file: Callable[[str], bytes]) -> Case:
    """Make an item's case, which has the pattern's key. `file` loads one of its images."""
    images = {digest: lambda digest=digest: file(digest) for digest in images_in(material.get("prompt", ""))}
    return replace(pattern, id=name, material={**pattern.material, **material}, images={**pattern.images, **images})


class ItemMaker:
    """It frames items as the cases of this family were framed."""

    def __init__(self, family: Family, folder: Path, reading: Mapping[str, Any], within: Path | None) -> None:
        self.terms, self._pattern = family.terms, pattern_of(family)
        prompts = [variants.prompt_of(case) for case in family.cases]
        with_files = [prompt for prompt in prompts if images_in(prompt) or _END_OF_DOCUMENT.search(prompt)]
        self._has_files, self._needs_files = bool(with_files), len(with_files) == len(prompts)
        self._lacked_wording = "" if with_files else _shared_wording(prompts)
        self._said_with_files = {_after_files(prompt) for prompt in with_files}
        only_images = all(map(images_in, prompts)) and not any(_END_OF_DOCUMENT.search(str(p)) for p in prompts)
        as_images = reading.get("pdf_pages", "images" if only_images else "text") == "images"
        self._attacher = Attacher(folder, reading.get("encoding"), within, as_images=as_images)

    @property
    def remarks(self) -> list[str]:
        return self._attacher.remarks

    @property
    def lacked_wording(self) -> str:
        """Give what every case's prompt begins or ends with, if no item so far has it. It may be their instructions."""
        return self._lacked_wording

    def make(self, written: WrittenItem) -> NewItem:
        """What cannot be asked has a problem, and stops nothing."""
        item = NewItem(id=str(written.asked.get("id", "")).strip()[:200])
        try:
            if written.problem:
                raise FamilyError(written.problem)
            asked = {name: value for name, value in written.asked.items() if name != "id"}
            if not any(asked.values()):
                raise FamilyError("It has no text and no file.")
            row = checked_row(Row, written.place, asked)
            pieces: list[Part | Path] = [*map(Path, row.attachments), *row.prompt]
            item = replace(item, prompt="\n\n".join(piece for piece in pieces if isinstance(piece, str)))
            if self._lacked_wording in item.prompt:
                self._lacked_wording = ""
            if self._needs_files and not any(isinstance(piece, Path) for piece in pieces):
                raise FamilyError("It names no file, and every case that was measured had one.")
            item = self._with_files(item, written.place, [piece for piece in pieces if isinstance(piece, Path)])
            prompt, images = frozen_prompt(self._parts(written.place, pieces))
            if images and "vision" not in self.terms.needs:
                raise FamilyError("It has an image, and the model was measured on text alone.")
        except FamilyError as error:
            problem = str(error.args[0]).removeprefix(f"{written.place}: ")
            return replace(item, problem=problem[:1].upper() + problem[1:] if problem.startswith("the") else problem)
        finally:
            self._attacher.forget()
        case = replace(self._pattern, material={**self._pattern.material, "prompt": prompt})
        files = {**item.files, **images}
        return replace(item, own_input={"prompt": prompt}, files=files, case=case)

    def _with_files(self, item: NewItem, place: str, names: Sequence[Path]) -> NewItem:
        contents = {str(name): read_bytes(self._attacher.find(place, str(name))) for name in names}
        hashes = {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()}
        files = {hashes[name]: lambda content=content: content for name, content in contents.items()}
        return replace(item, attachments=list(hashes.items()), files=files) if names else item

    def _parts(self, place: str, pieces: Sequence[Part | Path]) -> list[Part]:
        instructions = variants.instructions_of(self._pattern)
        if not all(isinstance(piece, Path) for piece in pieces):
            return self._attacher.prompt(place, pieces, instructions)
        if not self._has_files:
            # The cases were plain texts, so a document's text stands where theirs did, without a frame.
            parts = self._attacher.prompt(place, pieces, "")
            return (
                [part.strip() if isinstance(part, str) else part for part in parts[1:-1]]
                if len(pieces) == 1 and isinstance(parts[0], str)
                else parts
            )
        if "" in self._said_with_files:
            return self._attacher.prompt(place, pieces, instructions)
        if len(self._said_with_files) > 1:
            raise FamilyError("It has only a file, and each case that was measured had a prompt of its own beside one.")
        return self._attacher.prompt(place, [*pieces, *self._said_with_files], instructions)


def _shared_wording(prompts: Sequence[str]) -> str:
    if len(set(prompts)) < _FEWEST_PROMPTS:
        return ""
    opening, ending = _common_start(prompts), _common_start([prompt[::-1] for prompt in prompts])[::-1]
    longer = max(opening.strip(), ending.strip(), key=len)
    return longer if len(longer.split()) >= _FEWEST_WORDS else ""


def _common_start(texts: Sequence[str]) -> str:
    first, last = min(texts), max(texts)
    return first[: next((place for place, letter in enumerate(first) if letter != last[place]), len(first))]


def _after_files(prompt: str | Sequence[Any]) -> str:
    last = prompt if isinstance(prompt, str) else prompt[-1]
    return _END_OF_DOCUMENT.split(last)[-1] if isinstance(last, str) else ""


def _nulls_in(expected: Any) -> int:
    return sum(map(_nulls_in, expected.values())) if isinstance(expected, dict) else int(expected in (None, []))
