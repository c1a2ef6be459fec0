import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from judges.code.delivery import Delivery, Order, read_delivery, write_delivery

ONE = Order(["a.py"], {}, ["tests/t.py"], "f")
TWO = Order(["a.py", "web/b.mjs"], {}, ["tests/t.py"])
A, B = "```python\ndef f(): pass\n```", "```js\nlet b;\n```"
FILES = {"a.py": "def f(): pass\n", "web/b.mjs": "let b;\n"}


@pytest.mark.parametrize(
    ("reply", "fixes"),
    [
        (f"Here you are.\n\nFILE: a.py\n{A}\n\nFILE: web/b.mjs\n{B}\nRun it:\n```bash\npython a.py\n```", ""),
        (f"FILE: a.py\n{A}\nFILE: web/b.mjs\n{B}\n```".replace("\n", "\r\n"), ""),
        (f"### 1. `a.py`\n\n{A}\n\n**File: web/b.mjs** (the client)\n{B}", "name_line"),
        (f"**a.py:**\n{A}\n--- web/b.mjs ---\n{B}", "name_line"),
        (f"FILE: ./a.py\n{A}\nFILE: web\\b.mjs\n{B}", "path"),
        ('```python:a.py\ndef f(): pass\n```\n~~~js title="web/b.mjs"\nlet b;\n~~~', "name_in_fence"),
        ("```\nFILE: a.py\ndef f(): pass\n```\n```js\nFILE: web/b.mjs\nlet b;\n```", "name_in_block"),
        (f"First, a.py holds the logic:\n{A}\nThen put this in `web/b.mjs`.\n{B}", "name_in_prose"),
        ("FILE: a.py\ndef f(): pass\n\nFILE: web/b.mjs\nlet b;", "no_fence"),
        (f"<think>FILE: x.py\n{B}</think>FILE: a.py\n{A}\nFILE: web/b.mjs\n{B}<|im_end|>", "reasoning end_token"),
        ("1. a.py\n   ```py\n   def f(): pass\n   ```\n2. web/b.mjs\n   ```js\n   let b;\n   ```", "name_line"),
        (f"FILE: a.py\n{A}\nFILE: web/b.mjs\n{B}\n`test_a.py`\n```sh\npytest\n```", ""),
        (f"FILE: a.py\nCalled by web/b.mjs:\n{A}\n## web/b.mjs\nThe client.\n\n---\n{B}", "name_line"),
        (f"FILE: a.py.\n{A}\n### b.mjs\n{B}", "name_line path"),
        (f"```\nFILE: a.py\n```\n{A}\nFILE: web/b.mjs\n```js\nFILE: web/b.mjs\nlet b;\n```", "name_in_block"),
        ("```\nFILE: a.py\ndef f(): pass\n\nFILE: web/b.mjs\nlet b;\n```", "name_in_block"),
        (f"```markdown\nFILE: a.py\n{A}\nFILE: web/b.mjs\n{B}\n```", "fence"),
        (f"Let me try:\n```python\nx = 1\n</think>\nFILE: a.py\n{A}\nFILE: web/b.mjs\n{B}", "reasoning"),
        (f"````\nFILE: a.py\n{A}\nFILE: web/b.mjs\n{B}\n````", "fence"),
        (f"FILE: a.py {A}\nFILE: web/b.mjs {B}", "fence"),
        (f"## `a.py` – logic\n{A}\n## web/b.mjs – uses a.py\n{B}\n**a.py**\n```\npython a.py\n```", "name_line"),
        (f"{A}\nand\n{B}", "language"),
    ],
)
def test_wrappers_are_mended(reply, fixes):
    assert read_delivery(reply, TWO) == Delivery(FILES, tuple(fixes.split()))


@pytest.mark.parametrize(
    "reply",
    [
        A,
        f"Sure:\n{A}\nIt prints\n```\nNone\n```",
        f"Install nothing:\n```bash\ntrue\n```\n{A}",
        "def f(): pass",
        f"{A}\nRun `a.py` like this:\n```\npython a.py\n```",
        f"{A}\nExample usage:\n```python\nfrom a import f\nf()\n```",
        f"Here is `a.py`:\n{A}\nThen:\n```python\nf()\n```",
        f"{A}\n**settings.json**\n```json\n{{}}\n```\n- Path: /rooms/1\n```json\n[]\n```",
        "Sure: ```python\ndef f(): pass\n```",
        "```python\ndef f(): pass```",
    ],
)
def test_for_one_file_a_block_will_do(reply):
    assert read_delivery(reply, Order(["a.py"], {})).files == {"a.py": FILES["a.py"]}


def test_a_known_function_tells_its_block_from_the_examples():
    assert read_delivery(f"Use it so:\n```python\nprint(f())\n```\n{A}", ONE).files == {"a.py": FILES["a.py"]}


def test_markdown_escapes_and_hyphens_in_a_name():
    order = Order(["test_a.py", "my-b.mjs"], {})
    assert list(read_delivery(f"FILE: test\\_a.py\n{A}\nFILE: my-b.mjs\n{B}", order).files) == order.files


@pytest.mark.parametrize("remark", ["It is checked in `web/b.mjs`:", "FILE: web/b.mjs (unchanged)\nFor example:"])
def test_a_snippet_in_the_notes_does_not_replace_an_existing_file(remark):
    order = Order(TWO.files, {"web/b.mjs": "let old;\n"})
    assert read_delivery(f"FILE: a.py\n{A}\n{remark}\n{B}", order).files == {"a.py": FILES["a.py"]}


def test_a_name_in_a_comment_stays_in_the_file():
    delivery = read_delivery("```python\n# a.py\nx = 1\n```\n```js\n// web/b.mjs\n```", TWO)
    assert delivery == Delivery({"a.py": "# a.py\nx = 1\n", "web/b.mjs": "// web/b.mjs\n"}, ("name_in_comment",))


@pytest.mark.parametrize(
    ("reply", "order", "outcome", "words"),
    [
        ("", ONE, "no_delivery", "empty"),
        ("I cannot help with that.", ONE, "no_delivery", "no code block"),
        ("```bash\npip install f\n```", ONE, "no_delivery", "none of the files"),
        (f"<think>{A}", ONE, "no_delivery", "never ends"),
        ("```python\ndef f(): pass\n", ONE, "no_delivery", "truncated"),
        (f"{A}\nAnd:\n```python\ndef g(): return 1\n```", Order(["a.py"], {}), "no_delivery", "ambiguous"),
        (f"FILE: a.py\n{A}\nFILE: a.py\n{B}", ONE, "no_delivery", "ambiguous"),
        (f"FILE: a.py\n{A}", TWO, "no_delivery", "web/b.mjs"),
        ("FILE: a.py\n```diff\n+x\n```", ONE, "no_delivery", "a diff"),
        (f"{A}\n{A}", TWO, "no_delivery", "none of the files"),
        (f"{A}\nFILE: tests/t.py\n{A}", ONE, "invalid", "replace the tests"),
        (f"{A}\nFILE: x/../tests/t.py\n{A}", ONE, "invalid", "replace the tests"),
        (f"FILE: a.py\n{A}\n**conftest.py**\n{A}", ONE, "invalid", "not asked for"),
        *((f"FILE: {path}\n{A}", ONE, "invalid", "outside") for path in ("../a.py", "/a.py", "~/a.py", "C:\\a.py")),
    ],
)
def test_what_cannot_be_run_is_told_apart(reply, order, outcome, words):
    verdict = read_delivery(reply, order)
    assert (verdict.outcome, words in verdict.reason) == (outcome, True)


@pytest.mark.parametrize("name", ["", "FILE: a.py\n"])
def test_the_last_version_counts_and_an_example_of_use_is_none(name):
    final, example = "def f(): return 1\n", "```python\nprint(f())\n```"
    delivery = read_delivery(f"{name}{A}\nBetter:\n{name}```python\n{final}```\nTo use it:\n{example}", ONE)
    assert (delivery.files, "last_version" in delivery.fixes) == ({"a.py": final}, True)


def test_an_existing_file_may_be_left_out_or_repeated_but_not_changed_unasked():
    order = Order(["a.py", "old.py"], {"old.py": "x = 1\n", "web/b.mjs": "let b;\n"})
    assert read_delivery(write_delivery(FILES), order) == Delivery({"a.py": FILES["a.py"]}, ("unchanged_file",))
    assert read_delivery(write_delivery(FILES | {"web/b.mjs": "let c;\n"}), order).outcome == "invalid"
    assert list(read_delivery(write_delivery({"a.py": "x", "old.py": "# unchanged"}), order).files) == ["a.py"]


PIECES = st.sampled_from(["```", "````", "~~~", "\n", " ", "    ", "x", "FILE: c.py", "</think>", "<|im_end|>", "py"])


@seed(1)
@given(st.lists(st.lists(PIECES).map(lambda pieces: "x" + "".join(pieces) + "\n"), min_size=2, max_size=2))
def test_any_content_arrives_unchanged(texts):
    files = dict(zip(TWO.files, texts, strict=True))
    assert read_delivery(write_delivery(files), TWO) == Delivery(files)
