"""The routes that lead a person through a batch or a draft."""

import json

from labbench.actions import batches, drafts, reviews
from tests.support.optional import long
from tests.support.reviews import gated_batch, invoice_batch, invoice_run, sums_draft
from tests.support.tickets import LABELS


def test_the_next_open_item_passes_over_confirmed_ones(bench, endpoint, either_database):
    name, lab = gated_batch(bench, endpoint, [9001, 1001, 9002, 9003]), bench.lab()
    batches.confirm_item(lab, name, 3, {}, 0)
    step = reviews.get_batch_step(lab, name, "review", 1)
    assert (step.total, step.confirmed, step.first_open, step.last) == (3, 1, "1", "4")
    assert dict(step.opened.position) == {"place": 1, "previous": None, "next": "3", "next_open": "4"}


def test_an_audit_item_has_nothing_of_the_model_even_after_it_is_answered(bench, endpoint):
    name, lab = gated_batch(bench, endpoint, [1001], audit=1), bench.lab()
    assert reviews.get_batch_step(lab, name, "audit", 1).opened.values == {"": ""}
    batches.confirm_item(lab, name, 1, {"": "change_pin"}, 0)
    opened = reviews.get_batch_step(lab, name, "audit", 1).opened
    assert (opened.values, opened.by_model, opened.confidence, opened.reason) == ({"": "change_pin"}, {}, None, None)


def test_an_audit_item_is_not_opened_from_the_other_list(bench, endpoint):
    name = gated_batch(bench, endpoint, [9001], audit=1)
    assert reviews.get_batch_step(bench.lab(), name, "review", 1).opened is None


def test_a_label_that_a_person_added_is_offered_from_then_on(bench, endpoint):
    name, lab = gated_batch(bench, endpoint, [9001, 9002]), bench.lab()
    batches.confirm_item(lab, name, 1, {"": "fraud"}, 0, ["fraud"])
    assert reviews.get_batch_step(lab, name, "review", 2).inputs[0].labels == [*LABELS, "fraud"]


def test_each_field_gets_the_input_of_its_form(bench, endpoint):
    name = invoice_batch(bench, invoice_run(bench, endpoint), [20])
    total, topics, lines = reviews.get_batch_step(bench.lab(), name, "review", None).inputs
    assert (total.kind, lines.kind) == ("number", "rows")
    assert (topics.kind, topics.is_list, topics.new_labels) == ("label", True, "if_named")
    assert [(column.name, column.kind) for column in lines.columns] == [("text", "text"), ("amount", "number")]


def test_a_draft_names_the_fields_on_which_its_models_disagree(bench, endpoint, either_database):
    name, lab = sums_draft(bench, endpoint, 3), bench.lab()
    assert reviews.get_draft_step(lab, name, None).first_open == "c2"
    assert [reviews.get_draft_step(lab, name, case).opened.disputed for case in ("c1", "c2")] == [[], ["sum"]]


def test_a_drafts_declared_list_takes_several_values_before_any_row_has_one(bench, endpoint):
    endpoint.script = lambda request: json.dumps({"tags": ["red"]})
    table = bench.write("tags.csv", "id,prompt,expected.tags\nc1,One.,\nc2,Two.,\n")
    options = "--base-url", endpoint.url, "--family", table, "--list", "tags", "--out", "d.csv"
    name, lab = bench.json("draft", "a", *options)["draft"], bench.lab()
    assert reviews.get_draft_step(lab, name, None).inputs[0].is_list
    assert drafts.confirm_case(lab, name, "c1", {"tags": '["red", "blue"]'}).values == {"tags": "red|blue"}


@long
def test_a_pdf_is_drawn_a_few_pages_at_a_time(bench, endpoint):
    name, service = invoice_batch(bench, invoice_run(bench, endpoint), [20], pages=5), bench.serve()
    path = f"/batches/{name}/items/1/attachments/0/pages"
    first = service.get(path).json()
    second = service.get(path, params={"cursor": first["next"]}).json()
    assert (len(first["items"]), len(second["items"]), second["next"]) == (4, 1, None)
    assert second["items"][0]["image"].startswith("data:image/jpeg;base64,")


@long
def test_a_damaged_pdf_is_refused_and_can_still_be_downloaded(bench, endpoint):
    name, service = invoice_batch(bench, invoice_run(bench, endpoint), [20], pages=0), bench.serve()
    path = f"/batches/{name}/items/1/attachments/0"
    assert "20.pdf cannot be drawn" in service.get(f"{path}/pages").json()["message"]
    assert service.get(path).content.startswith(b"%PDF")
    assert service.get(f"/batches/{name}/review?status=review&item=1").json()["opened"]["reason"]
