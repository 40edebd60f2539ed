import numpy as np
import pytest
from scipy.stats import bootstrap

from hushfleet.errors import InputError
from hushfleet.resilience import c_k, samples_needed


def test_one_team_by_hand():
    found = c_k(10, [8, 6, 4], optimal=[16, 8, 5])
    assert (found.original.value, found.perturbed.value) == (10, 6)
    assert (found.expected.value, found.worst_case.value, found.to_optimum.value) == (0.6, 0.4, 0.5)
    assert 0.4 <= found.expected.low < 0.6 < found.expected.high <= 0.8
    assert found.worst_case.low is None and str(found.worst_case) == "0.400"


def test_several_teams_by_hand():
    found = c_k([10, 30], [[8, 4], [12, 16]], optimal=[16, 16])
    assert (found.expected.value, found.worst_case.value, found.to_optimum.value) == (0.5, 0.4, 0.5)
    assert (found.expected.low, found.expected.high) == pytest.approx((14 / 30, 0.6))


def test_intervals_agree_with_scipy():
    rng = np.random.default_rng(0)
    original = rng.normal(100, 20, 12)
    perturbed = original[:, None] * rng.uniform(0.3, 0.9, (12, 5))

    def ratio(before, after, axis):
        return after.mean(axis) / before.mean(axis)

    theirs = bootstrap(
        (original, perturbed.mean(1)), ratio, paired=True, method="percentile", random_state=rng
    )
    found = c_k(original, perturbed)
    assert found.expected[1:3] == pytest.approx(theirs.confidence_interval, abs=0.003)
    assert found == c_k(original, perturbed)


def test_intervals_cover_the_truth_about_as_often_as_they_claim():
    rng, covered = np.random.default_rng(1), 0
    for _ in range(200):
        skill = rng.normal(50, 8, 30)
        found = c_k(skill, 0.7 * skill[:, None] + rng.normal(0, 3, (30, 2)), resamples=400).expected
        covered += found.low <= 0.7 <= found.high
    assert 175 <= covered <= 198


@pytest.mark.parametrize(
    ("original", "perturbed", "words"),
    [
        (0, [0, 0], "zero"),
        (1e-12, [1, 2], "zero"),
        ([0, 0, 0, 1], [[1]] * 4, "zero"),
        (-10, [-20, -30], "negative"),
    ],
)
def test_a_meaningless_ratio_is_undefined(original, perturbed, words):
    found = c_k(original, perturbed)
    assert found.expected.value is found.worst_case.value is found.to_optimum.value is None
    assert str(found.expected).startswith("undefined") and words in found.expected.note
    assert found.perturbed.value == np.mean(perturbed)


def test_the_sample_size_is_chebyshevs():
    assert [samples_needed(4, 0.5), samples_needed(1, 1, 0.9), samples_needed(0, 1)] == [320, 10, 1]
    with pytest.raises(InputError):
        samples_needed(1, 0)


@pytest.mark.parametrize(
    ("arguments", "keys"),
    [
        ((1, []), {}),
        ((1, 2), {}),
        ((1, [np.nan]), {}),
        (([1, 2], [1, 2]), {}),
        (([1, 2], [[1], [1, 2]]), {}),
        ((1, [1, 2], [1, 2, 3]), {}),
        ((1, [1, 2]), {"confidence": 95}),
        ((1, [1, 2]), {"resamples": 10**9}),
    ],
)
def test_bad_utilities_are_refused(arguments, keys):
    with pytest.raises(InputError):
        c_k(*arguments, **keys)
