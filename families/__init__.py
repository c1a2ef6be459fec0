"""What is asked: families of cases, their kinds, and the readers for the files that hold them."""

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
from families.judging import judge_case, points
from families.kinds import kind_of
from families.reading import bundled_families, read_family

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
    "judge_case",
    "kind_of",
    "points",
    "read_family",
    "read_json_lines",
    "read_toml",
    "suggest",
    "validate",
]
