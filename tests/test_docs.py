"""The manual's links lead somewhere, and the manual stays short enough to read."""

import re

import pytest

from tests.support.optional import ROOT

MANUAL = sorted((ROOT / "docs").rglob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "labbench/protocol.md", *MANUAL]
MOST_WORDS = 30_000


def prose(page):
    return re.sub(r"^(`{3,}).*?^\1$", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    """Give the anchor that GitHub makes of each heading."""
    headings = re.findall(r"^#+ (.+)$", prose(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def local_links(page):
    """Yield each link's file and anchor."""
    for link in re.findall(r"\]\(([^)\s]+)\)", prose(page)):
        if "://" not in link:
            path, _, anchor = link.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_heading(page):
    broken = [
        f"{target.name}#{anchor}"
        for target, anchor in local_links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_links_to_every_page():
    linked = {target for target, _ in local_links(ROOT / "README.md")}
    assert [page.name for page in MANUAL if page.resolve() not in linked] == []


def test_the_manual_is_within_its_word_limit():
    written = [page for page in MANUAL if page.name != "commands.md"]  # which is generated
    assert sum(len(page.read_text().split()) for page in written) <= MOST_WORDS
