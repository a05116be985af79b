"""The median's interval, on numbers whose truth is known."""

import numpy as np
import pytest
from scipy import stats

from matmark.measure.statistics import estimate, student_t
from matmark.measure.stopping import StoppingRule, is_settled

REPEATS = 600


def noise(kind, chance, shape):
    """Each has the median 1."""
    return {
        "normal": lambda: 1 + 0.05 * chance.standard_normal(shape),
        "skewed": lambda: np.exp(0.5 * chance.standard_normal(shape)),
        "outliers": lambda: 1 + 0.01 * np.clip(chance.standard_cauchy(shape), -90, None),
        "shared by a round": lambda: (
            1 + 0.002 * chance.standard_normal(shape) + 0.02 * chance.standard_normal((shape[0], 1))
        ),
    }[kind]()


def coverage(estimates):
    return np.mean([each.low_s <= 1 <= each.high_s for each in estimates])


KINDS = ["normal", "skewed", "outliers", "shared by a round"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("shape", [(6, 1), (25, 1), (5, 40), (12, 10)], ids=str)
def test_interval_covers_the_true_median(kind, shape):
    chance = np.random.default_rng(1)
    assert coverage(estimate(noise(kind, chance, shape).tolist()) for _ in range(REPEATS)) >= 0.93


@pytest.mark.parametrize("kind", KINDS)
def test_interval_still_covers_when_sampling_stops_as_soon_as_it_is_narrow(kind):
    chance = np.random.default_rng(2)

    def measure():
        rounds = noise(kind, chance, (25, 12)).tolist()
        count = next((count for count in range(1, 25) if is_settled(rounds[:count], StoppingRule())), 25)
        return estimate(rounds[:count])

    assert coverage(measure() for _ in range(REPEATS)) >= 0.92


def test_samples_taken_as_independent_would_understate_what_a_round_shares():
    chance = np.random.default_rng(3)
    pooled = ([noise("shared by a round", chance, (5, 40)).ravel().tolist()] for _ in range(REPEATS))
    assert coverage(map(estimate, pooled)) < 0.5


def test_interval_is_the_textbooks_for_independent_samples_and_absent_under_six():
    hundred = estimate([[float(each)] for each in range(1, 101)])
    assert (hundred.low_s, hundred.median_s, hundred.high_s) == (40, 50.5, 61)
    assert estimate([[1.0, 2.0, 3.0, 4.0, 5.0]]).low_s is None


def test_interval_is_no_narrower_than_a_tick():
    found = estimate([[8.0] * 20] * 5, resolution_s=1.0)
    assert (found.low_s, found.high_s) == (7.5, 8.5)


@pytest.mark.parametrize("freedom", [1, 2, 4, 5, 9, 30, 500])
def test_student_t_agrees_with_scipy(freedom):
    assert student_t(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=2e-3)
