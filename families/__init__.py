"""What is asked: families of cases, their kinds, and the readers for the files that hold them."""

from families import variants
from families.checking import doubts_about, flaw_of, judged_specimens
from families.copying import bundled_summary, copied_files
from families.family import (
    MOST_OUTPUT_TOKENS,
    NAME_PATTERN,
    Answer,
    Capability,
    Case,
    Conversation,
    Effects,
    Family,
    FamilyError,
    Kind,
    Request,
    Terms,
)
from families.files import (
    explain_invalid,
    parse_object,
    read_bytes,
    read_json_lines,
    read_source,
    read_text,
    read_toml,
    read_tree,
    suggest,
    validate,
)
from families.generators.commission import Package
from families.images import largest_image
from families.judging import deciding_answer, for_each_case, judge_case, points, without_repair
from families.kinds import kind_of
from families.prompts import frozen_prompt, images_in, text_of
from families.reading import Reading, bundled_families, read_families, read_family
from families.shapes import fits_schema, is_within
from families.submissions import read_submissions, submission_template
from families.writing import template_files, write_folder

__all__ = [
    "MOST_OUTPUT_TOKENS",
    "NAME_PATTERN",
    "Answer",
    "Capability",
    "Case",
    "Conversation",
    "Effects",
    "Family",
    "FamilyError",
    "Kind",
    "Package",
    "Reading",
    "Request",
    "Terms",
    "bundled_families",
    "bundled_summary",
    "copied_files",
    "deciding_answer",
    "doubts_about",
    "explain_invalid",
    "fits_schema",
    "flaw_of",
    "for_each_case",
    "frozen_prompt",
    "images_in",
    "is_within",
    "judge_case",
    "judged_specimens",
    "kind_of",
    "largest_image",
    "parse_object",
    "points",
    "read_bytes",
    "read_families",
    "read_family",
    "read_json_lines",
    "read_source",
    "read_submissions",
    "read_text",
    "read_toml",
    "read_tree",
    "submission_template",
    "suggest",
    "template_files",
    "text_of",
    "validate",
    "variants",
    "without_repair",
    "write_folder",
]
