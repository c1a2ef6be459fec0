import json
import re
import unittest
from pathlib import Path

import yaml

YAML, JSON = FILES = ("shop.yaml", "shop.json")
OLD_PASSWORD = "tr0ut-and-b1rch"
COMMENTS = (
    "Settings of the web shop. Change shop.json with them.",
    "Raised for the winter sale.",
    "Prices include tax.",
)
SETTINGS = {
    "shop": {
        "name": "Fjord & Fell: Outdoor Gear",
        "country": "NO",
        "postcode": "0150",
        "version": "2.10",
        "opens": "10:30",
        "currencies": ["NOK", "EUR", "SEK"],
    },
    "server": {"host": "shop.example", "port": 8443, "workers": 6, "tls": True, "debug": False},
    "database": {"user": "shop", "password": "${SHOP_DB_PASSWORD}", "timeout_seconds": 2.5},
    "shipping": [
        {"method": "letter", "cents": 4900, "tracked": False},
        {"method": "parcel", "cents": 12900, "tracked": True},
        {"method": "pickup", "cents": 0, "tracked": False},
    ],
    "mail": {"sender": "orders@shop.example", "retries": 3},
}
PASSWORD = ("database", "password")


def text(file):
    return Path(file).read_text(encoding="utf-8")


def load(file):
    return yaml.safe_load(text(file)) if file == YAML else json.loads(text(file))


def tree(file):
    """With lines. JSON is YAML too, but for its tabs and a line break before a colon."""
    return yaml.compose(text(file) if file == YAML else re.sub(r'"(\s+):', r'":\1', text(file).replace("\t", " ")))


def children(node):
    """Each key or index, the node that holds its line, and its value."""
    if isinstance(node, yaml.MappingNode):
        return [(key.value, key, value) for key, value in node.value]
    return [(index, item, item) for index, item in enumerate(node.value)] if isinstance(node, yaml.SequenceNode) else []


def nodes(node):
    yield node
    for _, _, value in children(node):
        yield from nodes(value)


def fail_at(file, node, message):
    raise AssertionError(f"{file}, line {node.start_mark.line + 1 if node else 1}: {message}")


def fail(file, path, message):
    place = node = tree(file)
    for step in path:
        place, node = {name: (key, value) for name, key, value in children(node)}.get(step, (place, None))
    fail_at(file, place, f"{'.'.join(map(str, path)) or 'the file'} {message}")


def flat(value, path=()):
    if not (isinstance(value, dict | list) and value):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {place: leaf for key, item in items for place, leaf in flat(item, (*path, key)).items()}


def value_at(file, path):
    found = load(file)
    try:
        for step in path:
            found = found[step]
    except (LookupError, TypeError):
        fail(file, path, "is missing")
    return found


def expect(file, path, due):
    found = value_at(file, path)
    if (type(found), found) != (type(due), due):
        fail(file, path, f"loads as {found!r}, and should be {due!r}")


def expect_sections(*sections):
    for file in FILES:
        for path, due in flat(SETTINGS).items():
            if path[0] in sections and path != PASSWORD:
                expect(file, path, due)


def expect_keys(file):
    def keys(settings):
        return {tuple(step for step in path if not isinstance(step, int)): path for path in flat(settings)}

    found, due = keys(load(file)), keys(SETTINGS)
    for name in (name for name in due if name not in found):
        fail(file, due[name], "is missing")
    for name in (name for name in found if name not in due):
        fail(file, found[name], "is not a setting")


class Settings(unittest.TestCase):
    def test_one_value_for_each_key(self):
        for file in FILES:
            for node in nodes(tree(file)):
                names = [name for name, _, _ in children(node)]
                for index, (name, key, _) in enumerate(children(node)):
                    if name in names[:index]:
                        fail_at(file, key, f"{name} is written twice")

    def test_yaml_keys(self):
        expect_keys(YAML)

    def test_json_keys(self):
        expect_keys(JSON)

    def test_lists(self):
        for file in FILES:
            for path in (("shop", "currencies"), ("shipping",)):
                if not isinstance(found := value_at(file, path), list) or len(found) != 3:
                    fail(file, path, "should be a list of 3 items")

    def test_shop(self):
        expect_sections("shop")

    def test_server_and_database(self):
        expect_sections("server", "database")

    def test_shipping_and_mail(self):
        expect_sections("shipping", "mail")

    def test_same_data(self):
        # Two files that are equally empty are not repaired.
        for path in flat(SETTINGS):
            value_at(YAML, path)
        for file, other in (FILES, FILES[::-1]):
            for path, value in flat(load(file)).items():
                found = value_at(other, path)
                if (type(found), found) != (type(value), value):
                    fail(other, path, f"loads as {found!r} here, and as {value!r} from {file}")

    def test_block_style(self):
        for node in nodes(tree(YAML)):
            if getattr(node, "flow_style", False):
                fail_at(YAML, node, "this is in flow style")

    def test_yaml_indentation(self):
        for node in nodes(tree(YAML)):
            for _, _, value in children(node):
                # A list's dashes may stand under its key.
                steps = (0, 2) if isinstance(value, yaml.SequenceNode) else (2,)
                is_block = children(value) and not value.flow_style
                if is_block and (step := value.start_mark.column - node.start_mark.column) not in steps:
                    fail_at(YAML, value, f"this is indented by {step} spaces")

    def test_json_indentation(self):
        lines = text(JSON).split("\n")
        pending = [(tree(JSON), 2)]
        for node, indent in pending:
            for name, key, value in children(node):
                mark = key.start_mark
                if lines[mark.line][: mark.column] != " " * indent:
                    what = name if isinstance(name, str) else "each item"
                    fail_at(JSON, key, f"{what} should start a line, after {indent} spaces")
                pending.append((value, indent + 2))

    def test_comments_kept(self):
        for comment in COMMENTS:
            if not re.search(rf"#\s*{re.escape(comment)}", text(YAML)):
                fail_at(YAML, None, f"the comment {comment!r} is gone")

    def test_no_password(self):
        for file in FILES:
            for number, line in enumerate(text(file).split("\n"), 1):
                if OLD_PASSWORD in line:
                    self.fail(f"{file}, line {number}: the password is still there")
            expect(file, PASSWORD, "${SHOP_DB_PASSWORD}")
