"""From a path or a bundled name to a family."""

import re
from pathlib import Path

from families import fields
from families.family import Family, FamilyError
from families.files import read_json_lines, read_toml
from families.kinds import kind_of
from families.sidecar import read_sidecar
from families.table import read_table

_BUNDLED = Path(__file__).parent / "bundled"


def bundled_families() -> list[str]:
    return sorted(file.parent.name for file in _BUNDLED.glob("*/family.toml"))


def read_family(source: str, relative_to: Path = Path()) -> Family:
    """A bare name means the bundled family, if there is one; `./NAME` always means the user's."""
    path = _BUNDLED / source if source in bundled_families() else relative_to / Path(source).expanduser()
    if not path.exists():
        raise FamilyError(
            f"There is no family at {path}. Give a table file, a folder with family.toml, "
            f"or a bundled family: {', '.join(bundled_families())}."
        )
    # The cases of a declared family are never read without their declaration.
    if path.name in ("family.toml", "suite.json") or (path.name == "cases.jsonl" and _is_declared(path.parent)):
        path = path.parent
    family = _read_folder(path) if path.is_dir() else _read_file(path)
    _check_cases(path, family)
    return family


def _is_declared(folder: Path) -> bool:
    return (folder / "family.toml").exists() or (folder / "suite.json").exists()


def _read_folder(folder: Path) -> Family:
    name = _name_from(folder.resolve().name)
    if (folder / "family.toml").exists():
        declared = {"name": name} | read_toml(folder / "family.toml")
        try:
            kind = kind_of(str(declared.get("kind", "fields")))
        except FamilyError as error:
            raise FamilyError(f"{folder / 'family.toml'}: {error}") from None
        return kind.read(folder, declared)
    if (folder / "cases.jsonl").exists():
        return read_sidecar(folder, name)
    raise FamilyError(f"{folder} is not a family: it needs family.toml and cases.jsonl.")


def _read_file(path: Path) -> Family:
    name = _name_from(path.stem)
    if path.suffix.lower() in (".csv", ".tsv"):
        return read_table(path, name)
    if path.suffix.lower() == ".jsonl":
        return fields.build(path, {"name": name}, read_json_lines(path))
    raise FamilyError(f"{path} is not a kind of file that holds a family. Use .csv, .tsv or .jsonl.")


def _name_from(file_name: str) -> str:
    return re.sub(r"[^\w.+]+", "-", file_name).strip("-.+")[:90] or "family"


def _check_cases(path: Path, family: Family) -> None:
    if not any(case.weight for case in family.cases):
        raise FamilyError(f"{path} has no cases{' with a weight above 0' if family.cases else ''}. Add at least one.")
    first_seen: dict[str, str] = {}
    for case in family.cases:
        if not case.id.isprintable():
            raise FamilyError(f"{case.origin}: the id {case.id!r} has a character that cannot be printed. Remove it.")
        if case.id in first_seen:
            raise FamilyError(
                f"{case.origin}: the id {case.id!r} is a duplicate, first used at {first_seen[case.id]}. "
                "Give each case its own id."
            )
        first_seen[case.id] = case.origin
