import base64
import io
import json
import re

import pytest
from PIL import Image

SYSTEM = {"role": "system", "content": "Route the ticket.\n"}


def user(content):
    return {"role": "user", "content": content}


def assistant(content, **more):
    return {"role": "assistant", "content": content, **more}


def chat(prompt, answer):
    return {"messages": [SYSTEM, user(prompt), assistant(answer)]}


def completion(content, finish_reason="stop"):
    return {"model": "paid-4", "choices": [{"message": assistant(content), "finish_reason": finish_reason}]}


ASKED = [SYSTEM, user("Hello"), assistant("How can I help?"), user("I was charged twice")]


@pytest.mark.parametrize(
    "records",
    [
        [{"model": "paid-4", "messages": [*ASKED, assistant("billing")]}],
        [{"model": "paid-4", "messages": [*ASKED, assistant("billing"), user("Thanks")]}],
        [{"model": "paid-4", "messages": [*ASKED, assistant("billing"), user("And?"), assistant("No", weight=0)]}],
        [{"request": {"messages": ASKED}, "response": completion("billing")}],
        [{"request": json.dumps({"messages": ASKED}), "response": json.dumps(completion("billing"))}],
        [{"messages": ASKED, **completion("<think>Money.</think>\nbilling")}],
        [{"model": "paid-4", "messages": ASKED, "response": "billing"}],
        [
            {"custom_id": "a", "body": {"messages": ASKED}},
            {"custom_id": "a", "response": {"body": completion("billing")}},
        ],
    ],
)
def test_a_model_is_asked_what_the_logged_one_was(imported, records):
    made = imported("chat", records)
    assert [request.messages for request in made.requests] == [ASKED]
    assert made.family.terms.answered_by == "paid-4"
    assert (made.passes("billing"), made.passes("sales")) == (True, False)


def test_turns_that_all_conversations_begin_with_are_marked_as_shared(imported):
    shots = [SYSTEM, user("My card is lost"), assistant("cards")]
    own = [[user("Refund me")], [user("Hello"), assistant("Yes?"), user("A quote, please")]]
    made = imported("chat", [{"messages": [*shots, *turns, assistant("x")]} for turns in own])
    assert [request.messages for request in made.requests] == [[*shots, *turns] for turns in own]
    assert [request.own_turns for request in made.requests] == [0, 2]


def test_each_conversation_keeps_its_own_system_prompt_or_none(imported):
    developer = {"role": "developer", "content": [{"type": "text", "text": "Be brief."}]}
    records = [chat("A", '{"n": 1}'), {"messages": [user("B"), assistant('```json\n{"n": 2}\n```')]}]
    made = imported("chat", [*records, {"messages": [developer, user("C"), assistant('{"n": 3}')]}])
    assert [request.messages[:-1] for request in made.requests] == [
        [SYSTEM],
        [],
        [{"role": "system", "content": "Be brief."}],
    ]
    assert made.passes('{"n": 2.0}', case=1)


@pytest.mark.parametrize(("logged", "reply"), [("Billing.", "billing"), ("**Yes**", "Yes"), ("31.50", "31.5")])
def test_the_dress_of_the_logged_answer_is_no_disagreement(imported, logged, reply):
    assert imported("chat", [chat("Well?", logged)]).passes(reply)


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        ({"messages": ASKED, "response": completion("bil", "length")}, "cut off"),
        ({"messages": ASKED, "response": {"error": {"message": "busy"}}}, "request failed"),
        ({"messages": ASKED, "response": None}, "request failed"),
        ({"messages": [*ASKED, assistant(None, refusal="No.")]}, "a refusal"),
        ({"messages": [SYSTEM, assistant("Hello")]}, "no answer to a user's message"),
        (chat([{"type": "image_url", "image_url": {"url": "https://example.org/a.png"}}], "x"), "fetches none"),
        (chat([{"type": "input_audio"}], "x"), "input_audio"),
        (chat("All is well", "All is well"), "only repeats the prompt"),
    ],
)
def test_a_record_that_makes_no_case_is_counted_with_its_reason(imported, record, reason):
    made = imported("chat", [chat("Refund me", "billing"), record])
    assert (made.printed["cases"], made.printed["left_out"]) == (1, 1)
    assert re.search(rf"line 2: [^.]*{reason}", made.said)


def test_an_embedded_image_and_a_schema_are_kept(imported):
    Image.new("RGB", (30, 30)).save(png := io.BytesIO(), "PNG")
    image = {
        "type": "image_url",
        "image_url": {"url": "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()},
    }
    schema = {"type": "object", "properties": {"n": {"type": "integer", "minimum": 0}}}
    form = {"response_format": {"type": "json_schema", "json_schema": {"name": "x", "schema": schema}}}
    (request,) = imported("chat", [chat([{"type": "text", "text": "Count."}, image], '{"n": 0}') | form]).requests
    assert [load() for load in request.images.values()] == [png.getvalue()]
    assert (request.messages[-1]["content"][0], request.schema, request.is_constrained) == ("Count.", schema, True)


def test_logged_calls_make_a_family_of_calls(imported):
    tools = [{"type": "function", "function": {"name": "find", "parameters": {"properties": {"n": {}}}}}]

    def call(name, arguments):
        return assistant(
            None, tool_calls=[{"id": "c", "type": "function", "function": {"name": name, "arguments": arguments}}]
        )

    earlier = [user("Find 1"), call("find", '{"n": 1}'), {"role": "tool", "tool_call_id": "c", "content": "Sent"}]
    asked = [*earlier, assistant("It is sent."), user("And 2?")]
    answers = (call("find", '{"n": 2}'), call("invented", "{}"))
    made = imported("chat", [{"tools": tools, "messages": [*asked, answer]} for answer in answers])
    (request,) = made.requests
    assert request.messages == [message | {"content": message["content"] or ""} for message in asked]
    assert (request.tools, made.family.terms.kind, made.printed["left_out"]) == (tools, "calls", 1)


@pytest.mark.parametrize(
    ("records", "said"),
    [
        ([{"prompt": "A", "expected": "b"}], 'has no "messages"'),
        ([{"messages": [{"role": "bot"}]}], 'the role "bot"'),
        ([{"messages": "Hello"}], "must be a list"),
        ([{"custom_id": "a", "response": {"body": completion("x")}}], "Join the batch's two files"),
        ([{"messages": ASKED[:2]}], "gives no case"),
    ],
)
def test_a_file_that_is_no_log_is_refused(imported, records, said):
    assert said in imported("chat", records, refused=True)


def test_a_field_of_free_text_is_not_compared(imported):
    answers = [{"queue": queue, "why": f"The customer asks about {queue} again."} for queue in ("billing", "sales")]
    made = imported("chat", [chat(f"Ticket {n}", json.dumps(answer)) for n, answer in enumerate(answers)])
    assert made.passes('{"queue": "billing", "why": "Money."}')
    assert not made.passes('{"queue": "sales", "why": "Money."}')


def test_free_text_gets_no_advice(bench, imported, endpoint):
    made = imported("chat", [chat(f"Order {n}?", f"Your order {n} will arrive very soon.") for n in range(3)])
    endpoint.script = lambda _: "It is on its way."
    (result,) = bench.json("run", bench.register("m", endpoint), "--family", made.printed["folder"])["results"]
    assert (result["advice"], result["no_advice_because"]) == (None, "free text cannot agree word for word")


def test_the_sheet_the_month_and_the_publication_speak_of_agreement(bench, imported, endpoint):
    queues = ("billing", "sales", "legal")
    made = imported("chat", [chat(f"Ticket {n}", queues[n % 3]) for n in range(30)], "--answered-by", "ft:acme")
    endpoint.script = lambda request: queues[int(request["messages"][-1]["content"].split()[1]) % 3].replace(
        "legal", "x"
    )
    printed = bench.run("run", bench.register("m", endpoint), "--family", made.printed["folder"], status=0).out
    month = ("--volume", 100, "--manual-minutes", 2, "--review-minutes", 1, "--hourly-cost", 30)
    sheet = bench.run("report", "out0-1", "--format", "md", *month, status=0).out
    bench.run("publish", "out0-1", "--out", bench.folder / "site", status=0)
    page = re.sub(r"(?s)<style>.*?</style>|<[^>]+>", " ", (bench.folder / "site/index.html").read_text())
    assert "It scored 66.6 for agreement with ft:acme" in sheet
    assert "Disagreements let through" in sheet
    assert "agreement with another model" in page
    assert not any("acme" in file.read_text() for file in (bench.folder / "site").iterdir())
    for text in (printed, sheet.replace("People's own errors", ""), page):
        assert re.findall(r"(?i).{0,40}\b(?:wrong|errors?|errs|incorrect)\b.{0,20}", text) == []
