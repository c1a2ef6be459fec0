"""Steps on the page New work."""

import base64

from playwright.sync_api import expect

from tests.families.readers.test_attachments import pdf

DROP = """([name, encoded]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([Uint8Array.from(atob(encoded), (mark) => mark.charCodeAt(0))], name));
    document.querySelector(".drop").dispatchEvent(new DragEvent("drop", { dataTransfer, cancelable: true }));
}"""
PREVIEW = "3. What a model will see"
TERMS, FILE_OPTIONS = "Name, bars and practice cases", "Separator, header row"


def pdf_saying(text):
    return pdf(f"BT /F 9 Tf 10 100 Td ({text}) Tj ET")


def drop(tab, name, content):
    expect(tab.card("1. Your cases")).to_be_visible()
    tab.page.evaluate(
        DROP, [name, base64.b64encode(content.encode() if isinstance(content, str) else content).decode()]
    )


def unfold(tab, title):
    tab.page.locator("summary", has_text=title).click()


def choose_columns(tab, **roles):
    for title, role in roles.items():
        tab.page.get_by_role("combobox", name=title, exact=True).select_option(role)


def freeze(tab, edition):
    tab.press("Freeze and pick models")
    tab.page.wait_for_url(f"**/#/results?edition={edition}*")


def family_of(service, edition):
    (family,) = service.get(f"/editions/{edition}").json()["families"]
    return family
