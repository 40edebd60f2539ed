import numpy as np
import pytest
from scipy.stats import ttest_1samp

from hushfleet.errors import InputError
from hushfleet.resilience import c_k, samples_needed


def test_one_team_by_hand():
    found = c_k(10, [8, 6, 4], optimal=[16, 8, 5])
    assert (found.original.value, found.perturbed.value) == (10, 6)
    assert (found.expected.value, found.worst_case.value, found.to_optimum.value) == (0.6, 0.4, 0.5)
    assert found.expected[1:3] == pytest.approx(ttest_1samp([0.8, 0.6, 0.4], 0).confidence_interval())
    assert found.worst_case.low is None and str(found.worst_case) == "0.400"


def test_several_teams_by_hand():
    found = c_k([10, 30], [[8, 4], [12, 16]], optimal=[16, 16])
    assert (found.expected.value, found.worst_case.value, found.to_optimum.value) == (0.5, 0.4, 0.5)
    assert str(found.expected) == "0.500 (unbounded interval)"  # 10 and 30 could have a mean of zero


def test_each_end_of_a_ratios_interval_is_where_scipys_t_test_begins_to_reject_it():
    rng = np.random.default_rng(0)
    original = rng.normal(100, 20, 6)
    perturbed = original[:, None] * rng.uniform(0.3, 0.9, (6, 5))
    found = c_k(original, perturbed, confidence=0.9)
    for ratio, kept in ((found.expected, perturbed.mean(1)), (found.worst_case, perturbed.min(1))):
        assert ratio.low < ratio.value < ratio.high
        for end in (ratio.low, ratio.high):
            assert ttest_1samp(kept - end * original, 0).pvalue == pytest.approx(0.1)


def test_a_share_of_utility_is_never_below_zero():
    assert c_k([100, 101, 99], [[0], [1], [30]]).expected.low == 0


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
    ],
)
def test_bad_utilities_are_refused(arguments, keys):
    with pytest.raises(InputError):
        c_k(*arguments, **keys)
