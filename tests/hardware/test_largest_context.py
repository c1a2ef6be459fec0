import math
from itertools import accumulate, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hardware import Load, Reading, bound_when_full, fill_depths, find_context

FULL = 262_144
seeded = settings(max_examples=400, derandomize=True, deadline=None)


class Card:
    """`loaded` and `filled` give the peak by step. Beyond `physical` the engine dies and leaves no reading."""

    def __init__(self, loaded, budget, physical=math.inf, filled=None):
        self.loaded, self.filled, self.budget, self.physical = loaded, filled or loaded, budget, physical
        self.loads = []

    def measure(self, tokens):
        peak, depth = self.loaded(tokens // 256), 256
        if peak <= self.budget:
            peak, depth = self.filled(tokens // 256), tokens
        self.loads.append(Load(tokens, depth, peak if peak <= self.physical else None, min(self.physical, 1e12)))
        return self.loads[-1]

    def search(self, max_tokens=FULL, known=()):
        best, _ = find_context(self.measure, max_tokens=max_tokens, budget_mib=self.budget, known=known)
        return best.context_tokens if best else 0

    def truth(self, max_tokens=FULL):
        return 256 * sum(self.filled(step) <= self.budget for step in range(1, max_tokens // 256 + 1))


@pytest.mark.parametrize("headroom", [0, 95, math.inf])
@pytest.mark.parametrize("mib_per_step", [5.625, 36, 200])
def test_every_answer_on_a_linear_curve_takes_at_most_six_loads(mib_per_step, headroom):
    for answer in range(1025):
        for slack in (0, 0.7):
            budget = 4000 + mib_per_step * (answer + slack)
            card = Card(lambda step: 4000 + mib_per_step * step, budget, budget + headroom)
            assert card.search() == answer * 256
            assert len(card.loads) <= 6, (answer, [load.context_tokens for load in card.loads])


@st.composite
def curves(draw, steps):
    """Monotone, with plateaus, cliffs and bends."""
    rises = [draw(st.sampled_from([0, 0.01, 1, 30]))] * (steps + 1)
    for at, rise, lasting in draw(
        st.lists(st.tuples(st.integers(0, steps), st.floats(0, 5000), st.booleans()), max_size=6)
    ):
        rises[at : None if lasting else at + 1] = [rise] * (steps + 1 - at if lasting else 1)
    power = draw(st.sampled_from([0.3, 1, 3]))
    return [total**power for total in accumulate(rises)]


@seeded
@given(st.data(), st.sampled_from([1, 2, 7, 32, 500, 1023, 1024]), st.sampled_from([0, 95, math.inf]), st.booleans())
def test_any_monotone_curve_is_exact_and_at_most_three_loads_worse_than_bisection(data, steps, headroom, grows):
    loaded = data.draw(curves(steps))
    filled = [a + b for a, b in zip(loaded, data.draw(curves(steps)), strict=True)] if grows else loaded
    budget = filled[data.draw(st.integers(0, steps))] + data.draw(st.sampled_from([-0.001, 0, 0.5]))
    card = Card(loaded.__getitem__, budget, budget + headroom, filled.__getitem__)
    assert card.search(steps * 256) == card.truth(steps * 256)
    assert len(card.loads) <= math.ceil(math.log2(steps + 1)) + 3


def test_a_context_that_loads_but_overflows_when_filled_is_not_chosen():
    card = Card(lambda step: 1000 + step, 3000, filled=lambda step: 1000 + 4 * step)
    assert card.search() == 500 * 256


def test_a_model_that_fits_whole_takes_one_load():
    card = Card(lambda step: 1000 + step, 9000)
    assert (card.search(), len(card.loads)) == (FULL, 1)


@pytest.mark.parametrize("physical", [8020, math.inf])
def test_a_budget_that_drifts_a_little_needs_no_load(physical):
    first = Card(lambda step: 4000 + 36 * step, 8000, physical)
    answer = first.search()
    for budget in (7997, 8015):
        again = Card(first.loaded, budget, physical)
        assert (again.search(known=first.loads), again.loads) == (answer, [])


def test_running_out_of_memory_says_nothing_once_more_is_free():
    crowded = Card(lambda step: 4000 + 36 * step, 8000, 8095)
    crowded.search()
    roomy = Card(crowded.loaded, 20_000, 20_095)
    assert roomy.search(known=crowded.loads) == roomy.truth()


def test_a_shallow_load_proves_a_context_only_by_a_bound_that_is_far_inside_the_budget():
    assert [Load(8192, 1024, 500, 9000).fits(budget) for budget in (400, 600)] == [False, None]
    assert [Load(8192, 1024, 500, 9000, 800).fits(budget) for budget in (400, 850, 1000)] == [False, None, True]


@seeded
@given(st.integers(1, 1024), st.integers(1, 8192))
def test_the_fill_ends_full_and_reads_a_whole_micro_batch_at_once(steps, micro_batch):
    depths = fill_depths(steps * 256, micro_batch)
    assert depths == sorted(set(depths))
    assert depths[-1] == steps * 256
    assert max(b - a for a, b in pairwise([0, *depths])) >= min(micro_batch, steps * 256)


@seeded
@given(st.floats(0, 2), st.floats(0, 2), st.integers(4, 1024))
def test_the_bound_holds_for_any_linear_growth_that_is_read_in_whole_pages(mib_per_token, offset, steps):
    def reading(depth):
        return Reading(depth, 4000 + 2 * math.floor((offset + mib_per_token * depth) / 2))

    assert bound_when_full(reading(128), reading(256), steps * 256, 0) >= reading(steps * 256).peak_memory_mib
