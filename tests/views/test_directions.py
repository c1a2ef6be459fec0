"""What would reorder a report's text is spelled out in it. Arabic and Hebrew stay as they are."""

import pytest

from families.readers.tables.cells import text_cell
from labbench.sharing.workbook import table_file

REORDERING = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
PLAIN = "שלום\u200f مرحبا\u061c"


def test_no_report_passes_an_override_on(bench, endpoint):
    text = f"{PLAIN}{REORDERING}x"
    cases = [{"id": f"c{n}", "prompt": f"{text} {n}", "expected": text if n % 2 else "b"} for n in range(12)]
    endpoint.script = lambda _: f"{text}y"
    family = bench.family("f", cases, description=text, labels=[text, "b"])
    bench.run("run", "m", "--base-url", endpoint.url, "--family", family, status=0)
    commands = [("show", "official-1", "c1"), *(("report", "f-1", "--format", form) for form in ("md", "html", "csv"))]
    written = [bench.run(*command, status=0).out for command in commands]
    bench.run("export", "--out", "out", status=0)
    written += [file.read_text() for file in (bench.folder / "out").rglob("junit.xml")][:1]
    assert len(written) == 5
    for report in written:
        assert not set(REORDERING) & set(report)
        assert PLAIN in report
        assert "u202e" in report


@pytest.mark.parametrize("text", [f"{PLAIN}{REORDERING}x", "the code \\u202e"])
def test_a_table_of_cases_shows_an_override_and_reads_it_back(text):
    cell = table_file([{"prompt": text}], "csv").decode("utf-8-sig").splitlines()[1]
    assert not set(REORDERING) & set(cell)
    assert text_cell(cell).text == text
