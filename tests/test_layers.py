"""The rules between layers that import-linter cannot see."""

import ast
import re

import pytest

from tests.releases.surface import command_facts
from tests.support.optional import ROOT

FRONT_ENDS = ("labbench/cli/", "labbench/api/")
# Whoever reads these must go to the machine, so the command is the remedy in every front end.
FOR_THE_OPERATOR = ("labbench doctor --update-engine", "labbench worker")


def sources(*folders):
    """Bundled families and templates are cases for models, and no part of the program."""
    files = [file.relative_to(ROOT) for folder in folders for file in (ROOT / folder).rglob("*.py")]
    return {str(file): (ROOT / file).read_text() for file in files if not {"bundled", "templates"} & set(file.parts)}


def uses_of_the_database(source):
    attributes = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Attribute))
    return [ast.unparse(node) for node in attributes if node.attr in ("db", "loads_db")]


@pytest.fixture(scope="module")
def front_end_wording():
    words = [fact.split() for fact in command_facts() if not fact.startswith("!")]
    commands = {fact[1] for fact in words if len(fact) > 1}
    options = {word for fact in words for word in fact if word.startswith("--")}
    return re.compile(rf"\blabbench (?:{'|'.join(commands)})\b|(?:{'|'.join(options)})\b|\b(?:GET|POST) /")


def wording_in_errors(source, pattern):
    raises = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Raise))
    texts = [str(part.value) for node in raises for part in ast.walk(node) if isinstance(part, ast.Constant)]
    return [word for text in texts for word in pattern.findall(re.sub("|".join(FOR_THE_OPERATOR), "", text))]


def test_no_front_end_or_view_touches_the_labs_database():
    files = sources(*FRONT_ENDS, "labbench/views")
    assert "labbench/api/jobs.py" in files
    assert [(name, use) for name, source in files.items() for use in uses_of_the_database(source)] == []


def test_a_use_of_the_database_would_be_noticed():
    assert uses_of_the_database("with Lab().db.read() as connection: pass") == ["Lab().db"]


def test_no_error_below_the_front_ends_names_a_command_an_option_or_a_route(front_end_wording):
    files = sources("labbench", "db", "editions", "families", "judges", "hardware")
    below = {name: source for name, source in files.items() if not name.startswith(FRONT_ENDS)}
    assert "labbench/queue/job_queue.py" in below
    assert [(name, word) for name in below for word in wording_in_errors(below[name], front_end_wording)] == []


def test_a_front_ends_wording_would_be_noticed(front_end_wording):
    source = 'raise ConflictError(f"Add --revert, or: labbench cancel {job}. GET /jobs lists them.")'
    assert wording_in_errors(source, front_end_wording) == ["--revert", "labbench cancel", "GET /"]
