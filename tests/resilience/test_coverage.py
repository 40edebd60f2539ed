"""How often the 95% intervals hold a truth that is known. docs/studies.md quotes these figures."""

import numpy as np
import pytest

from hushfleet.resilience import c_k
from hushfleet.resilience.intervals import crossing_estimate, mean_band, mean_estimate

TRIALS = 2000  # a coverage has a standard error of 0.005
NOISES = {  # of mean 0 and deviation 1
    "normal": lambda rng, size: rng.normal(size=size),
    "skewed": lambda rng, size: rng.gamma(4, 0.5, size) - 2,  # a skewness of 1
}
LEAST = {"normal": 0.935, "skewed": 0.915}

pytestmark = [pytest.mark.parametrize("shape", NOISES), pytest.mark.parametrize("seeds", [2, 3, 5, 10])]


@pytest.fixture
def noise(shape, seeds):
    rng = np.random.default_rng(seeds)
    return lambda *more: NOISES[shape](rng, (TRIALS, seeds, *more))


def coverage(name, estimates, truth):
    share = np.mean(
        [
            (each.low is None or each.low <= truth) and (each.high is None or truth <= each.high)
            for each in estimates
        ]
    )
    print(f"{name}: {share:.1%}")
    return share


def test_means_and_paired_differences(shape, seeds, noise):
    first = 50 + 10 * noise()
    second = first + 3 + 2 * noise()
    assert LEAST[shape] <= coverage("mean", map(mean_estimate, first), 50) <= 0.965
    assert LEAST[shape] <= coverage("difference", map(mean_estimate, second - first), 3) <= 0.965


def test_the_band_of_a_curve_at_each_step(shape, seeds, noise):
    truth = np.arange(5.0)
    low, high = mean_band((truth + noise(5)).swapaxes(0, 1))
    assert LEAST[shape] <= ((low <= truth) & (truth <= high)).mean() <= 0.965


def test_c_k(shape, seeds, noise):
    original, luck = 100 + 10 * noise(), 8 * noise()
    # The second world is always the worse, so the truths are 0.7, 0.6 and 0.75.
    perturbed = original[..., None] * [0.8, 0.6] + luck[..., None]
    found = [c_k(*each, optimal=80) for each in zip(original, perturbed, strict=True)]
    for name, truth in (("expected", 0.7), ("worst_case", 0.6), ("to_optimum", 0.75)):
        # An unbounded interval always covers, and two seeds often give one.
        assert LEAST[shape] <= coverage(name, [getattr(each, name) for each in found], truth) <= 0.98
    assert seeds < 3 or np.mean([each.expected.high is not None for each in found]) > 0.99


@pytest.mark.parametrize(
    "truth", [np.linspace(0.34, 1.1, 20), np.r_[np.full(15, 0.899), np.ones(5)]], ids=["rise", "plateau"]
)
def test_recovery(shape, seeds, noise, truth):
    steps = np.arange(20)
    found = [crossing_estimate(curves, steps, 0.9) for curves in truth + 0.05 * noise(20)[:500]]
    assert coverage("recovery", found, (truth >= 0.9).argmax()) >= LEAST[shape]
    assert seeds < 10 or np.median([(each.high or np.inf) - each.low for each in found]) <= 15
