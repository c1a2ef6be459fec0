"""The decision as a pure function, and seeded simulations of how often it breaks its promise."""

import json
import math
import random
from bisect import bisect_left
from functools import partial

import pytest

from labbench.reports.decision import decide
from labbench.reports.evidence import Evidence, Group, Items, Observation, as_one_case
from tests.support.optional import long, outside_data

BOUND = 0.05


def decided(cases, **more):
    is_rated = any(case.confidence is not None for case in cases)
    return decide(Evidence(cases=cases, no_confidence_because=None if is_rated else "none", **more))


def unrated(right, wrong=0):
    return [Observation(True)] * right + [Observation(False)] * wrong


class Model:
    """Its chance of an error grows evenly as its confidence falls, so the true rate above any cut-off is known."""

    def __init__(self, error, confidence):
        self.error, self.confidence = error, confidence
        self.slope = {"none": 0, "useless": 0, "weak": error, "good": 2 * error}[confidence]

    def draw(self, dice, cases):
        doubts = [dice.random() for _ in range(cases)]
        return [
            Observation(
                dice.random() >= self.error + self.slope * (doubt - 0.5),
                None if self.confidence == "none" else 1 - doubt,
            )
            for doubt in doubts
        ]

    def breaks(self, decision):
        gate = decision.gate
        return gate is not None and self.error + self.slope * ((1 - gate.cutoff) / 2 - 0.5) > BOUND + 1e-9


def share_of(draws, trial, seed=0):
    dice = random.Random(seed)
    return sum(trial(dice) for _ in range(draws)) / draws


@pytest.mark.parametrize("confidence", ["none", "useless", "weak", "good"])
@pytest.mark.parametrize(("error", "cases"), [(0.08, 40), (0.08, 100), (0.06, 100), (0.06, 300)])
def test_a_lone_model_beyond_the_bound_breaks_the_promise_in_at_most_one_draw_in_twenty(error, cases, confidence):
    model = Model(error, confidence)
    assert share_of(250, lambda dice: model.breaks(decided(model.draw(dice, cases)))) <= 0.05


@long
@pytest.mark.parametrize("confidence", ["none", "useless"])
def test_so_does_one_that_is_barely_beyond_it(confidence):
    model = Model(0.051, confidence)
    assert share_of(5000, lambda dice: model.breaks(decided(model.draw(dice, 200)))) <= 0.05


def test_the_widest_gate_among_ten_models_keeps_its_bound():
    model = Model(0.12, "good")

    def trial(dice):
        decisions = [decided(model.draw(dice, 300), looks=10) for _ in range(10)]
        return model.breaks(max(decisions, key=lambda decision: decision.automatic_share))

    assert share_of(60, trial) <= 0.05


@long
@pytest.mark.parametrize("confidence", ["none", "useless"])
def test_a_table_that_grows_until_the_model_passes_keeps_the_promise(confidence):
    model = Model(0.07, confidence)

    def trial(dice):
        cases = model.draw(dice, 400)
        sizes = enumerate(range(100, 401, 20), 1)
        return any(model.breaks(decided(cases[:size], looks=looks)) for looks, size in sizes)

    assert share_of(60, trial) <= 0.05


@long
@pytest.mark.parametrize("cases", [100, 300])
@pytest.mark.parametrize(("error", "confidence"), [(0.06, "none"), (0.06, "useless"), (0.12, "weak"), (0.2, "good")])
def test_adding_models_until_one_passes_keeps_the_promise(error, confidence, cases):
    """No gate of these has a true error below 6%. `benchmarks/looks.py` has models that are closer to the bound."""
    model = Model(error, confidence)

    def trial(dice):
        # Earlier models have failed with fewer looks, and cannot pass with more.
        return any(model.breaks(decided(model.draw(dice, cases), looks=looks)) for looks in range(1, 11))

    assert share_of(600, trial) <= 0.05


@pytest.mark.parametrize("cases", [100, 110])
def test_so_it_does_exactly_at_the_sizes_where_the_risk_is_greatest(cases):
    """Confidence says nothing, and 6% are wrong. So few cases give a gate only if the surest have no error at all."""

    def has_a_gate(right, looks):
        return bool(decided([Observation(case < right, 1 - case / 200) for case in range(cases)], looks=looks).gate)

    needed = [bisect_left(range(cases + 1), True, key=partial(has_a_gate, looks=looks)) for looks in range(1, 11)]
    none_passes = math.prod(1 - 0.94**right for right in needed if right <= cases)
    assert 0.04 < 1 - none_passes <= 0.05


@pytest.fixture(scope="module")
def real_models():
    """The outcomes of each real model that is truly beyond the bound, from the best."""
    rows = map(json.loads, outside_data("data/outcomes/gsm8k.jsonl").read_text().splitlines())
    outcomes = sorted(([mark == "1" for mark in row["right"]] for row in rows), key=sum, reverse=True)
    return [right for right in outcomes if sum(right) < (1 - BOUND) * len(right)]


@long
@pytest.mark.parametrize(("models", "cases"), [(10, 100), (20, 100), pytest.param(10, 400, marks=long)])
def test_the_best_of_several_real_models_is_seldom_delegated_if_none_deserves_it(real_models, models, cases):
    def trial(dice):
        chosen = dice.choices(range(len(real_models[0])), k=cases)
        drawn = ([Observation(right[case]) for case in chosen] for right in real_models[:models])
        return any(decided(seen, looks=models).advice == "delegate" for seen in drawn)

    assert share_of(100, trial) <= 0.05


@long
@pytest.mark.parametrize("cases", [100, 300])
def test_adding_real_models_until_one_passes_keeps_the_promise(real_models, cases):
    pool = [right for right in real_models if sum(right) <= 0.94 * len(right)][:15]

    def trial(dice):
        chosen = dice.choices(range(len(pool[0])), k=cases)
        drawn = ([Observation(right[case]) for case in chosen] for right in dice.sample(pool, len(pool)))
        return any(decided(seen, looks=looks).gate for looks, seen in enumerate(drawn, 1))

    assert share_of(200, trial) <= 0.05


@pytest.mark.parametrize(("confidence", "least"), [("none", 0.8), ("telling", 0.8), ("useless", 0.6)])
def test_a_lone_model_with_few_errors_is_still_delegated(confidence, least):
    """It errs on 2% of 300 cases. The number of errors is not drawn but weighted by its chance, which is exact."""

    def is_delegated(dice, errors):
        # Where confidence tells, the chance of an error grows with the square of the doubt.
        doubts = [dice.random() ** (1 / 3 if confidence == "telling" and case < errors else 1) for case in range(300)]
        rated = [None if confidence == "none" else 1 - doubt for doubt in doubts]
        return decided([Observation(case >= errors, rated[case]) for case in range(300)]).advice == "delegate"

    chances = {errors: math.comb(300, errors) * 0.02**errors * 0.98 ** (300 - errors) for errors in range(10)}
    # Only near the limit does it matter where the errors lie.
    shares = {errors: share_of(1000 if errors == 8 else 20, partial(is_delegated, errors=errors)) for errors in chances}
    assert sum(chances[errors] * shares[errors] for errors in chances) >= least


def test_items_that_are_lost_together_do_not_count_as_independent():
    """One case in ten has a long list. Those fail more often: 8% of the items are missed, and 2% of the cases."""

    def case(dice):
        items, chance = (30, 0.1) if dice.random() < 0.1 else (1, 0.01)
        is_right = dice.random() >= chance
        return Observation(is_right, items=[Items("lines", items, items if is_right else 0, 0)])

    assert share_of(300, lambda dice: decided([case(dice) for _ in range(200)]).advice == "delegate") <= 0.05


@pytest.mark.parametrize(("looks", "fewest"), [(1, 59), (2, 72), (10, 104)])
def test_each_look_raises_the_number_of_flawless_cases_that_it_takes(looks, fewest):
    advice = [decided(unrated(cases), looks=looks).advice for cases in (fewest - 1, fewest)]
    assert advice == ["review", "delegate"]


def test_cases_that_pass_the_test_of_all_are_delegated_though_the_surest_answers_are_wrong():
    decision = decided([Observation(place >= 4, 1 - place / 1000) for place in range(300)])
    assert (decision.advice, decision.gate.cutoff, decision.gate.automatic_share) == ("delegate", 0, 1)


def test_answers_that_tie_pass_or_fail_together():
    assert decided([Observation(place < 150, 0.9) for place in range(200)]).gate is None


def test_a_reply_without_a_confidence_passes_no_gate():
    decision = decided([*(Observation(True, 1 - place / 1000) for place in range(150)), *unrated(20, 30)])
    assert 0.6 <= decision.automatic_share <= 0.75
    assert decision.gate.wrong == 0


@pytest.mark.parametrize(
    ("right", "wrong", "assumes"), [(20, 0, "no_more_errors"), (307, 13, "same_error_rate"), (95, 5, "no_more_errors")]
)
def test_the_number_of_further_cases_that_is_said_to_prove_it_does_and_half_of_it_does_not(right, wrong, assumes):
    decision = decided(unrated(right, wrong))
    assert (decision.advice, decision.cases_to_prove_if) == ("review", assumes)

    def grown(more):
        errors = round(more * wrong / (right + wrong)) if assumes == "same_error_rate" else 0
        return decided(unrated(right + more - errors, wrong + errors), looks=2).advice

    assert (grown(decision.cases_to_prove // 2), grown(decision.cases_to_prove)) == ("review", "delegate")


def test_removing_a_case_that_was_right_asks_for_no_more_cases():
    before, after = (decided(unrated(70), looks=2, removed=unrated(removed)) for removed in (0, 1))
    assert (before.cases_to_prove, after.cases_to_prove, after.shortfall.reason) == (10, 10, "too_few_cases")


def test_one_wrong_answer_among_a_cases_copies_counts_once():
    mixed = as_one_case([Observation(False), *unrated(10)])
    assert decided([*unrated(119), mixed]).advice == "delegate"


def test_the_error_rate_for_the_month_counts_every_copy():
    assert decided([*unrated(299), as_one_case(unrated(0, 8))]).automatic_error_rate == 8 / 307


def test_a_label_that_is_right_in_some_repetitions_is_not_called_never_right():
    fraud = Group("label", "fraud", "")
    mixed = as_one_case([Observation(False, None, [fraud], {fraud: "ok"}), Observation(True, None, [fraud])])
    assert decided([*unrated(60), *[mixed] * 3]).shortfall.reason != "never_right"


@pytest.mark.parametrize(("cases", "reason"), [(2, "too_few_cases"), (100, "one_answer")])
def test_a_proof_without_any_rare_case_shows_nothing(cases, reason):
    assert decided(unrated(cases), commonest=Group("rare", "ok")).shortfall.reason == reason


def test_no_number_of_cases_is_promised_to_a_model_that_errs_too_often():
    decision = decided(unrated(90, 10))
    assert (decision.shortfall.reason, decision.cases_to_prove) == ("too_many_errors", None)


def test_a_wrong_case_that_comes_often_is_not_wrong_at_the_price_of_one():
    often = as_one_case([Observation(False)] * 30)
    assert [decided([*unrated(200), case]).advice for case in (Observation(False), often)] == ["delegate", "review"]


@pytest.mark.parametrize(("confidence", "has_gate"), [(0.999, False), (0.1, True)])
def test_a_label_that_is_never_right_rules_out_a_gate_only_if_its_errors_pass(confidence, has_gate):
    fraud = Group("label", "fraud", "")
    missed = [Observation(False, confidence, [fraud], {fraud: "ok"})] * 3
    decision = decided([*(Observation(True, 0.99 - place / 1e4) for place in range(400)), *missed])
    assert (decision.advice, decision.shortfall.name, decision.gate is not None) == ("review", "fraud", has_gate)


def after_alarm(older, newer):
    since = Evidence(cases=newer, no_confidence_because="none")
    return decided([*older, *newer], since_alarm=since)


@pytest.mark.parametrize("newer", [[], unrated(20), unrated(180, 20)])
def test_older_cases_do_not_earn_a_broken_promise_back(newer):
    decision = after_alarm(unrated(2000), newer)
    assert (decision.advice, decision.gate, decision.automatic_share) == ("review", None, 0)
    assert (decision.promise_broken, decision.shortfall.reason) == (True, "promise_broken")
    assert decision.shortfall.cases == len(newer)


def test_newer_cases_alone_earn_a_broken_promise_back():
    more = after_alarm(unrated(270, 30), unrated(20)).cases_to_prove
    decision = after_alarm(unrated(270, 30), unrated(20 + more))
    assert (decision.advice, decision.promise_broken, decision.gate.cases) == ("delegate", False, 20 + more)


def test_a_label_that_older_cases_never_get_right_still_bars_the_promise():
    blind_spot = Group("label", "fraud")
    older = [*unrated(300), *[Observation(False, groups=[blind_spot], lost_in={blind_spot: "fine"})] * 5]
    assert after_alarm(older, unrated(200)).gate is None
