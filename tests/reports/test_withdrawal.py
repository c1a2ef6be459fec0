"""A dated repeat that earns less takes a result's advice away, for everyone who reads or applies it."""

import json

import pytest

from labbench.actions import batches, overview, runs
from labbench.reports.decision import Decision
from labbench.reports.gates import CurvePoint, Gate
from labbench.reports.withdrawal import held_to
from labbench.views.morning import morning_sections
from labbench.views.run import run_sections
from tests.daemon.test_privacy import heard_by_webhook
from tests.support.batches import applied, gated, new_tickets
from tests.support.endpoint import refuses
from tests.support.nights import loses_first, night
from tests.support.optional import long
from tests.support.tickets import label_of, printed, result_on, routes, says_with, ticket_in, tickets


@pytest.fixture
def delegated(bench, endpoint):
    endpoint.script = routes()
    assert result_on(bench, endpoint, tickets(bench, 60))["advice"] == "delegate"


@pytest.fixture
def drifted(bench, endpoint, delegated):
    night(bench, endpoint, 1, loses_first(8))


def standing(bench, edition="tickets-1", *options):
    return bench.json("report", edition, *options)["results"][0]


def test_a_lower_night_lowers_the_advice_that_was_already_worked_out(bench, either_database, endpoint, delegated):
    assert standing(bench)["withdrawn"] is None
    night(bench, endpoint, 1, loses_first(8))
    result = standing(bench)
    assert (result["score"], result["advice"], result["gate"], result["automatic_share"]) == (100, "review", None, 0)
    expected = {"earned_advice": "delegate", "run": "official-2", "broken": 8, "is_beyond_chance": True}
    assert expected.items() <= result["withdrawn"].items()


def test_every_form_of_the_sheet_says_why(bench, drifted):
    for form in ("table", "md", "html", "csv"):
        said = printed(bench, "report", "tickets-1", "--format", form)
        assert "8 cases went from right to wrong" in said
        assert "do this alone" not in said


def test_a_script_that_requires_delegating_fails(bench, drifted):
    assert bench.run("report", "tickets-1", "--require-advice", "delegate").status == 3


def test_a_change_within_chance_lowers_it_too(bench, endpoint, delegated):
    night(bench, endpoint, 1, loses_first(1))
    assert standing(bench)["advice"] == "review"
    assert "which may be chance" in printed(bench, "report", "tickets-1")


@long
def test_a_later_night_brings_it_back(bench, endpoint, drifted):
    night(bench, endpoint, 2, routes())
    assert (standing(bench)["advice"], standing(bench)["withdrawn"]) == ("delegate", None)


def test_voiding_the_night_brings_it_back(bench, drifted):
    bench.run("void", "official-2", "--reason", "wrong server", status=0)
    assert standing(bench)["advice"] == "delegate"


def test_an_unfinished_night_changes_nothing(bench, endpoint, drifted):
    night(bench, endpoint, 2, lambda request: refuses(401) if ticket_in(request) > 30 else routes()(request), status=1)
    assert standing(bench)["withdrawn"]["run"] == "official-2"


def test_a_better_night_raises_nothing(bench, endpoint):
    endpoint.script = loses_first(8)
    result_on(bench, endpoint, tickets(bench, 60))
    night(bench, endpoint, 1, routes())
    assert (standing(bench)["advice"], standing(bench)["withdrawn"]) == ("review", None)


def test_another_models_night_changes_nothing(bench, endpoint, delegated):
    night(bench, endpoint, 1, loses_first(30), model="other")
    assert standing(bench)["advice"] == "delegate"


def test_a_night_on_a_renamed_machine_counts(bench, endpoint, delegated):
    bench.set(machine="renamed")
    night(bench, endpoint, 1, loses_first(8))
    assert standing(bench)["advice"] == "review"


def test_a_good_night_elsewhere_hides_no_bad_one_here(bench, endpoint, drifted):
    bench.set(machine="elsewhere")
    night(bench, endpoint, 2, routes())
    assert standing(bench)["advice"] == "review"


def test_a_machine_with_its_own_pass_answers_for_its_own_nights(bench, endpoint):
    endpoint.script = routes()
    for machine in ("here", "there"):
        bench.set(machine=machine)
        result_on(bench, endpoint, tickets(bench, 80))
    night(bench, endpoint, 1, loses_first(8))
    assert [result["advice"] for result in bench.json("report", "tickets-1")["results"]] == ["delegate", "review"]


@long
def test_a_drifted_model_is_not_recommended_for_its_old_score(bench, endpoint):
    for model, endpoint.script in (("m", routes()), ("steady", loses_first(4))):
        result_on(bench, endpoint, tickets(bench, 80), model=model)
    night(bench, endpoint, 1, loses_first(12))
    assert "Let steady draft this" in printed(bench, "report", "tickets-1")


def test_an_earlier_night_is_held_to_the_latest_too(bench, endpoint, delegated):
    night(bench, endpoint, 1, routes())
    night(bench, endpoint, 2, loses_first(30))
    assert standing(bench, "tickets-1-2030-01-01")["advice"] == "keep_with_a_person"


@long
def test_a_new_edition_does_not_earn_it_back_with_the_old_replies(bench, endpoint):
    endpoint.script = routes()
    result_on(bench, endpoint, tickets(bench, 100))
    night(bench, endpoint, 1, loses_first(8))
    result = result_on(bench, endpoint, tickets(bench, 110))
    assert (result["reused"], result["score"], result["advice"]) == (100, 100, "review")
    night(bench, endpoint, 2, routes(), base="tickets-2")
    assert standing(bench, "tickets-2")["advice"] == "delegate"


@pytest.fixture
def reused(bench, endpoint):
    """The second edition has only replies of the first."""
    endpoint.script = routes()
    result_on(bench, endpoint, tickets(bench, 130))
    assert result_on(bench, endpoint, tickets(bench, 129))["advice"] == "delegate"


def next_edition(bench, endpoint, cases=140):
    endpoint.script = routes()
    return result_on(bench, endpoint, tickets(bench, cases))


@long
def test_drift_follows_replies_that_its_edition_had_itself_reused(bench, endpoint, reused):
    night(bench, endpoint, 1, loses_first(12), base="tickets-2")
    assert next_edition(bench, endpoint)["withdrawn"]["base"] == "tickets-2"


@long
def test_a_later_good_night_on_the_same_replies_frees_the_next_edition(bench, endpoint, reused):
    night(bench, endpoint, 1, loses_first(12))
    night(bench, endpoint, 2, routes(), base="tickets-2")
    assert next_edition(bench, endpoint)["advice"] == "delegate"


@long
def test_forgetting_the_old_edition_lifts_no_drift(bench, endpoint, either_database, reused):
    night(bench, endpoint, 1, loses_first(12))
    before = standing(bench, "tickets-2")
    bench.run("forget", "tickets-1", "--yes", status=0)
    assert standing(bench, "tickets-2") == before | {"withdrawn": before["withdrawn"] | {"is_forgotten": True}}
    night(bench, endpoint, 2, routes(), base="tickets-2")
    assert standing(bench, "tickets-2")["advice"] == "delegate"


@long
def test_drift_outlasts_a_chain_of_forgotten_editions(bench, endpoint, reused):
    night(bench, endpoint, 1, loses_first(12))
    bench.run("forget", "tickets-1", "--yes", status=0)
    next_edition(bench, endpoint)
    bench.run("forget", "tickets-2", "--yes", status=0)
    assert standing(bench, "tickets-3")["withdrawn"]["broken"] == 12


def test_forgetting_the_night_alone_lifts_no_drift(bench, endpoint, drifted):
    bench.run("forget", "tickets-1-2030-01-01", "--yes", status=0)
    assert standing(bench)["advice"] == "review"
    attention, _ = morning_sections(overview.get_morning(bench.lab()))
    ((subject, *_),) = attention.tables[0].groups[0]
    assert subject.link is None
    night(bench, endpoint, 2, routes())
    assert standing(bench)["advice"] == "delegate"


def test_the_month_counts_the_errors_of_the_night(bench, drifted):
    month = standing(bench, "tickets-1", "--volume", "600", "--catch-rate", "0.5")["monthly"]
    assert (month["way"], month["errors_let_through"]) == ("checked", 40)


def test_a_batch_that_was_automatic_goes_to_a_person(bench, endpoint, delegated):
    record, _ = applied(bench, new_tickets(bench, range(100, 110)), "--audit", "0")
    assert record["automatic"] == 10
    night(bench, endpoint, 1, loses_first(8))
    batch = batches.get_batch(bench.lab(), record["batch"])
    assert (batch.automatic, batch.review) == (0, 10)
    assert "is withdrawn: official-2 asked the same cases again on 2030-01-01" in batch.held_because


@long
def test_a_new_batch_keeps_only_the_gate_that_the_night_earned(bench, endpoint):
    endpoint.script = lambda request: says_with(0.99, label_of(ticket_in(request)))
    assert result_on(bench, endpoint, tickets(bench, 120))["advice"] == "delegate"
    night(bench, endpoint, 1, gated)
    record, _ = applied(bench, new_tickets(bench, range(200, 210)), "--audit", "0")
    assert (record["automatic"], record["review"]) == (8, 2)


def test_a_recipe_has_no_gate(bench, drifted):
    bench.run("recipe", "official-1", "--out", "recipe", status=0)
    assert json.loads((bench.folder / "recipe/gate.json").read_text()) is None
    assert "the advice is lowered" in (bench.folder / "recipe/README.md").read_text()


def test_a_publication_gives_the_lower_advice(bench, drifted):
    bench.run("publish", "tickets-1", "--out", "site", status=0)
    page = (bench.folder / "site/index.html").read_text()
    assert "asked again later, it had 8 of 60 wrong" in page
    assert "do this alone" not in page


def test_the_webhook_tells_of_it(bench, endpoint, drifted):
    body = heard_by_webhook(bench, endpoint)[-1]
    assert "official-1 on tickets: The advice has fallen from delegate to review" in body["text"]
    assert [result["advice"] for result in body["withdrawn"]] == ["review"]


def test_the_overview_leads_to_the_changed_replies(bench, drifted):
    attention, _ = morning_sections(overview.get_morning(bench.lab()))
    ((subject, why, *_),) = attention.tables[0].groups[0]
    assert "fallen from delegate to review" in why.text
    assert (subject.link.params["run"], subject.link.params["other"]) == ("official-1", "official-2")


def gate_at(cutoff, share, curve=()):
    gate = Gate(cutoff=cutoff, automatic_share=share, error_bound=0.05, cases=round(1000 * share), wrong=0)
    points = [CurvePoint(share=part, cases=round(1000 * part), wrong=0, cutoff=level) for level, part in curve]
    return Decision(advice="review", automatic_share=share, gate=gate, curve=points)


@pytest.mark.parametrize(
    ("later", "cutoff", "share"),
    [
        (gate_at(0.95, 0.4), 0.95, 0.4),
        (gate_at(0.99, 0.7), 0.99, 0.6),
        (gate_at(0.5, 0.8), 0.9, 0.6),
        (gate_at(0.7, 0.5, [(0.97, 0.1), (0.92, 0.2), (0.7, 0.5)]), 0.92, 0.2),
    ],
    ids=["narrower", "surer", "wider", "less sure"],
)
def test_a_gate_passes_only_what_both_runs_would(later, cutoff, share):
    decision = held_to(gate_at(0.9, 0.6), later)
    assert (decision.gate.cutoff, decision.automatic_share) == (cutoff, share)


def test_no_gate_is_left_where_the_nights_errors_lie_among_its_surest_answers():
    later = gate_at(0.7, 0.5, [(0.92, 0.2), (0.7, 0.5)])
    later.curve[0].wrong = 14
    assert held_to(gate_at(0.9, 0.6), later).gate is None


def test_a_void_runs_page_has_no_advice_and_no_verdict(bench, delegated):
    (result,) = bench.json("void", "official-1", "--reason", "wrong server")["results"]
    assert (result["void"], result["gate"]) == (True, None)
    page = repr(run_sections(*runs.get_run_with_report(bench.lab(), "official-1")))
    assert "text='void'" in page
    assert not [word for word in ("text='delegate'", "text='review'", "text='meets'", "tone='good'") if word in page]
