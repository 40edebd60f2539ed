"""A run's figures, step by step."""

import math
from typing import Any

import numpy as np

from hushfleet.bags.recording import Recording
from hushfleet.report.viewport import Viewport, obstacles

PAYING_STEPS = 50  # in a window, so that its mean utility is not mostly chance
MOST_POINTS = 250
BIN_UNIT = 10  # radios tend to speak in rounds, which odd bins would turn into beats
MOST_CELLS_ACROSS = 200


def agreement(blueprints: np.ndarray) -> np.ndarray:
    """For each step, the share of blueprint holders that hold the commonest; NaN if there are none."""
    highest = blueprints.max(axis=1, keepdims=True)
    shares = np.where(highest[:, 0] > 0, 1.0, np.nan)
    for row in np.flatnonzero(((blueprints != highest) & (blueprints != 0)).any(axis=1)):
        counts = np.unique(blueprints[row][blueprints[row] != 0], return_counts=True)[1]
        shares[row] = counts.max() / counts.sum()
    return shares


def utility_window(utility: np.ndarray) -> int:
    """Steps over which utility is averaged: a multiple of 25, but at most a fifth of the run."""
    wanted = PAYING_STEPS * len(utility) / max(1, int(np.count_nonzero(utility)))
    return max(1, min(25 * math.ceil(wanted / 25), len(utility) // 5))


def running_mean(values: np.ndarray, window: int) -> np.ndarray:
    """The mean of each `window` values in a row, by the first of them."""
    sums = np.concatenate([[0.0], np.cumsum(values)])
    return (sums[window:] - sums[:-window]) / window


def jamming(run: Recording) -> list[list[int]]:
    return list(run.scenario.get("channel", {}).get("jamming", []))


def place_changes(run: Recording) -> dict[int, dict[int, bool]]:
    """By row, the vertices that closed (true) or opened just before that step."""
    changes = {}
    for row, step in enumerate(run.steps):
        if step.perturbations and run.places is not None:
            before, after = obstacles(run.steps[row - 1].scene) if row else set(), obstacles(step.scene)
            if flips := {_nearest(run.places, point): point in after for point in before ^ after}:
                changes[row] = flips
    return changes


def _nearest(places: np.ndarray, point: tuple[float, float]) -> int:
    return int(((places - point) ** 2).sum(axis=1).argmin())


def timelines(run: Recording) -> dict[str, Any]:
    """Each series in at most `MOST_POINTS` bins. None stands for no value."""
    width = len(run.steps) / MOST_POINTS
    firsts = np.arange(0, len(run.steps), 1 if width <= 1 else BIN_UNIT * math.ceil(width / BIN_UNIT))
    sizes = np.diff([*firsts, len(run.steps)])
    window = utility_window(run.utility)
    trailing = np.concatenate([np.full(window - 1, np.nan), running_mean(run.utility, window)])
    binned = {
        "utility": trailing[firsts + sizes // 2],
        "confusion": np.add.reduceat(run.confusion.sum(axis=1, dtype=np.float64), firsts) / sizes,
        "penalties": np.add.reduceat(run.penalties.sum(axis=1, dtype=np.float64), firsts) / sizes,
        "bytes": np.add.reduceat(run.radio_use[1], firsts) / sizes,
        "agreement": 100 * np.fmin.reduceat(agreement(run.blueprints), firsts),
    }
    return {
        "steps": run.numbers[firsts].tolist(),
        "lasts": run.numbers[firsts + sizes - 1].tolist(),
        "episodes": run.numbers[1:][np.diff(run.column(lambda step: step.episode)) != 0].tolist(),
        "window": window,
        "perturbations": [step.step for step in run.steps if step.perturbations],
        "jamming": jamming(run),
        "series": {
            name: [float(f"{value:.4g}") if math.isfinite(value) else None for value in values.tolist()]
            for name, values in binned.items()
        },
    }


def surprise_map(run: Recording, viewport: Viewport) -> np.ndarray:
    """Confusion, summed by where each robot stood, in [rows, columns] that tile the viewport."""
    size, grid = run.steps[0].scene.robot_size, run.grid_at(0)
    # On a grid whose cells fit a robot, they are the map's cells too.
    cell = grid.resolution if grid and grid.resolution >= size else size
    cell = max(cell, max(viewport.width, viewport.height) / MOST_CELLS_ACROSS)
    shape = [max(1, round(side / cell)) for side in (viewport.height, viewport.width)]
    across, down = viewport.shares(run.positions.reshape(-1, 2)).T
    return np.histogram2d(down, across, shape, [[0, 1], [0, 1]], weights=run.confusion.ravel())[0]
