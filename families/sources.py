"""Read a family from a path or a bundled name."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from families.family import SET_APART, Family, FamilyError, Rows, Terms
from families.generators.options import Package
from families.generators.registry import generate
from families.kind import Kind
from families.kinds import own_check
from families.kinds.field_checks import texts_that_look_typed
from families.kinds.registry import kind_of
from families.practice import PracticeMarks
from families.readers.files import attachments_folder, find_file, read_json_lines, read_toml
from families.readers.json_columns import is_for_another_file, with_options
from families.readers.sidecar import read_sidecar
from families.readers.tables.formats import JSON_SUFFIXES
from families.readers.tables.header import ASKING_ROLES, known_role
from families.readers.tables.options import TableOptions
from families.readers.tables.table import read_table
from families.readers.validation import validate

_BUNDLED = Path(__file__).parent / "bundled"
_OF_THE_TERMS = {"name", "description", "threshold", "delegate_at", "max_output_tokens", "practice"}
_OPTION_NAMES = {"labels_from": "labels", "lists": "list"}
_OF_JSON_COLUMNS = ("column", "lists", "as_text", "labels_from")
_FOR_JSON = {"instructions", "encoding", "blank", "attachments", "pdf_pages", "decimal", *_OF_JSON_COLUMNS}


def _cannot_fetch(package: Package) -> Path:
    raise FamilyError(f"This family needs the package {package.name}, and nothing was given to fetch it with.")


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """These are what the user chose beside the files themselves, and the way to what they do not hold."""

    seed: int | None = None
    """In the place of a generated family's own."""
    table: Mapping[str, Any] = field(default_factory=dict)
    """In the place of the keys of `family.toml` that say how a table is read."""
    fetch: Callable[[Package], Path] = _cannot_fetch
    build: Callable[[Rows], Family] | None = None
    """In the place of the kind that the rows declare."""
    within: Path | None = None
    """For files from someone else: the folder that no attachment may lie outside of."""

    @property
    def encoding(self) -> str:
        return str(self.table.get("encoding", ""))


_PLAINLY = ReadOptions()


def bundled_families() -> list[str]:
    return list(_bundled())


def bundled_groups() -> list[str]:
    """Each stands for all its families."""
    return [folder.name for folder in _BUNDLED.iterdir()]


def bundled_declaration(name: str) -> tuple[Path, dict[str, Any]]:
    """Give a bundled family's folder and `family.toml`, without reading or fetching its cases."""
    return _bundled()[name], read_toml(_bundled()[name] / "family.toml")


def read_families(source: str, relative_to: Path = Path(), reading: ReadOptions = _PLAINLY) -> list[Family]:
    """A folder of family folders stands for them all, as the lengths of a long-context family do."""
    is_bundled = source in bundled_groups()
    path = _BUNDLED / source if is_bundled else relative_to / Path(source).expanduser()
    if (path / "cases.jsonl").exists() or _is_declared(path) or not (members := _members(path)):
        first, others = read_family(source, relative_to, reading), []
    else:
        first, *others = (read_family(str(member.absolute()), reading=reading) for member in members)
    if (is_bundled or source in _bundled()) and (own := relative_to / source).exists():
        notice = (
            f"{source} means the family that comes with labbench, and NOT your {own.absolute()}. For your own cases, "
            f"write ./{source}."
        )
        first = replace(first, remarks=(notice, *first.remarks))
    return [first, *others]


def read_family(source: str, relative_to: Path = Path(), reading: ReadOptions = _PLAINLY) -> Family:
    """A bare name means the bundled family, if there is one; `./NAME` always means the user's."""
    path = _bundled().get(source) or relative_to / Path(source).expanduser()
    if not path.exists():
        raise FamilyError(
            f"There is no family at {path}. Give a table file, a folder with family.toml, "
            f"or a bundled family: {', '.join(bundled_families())}."
        )
    # The cases of a declared family are never read without their declaration.
    if path.name in ("family.toml", "suite.json") or (path.name == "cases.jsonl" and _is_declared(path.parent)):
        path = path.parent
    terms = {name: value for name, value in reading.table.items() if name in _OF_THE_TERMS}
    reading = replace(reading, table={name: value for name, value in reading.table.items() if name not in terms})
    family = _read_folder(path, reading) if path.is_dir() else _read_file(path, reading)
    if terms:
        share, family = family.terms.practice, _with_terms(family, terms, "An option")
        if family.terms.practice != share:
            _refuse_share_beside_marks(path, family)
    _check_cases(path, family)
    return family


def _bundled() -> dict[str, Path]:
    folders = sorted(_BUNDLED.iterdir())
    return {
        member.name: member for folder in folders for member in ([folder] if _is_declared(folder) else _members(folder))
    }


def _members(folder: Path) -> list[Path]:
    # By length first, so that 80k comes before 120k.
    return sorted(
        (file.parent for file in folder.glob("*/family.toml")), key=lambda member: (len(member.name), member.name)
    )


def _is_declared(folder: Path) -> bool:
    return (folder / "family.toml").exists() or (folder / "suite.json").exists()


def _read_folder(folder: Path, reading: ReadOptions) -> Family:
    name = name_from(folder.resolve().name)
    if (folder / "family.toml").exists():
        return _read_declared(folder, {"name": name} | read_toml(folder / "family.toml"), reading)
    if (folder / "cases.jsonl").exists():
        return _noting_unused(
            _built(read_sidecar(folder, name, reading.encoding), reading), reading.table.keys() - {"encoding"}
        )
    raise FamilyError(f"{folder} is not a family: it needs family.toml and cases.jsonl.")


def _read_declared(folder: Path, declared: dict[str, Any], reading: ReadOptions) -> Family:
    source, lines = folder / "family.toml", folder / "cases.jsonl"
    if "generator" in declared:
        declared, rows = generate(folder, declared, reading.seed, reading.fetch)
        placed = ((f"{declared['name']}, case {number}", row) for number, row in enumerate(rows, 1))
        return _noting_unused(
            replace(_built(Rows(source, declared, placed), reading), is_generated=True), reading.table
        )
    if read := _kind(source, declared).read:
        return _noting_unused(read(folder, declared), reading.table)
    if "table" not in declared:
        if not lines.exists():
            raise FamilyError(
                f"{folder} has no cases.jsonl. Write one, or name a table in family.toml: table = 'cases.xlsx'"
            )
        return _read_lines(lines, source, declared, reading)
    written = str(declared.pop("table"))
    if (table := find_file(folder, written)) is None:
        raise FamilyError(f"{source}: there is no table '{written}'. Write its path from {folder.absolute()}.")
    if lines.exists():
        raise FamilyError(f"{source} names a table, so the cases.jsonl beside it would be ignored. Remove one.")
    return _built(read_table(table, source, declared, reading.table), reading)


def _read_file(path: Path, reading: ReadOptions) -> Family:
    name = name_from(path.stem)
    if path.suffix.lower() == ".toml":
        raise FamilyError(
            f"{path}: a family's declaration must be named family.toml, in small letters. Rename it, or if it is an "
            "edition file, freeze it as an edition."
        )
    if path.suffix.lower() not in JSON_SUFFIXES:
        return _built(read_table(path, path, {"name": name}, reading.table), reading)
    family = _read_lines(path, path, {"name": name}, reading)
    return replace(family, remarks=(*family.remarks, *texts_that_look_typed(family)))


def _read_lines(lines: Path, source: Path, declared: dict[str, Any], reading: ReadOptions) -> Family:
    declared = declared | {name: value for name, value in reading.table.items() if name in _FOR_JSON}
    encoding, within = str(declared.pop("encoding", "")), declared.pop("attachments", None)
    rows: Iterable[tuple[str, dict[str, Any]]] = read_json_lines(lines, encoding)
    options = validate(TableOptions, {key: declared.pop(key) for key in _OF_JSON_COLUMNS if key in declared}, source)
    unused = reading.table.keys() - _FOR_JSON
    if options.column or options.lists or options.labels_from:
        rows = list(rows)
        if is_for_another_file(rows, options.column):
            options, unused = options.model_copy(update={"column": {}}), unused | {"column"}
        rows, declared = with_options(rows, options, declared)
    folder = attachments_folder(source, lines, reading.table, within and str(within))
    roles = {known_role(role, keys[0]): keys for role, keys in options.column.items()}
    asking = {"column": {role: keys for role, keys in roles.items() if role in ASKING_ROLES}}
    return _noting_unused(_built(Rows(source, declared, rows, (), folder, encoding, reading=asking), reading), unused)


def _kind(source: Path, declared: Mapping[str, Any]) -> Kind:
    try:
        return kind_of(own_check.NAME if "judge" in declared else str(declared.get("kind", "fields")))
    except FamilyError as error:
        raise FamilyError(f"{source}: {error}") from None


def _built(rows: Rows, reading: ReadOptions) -> Family:
    marks = PracticeMarks()
    declared = {key: value for key, value in rows.declared.items() if key != SET_APART}
    share = rows.declared.get(SET_APART)
    rows = replace(rows, declared=declared, rows=marks.taken_from(rows.rows), within=reading.within)
    if (from_rows := reading.build or _kind(rows.source, rows.declared).from_rows) is None:
        raise FamilyError(f"{rows.source}: a family of this kind has a folder for each case, and takes no rows.")
    family = from_rows(rows)
    stated = {key: rows.declared.get(key) for key in ("pdf_pages", "decimal")} | {"encoding": rows.encoding}
    family = replace(family, reading={key: value for key, value in {**stated, **rows.reading}.items() if value})
    if reading.build:
        return family  # A draft asks every row.
    family = marks.divide(family, was_set_apart=bool(share))
    _refuse_share_beside_marks(rows.source, family)
    return _with_terms(family, {"practice": share}, rows.source) if share else family


def _with_terms(family: Family, terms: Mapping[str, Any], place: object) -> Family:
    return replace(family, terms=validate(Terms, {**family.terms.model_dump(exclude_unset=True), **terms}, place))


def _refuse_share_beside_marks(path: Path, family: Family) -> None:
    if family.practice and family.terms.practice:
        raise FamilyError(
            f"{path} marks its own practice cases, and the share practice = {family.terms.practice} would choose "
            "others. Leave out either the share or the marks."
        )


def _noting_unused(family: Family, keys: Iterable[str]) -> Family:
    """One command may name tables and other families together, so this is no error."""
    options = ", ".join(_OPTION_NAMES.get(key, key).replace("_", " ") for key in sorted(keys))
    remark = f"{family.name} is not a table, so it was read without your choice of {options}."
    return replace(family, remarks=(*family.remarks, remark)) if options else family


def name_from(file_name: str) -> str:
    return re.sub(r"[^\w.+]+", "-", file_name).strip("-.+")[:90] or "family"


def _check_cases(path: Path, family: Family) -> None:
    if not any(case.weight for case in family.cases):
        raise FamilyError(f"{path} has no cases{' with a weight above 0' if family.cases else ''}. Add at least one.")
    for name, bar in (("threshold", family.terms.threshold), ("delegate_at", family.terms.delegate_at)):
        if bar < 1:
            raise FamilyError(f"{path}: {name} is {bar}, and it is a score out of 100. Write {float(100 * bar):g}.")
    first_seen: dict[str, str] = {}
    for case in family.all_cases:
        if not case.id.isprintable():
            raise FamilyError(f"{case.origin}: the id {case.id!r} has a character that cannot be printed. Remove it.")
        if case.id in first_seen:
            raise FamilyError(
                f"{case.origin}: the id {case.id!r} is a duplicate, first used at {first_seen[case.id]}. "
                "Give each case its own id."
            )
        first_seen[case.id] = case.origin
