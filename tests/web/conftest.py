"""Real Chromium. A console error or an outside request fails any test."""

import re
import shutil
from contextlib import closing

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.bench import TOKEN, Bench
from tests.support.endpoint import Endpoint
from tests.support.optional import need

PATIENCE_MS = 30_000  # only so that a failure ends
GO_TO = """hash => location.hash === hash || new Promise((arrived) => {
    addEventListener("hashchange", () => arrived(), { once: true });
    location.hash = hash;
})"""


@pytest.fixture(scope="package")
def browser():
    program = need(shutil.which("chromium") or shutil.which("chromium-browser"), "chromium is not on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture(scope="module")
def shared(browser, tmp_path_factory):
    """A bench and an endpoint that last for all of a module's tests."""
    with (
        pytest.MonkeyPatch.context() as monkeypatch,
        closing(Endpoint()) as endpoint,
        closing(Bench(tmp_path_factory.mktemp("shared"), monkeypatch)) as bench,
    ):
        yield bench, endpoint


class Tab:
    """A page that keeps what it asked for and what it complained of."""

    def __init__(self, browser):
        self.context = browser.new_context(timezone_id="UTC")
        self.context.set_default_timeout(PATIENCE_MS)
        self.page = self.context.new_page()
        self.root, self.requests, self.errors, self.expected_error = None, [], [], "$^"
        self.context.on("request", lambda request: self.requests.append(request.url))
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("console", lambda message: message.type == "error" and self.errors.append(message.text))

    def open(self, service, route):
        if self.root is None:
            self.visit(service, f"/#token={TOKEN}")
            expect(self.card("Queue")).to_be_visible()
        self.page.evaluate(GO_TO, f"#/{route}")
        expect(self.page.locator("[aria-busy]")).to_have_count(0)
        return self.page

    def visit(self, service, path):
        self.root = service.root
        self.page.goto(service.root + path)
        return self.page

    def card(self, name):
        return self.page.get_by_role("region", name=re.compile(f"^{name}"))

    def rows(self, table):
        return self.page.get_by_role("table", name=table).locator("tbody tr")

    def fact(self, name):
        return self.page.locator(f"dt:text-is('{name}') + dd")

    def press(self, name):
        self.page.get_by_role("button", name=name).click()

    def unfold(self, *titles):
        """Open these entries of a task's page, unless they are open."""
        for title in titles:
            summary = self.page.locator(".entry > summary").filter(has=self.page.get_by_text(title, exact=True))
            if not summary.evaluate("summary => summary.parentElement.open"):
                summary.click()
            expect(summary.locator("+ .unfolded")).to_be_attached()  # drawn after the click, on `toggle`

    def assert_fits_a_phone(self, route):
        """And that nothing was drawn from a missing value, and no label can lead to another control than its own."""
        assert self.page.evaluate("document.documentElement.scrollWidth") <= 380, route
        assert not re.search(r"undefined|NaN|\bnull\b|\bfalse\b|\[object", self.page.inner_text("body")), route
        ids = self.page.locator("[id]").evaluate_all("found => found.map(({ id }) => id)")
        assert sorted(ids) == sorted(set(ids)), route

    def switch_to(self, name):
        """A page may link to a tab by the tab's own name."""
        self.page.get_by_role("navigation", name="Views").get_by_role("link", name=name, exact=True).click()

    def follow(self, name):
        self.page.get_by_role("link", name=name, exact=True).click()


@pytest.fixture
def tab(browser):
    made = Tab(browser)
    yield made
    made.context.close()
    assert [url for url in made.requests if not url.startswith((f"{made.root}/", "data:"))] == []
    assert [error for error in made.errors if not re.search(made.expected_error, error)] == []
