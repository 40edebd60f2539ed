"""C_K-resilience (Abu et al.) from plain utilities, with bootstrap intervals."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hushfleet.errors import InputError

MAX_DRAWS = 10**8  # resamples times utilities
_BLOCK = 10**6  # draws held in memory at once
_NEAR_ZERO = 1e-9  # of the largest utility

Utilities = np.ndarray  # [..., teams, worlds]


class Estimate(NamedTuple):
    """A value and its interval. Each is None where it is undefined, and `note` says why."""

    value: float | None
    low: float | None = None
    high: float | None = None
    note: str = ""

    def __str__(self) -> str:
        if self.value is None:
            return f"undefined ({self.note})"
        return f"{self.value:.3f}" + (f" [{self.low:.3f}, {self.high:.3f}]" if self.low is not None else "")


@dataclass(frozen=True)
class Resilience:
    """Read the ratios beside the utilities: a team that does next to nothing has little to lose."""

    original: Estimate  # mean utility in the original world
    perturbed: Estimate  # mean utility in the perturbed worlds
    expected: Estimate  # their ratio: Definition 2
    worst_case: Estimate  # each team's worst world, over the original: Definitions 1 and 8
    to_optimum: Estimate  # each team's worst ratio to the best possible in that world: Definition 7


def samples_needed(variance: float, error: float, confidence: float = 0.95) -> int:
    """Perturbed worlds that put their mean utility within `error` of the truth, by Chebyshev's inequality."""
    if not (0 <= variance < math.inf and 0 < error < math.inf):
        raise InputError(f"give a variance of 0 or more and an error above 0, not {variance} and {error}")
    _check_confidence(confidence)
    return max(1, math.ceil(round(variance / error / error / (1 - confidence), 9)))


def c_k(
    original: ArrayLike,
    perturbed: ArrayLike,
    optimal: ArrayLike | None = None,
    *,
    confidence: float = 0.95,
    resamples: int = 10_000,
    seed: int = 0,
) -> Resilience:
    """C_K from utilities that are never negative, such as deliveries in a fixed number of steps.

    For one team, `original` is a number and `perturbed` has one for each perturbed world within K. For
    several, such as one for each training seed, they are [teams] and [teams, worlds]. `optimal` is the best
    possible utility in each perturbed world. Intervals resample whole teams or, given one team, its worlds.
    """
    before, after = _utilities(original, "original"), _utilities(perturbed, "perturbed")
    if before.ndim > 1 or after.shape[:-1] != before.shape or not after.ndim:
        raise InputError(
            "give `original` as a number and `perturbed` as [worlds], or `original` as [teams] and "
            f"`perturbed` as [teams, worlds]; their shapes are {before.shape} and {after.shape}"
        )
    after = np.atleast_2d(after)
    before = np.broadcast_to(before.reshape(-1, 1), after.shape)
    best = after if optimal is None else _utilities(optimal, "optimal")
    if best.shape not in (after.shape, after.shape[1:], ()):
        raise InputError(f"optimal: give one utility for each perturbed world, not the shape {best.shape}")
    best = np.broadcast_to(best, after.shape)
    _check_confidence(confidence)
    if not 100 <= resamples <= MAX_DRAWS // after.size:
        raise InputError(
            f"resamples: give 100 or more, and at most {MAX_DRAWS:,} over the number of utilities"
        )

    bootstrap = _Bootstrap(np.stack([before, after, best]), confidence, resamples, seed)
    floor = _NEAR_ZERO * max(np.abs(before).max(), np.abs(after).max())
    baseline = bootstrap.estimate(lambda before, after, best: _mean(before))
    if min(before.min(), after.min()) < 0:
        expected = worst = Estimate(None, note="a ratio of negative utilities has no meaning")
    elif before.mean() <= floor or (baseline.low is not None and baseline.low <= floor):
        expected = worst = Estimate(None, note="the original utility cannot be told from zero")
    else:
        expected = bootstrap.estimate(lambda before, after, best: _mean(after) / _mean(before))
        worst = bootstrap.estimate(lambda before, after, best: _mean_worst(after) / _mean(before))
    if optimal is None:
        to_optimum = Estimate(None, note="no optimum was given")
    elif after.min() < 0 or best.min() <= floor:
        to_optimum = Estimate(None, note="a utility is negative, or an optimum is zero")
    else:
        to_optimum = bootstrap.estimate(lambda before, after, best: _mean_worst(after / best))
    if len(after) == 1:  # resampled worlds hold no lower minimum, so an interval would flatter it
        worst, to_optimum = (
            Estimate(found.value, note=found.note or "an interval needs several teams")
            for found in (worst, to_optimum)
        )
        baseline = Estimate(baseline.value, note="an interval needs several teams")
    return Resilience(
        baseline, bootstrap.estimate(lambda before, after, best: _mean(after)), expected, worst, to_optimum
    )


def _mean(utilities: Utilities) -> np.ndarray:
    return utilities.mean(axis=(-2, -1))


def _mean_worst(utilities: Utilities) -> np.ndarray:
    return utilities.min(axis=-1).mean(axis=-1)


@dataclass(frozen=True)
class _Bootstrap:
    """Percentile intervals. A team's original and perturbed utilities are always drawn together."""

    table: np.ndarray  # [(original, perturbed, optimal), teams, worlds]
    confidence: float
    resamples: int
    seed: int

    def estimate(self, statistic: Callable[[Utilities, Utilities, Utilities], np.ndarray]) -> Estimate:
        value = float(statistic(*self.table))
        if self.table[0].size == 1:
            return Estimate(value, note="an interval needs more than one sample")
        tail = (1 - self.confidence) / 2
        with np.errstate(divide="ignore", invalid="ignore"):
            values = self._resampled(statistic)
        # A rare resample holds only teams with no original utility. It has no ratio.
        low, high = np.quantile(values[np.isfinite(values)], [tail, 1 - tail]).tolist()
        return Estimate(value, low, high)

    def _resampled(self, statistic: Callable[[Utilities, Utilities, Utilities], np.ndarray]) -> np.ndarray:
        rng, (teams, worlds) = np.random.default_rng(self.seed), self.table.shape[1:]
        block, values = max(1, _BLOCK // (teams * worlds)), []
        for done in range(0, self.resamples, block):
            count = min(block, self.resamples - done)
            if teams > 1:
                values.append(statistic(*self.table[:, rng.integers(teams, size=(count, teams))]))
            else:
                values.append(statistic(*self.table[:, 0, rng.integers(worlds, size=(count, 1, worlds))]))
        return np.concatenate(values)


def _utilities(values: ArrayLike, name: str) -> np.ndarray:
    try:
        array = np.asarray(values, np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{name}: give numbers, in rows of the same length") from None
    if not array.size or not np.isfinite(array).all():
        raise InputError(f"{name}: give at least one utility, and only finite ones")
    return array


def _check_confidence(confidence: float) -> None:
    if not 0 < confidence < 1:
        raise InputError(f"confidence: give a probability between 0 and 1, such as 0.95, not {confidence}")
