"""The view of a task's page says what the sheet says, and no more than is known."""

import re
from dataclasses import asdict

import pytest

from labbench.actions import results
from labbench.base.errors import NotFoundError
from labbench.views.sheet import sheet
from labbench.views.task import task_view
from tests.support.audits import answered, batch_of, break_promise, delegated_run, saved
from tests.support.batches import gated_run
from tests.support.endpoint import refuses, says
from tests.support.nights import loses_first, night
from tests.support.optional import long
from tests.support.tickets import label_of, routes, run_on, ticket, ticket_in, tickets
from tests.support.topics import plain_classifier, topical, topics

MONTH = {"volume": 1000, "manual_minutes": 6, "review_minutes": 1, "hourly_cost": 30, "error_cost": 5}


def view_of(bench, edition="tickets-1", family=None, **figures):
    lab = bench.lab()
    tariff = lab.tariff.with_figures((None, name, value) for name, value in figures.items())
    return task_view(results.get_task_results(lab, edition, family, tariff))


def figures_of(view):
    return {figure.label.text: [figure.values[0].text, *figure.values[0].notes] for figure in view.opening.figures}


def part_of(view, part_id):
    return next(part for chapter in view.contents for part in chapter.parts if part.id == part_id)


def priced(bench, endpoint, name, price):
    prices = {"input_price_per_million": price, "output_price_per_million": price}
    return bench.toml(f"{name}.toml", base_url=endpoint.url, served_name=name, **prices)


def test_the_figures_are_those_of_the_sheets_answer(bench, endpoint):
    gated_run(bench, endpoint)
    view, lab = view_of(bench, **MONTH), bench.lab()
    tariff = lab.tariff.with_figures((None, name, value) for name, value in MONTH.items())
    line, paragraph = sheet(results.get_results(lab, "tickets-1", tariff)).sections[0].answers[0].values
    figures = figures_of(view)
    alone, (cost, running, _, by_hand) = figures["Does alone"][0], figures["A month costs"]
    assert line.text == f"m does {alone} alone; a month costs {cost} plus running it, {by_hand.lower()}"
    assert " to " in cost
    assert running == "Plus the cost of running it"
    assert paragraph.text == f"{view.opening.decision.text} {view.opening.reasons}"
    assert figures["Recommended model"] == ["m", "Scored 90.0, and needs 80", "95% interval: 83.3 to 94.2"]
    assert figures["Does alone"][1] == "At most 5% of those are wrong, with 95% confidence"
    assert view.opening.shares[0].text == f"{alone} by m alone"
    assert sum(share.percent for share in view.opening.shares) == 100


def test_the_best_model_is_recommended_whatever_its_place(bench, endpoint):
    family = tickets(bench, 12)
    for model, nth in {"poor": 2, "good": 12, "fair": 6}.items():
        endpoint.script = routes(lambda request, nth=nth: ticket_in(request) % nth != 0)
        run_on(bench, endpoint, family, model=model)
    view = view_of(bench)
    assert (figures_of(view)["Recommended model"][0], view.opening.run) == ("good", "official-2")
    assert view.contents[0].heading == "The evidence on good"
    assert [share.text for share in view.opening.shares] == ["100% checked by a person"]


def test_a_model_that_is_not_good_enough_is_not_recommended(bench, endpoint):
    endpoint.script = routes(lambda request: ticket_in(request) % 2)
    run_on(bench, endpoint, tickets(bench, 12))
    view = view_of(bench, **MONTH)
    figures = figures_of(view)
    assert (view.opening.decision.text, view.opening.decision.tone) == ("Do not hand this over.", "bad")
    assert list(figures) == ["Best model tried", "Does alone", "A month costs", "Audits"]
    assert [said[0] for said in figures.values()] == ["m", "0%", "3,000", "No promise"]
    assert figures["A month costs"][1] == "By hand, since the model is not used"
    assert [share.text for share in view.opening.shares] == ["100% done by a person"]


@pytest.mark.parametrize("given", [{}, {"volume": 1000}, {"volume": 1000, "manual_minutes": 5, "hourly_cost": 30}])
def test_a_month_without_its_figures_is_not_known(bench, endpoint, given):
    endpoint.script = routes()
    run_on(bench, endpoint, tickets(bench, 6))
    assert figures_of(view_of(bench, **given))["A month costs"][0] == "Not known"


@pytest.mark.parametrize(
    ("volume", "said"), [(1000, "Plus 180 to audit 60 items"), (40, "Plus 60.00 to audit 20 items")]
)
def test_a_month_says_what_its_audit_adds(bench, endpoint, volume, said):
    delegated_run(bench, endpoint)
    assert said in figures_of(view_of(bench, **MONTH | {"volume": volume}))["A month costs"]


def test_a_month_says_what_it_assumes(bench, endpoint):
    delegated_run(bench, endpoint)
    assert view_of(bench, volume=1000, hardware_price=900).opening.month_notes == [
        "Hours of a person: 0.0 a month, without the audits.",
        "Errors let through: 0 to 50.0 a month.",
        "They count as free, since no cost is given for an error.",
        "No payback is given, since a person's time or its cost is not given.",
    ]


def test_another_models_caveat_is_not_said_of_the_recommended_one(bench, endpoint):
    family = topics(bench)
    endpoint.script = lambda request: topical(ticket_in(request))["expected"]
    run_on(bench, endpoint, family)
    run_on(bench, endpoint, family, model=plain_classifier(bench))
    view = view_of(bench, "topics-1")
    assert view.opening.run == "official-1"
    assert "It learnt" not in str(view.opening)
    assert part_of(view, "scores").sections[-1].notes[0].text.startswith("ngrams: It learnt from 30 practice cases")


def test_a_score_without_an_interval_says_so(bench, endpoint):
    endpoint.script = routes()
    run_on(bench, endpoint, tickets(bench, 3, repetitions=2))
    assert figures_of(view_of(bench))["Recommended model"][2] == "No interval, since its cases are repeated"


def test_an_unfinished_pass_gives_no_figure(bench, endpoint):
    endpoint.script = lambda request: refuses(418, "no") if ticket_in(request) == 2 else routes()(request)
    bench.run("run", "m", "--base-url", endpoint.url, "--family", tickets(bench, 4))
    view = view_of(bench, **MONTH)
    assert [said[0] for said in figures_of(view).values()] == ["m", "Not known", "Not known", "No promise"]
    assert figures_of(view)["Model tried"] == ["m", "No score yet"]
    assert (view.opening.shares, view.opening.has_score) == ([], False)
    assert "The pass of m is unfinished, with 3 of 4 answers judged." in view.opening.warnings[0].text


def test_an_edition_without_runs_has_no_opening(bench):
    view = view_of(bench, bench.edition())
    assert (view.family, view.opening, view.contents) == ("sums", None, [])
    with pytest.raises(NotFoundError, match="Did you mean 'sums'"):
        view_of(bench, "e", "sum")


@long
@pytest.mark.parametrize(
    ("audited", "wrong", "said"),
    [
        (0, 0, ["None yet", "This model is not yet checked in real use"]),
        (12, 0, ["Too few yet", "0 of 12 audited items wrong (0%)", "The true share may be up to 25%"]),
        (
            12,
            1,
            ["In doubt", "More errors than promised, and no alarm yet"],
        ),
        (80, 0, ["Bear it out", "0 of 80 audited items wrong (0%)", "The true share may be up to 4.6%"]),
    ],
)
def test_audits_claim_no_more_than_they_show(bench, endpoint, audited, wrong, said):
    delegated_run(bench, endpoint)
    if audited:
        _, rows = batch_of(bench, range(1000, 1000 + audited), audited)
        bench.json("audit", saved(bench, answered(rows, lambda number: label_of(number + (number < 1000 + wrong)))))
    assert figures_of(view_of(bench))["Audits"] == said


@long
@pytest.mark.parametrize(("wrong", "caution"), [(1, "That may be chance."), (3, "The alarm needs stronger evidence")])
def test_advice_that_the_audits_put_in_doubt_is_not_green(bench, endpoint, wrong, caution):
    delegated_run(bench, endpoint)
    _, rows = batch_of(bench, range(1000, 1012), 12)
    bench.json("audit", saved(bench, answered(rows, lambda number: label_of(number + (number < 1000 + wrong)))))
    opening = view_of(bench).opening
    assert opening.decision.tone == "warn"
    assert caution in opening.warnings[0].text


@long
def test_a_broken_promise_leaves_nothing_automatic(bench, endpoint):
    delegated_run(bench, endpoint)
    break_promise(bench)
    view = view_of(bench)
    figures = figures_of(view)
    assert (figures["Does alone"][0], figures["Audits"][0], view.opening.decision.tone) == (
        "0%",
        "Promise broken",
        "bad",
    )


@long
def test_drift_lowers_the_decision_and_leads_to_the_changed_replies(bench, endpoint):
    delegated_run(bench, endpoint)
    night(bench, endpoint, 1, loses_first(10))
    opening = view_of(bench).opening
    assert opening.decision.text == "Let m draft this, and have a person check."
    assert opening.warnings[0].text.startswith("m has drifted. The advice has fallen from delegate to review")
    assert opening.warnings[0].link.page == "compare"


def test_each_family_has_a_page_of_its_own(bench, endpoint):
    others = bench.family("others", [ticket(number) for number in range(50, 56)], instructions="Route it.")
    endpoint.script = routes(lambda request: ticket_in(request) < 50)
    bench.run("edition", "freeze", "e", "--family", tickets(bench, 6), others, status=0)
    bench.run("run", "m", "--base-url", endpoint.url, "--edition", "e", status=0)
    view = view_of(bench, "e", "others")
    assert view.opening.decision.text == "Do not hand this over."
    assert "tickets" not in str(part_of(view, "scores"))
    answers = part_of(view, "tasks").sections[0].answers
    assert [answer.label.link.params["family"] for answer in answers] == ["tickets", "others"]


def test_a_task_lists_its_editions_from_the_newest(bench, endpoint):
    bench.run("run", "m", "--base-url", endpoint.url, "--edition", bench.edition(2, "old"), status=0)
    bench.edition(3, "new")
    (task,) = results.list_tasks(bench.lab())
    assert [(edition.name, edition.has_runs) for edition in task.editions] == [("new", False), ("old", True)]


def test_a_matrix_of_many_labels_begins_with_the_worst_pair_and_its_rows_add_up(bench, endpoint):
    def reply(request):
        number = ticket_in(request)
        if number in (1, 2):
            return "no idea" if number == 1 else ""
        is_confused = number % 20 == 17 or 20 <= number < 40
        return f"label_{(number + 2 * is_confused) % 20}"

    cases = [ticket(number, expected=f"label_{number % 20}") for number in range(80)]
    endpoint.script = reply
    run_on(bench, endpoint, bench.family("tickets", cases, labels=[f"label_{number}" for number in range(20)]))
    (confusions,) = part_of(view_of(bench), "confusions").confusions
    brief, whole = confusions.brief, confusions.whole
    assert (len(brief.rows), len(whole.rows)) == (12, 20)
    assert (brief.columns[:2], brief.rows[0].given) == (["label_17", "label_19"], {1: 4})
    assert "(other labels)" in brief.columns
    assert whole.columns[20:] == ["(another answer)", "(no answer)"]
    assert {sum(row.given.values()) for row in (*brief.rows, *whole.rows)} == {4}
    right = sum(row.given.get(place, 0) for place, row in enumerate(whole.rows))
    assert right == bench.json("report", "tickets-1")["results"][0]["outcomes"]["correct"]


def test_a_cost_that_is_not_known_is_not_drawn(bench, endpoint):
    endpoint.script, family = routes(), tickets(bench, 6)
    run_on(bench, endpoint, family, model="free")
    run_on(bench, endpoint, family, model=priced(bench, endpoint, "paid", 2))
    time, money = part_of(view_of(bench), "tradeoff").tradeoffs
    assert [(point.letter, point.model.text) for point in money.points] == [("B", "paid")]
    assert money.notes[-1].text == "Not drawn, since this cost is not known: free."
    assert [point.model.text for point in time.points] == ["free", "paid"]


@long
def test_a_dropped_candidate_is_drawn_apart_and_without_a_verdict(bench, endpoint, monkeypatch):
    monkeypatch.setattr("labbench.experiments.choices._has_encoder", lambda _: False)
    cases = [ticket(number, expected=f"answer {number}", practice=number < 20) for number in range(30)]
    bench.run("edition", "freeze", "e", "--family", bench.family("f", cases, instructions="Answer."), status=0)
    endpoint.script = lambda request: f"answer {ticket_in(request)}" if request["model"] == "good" else "no idea"
    bench.json("choose", "good", "bad", "--base-url", endpoint.url, "--edition", "e")
    official, race = part_of(view_of(bench, "e"), "tradeoff").tradeoffs
    assert [point.model.text for point in official.points] == ["good"]
    assert [point.model.text for point in race.points] == ["good", "bad"]
    assert (race.is_official, race.threshold) == (False, None)
    assert {(point.standing.tone, point.interval, point.is_best) for point in race.points} == {(None, None, False)}


@pytest.mark.parametrize("reply", ["wrong", says("top", "length")], ids=["to tune", "to diagnose"])
def test_only_a_sections_commands_speak_of_the_terminal(bench, endpoint, reply):
    def shown(value):
        if isinstance(value, dict):
            return " ".join(shown(inner) for key, inner in value.items() if key not in ("commands", "body"))
        return " ".join(map(shown, value)) if isinstance(value, list | tuple) else str(value)

    cases = [ticket(number, expected=f"answer {number}", tags=[f"tag{number % 2}"]) for number in range(4)]
    endpoint.script = lambda _: reply
    for model in "abcde":
        run_on(bench, endpoint, bench.family("tickets", cases), model=model)
    view = view_of(bench, **MONTH)
    assert "labbench" in part_of(view, "losses").sections[0].commands[0]
    assert not re.search(r"labbench|--\w|\w=\w", shown(asdict(view)))
