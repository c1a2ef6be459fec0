import ast

from tests.support.optional import ROOT

# These store a case whole, without looking inside.
STORING = {"families/family.py", "editions/edition.py", "editions/amendments.py"}


def test_only_kinds_read_a_cases_material_and_key():
    readers = set()
    for file in (file for name in ("labbench", "db", "editions", "families") for file in (ROOT / name).rglob("*.py")):
        if not {"bundled", "templates", "generators", "kinds"} & set(file.parts):
            for node in ast.walk(ast.parse(file.read_text())):
                is_key = getattr(node, "attr", "") == "key" and ast.unparse(node.value) not in (
                    "self",
                    "relay",
                    "self.server",
                )
                if is_key or getattr(node, "attr", "") == "material":
                    readers.add(file.relative_to(ROOT).as_posix())
    assert readers <= STORING
    assert "editions/edition.py" in readers
