import json
import re

import pytest

from tests.support.endpoint import prompt_of


def number_in(request):
    """Which case of `Bench.sums` this is."""
    return int(re.search(r"Add (\d+)", str(prompt_of(request)))[1])


def answer(request, *, right=True):
    return json.dumps({"sum": number_in(request) + (100 if right else 0)})


def wrong_at(*numbers):
    return lambda request: answer(request, right=number_in(request) not in numbers)


@pytest.fixture
def run(bench, endpoint):
    """Makes a scripted model's official pass through the edition `e`, and gives its first result."""

    def made(script, model="m", edition="e"):
        endpoint.script = script
        named = [model] if str(model).endswith(".toml") else [model, "--base-url", endpoint.url]
        result = bench.json("run", *named, "--edition", edition)["results"][0]
        endpoint.requests.clear()
        return result

    return made
