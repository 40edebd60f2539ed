"""C_K-resilience (Abu et al.) from plain utilities, with confidence intervals."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hushfleet.errors import InputError
from hushfleet.resilience.intervals import CONFIDENCE, UNBOUNDED, Estimate, mean_estimate, ratio_estimate

_NEAR_ZERO = 1e-9  # of the largest utility


@dataclass(frozen=True)
class Resilience:
    """Read the ratios beside the utilities: a team that does next to nothing has little to lose."""

    original: Estimate  # mean utility in the original world
    perturbed: Estimate  # mean utility in the perturbed worlds
    expected: Estimate  # their ratio: Definition 2
    worst_case: Estimate  # each team's worst world, over the original: Definitions 1 and 8
    to_optimum: Estimate  # each team's worst ratio to the best possible in that world: Definition 7


def samples_needed(variance: float, error: float, confidence: float = CONFIDENCE) -> int:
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
    random: ArrayLike | None = None,
    confidence: float = CONFIDENCE,
) -> Resilience:
    """C_K from utilities that are never negative, such as deliveries in a fixed number of steps.

    For utilities with no natural zero, such as returns, give as `random` that of a random team in the
    original world: one number, or one for each team. Ratios are then of what a team gains over that.

    For one team, `original` is a number and `perturbed` has one for each perturbed world within K. For
    several, such as one for each training seed, they are [teams] and [teams, worlds]. `optimal` is the best
    possible utility in each perturbed world. The samples are the teams or, given one team, its worlds.
    """
    before, after = _utilities(original, "original"), _utilities(perturbed, "perturbed")
    if before.ndim > 1 or after.shape[:-1] != before.shape or not after.ndim:
        raise InputError(
            "give `original` as a number and `perturbed` as [worlds], or `original` as [teams] and "
            f"`perturbed` as [teams, worlds]; their shapes are {before.shape} and {after.shape}"
        )
    before, after = np.atleast_1d(before), np.atleast_2d(after)
    best = after if optimal is None else _utilities(optimal, "optimal")
    if best.shape not in (after.shape, after.shape[1:], ()):
        raise InputError(f"optimal: give one utility for each perturbed world, not the shape {best.shape}")
    best = np.broadcast_to(best, after.shape)
    _check_confidence(confidence)

    def over_teams(values: np.ndarray) -> Estimate:
        found = mean_estimate(values, confidence)
        return found if len(values) > 1 else found._replace(note="an interval needs several teams")

    def samples_of(utilities: np.ndarray) -> np.ndarray:
        return utilities.mean(axis=1) if len(utilities) > 1 else utilities[0]

    raw, signed = (over_teams(before), mean_estimate(samples_of(after), confidence)), random is not None
    if random is not None:
        if (zero := _utilities(random, "random")).shape not in ((), before.shape):
            raise InputError(f"random: give one utility, or one for each team, not the shape {zero.shape}")
        before, after, best = before - zero, after - zero[..., None], best - zero[..., None]
    samples = samples_of(after)
    floor = _NEAR_ZERO * max(np.abs(before).max(), np.abs(after).max())
    expected = ratio_estimate(samples, np.broadcast_to(before, samples.shape), confidence)
    if not signed and min(before.min(), after.min()) < 0:
        expected = worst = Estimate(None, note="a ratio of negative utilities has no meaning")
    elif before.mean() <= floor or (expected.note == UNBOUNDED and before.min() <= floor):
        zero_is = "a random team's" if signed else "zero"
        expected = worst = Estimate(None, note=f"the original utility cannot be told from {zero_is}")
    elif len(after) > 1:
        worst = ratio_estimate(after.min(axis=1), before, confidence)
    else:
        worst = over_teams(after.min(axis=1) / before)
    if optimal is None:
        to_optimum = Estimate(None, note="no optimum was given")
    elif (not signed and after.min() < 0) or best.min() <= floor:
        to_optimum = Estimate(None, note="a utility is negative, or an optimum is zero")
    else:
        to_optimum = over_teams((after / best).min(axis=1))
    ratios = expected, worst, to_optimum
    return Resilience(*raw, *(ratios if signed else map(_never_negative, ratios)))


def _never_negative(ratio: Estimate) -> Estimate:
    return ratio if ratio.low is None else ratio._replace(low=max(0.0, ratio.low))


def _utilities(values: ArrayLike, name: str) -> np.ndarray:
    try:
        array = np.asarray(values, np.float64)
    except TypeError, ValueError:
        raise InputError(f"{name}: give numbers, in rows of the same length") from None
    if not array.size or not np.isfinite(array).all():
        raise InputError(f"{name}: give at least one utility, and only finite ones")
    return array


def _check_confidence(confidence: float) -> None:
    if not 0 < confidence < 1:
        raise InputError(f"confidence: give a probability between 0 and 1, such as 0.95, not {confidence}")
