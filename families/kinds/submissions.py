"""Read work that was done elsewhere and comes as files: one folder for each model."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from families.family import Answer, Case, Family, FamilyError
from families.kinds.registry import kind_of
from families.readers.text import decode, unix_lines
from families.remedies import Option
from judges import MAX_REPLY_CHARS

_NOT_GRADED = ("_", ".")
_MOST_NAMED = 10


@dataclass(frozen=True, slots=True)
class Submission:
    model: str
    answers: dict[str, list[Answer]]
    remarks: list[str]


def submission_template(family: Family) -> Iterator[tuple[str, str]]:
    places = _places(family)
    for case in family.cases:
        yield f"_prompts/{_as_name(case)}.md", case.material["prompt"] + "\n"
        for path, text in kind_of(family.terms.kind).deliveries.files(case).items():
            yield f"_template/{places[case.id][path]}", text


def read_submissions(family: Family, folder: Path) -> tuple[list[Submission], list[str]]:
    """Give the submissions in the order of their names, and remarks on what else the folder holds."""
    places = _places(family)
    if not folder.is_dir():
        raise FamilyError(f"{folder} is not a folder. Give one that holds a folder of files for each model.")
    entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith(_NOT_GRADED))
    models = [entry for entry in entries if entry.is_dir() and not entry.is_symlink()]
    if not models:
        example = folder / "MODEL" / next(iter(places[family.cases[0].id].values()))
        raise FamilyError(
            f"{folder} holds no model's folder. Put each model's files in one, as in {example}. "
            "Links, and names that start with _ or a dot, are passed over."
        )
    others = [
        f"{entry.name} (a link)" if entry.is_symlink() else entry.name for entry in entries if entry not in models
    ]
    return [_read_model(model, places) for model in models], _ignored(others)


def _places(family: Family) -> dict[str, dict[str, str]]:
    """Give the path of each case's files in a model's folder. Where names collide, each case has a folder."""
    if not all("files" in case.material for case in family.cases):
        raise FamilyError(
            f"{family.name} asks for no files, so it takes no submissions. Judge its replies instead.",
            Option("responses", "FILE"),
        )
    if len(set(map(_as_name, family.cases))) < len(family.cases):
        raise FamilyError(f"{family.name} has cases whose ids differ only in punctuation. Rename one.")
    paths = [path for case in family.cases for path in case.material["files"]]
    collide = len(set(paths)) < len(paths)
    return {
        case.id: {path: f"{_as_name(case)}/{path}" if collide else path for path in case.material["files"]}
        for case in family.cases
    }


def _as_name(case: Case) -> str:
    return re.sub(r"[^\w-]", "-", case.id)


def _read_model(folder: Path, places: dict[str, dict[str, str]]) -> Submission:
    answers = {}
    for case, wanted in places.items():
        try:
            delivered = {path: text for path, place in wanted.items() if (text := _read(folder, place)) is not None}
            answer = (
                Answer("", files=delivered) if delivered else Answer("", f"there is no {' or '.join(wanted.values())}")
            )
        except FamilyError as error:
            answer = Answer("", cut_off=str(error).rstrip("."))
        answers[case] = [answer]
    asked = {Path(place) for wanted in places.values() for place in wanted.values()}
    name = folder.name.encode(errors="backslashreplace").decode()
    return Submission(name, answers, _ignored(list(_unasked(folder, Path(), asked))))


def _read(folder: Path, place: str) -> str | None:
    file = folder / place
    if any((folder / part).is_symlink() for part in (Path(place), *Path(place).parents)):
        raise FamilyError(f"{place} is reached by a link, and links are not followed")
    if not file.is_file():
        return None
    with file.open("rb") as stream:
        data = stream.read(MAX_REPLY_CHARS + 1)
    if len(data) > MAX_REPLY_CHARS:
        raise FamilyError(f"{place} is longer than {MAX_REPLY_CHARS:,} bytes")
    return unix_lines(decode(data, place))


def _unasked(folder: Path, inner: Path, asked: set[Path]) -> Iterator[str]:
    for entry in sorted((folder / inner).iterdir()):
        place = inner / entry.name
        if entry.is_dir() and not entry.is_symlink() and any(place in path.parents for path in asked):
            yield from _unasked(folder, place, asked)
        elif place not in asked:
            yield place.as_posix()


def _ignored(names: list[str]) -> list[str]:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    listed = ", ".join(names[:_MOST_NAMED]).encode(errors="backslashreplace").decode()
    return [f"ignored {listed}{more}"] if names else []
