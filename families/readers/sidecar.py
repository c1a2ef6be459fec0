"""Sidecar suites: a folder with `cases.jsonl` and perhaps `suite.json`, scored by field."""

from pathlib import Path

from families.family import Rows
from families.readers.files import parse_object, read_json_lines, read_text

SIDECAR_INSTRUCTIONS = "Answer with a single JSON object and nothing around it."

# A suite may hold any other key, even one that resembles ours. Every rule is listed, so that none is dropped unseen.
_SAME_KEYS = (
    *("id", "prompt", "attachments", "expected", "weight", "tags", "max_output_tokens", "practice"),
    *("semantic_fields", "date_fields", "accept", "tolerance", "similar", "unordered", "allow_extra"),
    *("check", "contains", "not_contains", "regex", "min_words", "max_words"),
    *("assert", "asserts", "assertions", "tools", "functions"),
)
_KEYS = {name: name for name in _SAME_KEYS} | {"max_tokens": "max_output_tokens"}


def read_sidecar(folder: Path, name: str, encoding: str) -> Rows:
    suite_file = folder / "suite.json"
    suite = parse_object(read_text(suite_file), str(suite_file)) if suite_file.exists() else {}
    declared = {
        "name": suite.get("id", name),
        "score": "fields",
        "max_output_tokens": 8192,
        "instructions": SIDECAR_INSTRUCTIONS,
        "describe_fields": False,
    }
    rows = (
        (place, {ours: row[theirs] for theirs, ours in _KEYS.items() if row.get(theirs) is not None})
        for place, row in read_json_lines(folder / "cases.jsonl", encoding)
    )
    return Rows(suite_file, declared, rows, encoding=encoding)
