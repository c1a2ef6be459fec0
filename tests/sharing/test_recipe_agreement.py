"""Where a recipe's client calls an answer automatic, `apply` gives the same one as automatic."""

import json
import subprocess
import sys
from itertools import product
from pathlib import Path

import pytest

from families import Answer, read_family
from families.kinds.answer_forms import AnswerForm
from families.kinds.field_values import as_typed
from labbench.sharing.recipe.reading import UnclearError, read
from tests.api.files import picture
from tests.support.batches import applied, gated, gated_run, new_tickets
from tests.support.endpoint import Raw, event
from tests.support.optional import long, outside_data
from tests.support.tickets import result_on, says_with, ticket, ticket_in

REPAIR_CASES = [json.loads(line) for line in (Path(__file__).parents[1] / "data/repair-cases.jsonl").open()]
VALUES = [
    *(
        "top_up",
        "Top_Up",
        "top up",
        "top-up",
        "lost_card",
        "lost_card top_up",
        "a",
        "a.",
        "A",
        "other",
        "Paris",
        "B.V.",
    ),
    *("null", "None", "n/a", "-", "", "true", "True", "no", "7", "07", "-0", "4.50", "1.099", "1,099", "$4.50", "1e3"),
    *("19%", "½", "2024-05-04", "2024-13-01", "20240504", "0001-02-03", "4 May 2024", "04/05/2024", "ｔｏｐ_ｕｐ"),
]
DRESSES = [
    *(
        "{}",
        " {}\n",
        "{}.",
        '"{}"',
        "'{}'.",
        "**{}**",
        "`{}`",
        "```\n{}\n```",
        "{}?",
        "{}...",
        "\u200b{}",
        "{}<|im_end|>",
    ),
    *("Answer: {}", "Not: {}", "top_up: {}", "The answer is {}.", "\\boxed{{{}}}", "{}\nBecause.", "[{}]", "- {}"),
    *("<think>top_up</think>{}", "<think>{}", "{}</think>"),
]
ANSWERS = {
    "closed": (
        ["top_up", "top up", "lost_card", "a", "a.", None],
        {"labels": ["top_up", "top up", "lost_card", "a", "a."]},
    ),
    "exact": (["top_up", "lost_card"], {"labels": ["top_up", "lost_card"], "exact": True}),
    "none is a label": (["None", "top_up", None], {"labels": ["None", "top_up"]}),
    "repeating": (["top_up", "lost_card"] * 4, {}),
    "text": (["Paris", "Rome"], {}),
    "dressed text": (["B.V.", "Rome", None], {}),
    "number": ([1.5, 2, None], {}),
    "commas": ([1.5, 2], {"decimal": "comma"}),
    "mixed": ([1.5, "x", True], {}),
    "date": (["2024-01-02", None], {"date_fields": ["PATH"]}),
    "free": (["Words.", "More."], {"semantic_fields": ["PATH"]}),
}
SHAPES = {"": lambda value: value, "v": lambda value: {"v": value}, "l.v": lambda value: {"l": [{"v": value}]}}


def form_of(bench, answers, **terms):
    cases = [{"prompt": f"Case {number}.", "expected": answer} for number, answer in enumerate(answers)]
    return AnswerForm(read_family(str(bench.family("f", cases, blank="null", **terms))))


def agreeing(form, replies):
    """Count the replies that the client reads. labbench must read each of them alike."""
    outline, count = json.loads(json.dumps(form.outline())), 0
    for reply in replies:
        try:
            ours = read(outline, reply, [])
        except UnclearError:
            continue
        values = form.read(Answer(reply))
        theirs = values.get("", values)
        assert ours == ("null" if theirs is None else as_typed(theirs)), reply
        count += 1
    return count


@pytest.mark.parametrize("path", SHAPES)
@pytest.mark.parametrize("name", ANSWERS)
def test_odd_replies_are_read_alike_or_not_at_all(bench, name, path):
    (answers, terms), shaped = ANSWERS[name], SHAPES[path]
    terms = {rule: [path] if value == ["PATH"] else value for rule, value in terms.items()}
    terms |= {"labels": {path: terms["labels"]}} if "labels" in terms else {}
    form = form_of(bench, list(map(shaped, answers)), **terms)
    replies = [dress.format(value) for dress, value in product(DRESSES, VALUES)]
    if path:
        others = [None, True, 7, 4.5, [], ["top_up"], [["a"]], {}, {"v": 1}]
        written = [json.dumps(shaped(value)) for value in (*others, *VALUES)]
        replies = [json.dumps(shaped(reply)) for reply in replies]
        replies += [dress.format(text) for dress, text in product(DRESSES, written)]
        replies += [text.replace('"v"', new) for text in written for new in ('"V"', '"x": 1, "v"', "v")]
    assert agreeing(form, replies)
    right = ["null" if shaped(answer) is None else as_typed(shaped(answer)) for answer in answers[:2]]
    assert agreeing(form, right) == 2 - (name == "commas" and not path)


def test_the_cases_of_format_repair_are_read_alike(bench):
    count = 0
    for case in REPAIR_CASES:
        value = case["expect"].get("value")
        form = form_of(
            bench, [value if value and isinstance(value, dict | list) else {"folio": 1}], describe_fields=False
        )
        count += agreeing(form, [case["text"]])
    assert count > len(REPAIR_CASES) / 3


def test_a_query_is_read_alike_or_not_at_all(bench):
    bench.write("f/db.sql", "CREATE TABLE t (n);")
    form = form_of(bench, ["SELECT 1"], kind="sql", database="db.sql")
    queries = [
        "SELECT 1",
        "select 1;",
        "SELECT 1; DROP TABLE t",
        "SELECT 1; -- so",
        "WITH a AS (SELECT 1) SELECT 2",
        "With luck.",
    ]
    assert agreeing(form, [dress.format(query) for dress, query in product(DRESSES, queries)])


def test_the_pieces_of_a_call_are_joined():
    form = {"kind": "calls"}
    pieces = [{"index": 0, "function": part} for part in ({"name": "f", "arguments": '{"n"'}, {"arguments": ": 1.0}"})]
    assert read(form, "", pieces) == '[{"name": "f", "arguments": {"n": 1.0}}]'
    assert read(form, "No tool fits.", []) == "[]"
    for content, odd in (("", pieces[:1]), ("", pieces * 2), ("<tool_call>f", []), ("", [])):
        with pytest.raises(UnclearError):
            read(form, content, odd)


@pytest.mark.parametrize("name", ["banking77-smollm3", "gsm8k-llama-3.1-8b", "short-answers"])
def test_real_replies_are_read_alike(bench, name):
    rows = [json.loads(line) for line in outside_data(f"data/real-replies/{name}.jsonl").open()]
    answers, terms = [row.get("label") or str(row["expected"]) for row in rows], {}
    if name.startswith("banking"):
        terms = {"labels": sorted(set(answers))}
    elif name.startswith("gsm"):
        answers, terms = (
            [{"reasoning": "So.", "answer": answer} for answer in answers],
            {"semantic_fields": ["reasoning"]},
        )
    assert agreeing(form_of(bench, answers, **terms), [row["content"] for row in rows]) > len(rows) / 2


def client(*arguments, **options):
    command = [sys.executable, "-I", "-S", "recipe/client.py", *arguments]
    return subprocess.run(command, check=False, capture_output=True, **options)


def ending(reason, content, **more):
    choice = {"delta": {"content": content}, "logprobs": {"content": [{"token": content, "logprob": 0}]}}
    return Raw(event({"choices": [choice | {"finish_reason": reason}], **more}) + b"data: [DONE]\n\n")


@long
def test_the_client_and_apply_agree_on_whole_items(bench, endpoint):
    gated_run(bench, endpoint)
    bench.run("recipe", "official-1", "--out", "recipe", status=0)
    odd = {
        501: says_with(0.999, "<think>Hm.</think>```\nTop_Up\n```"),
        502: says_with(0.999, "<think>top_up"),
        503: says_with(0.2, "top_up"),
        504: ending("length", "top_up"),
        506: ending("stop", "top_up", usage={"prompt_tokens": 30, "completion_tokens": 9000}),
    }
    endpoint.script = lambda request: odd.get(ticket_in(request)) or gated(request)
    _, rows = applied(bench, new_tickets(bench, [*odd, 507]), "--audit", "0")
    sent = {ticket_in(request): request for request in endpoint.requests}
    for number, row in zip([*odd, 507], rows, strict=True):
        found = json.loads(client(input=f"{ticket(number)['prompt']}\n".encode()).stdout)
        assert endpoint.requests[-1] == sent[number]
        assert found["automatic"] == (row["status"] == "automatic") == (number in (501, 507))
        assert not found["automatic"] or found["answer"] == row["answer"]
    assert "longer than" in json.loads(client(ticket(507)["prompt"] + " So." * 999).stdout)["why"]


def test_the_client_refuses_what_it_cannot_ask(bench, endpoint):
    endpoint.script = lambda _: "red"
    bench.write("seen/notes", "A note.")
    (bench.folder / "seen/a.png").write_bytes(picture())
    seen = bench.family("seen", [{"prompt": "Colour?", "attachments": ["a.png"], "expected": "red"}])
    model = bench.toml("m.toml", base_url=endpoint.url, served_name="m", capabilities=["vision"])
    result_on(bench, endpoint, seen, model=model)
    bench.run("recipe", "official-1", "--out", "recipe", status=0)
    endpoint.requests.clear()
    items = {
        b"scans/0001.PNG": "file",
        b"seen/notes": "file",
        picture(): "not text",
        b" \n": "empty",
        b"Colour?": "images",
    }
    for item, said in items.items():
        finished = client(input=item)
        assert (finished.returncode, finished.stdout) == (2, b"")
        assert said in finished.stderr.decode()
    assert endpoint.requests == []
