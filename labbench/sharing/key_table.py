"""Write an edition's family as a download that freezes to the same cases and key.

It is the first of these that reads back alike: one table; a zip of a table, its `family.toml` and its files; or that
zip with JSON lines in the table's place.
"""

import io
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from families import Case, Family, FamilyError, kind_of, read_family, variants
from families.kinds.field_values import as_typed
from families.kinds.written_out import RULES, WrittenOut, ways_to_write
from families.readers.tables import downloaded
from judges import exact_json
from judges.checks.numbers import written_number
from labbench.base.errors import BadInputError
from labbench.sharing.workbook import Form, table_file

_Files = dict[str, bytes]

_NOT_FROM_CELLS = ("tolerance", "similar", "allow_extra", "semantic_fields", "check")
"""The rules that no cell brings along, so that a table's declaration can hold them for all rows."""
_HAS_A_COLUMN = {"id", "prompt", "expected", "weight", "tags", "practice", *RULES}


def family_file(family: Family, form: Form) -> tuple[str, bytes]:
    """Give the download's name and content."""
    if kind_of(family.terms.kind).with_key is None:
        raise BadInputError(f"The key of {family.name} is a set of files, which no table holds.")
    problem = ""
    for written in ways_to_write(family):
        lines = _as_lines(written.sharing([rule for rule in RULES if rule != "accept"]))
        try:
            if problem := _difference(family, _read_back(lines)):
                continue
        except FamilyError as error:
            problem = str(error)
            continue
        files = _as_table(family, written.sharing(_NOT_FROM_CELLS), form) or lines
        if len(files) == 1:
            return f"{family.name}.{form}", files[f"cases.{form}"]
        return f"{family.name}.zip", _zipped(files)
    raise BadInputError(f"No download would give the same cases as {family.name}, so use its own files. {problem}")


def _as_lines(written: WrittenOut) -> _Files:
    lines = "".join(exact_json.dumps(row) + "\n" for row in written.rows)
    return {
        "family.toml": downloaded.as_toml(written.declared).encode(),
        "cases.jsonl": lines.encode(),
        **written.files,
    }


def _as_table(family: Family, written: WrittenOut, form: Form) -> _Files | None:
    """Only the rows that do not read back alike from their cells get their rules stated."""
    if family.terms.kind not in ("fields", "sql") or not all(map(_fits_a_row, written.rows)):
        return None
    if len({tuple(_values(row)) for row in written.rows}) > 1:
        return None
    with suppress(FamilyError, BadInputError):
        files = _table_files(written, form, set())
        read = _read_back(files)
        keys = {case.id: case for case in family.all_cases}
        if unlike := {case.id for case in read.all_cases if case.id in keys and not case.has_key_of(keys[case.id])}:
            files = _table_files(written, form, unlike)
            read = _read_back(files)
        return None if _difference(family, read) else files
    return None


def _fits_a_row(row: Mapping[str, Any]) -> bool:
    """A row shows its attachments first, and then one text."""
    pieces = _pieces(row)
    return row.keys() <= _HAS_A_COLUMN and not any(isinstance(piece, str) for piece in pieces[:-1])


def _table_files(written: WrittenOut, form: Form, with_rules: set[str]) -> _Files:
    declared, lists = dict(written.declared), _list_columns(written.rows)
    if "kind" not in declared:
        declared |= {name: fields for name, fields in (("lists", lists), ("as_text", _text_columns(written))) if fields}
        declared.setdefault("decimal", "point")
        if "check" not in declared and any(map(_is_blank, written.rows)):
            declared["blank"] = "null"
    if any("practice" in row for row in written.rows):
        declared["column"] = {"practice": "practice"}
    with_commas = form == "csv" and declared.get("decimal") == "comma"
    rows = [_cells(row, lists, with_commas=with_commas, states_rules=row["id"] in with_rules) for row in written.rows]
    name = f"cases.{form}"
    if not written.files:
        rows[0][downloaded.DECLARATION] = downloaded.as_toml(declared)
        return {name: table_file(_in_columns(rows), form)}
    declaration = downloaded.as_toml(declared | {"table": name}).encode()
    return {"family.toml": declaration, name: table_file(_in_columns(rows), form), **written.files}


def _cells(row: Mapping[str, Any], lists: list[str], *, with_commas: bool, states_rules: bool) -> dict[str, Any]:
    def cell(name: str, value: Any) -> Any:
        if name in lists:
            return "|".join(value)
        return as_typed(value).replace(".", ",") if with_commas and exact_json.is_number(value) else value

    pieces, values = _pieces(row), _values(row)
    shown = {path: _typed_by_hand(path, others, values) for path, others in row.get("accept", {}).items()}
    shown = {path: others for path, others in shown.items() if others and path not in lists}
    rules = {name: row[name] for name in ("expected", *RULES) if name in row}
    checks = _check_cells(row.get("check", {}))
    if checks:
        del rules["check"]
    if shown:
        rest = {path: others[: len(others) - len(shown.get(path, ()))] for path, others in row["accept"].items()}
        rules["accept"] = rest
    return {
        "id": row["id"],
        "prompt": "".join(piece for piece in pieces if isinstance(piece, str)),
        "attachment": "\n".join(piece["file"] for piece in pieces if not isinstance(piece, str)),
        **{f"expected.{name}".removesuffix("."): cell(name, value) for name, value in values.items()},
        **{f"accept.{path}".removesuffix("."): "|".join(others) for path, others in shown.items()},
        **checks,
        "weight": cell("weight.", row.get("weight")),
        "tags": "|".join(row.get("tags", ())),
        "practice": "yes" if "practice" in row else "",
        downloaded.RULES: exact_json.dumps(rules) if states_rules else "",
    }


def _check_cells(check: Mapping[str, Any]) -> dict[str, str]:
    """Give a row's rules for free text in their usual columns, or nothing if one of them has no such form."""
    cells = {}
    for path, rules in check.items():
        for name, value in rules.items():
            texts = value if isinstance(value, list) else [str(value)]
            is_ambiguous = len(texts) > 1 if name == "regex" else any("|" in text for text in texts)
            if is_ambiguous or any(text != text.strip() for text in texts):
                return {}
            cells[f"check.{path}.{name}" if path else name] = "|".join(texts)
    return cells


def _in_columns(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The first row sets the order of the columns, and the other right answers belong beside the expected ones."""
    titles = dict.fromkeys(title for row in rows for title in row)
    last = ("weight", "tags", "practice", *downloaded.TITLES)
    return [dict.fromkeys(sorted(titles, key=lambda title: title in last)) | rows[0], *rows[1:]]


def _typed_by_hand(path: str, others: list[Any], values: Mapping[str, Any]) -> list[str]:
    """Give the last of the other right answers, as far as a cell holds them as they are and they are no spellings."""
    texts: list[str] = []
    for other in reversed(others) if path in values else ():
        is_plain = isinstance(other, str) and other and other == " ".join(other.split()) and "|" not in other
        if not is_plain or other == as_typed(values[path]) or written_number(other):
            break
        texts.insert(0, other)
    return texts


def _pieces(row: Mapping[str, Any]) -> list[Any]:
    return row["prompt"] if isinstance(row["prompt"], list) else [row["prompt"]]


def _values(row: Mapping[str, Any]) -> dict[str, Any]:
    return row["expected"] if isinstance(row["expected"], dict) else {"": row["expected"]}


def _is_blank(row: Mapping[str, Any]) -> bool:
    return "check" not in row and all(value in (None, "", []) for value in _values(row).values())


def _columns(rows: list[dict[str, Any]]) -> Iterator[tuple[str, list[Any]]]:
    return ((name, [_values(row)[name] for row in rows]) for name in _values(rows[0]))


def _list_columns(rows: list[dict[str, Any]]) -> list[str]:
    def is_listed(value: Any) -> bool:
        return isinstance(value, list) and all(isinstance(item, str) and "|" not in item for item in value)

    return [name for name, values in _columns(rows) if all(map(is_listed, values))]


def _text_columns(written: WrittenOut) -> list[str]:
    dated = {path for row in written.rows for path in row.get("date_fields", ())}
    return [
        name
        for name, values in _columns(written.rows)
        if name not in dated and {type(value) for value in values} - {type(None)} == {str}
    ]


def _read_back(files: _Files) -> Family:
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_bytes(content)
        return read_family(str(Path(folder, next(iter(files)))))


def _difference(frozen: Family, read: Family) -> str:
    if frozen.terms != read.terms:
        return "Its terms would differ."
    if (len(frozen.cases), len(frozen.practice)) != (len(read.cases), len(read.practice)):
        return "It would have other cases."
    for old, new in zip(frozen.all_cases, read.all_cases, strict=True):
        if (old.id, old.weight) != (new.id, new.weight) or not _asks_alike(old, new):
            return f"The case {old.id!r} would differ."
        if not old.has_key_of(new):
            return f"The key of {old.id!r} would differ."
    return ""


def _asks_alike(old: Case, new: Case) -> bool:
    """A generated image is named by what it shows, and any other by its bytes."""
    if not old.material_differences(new):
        return True
    return not variants.with_images_renamed(old, variants.images_by_content(old)).material_differences(new)


def _zipped(files: _Files) -> bytes:
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            is_packed = name.endswith((".png", ".jpg", ".xlsx"))
            archive.writestr(name, content, zipfile.ZIP_STORED if is_packed else zipfile.ZIP_DEFLATED)
    return packed.getvalue()
