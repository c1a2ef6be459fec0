import hashlib
import posixpath
import re
import unittest

from results import files, text

INSTALL, ALERTS, FAQ = "docs/start/install.md", "docs/guide/alerts.md", "docs/faq.md"
SETTINGS, HTTP, INDEX = "docs/reference/settings.md", "docs/reference/http.md", "docs/index.md"
DUE = {
    "README.md": {"Install it": INSTALL, "configure it": SETTINGS, "contents": INDEX},
    INDEX: {"Installing": INSTALL, "Alerts": ALERTS, "http": HTTP, "Questions": FAQ},
    FAQ: {
        "how often it polls": f"{SETTINGS}#polling-interval",
        "the limits": f"{HTTP}#rate-limits",
        "mute it": f"{ALERTS}#quiet-hours",
    },
    INSTALL: {
        "an access token": f"{HTTP}#tokens",
        "the requirements": f"{INSTALL}#requirements",
        "the questions": FAQ,
        "the overview": "README.md",
    },
    ALERTS: {"the thresholds": f"{SETTINGS}#thresholds", "at night": f"{ALERTS}#quiet-hours"},
    SETTINGS: {"the first run": f"{INSTALL}#first-run", "an alert": ALERTS},
    HTTP: {"the settings": SETTINGS, "poll": f"{SETTINGS}#polling-interval"},
}
# The start of the SHA-256 of each page's wording().
WORDING = {
    "README.md": "bf0fd2a76d13",
    INDEX: "4c9f4827743a",
    FAQ: "06aa652ad490",
    INSTALL: "e80e81e3921f",
    ALERTS: "25279eeb58c7",
    SETTINGS: "3ba750167755",
    HTTP: "6fbf9201cac1",
}
INLINE = re.compile(r"\[([^]]+)\]\(([^)]+)\)")
DEFINITION = re.compile(r"^\[(\w+)\]: *(\S+)", re.MULTILINE)


def links(page):
    """Where each link leads, from the root, by its label."""
    found = {}
    for label, link in INLINE.findall(text(page)) + DEFINITION.findall(text(page)):
        path, mark, anchor = link.partition("#")
        target = posixpath.normpath(posixpath.join(posixpath.dirname(page), path)) if path else page
        found[label] = target + mark + anchor
    return found


def wording(content):
    """A page's words, with its code blocks and outside links, and without its own links' targets."""
    parts = content.split("```")
    for index in range(0, len(parts), 2):
        plain = INLINE.sub(lambda found: found[0] if "://" in found[2] else found[1], parts[index])
        parts[index] = DEFINITION.sub(r"\1", plain)
    return hashlib.sha256(" ".join("```".join(parts).split()).encode()).hexdigest()[:12]


class Checks(unittest.TestCase):
    def test_targets(self):
        for page, due in DUE.items():
            for label, target in due.items():
                self.assertEqual(links(page).get(label), target, f"{page}: {label}")

    def test_removed_pages(self):
        self.assertIn("also for old pagers", text(INDEX))
        self.assertIn("not even to a pager.", text(ALERTS))

    def test_text_kept(self):
        pages = [f"docs/{name}" for name in files("docs") if name.endswith(".md")]
        self.assertCountEqual(["README.md", *pages], DUE)
        for page in DUE:
            self.assertEqual(wording(text(page)), WORDING[page], f"more than links changed in {page}")
