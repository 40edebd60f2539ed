"""A run's frames as one compressed block of typed arrays, which `assets/frames.js` reads."""

import base64
import math
import zlib
from collections.abc import Sequence, Sized
from typing import Any

import numpy as np

from hushfleet.bags.recording import Recording
from hushfleet.messages.records import unpack_alone
from hushfleet.report.message_summaries import broadcasts_of, summaries_of
from hushfleet.report.symbols import ROUTE_STEPS
from hushfleet.report.viewport import Viewport

MOST_PACKED_BYTES = 6_000_000  # a third more as text
MOST_RAW_BYTES = 48_000_000
MOST_POSES = 500_000
MOST_SUMMARIES = 40_000  # a larger flood of broadcasts is shown by size alone
NOWHERE = 2**16 - 1
NO_HEADING = 255

Arrays = dict[str, np.ndarray]


def replay_of(run: Recording, viewport: Viewport) -> dict[str, Any]:
    """A long run keeps only every `stride`th step, and its last, so that the page stays small."""
    spoken, words, subjects = _speech(run)
    stride = _first_stride(run)
    while True:
        rows = np.unique([*range(0, len(run.steps), stride), len(run.steps) - 1])
        arrays = _robots(run, viewport, rows) | _items(run, viewport, rows) | _plans(run, viewport, rows)
        arrays |= _walls(run, viewport, rows) | _totals(run, rows) | _tracks(run, viewport, stride)
        arrays |= _lone_beliefs(run, viewport, rows) | _points(run, viewport, "subject", subjects)
        arrays["penalties"] = np.add.reduceat(run.penalties, rows, dtype=np.float32)
        arrays["speech"] = np.maximum.reduceat(spoken, rows)
        index, packed = _pack(arrays)
        if len(packed) <= MOST_PACKED_BYTES or len(rows) <= 2:
            break
        stride = math.ceil(1.1 * stride * len(packed) / MOST_PACKED_BYTES)
    return {"stride": stride, "words": words, "index": index, "packed": base64.b64encode(packed).decode()}


def _first_stride(run: Recording) -> int:
    robots = len(run.robots)
    items = sum(len(step.scene.item_kinds) for step in run.steps)
    frames = 17 * robots * len(run.steps) + 9 * items
    in_use = np.sort(run.in_force, axis=1)
    plans_shown = len(in_use) + np.count_nonzero(np.diff(in_use, axis=1))
    plan_size = 4 * robots * (ROUTE_STEPS + 1)
    stride = 1
    while frames / stride + plan_size * min(len(run.plans), plans_shown / stride) > MOST_RAW_BYTES:
        stride += 1
    return stride


def _pack(arrays: Arrays) -> tuple[dict[str, list], bytes]:
    index, block = {}, bytearray()
    for name, array in arrays.items():
        block += bytes(-len(block) % array.itemsize)
        index[name] = [array.dtype.name, len(block), array.size]
        block += array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes()
    return index, zlib.compress(block, 4)


def _quantised(viewport: Viewport, points: np.ndarray) -> np.ndarray:
    shares = np.clip(viewport.shares(points), 0, 1)
    return np.nan_to_num(np.rint(shares * (NOWHERE - 1)), nan=NOWHERE).astype(np.uint16)


def _ends(parts: Sequence[Sized]) -> np.ndarray:
    """Where each part begins once they are joined, and where the last ends."""
    return np.cumsum([0, *map(len, parts)]).astype(np.uint32)


def _robots(run: Recording, viewport: Viewport, rows: np.ndarray) -> Arrays:
    return {
        "steps": run.numbers[rows].astype(np.uint32),
        "episodes": run.column(lambda step: step.episode)[rows].astype(np.uint32),
        "positions": _quantised(viewport, run.positions[rows]),
        "goals": _quantised(viewport, run.per_robot(lambda step: step.scene.goals, 2)[rows]),
        "headings": _headings(viewport, run.per_robot(lambda step: step.scene.headings)[rows]),
    }


def _headings(viewport: Viewport, yaws: np.ndarray) -> np.ndarray:
    turns = (yaws - viewport.origin[2]) / (2 * math.pi)
    return np.nan_to_num(np.rint(turns * 240) % 240, nan=NO_HEADING).astype(np.uint8)


def _tracks(run: Recording, viewport: Viewport, stride: int) -> Arrays:
    seconds, poses = run.tracks or (np.empty(0), np.empty((0, 0, 3)))
    kept = slice(None, None, stride * max(1, math.ceil(poses[..., 0].size / MOST_POSES)))
    return {
        "trackSteps": (seconds[kept] * 1e9 / run.step_ns).astype(np.float32),
        "trackPoints": _quantised(viewport, poses[kept, :, :2]),
        "trackHeadings": _headings(viewport, poses[kept, :, 2]),
    }


def _points(run: Recording, viewport: Viewport, name: str, vertices: Sequence[Sequence[int]]) -> Arrays:
    """Several lists of vertices."""
    places = run.places if run.places is not None else np.empty((0, 2))
    known = [[vertex for vertex in each if vertex < len(places)] for each in vertices]
    joined = np.array([vertex for each in known for vertex in each], np.intp)
    return {f"{name}Ends": _ends(known), f"{name}Points": _quantised(viewport, places[joined])}


def _lone_beliefs(run: Recording, viewport: Viewport, rows: np.ndarray) -> Arrays:
    """For each frame and robot, an index into the sets of vertices that lone robots take as closed, or -1."""
    held, beliefs = np.full((len(rows), len(run.robots)), -1, np.int32), dict[tuple[int, ...], int]()
    for frame, row in enumerate(rows.tolist()):
        for robot, closed in unpack_alone(run.steps[row]).items():
            held[frame, robot : robot + 1] = beliefs.setdefault(tuple(closed), len(beliefs))
    return {"alone": held} | _points(run, viewport, "alone", list(beliefs))


def _items(run: Recording, viewport: Viewport, rows: np.ndarray) -> Arrays:
    scenes = [run.steps[row].scene for row in rows]
    kinds = [scene.item_kinds for scene in scenes]
    sizes = [
        scene.item_sizes if len(scene.item_sizes) else np.full(len(scene.item_kinds), scene.robot_size)
        for scene in scenes
    ]
    return {
        "itemEnds": _ends(kinds),
        "itemKinds": np.concatenate(kinds),
        "itemPoints": _quantised(viewport, np.concatenate([s.item_positions for s in scenes]).reshape(-1, 2)),
        "itemSizes": np.concatenate(sizes, dtype=np.float32),
    }


def _plans(run: Recording, viewport: Viewport, rows: np.ndarray) -> Arrays:
    """Only the plans that some frame shows, and of each only the times that it shows."""
    held, steps = run.in_force[rows], np.repeat(run.numbers[rows], len(run.robots))
    first, last = np.full(len(run.plans) + 1, np.iinfo(np.int64).max), np.full(len(run.plans) + 1, -1)
    np.minimum.at(first, held.ravel(), steps)
    np.maximum.at(last, held.ravel(), steps)
    shown = np.flatnonzero(last[:-1] >= 0)
    renumbered = np.full(len(run.plans) + 1, -1, np.int32)
    renumbered[shown] = np.arange(len(shown))
    plans = list(run.plans.values())
    starts, routes, closed = [], [], []
    for index in shown.tolist():
        plan = plans[index]
        skipped = min(max(first[index] - plan.start, 0), len(plan.positions) - 1)
        starts.append(plan.start + skipped)
        routes.append(plan.positions[skipped : max(last[index] - plan.start, 0) + ROUTE_STEPS + 1])
        closed.append(plan.closed.tolist())
    return {
        "plans": renumbered[held],
        "planStarts": np.array(starts, np.uint32),
        "planEnds": _ends(routes),
        "planPoints": _quantised(viewport, np.concatenate(routes or [np.empty((0, 2))])),
    } | _points(run, viewport, "closed", closed)


def _walls(run: Recording, viewport: Viewport, rows: np.ndarray) -> Arrays:
    maps = [(since, grid) for since, grid in run.maps if grid.free.shape == run.maps[0][1].free.shape]
    in_force = np.searchsorted([since for since, _ in maps], run.numbers[rows], "right") - 1
    shown = [maps[index] for index in np.unique(in_force.clip(0))] if maps else []
    return {
        "wallSteps": np.clip([since for since, _ in shown], 0, run.numbers[-1]).astype(np.uint32),
        "wallShape": np.array(shown[0][1].free.shape if shown else (0, 0), np.uint32),
        "walls": np.array([np.packbits(~grid.free) for _, grid in shown], np.uint8),
        "lanes": _quantised(viewport, run.lanes.ends if run.lanes else np.empty((0, 2))),
    }


def _totals(run: Recording, rows: np.ndarray) -> Arrays:
    per_step = {
        "utility": run.utility,
        "messages": run.radio_use[0],
        "bytes": run.radio_use[1],
        "collisions": run.column(lambda step: step.collisions),
    }
    return {name: np.cumsum(values, dtype=np.float64)[rows] for name, values in per_step.items()}


def _speech(run: Recording) -> tuple[np.ndarray, list[str], list[tuple[int, ...]]]:
    """For each step and robot, an index into the phrases and the vertices that they name; 0 is silence."""
    said, broadcasts = (
        (summaries_of(run), broadcasts_of(run)) if len(run.radio) <= MOST_SUMMARIES else ({}, {})
    )
    phrases: dict[tuple[str, tuple[int, ...]], int] = {("", ()): 0}
    spoken = np.zeros(run.sent_bytes.shape, np.uint32)
    for row, robot in np.argwhere(run.sent_bytes).tolist():
        key = run.steps[row].step, robot
        words = f"{said.get(key) or 'broadcast'} ({run.sent_bytes[row, robot]:,} B)"
        cells = tuple(broadcasts[key].report.cells.tolist()) if key in broadcasts else ()
        spoken[row, robot] = phrases.setdefault((words, cells), len(phrases))
    return spoken, [words for words, _ in phrases], [cells for _, cells in phrases]
