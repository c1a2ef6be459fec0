"""Steps on the page New work."""

import base64

from tests.families.readers.test_attachments import pdf

DROP = """(target, files) => {
    const dataTransfer = new DataTransfer();
    for (const [name, encoded] of files) {
        dataTransfer.items.add(new File([Uint8Array.from(atob(encoded), (mark) => mark.charCodeAt(0))], name));
    }
    return target.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""
PREVIEW = "3. What a model will see"
TERMS, FILE_OPTIONS = "Name, bars and practice cases", "Separator, header row"


def pdf_saying(text):
    return pdf(f"BT /F 9 Tf 10 100 Td ({text}) Tj ET")


def drop_on(target, files):
    """`files` are contents by name. Tell whether the drop was left to the browser, which would open the file."""
    contents = {name: content.encode() if isinstance(content, str) else content for name, content in files.items()}
    return target.evaluate(DROP, [[name, base64.b64encode(content).decode()] for name, content in contents.items()])


def drop(tab, name, content):
    drop_on(tab.card("1. Your cases").locator(".drop"), {name: content})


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
