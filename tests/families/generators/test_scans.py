"""The `scans` family: its answers, its pages and how they reach a model."""

import base64
import io
import json
import math
import re
import subprocess
import sys
from collections import Counter
from functools import cache
from itertools import combinations
from pathlib import Path
from unittest.mock import patch

import PIL.Image
import pytest
from PIL import ImageColor, ImageFont

from families import read_family
from families.generators import scans
from families.generators.options import GeneratorOptions
from families.generators.scans import lettering
from families.prompts import Image
from judges import exact_json
from tests.families.generators.scans_clerk import Clerk

SEEDS = (1, 2)


@cache
def generated(seed):
    """The rows, each with `sheets`: every image with its display list and its questions by field."""
    with patch.object(Image, "drawn", wraps=Image.drawn) as drawn:
        rows = list(scans.rows(GeneratorOptions("scans", seed, 100, Path(), {}, None)))
    pages = (json.loads(call.args[0]) for call in drawn.call_args_list)
    for row in rows:
        pairs = zip(row["prompt"][::2], row["prompt"][1::2], strict=True)
        row["sheets"] = [(image, next(pages), dict(re.findall(r"- (\w+): (.+)", text))) for image, text in pairs]
    return rows


def pages(seed):
    return [page for row in generated(seed) for _, page, _ in row["sheets"]]


def extent(mark):
    if mark["kind"] == "stamp":
        tilt = math.radians(abs(mark["tilt_degrees"]))
        across = (mark["width"] * math.cos(tilt) + mark["height"] * math.sin(tilt)) / 2
        down = (mark["width"] * math.sin(tilt) + mark["height"] * math.cos(tilt)) / 2
        assert lettering.width_of(mark["text"], mark["size"]) < mark["width"] - 20
        return mark["x"] - across, mark["y"] - down, mark["x"] + across, mark["y"] + down
    width = lettering.width_of(mark["text"], mark["size"])
    left = mark["x"] - width * ("left", "centre", "right").index(mark["align"]) / 2
    return left - 3, mark["y"] - mark["size"] * 0.95, left + width + 3, mark["y"] + mark["size"] * 0.25


@pytest.mark.parametrize("seed", SEEDS)
def test_every_answer_can_be_read_from_the_image_before_its_question(seed):
    for row in generated(seed):
        read = [
            (field, Clerk(page).answer(field, wording))
            for _, page, questions in row["sheets"]
            for field, wording in questions.items()
        ]
        assert read == [(f, sorted(a) if isinstance(a, list) else a) for f, a in row["expected"].items()], row["id"]
        assert all(questions for _, _, questions in row["sheets"])


@pytest.mark.parametrize("seed", SEEDS)
def test_no_answer_is_in_the_text_of_its_prompt(seed):
    for row in generated(seed):
        text = " ".join(row["prompt"][1::2]).casefold()
        for answer in row["expected"].values():
            assert not isinstance(answer, float)
            for each in answer if isinstance(answer, list) else [answer]:
                assert not re.search(rf"\b{re.escape(str(each).casefold())}\b", text), row["id"]


@pytest.mark.parametrize("seed", SEEDS)
def test_text_stays_on_the_skewed_page_and_clear_of_other_text(seed):
    for page in pages(seed):
        width, height = page["width"], page["height"]
        assert width <= 1000
        assert height <= 1400
        margin = max(width, height) / 2 * math.sin(math.radians(abs(page["wear"]["skew_tenths"]) / 10)) + 4
        boxes = [(mark["text"], *extent(mark)) for mark in page["marks"] if "text" in mark]
        for text, left, top, right, bottom in boxes:
            assert min(left, top, width - right, height - bottom) > margin, text
        for a, b in combinations(boxes, 2):
            assert a[3] <= b[1] or b[3] <= a[1] or a[4] <= b[2] or b[4] <= a[2], (a, b)


def test_every_twenty_cases_are_balanced():
    for start in range(0, 100, 20):
        rows = generated(1)[start : start + 20]
        tags = Counter(tag for row in rows for tag in row["tags"])
        assert (tags["en"], tags["es"]) == (10, 10)
        assert min(tags[wear] for wear in ("clean", "scanned", "worn")) == 6
        assert [tags[kind] for kind in ("invoice", "receipt", "form", "bar", "line", "pie")] == [7, 5, 6, 4, 3, 2]
        assert Counter(len(row["sheets"]) for row in rows) == {1: 15, 2: 3, 3: 2}
        assert sum(None in row["expected"].values() for row in rows) == 5


def test_each_letter_has_a_glyph_of_its_own_and_any_other_is_refused():
    def drawn(letter):
        image = PIL.Image.new("L", (60, 60))
        lettering.write(image, 10, 45, letter, 30, "plain", 255)
        return image.tobytes()

    used = {
        letter for seed in SEEDS for page in pages(seed) for mark in page["marks"] for letter in mark.get("text", "")
    }
    letters = used | set("áéíóúüñÁÉÍÓÚÜÑ¿€£$ ")
    assert len({drawn(letter) for letter in letters}) == len(letters)
    # Only ASCII is ever taken from the font, so its box for a missing glyph cannot appear.
    font = ImageFont.load_default(30)
    assert bytes(font.getmask("中")) not in {bytes(font.getmask(chr(code))) for code in range(33, 127)}
    for letter in "中ç¥\n":
        with pytest.raises(ValueError, match="no glyph"):
            drawn(letter)


def test_the_pixels_show_the_ticks_and_the_bars():
    seen = Counter()
    for row in generated(1)[:60]:
        for image, page, questions in row["sheets"] if "clean" in row["tags"] else []:
            for field in questions.keys() & {"marked_options", "bar_value"}:
                pixels, clerk = PIL.Image.open(io.BytesIO(image.load())).convert("RGB"), Clerk(page)
                name = re.search(r'"(.+?)"', questions[field])[1]
                seen[field] += 1
                if field == "marked_options":
                    inked = [
                        option
                        for option, (x0, y0, x1, y1) in clerk.tick_boxes(name).items()
                        if pixels.crop((x0 + 4, y0 + 4, x1 - 4, y1 - 4)).convert("L").getextrema()[0] < 128
                    ]
                    assert sorted(inked) == sorted(row["expected"][field])
                    continue
                colour = ImageColor.getrgb(clerk.swatches()[name]["fill"])
                dx, dy = (3, 0) if clerk.is_lying() else (0, -3)
                for x, y in clerk.shapes(name):
                    assert math.dist(pixels.getpixel((x - dx, y - dy)), colour) < 20
                    assert min(pixels.getpixel((x + dx, y + dy))) > 240
    assert len(seen) == 2


def test_another_process_gets_the_same_images():
    script = (
        "from families import read_family; "
        "print(*(each for case in read_family('scans').cases for each in case.images))"
    )
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    one, two = ([image.hash for row in generated(seed) for image in row["prompt"][::2]] for seed in SEEDS)
    assert printed.split() == one
    assert len({*one, *two}) == len(one) + len(two)


def test_a_run_sends_each_image_directly_before_its_questions_and_none_without_vision(bench, endpoint):
    family = bench.toml("few/family.toml", generator="scans", cases=4, needs=["vision"]).parent
    blind = bench.json("run", "m", "--base-url", endpoint.url, "--family", family)["results"][0]
    assert (blind["verdict"], blind["score"], endpoint.requests) == ("omitted", None, [])

    rows = generated(1)[:4]
    endpoint.script = lambda request: exact_json.dumps(rows[len(endpoint.requests) - 1]["expected"])
    able = bench.toml("able.toml", base_url=endpoint.url, served_name="m", capabilities=["vision"])
    # With nothing to draw with, whatever is sent was stored by the freeze.
    with patch("families.generators.scans.renderer.render", side_effect=AssertionError):
        result = bench.json("run", able, "--edition", "few-1")["results"][0]
    assert (result["verdict"], result["score"]) == ("meets", 100)
    for row, sent in zip(rows, endpoint.prompts, strict=True):
        assert sent == [
            {"type": "text", "text": part}
            if isinstance(part, str)
            else {
                "type": "image_url",
                "image_url": {"url": f"data:image/png;base64,{base64.b64encode(part.load()).decode()}"},
            }
            for part in row["prompt"]
        ]
    assert [len(sent) for sent in endpoint.prompts] == [2, 2, 2, 4]


def test_the_form_of_the_answer_does_not_tell_which_value_is_missing():
    cases = read_family("scans").cases
    missing = {field for case in cases for field, answer in case.key["expected"].items() if answer is None}
    given = {field for case in cases for field, answer in case.key["expected"].items() if answer is not None}
    assert missing <= given
