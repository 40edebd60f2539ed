"""Confidence intervals from a few independent samples, such as seeds."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

CONFIDENCE = 0.95
NOT_REACHED = "not reached"
ONE_SAMPLE = "an interval needs several seeds"
UNBOUNDED = "unbounded interval"


class Estimate(NamedTuple):
    """A value and its interval. Each is None where it is undefined or has no bound, and `note` says why."""

    value: float | None
    low: float | None = None
    high: float | None = None
    note: str = ""

    def __str__(self) -> str:
        if self.value is None:
            return f"undefined ({self.note})"
        if self.low is None:
            return f"{self.value:.3f}" + (f" ({self.note})" if self.note == UNBOUNDED else "")
        high = "∞)" if self.high is None else f"{self.high:.3f}]"
        return f"{self.value:.3f} [{self.low:.3f}, {high}"


def _t_factor(count: int, confidence: float) -> float:
    """An interval's half-width, in standard deviations of the samples."""
    return float(stdtrit(count - 1, (1 + confidence) / 2)) / math.sqrt(count)


def mean_band(samples: np.ndarray, confidence: float = CONFIDENCE) -> tuple[np.ndarray, np.ndarray]:
    """The ends of Student's t interval for each mean of [samples, ...]. One sample gives NaN."""
    mean = samples.mean(axis=0)
    margin = (
        _t_factor(len(samples), confidence) * samples.std(axis=0, ddof=1) if len(samples) > 1 else math.nan
    )
    return mean - margin, mean + margin


def mean_estimate(samples: np.ndarray, confidence: float = CONFIDENCE) -> Estimate:
    """Student's t. For a paired difference, give the differences."""
    if len(samples) == 1:
        return Estimate(float(samples[0]), note=ONE_SAMPLE)
    low, high = mean_band(samples, confidence)
    return Estimate(float(samples.mean()), float(low), float(high))


def ratio_estimate(above: np.ndarray, below: np.ndarray, confidence: float = CONFIDENCE) -> Estimate:
    """The ratio of the means of paired samples, with Fieller's interval.

    That holds each r for which the t interval of `above - r * below` holds zero. It is unbounded when the
    interval of `below` holds zero.
    """
    if not (scale := float(below.mean())):
        return Estimate(None, note="the divisor is zero")
    ratio = float(above.mean()) / scale
    if len(above) == 1:
        return Estimate(ratio, note=ONE_SAMPLE)
    # Solved for the offset from the ratio, which loses no digits when the samples are nearly proportional.
    spread = np.cov((above - ratio * below) / scale, below / scale) * _t_factor(len(above), confidence) ** 2
    (residual, shared), (_, divisor) = spread.tolist()
    if divisor >= 1:
        return Estimate(ratio, note=UNBOUNDED)
    root = math.sqrt(shared**2 + (1 - divisor) * residual)
    return Estimate(ratio, ratio - (shared + root) / (1 - divisor), ratio - (shared - root) / (1 - divisor))


def crossing_estimate(
    curves: np.ndarray, steps: np.ndarray, level: float, confidence: float = CONFIDENCE
) -> Estimate:
    """The first of the steps at which the mean of `curves` [samples, steps] reaches a level.

    The interval runs from where the mean's band first reaches the level to where all of the band stays at
    or above it. Either end is wrong only if the band is wrong at one given step, so looking at many steps
    costs no coverage.
    """

    def first(reached: np.ndarray) -> float | None:
        return float(steps[reached.argmax()]) if reached.any() else None

    value, (lower, upper) = first(curves.mean(axis=0) >= level), mean_band(curves, confidence)
    low, high = first(upper >= level), first(np.logical_and.accumulate(lower[::-1] >= level)[::-1])
    if value is None:
        return Estimate(None, low, note=NOT_REACHED)
    if len(curves) == 1:
        return Estimate(value, note=ONE_SAMPLE)
    return Estimate(value, low, high, "no upper bound" if high is None else "")
