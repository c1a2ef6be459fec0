"""What is asked: families of cases, their kinds, and the readers for the files that hold them."""

from families.checking import flaw_of, judged_specimens
from families.family import (
    NAME_PATTERN,
    Answer,
    Capability,
    Case,
    Conversation,
    Family,
    FamilyError,
    Kind,
    Request,
    Terms,
)
from families.files import explain_invalid, read_json_lines, read_toml, suggest, validate
from families.judging import for_each_case, judge_case, points
from families.kinds import kind_of
from families.reading import bundled_families, read_family
from families.writing import template_files, write_folder

__all__ = [
    "NAME_PATTERN",
    "Answer",
    "Capability",
    "Case",
    "Conversation",
    "Family",
    "FamilyError",
    "Kind",
    "Request",
    "Terms",
    "bundled_families",
    "explain_invalid",
    "flaw_of",
    "for_each_case",
    "judge_case",
    "judged_specimens",
    "kind_of",
    "points",
    "read_family",
    "read_json_lines",
    "read_toml",
    "suggest",
    "template_files",
    "validate",
    "write_folder",
]
