"""`labbench audit --learn`: the next edition."""

from families import kind_of, variants
from labbench.actions.amendments import Corrections, apply_amendment, preview_amendment
from labbench.base.progress import Progress
from labbench.catalog.editions import find_edition
from tests.support.audits import answered, batch_of, delegated_run, frozen_family, saved
from tests.support.batches import applied, gated_run, write_csv
from tests.support.optional import long
from tests.support.tickets import LABELS, label_of, result_on, routes, ticket, tickets
from tests.support.topics import plain_classifier, topical, topics


def prompts(cases):
    return {variants.prompt_of(case) for case in cases}


def with_status(rows, status):
    return {row["prompt"] for row in rows if row["status"] == status}


def test_the_classifier_goes_round_the_cycle(bench, either_database):
    (before,) = bench.json("run", plain_classifier(bench), "--family", topics(bench, scored=90))["results"]
    audited = 0
    for month, run in ((1, "official-1"), (2, "official-2")):
        numbers = range(1000 * month, 1000 * month + 20)
        items = write_csv(bench.folder / "new.csv", [["prompt"], *([topical(n)["prompt"]] for n in numbers)])
        _, rows = applied(bench, items, "--audit", 8, run=run, out=f"{month}.csv")
        file = saved(bench, answered(rows, lambda number: topical(number)["expected"]))
        printed = bench.run("audit", file, "--learn", status=0).out
        assert f"labbench run {run} --edition topics-{month + 1}" in printed
        audited += 8
        assert bench.json("audit", file)["audited"] == audited
        (after,) = bench.json("run", run, "--edition", f"topics-{month + 1}")["results"]
        assert (after["cases"], after["score"]) == (90 + audited, before["score"])


@long
def test_audited_rows_are_scored_and_reviewed_rows_are_for_practice(bench, endpoint):
    before = gated_run(bench, endpoint)
    _, rows = batch_of(bench, range(9000, 9030), 3)
    file = saved(bench, answered(rows))
    (learnt,) = bench.json("audit", file, "--learn")["learnt"]
    assert (learnt["edition"], learnt["scored"], learnt["practice"]) == ("tickets-2", 3, 27)
    old, new = frozen_family(bench, "tickets-1"), frozen_family(bench, "tickets-2")
    assert (new.cases[:120], prompts(new.cases[120:])) == (old.cases, with_status(rows, "audit"))
    assert prompts(new.practice) == with_status(rows, "review")
    (again,) = bench.json("audit", file, "--learn")["learnt"]
    assert (again["edition"], again["scored"], again["practice"]) == ("tickets-2", 0, 0)
    endpoint.requests.clear()
    (after,) = bench.json("run", "official-1", "--edition", "tickets-2")["results"]
    assert len(endpoint.requests) == 3
    assert after["score"] > before["score"] - 1.5


def test_no_prompt_changes_sides_or_is_on_both(bench, endpoint):
    endpoint.script = routes()
    result_on(bench, endpoint, tickets(bench, 10, practice=0.3))
    old = frozen_family(bench, "tickets-1")
    _, rows = batch_of(bench, [*range(10), 1000, 1000, 1001, 1002], 13)
    (learnt,) = bench.json("audit", saved(bench, answered(rows)), "--learn")["learnt"]
    new = frozen_family(bench, "tickets-2")
    assert (learnt["repeated"], len(new.all_cases)) == (11, 13)
    assert prompts(new.cases) >= prompts(old.cases) | {ticket(1000)["prompt"]}
    assert prompts(new.practice) >= prompts(old.practice)


def test_a_later_share_does_not_move_what_was_learnt(bench, endpoint):
    endpoint.script = routes()
    result_on(bench, endpoint, tickets(bench, 10))
    _, rows = batch_of(bench, range(1000, 1020), 10)
    bench.json("audit", saved(bench, answered(rows)), "--learn")
    cases = map(ticket, [*range(10), *range(1000, 1020)])
    bench.run("edition", "freeze", "later", "--family", bench.family("tickets", cases, practice=0.5), status=0)
    later = frozen_family(bench, "later")
    assert prompts(later.cases) >= with_status(rows, "audit")
    assert prompts(later.practice) >= with_status(rows, "review")


def test_a_label_that_several_rows_have_is_added_to_the_list(bench, endpoint):
    delegated_run(bench, endpoint, labels=LABELS)
    _, rows = batch_of(bench, range(1000, 1004), 4)
    typed = {1000: "off topic", 1001: "Off_topic"}
    audit = bench.json("audit", saved(bench, answered(rows, lambda n: typed.get(n, label_of(n)))), "--learn")
    assert (audit["audited"], audit["wrong"]) == (4, 2)
    bench.json("run", "official-1", "--edition", "tickets-2")
    assert endpoint.requests[-1]["messages"][0]["content"].endswith("top_up\noff topic")


@long
def test_an_answer_that_is_corrected_after_it_was_learnt_amends_the_edition(bench, endpoint):
    delegated_run(bench, endpoint)
    _, rows = batch_of(bench, range(1000, 1004), 4)
    bench.json("audit", saved(bench, answered(rows, lambda n: label_of(n + (n == 1000)))), "--learn")
    assert bench.json("run", "official-1", "--edition", "tickets-2")["results"][0]["score"] < 100
    (learnt,) = bench.json("audit", saved(bench, answered(rows)), "--learn")["learnt"]
    assert (learnt["edition"], learnt["corrected"]) == ("tickets-2", 1)
    assert bench.json("report", "tickets-2")["results"][0]["score"] == 100


def test_the_next_edition_keeps_corrections_attachments_and_what_was_learnt_before(bench, endpoint):
    def with_file(number):
        return {"attachments": [bench.write(f"tickets/{number}.txt", ticket(number)["prompt"]).name], "prompt": ""}

    endpoint.script = routes()
    cases = [ticket(number, **with_file(number)) for number in range(6)]
    result_on(bench, endpoint, bench.family("tickets", cases, instructions="Route it."))
    cases[0]["expected"] = "top_up"
    family = bench.family("tickets", cases, instructions="Route it.")
    bench.run("edition", "amend", "tickets-1", "--family", family, "--reason", "slip", "--yes", status=0)
    for number in (1000, 2000):
        folder = bench.write(f"m{number}/{number}.txt", ticket(number)["prompt"]).parent
        (row,) = applied(bench, folder, "--audit", 1, out=f"{number}.csv")[1]
        (folder / f"{number}.txt").unlink()
        bench.json("audit", saved(bench, [row | {"answer": label_of(number), "confirmed": "x"}]), "--learn")
    assert bench.json("run", "official-1", "--edition", "tickets-3")["results"][0]["score"] == 87.5


def test_an_automatic_row_is_learnt_only_if_a_person_corrected_it(bench, endpoint):
    delegated_run(bench, endpoint)
    _, (first, second) = batch_of(bench, range(1000, 1002), 0)
    file = saved(bench, [first | {"confirmed": "yes"}, second | {"confirmed": "yes", "answer": "card_arrival"}])
    assert bench.json("audit", file, "--learn")["audited"] == 0
    assert prompts(frozen_family(bench, "tickets-2").practice) == {second["prompt"]}


@long
def test_an_amendment_of_a_learnt_case_stands_against_the_older_answer(bench, endpoint):
    delegated_run(bench, endpoint)
    rows = answered(batch_of(bench, range(1000, 1002), 2)[1])
    bench.json("audit", saved(bench, rows), "--learn")
    bench.json("audit", saved(bench, [rows[1] | {"answer": "change_pin"}]))
    lab, progress = bench.lab(), Progress()
    typed = Corrections(typed={rows[0]["batch"]: {"": "exchange_rate"}})
    apply_amendment(lab, preview_amendment(lab, find_edition(lab, "tickets-2"), typed, "slip", progress))
    bench.json("audit", saved(bench, rows[:1]), "--learn")
    learnt = frozen_family(bench, "tickets-2").cases[-2:]
    assert [kind_of("fields").fields.values(case)[""] for case in learnt] == ["exchange_rate", "change_pin"]


def test_an_item_that_cannot_be_frozen_keeps_no_other_from_being_learnt(bench, endpoint):
    endpoint.script = routes()
    result_on(bench, endpoint, tickets(bench, 10, labels=LABELS))
    endpoint.script = lambda _: "top_up"
    texts = [["Change address."], ["change_address"], ["I have moved."]]
    items = write_csv(bench.folder / "new.csv", [["prompt"], *texts])
    rows = [row | {"answer": "change_address", "confirmed": "yes"} for row in applied(bench, items, "--audit", 3)[1]]
    finished = bench.run("audit", saved(bench, rows), "--learn", "--json", status=0)
    assert "/1 is not learnt. A reply that only repeats the prompt" in finished.err
    assert finished.json["learnt"][0]["scored"] == 1


@long
def test_a_correction_that_is_learnt_with_new_cases_reaches_both_editions(bench, endpoint):
    endpoint.script = routes()
    result_on(bench, endpoint, tickets(bench, 10, labels=LABELS))
    first, second = answered(batch_of(bench, range(1000, 1002), 2)[1])
    for rows in ([first], [first | {"answer": "top_up"}], [first, second]):
        assert bench.json("audit", saved(bench, rows), "--learn")["learnt"][0]["unanswered"] == 2 - len(rows)
    learnt = [frozen_family(bench, name).cases[10] for name in ("tickets-2", "tickets-3")]
    assert [kind_of("fields").fields.values(case)[""] for case in learnt] == [first["answer"]] * 2
