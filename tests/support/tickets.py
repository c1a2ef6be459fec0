"""Tickets with labels, and a scripted model that routes them."""

import html
import math
import re

from tests.support.endpoint import Raw, event, prompt_of, says

LABELS = ["card_arrival", "change_pin", "compromised_card", "exchange_rate", "lost_card", "top_up"]


def label_of(number):
    return LABELS[number % len(LABELS)]


def ticket(number, **more):
    prompt = f"Ticket {number}: customer c{number} writes about order o{number} today."
    return {"id": f"t{number}", "prompt": prompt, "expected": label_of(number)} | more


def tickets(bench, count, name="tickets", **terms):
    return bench.family(name, map(ticket, range(count)), **{"instructions": "Route the ticket."} | terms)


def ticket_in(request):
    return int(re.search(r"Ticket (\d+)", prompt_of(request))[1])


def routes(is_right=lambda request: True):
    return lambda request: label_of(ticket_in(request) + (not is_right(request)))


def says_tokens(content, logprobs):
    choice = {"index": 0, "delta": {"content": content}, "logprobs": {"content": logprobs}, "finish_reason": None}
    return Raw(event({"choices": [choice]}) + says("").body)


def says_with(confidence, content):
    return says_tokens(content, [{"token": content, "logprob": math.log(confidence)}])


def run_on(bench, endpoint, family, *options, model="m"):
    """The report of an official pass. The endpoint then holds that pass's requests alone."""
    endpoint.requests.clear()
    named = [model] if str(model).endswith(".toml") else [model, "--base-url", endpoint.url]
    return bench.json("run", *named, "--family", family, *options)


def result_on(bench, endpoint, family, *options, model="m"):
    return run_on(bench, endpoint, family, *options, model=model)["results"][-1]


def printed(bench, *arguments):
    """Without the terminal's line breaks and padding."""
    return " ".join(bench.run(*arguments, status=0).out.split())


def opening(bench, edition, form="table", *options):
    said = html.unescape(printed(bench, "report", edition, "--format", form, *options)).replace("\\", "")
    return said.partition("The answer")[2].partition("What to do with each kind of task")[0]
