"""A run as its bags hold it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hushfleet.bags.metrics import Metrics, radio_use
from hushfleet.bags.tracks import Tracks
from hushfleet.maps import Grid, Roadmap
from hushfleet.messages.records import Step

# Only the simulator knows these.
_TRUE_FIGURES = {"episodes", "utility", "collisions", "perturbations", "trace_sha256"}
BASE_FIGURES = ("finished_s", "least_gap_m")
_STEP_COST = -1  # in the worlds that have penalties; whatever is worse is one


class RecordedBlueprint(NamedTuple):
    """What a report needs of a `Belief`."""

    start: int
    positions: np.ndarray  # metres [time, robots, 2]
    closed: np.ndarray  # the vertices taken to be closed

    def at(self, step: int) -> np.ndarray:
        return self.positions[min(max(step - self.start, 0), len(self.positions) - 1)]


class Lanes(NamedTuple):
    places: np.ndarray  # metres [vertices, 2]
    ends: np.ndarray  # metres [lanes, 2, 2]


@dataclass
class Recording:
    """Arrays have one row for each step that was recorded; `numbers` says which steps those are."""

    scenario: dict[str, Any]  # plain values, since the files that it names may be gone; empty if unrecorded
    scenario_text: str
    robots: list[str]
    step_ns: int
    steps: list[Step]
    has_truth: bool  # False if the steps were pieced together from the robots' own actions
    maps: list[tuple[int, Grid]]  # each with the step from which it holds
    lanes: Lanes | None
    plans: dict[int, RecordedBlueprint]  # by the blueprint's short id
    radio: list[bytes]  # undecoded, since most uses need only the sizes in the steps
    notes: list[str]  # what is missing or damaged
    tracks: Tracks | None = None

    @property
    def has_orders(self) -> bool:
        return self.scenario.get("orders") is not None

    @property
    def name(self) -> str:
        return str(self.scenario.get("name") or self.scenario.get("world") or "unnamed run")

    def figures(self) -> dict[str, Any]:
        """What the run itself printed, by the same sums."""
        metrics = Metrics(self.has_orders)
        for step in self.steps:
            metrics.add(step)
        figures = metrics.figures()
        if self.scenario.get("base"):  # null where no simulator recorded them
            last = self.steps[-1]
            for name in BASE_FIGURES:
                figures[name] = next((round(each, 3) for each in getattr(last, name).tolist()), None)
        unknown = {} if self.has_truth else dict.fromkeys(figures.keys() & _TRUE_FIGURES)
        return figures | unknown | {"complete": not self.notes, "notes": self.notes}

    def column(self, of_step: Callable[[Step], Any]) -> np.ndarray:
        return np.array([of_step(step) for step in self.steps])

    def per_robot(self, of_step: Callable[[Step], np.ndarray], *shape: int) -> np.ndarray:
        """[steps, robots, *shape], with NaN where a step's array is empty."""
        values = np.full((len(self.steps), len(self.robots), *shape), np.nan, np.float32)
        for row, step in zip(values.reshape(len(values), -1), self.steps, strict=True):
            if len(flat := of_step(step)):
                row[:] = flat
        return values

    @cached_property
    def numbers(self) -> np.ndarray:
        return self.column(lambda step: step.step)

    @cached_property
    def utility(self) -> np.ndarray:
        return self.column(lambda step: step.utility)

    @cached_property
    def positions(self) -> np.ndarray:
        return self.per_robot(lambda step: step.scene.positions, 2)

    @cached_property
    def confusion(self) -> np.ndarray:
        """Values that a diverged learner made infinite count as none, or they would hide all others."""
        return np.nan_to_num(self.column(lambda step: step.confusion), posinf=0.0, neginf=0.0)

    @cached_property
    def penalties(self) -> np.ndarray:
        """[steps, robots]: what was lost by bumps, wrong pickups and fines. Other worlds have none."""
        rewards = self.column(lambda step: step.rewards)
        has_them = self.scenario.get("world") in ("taxi", "apples", "cleanup", "harvest")
        return np.where(has_them & (rewards < _STEP_COST), -rewards, 0)

    @cached_property
    def sent_bytes(self) -> np.ndarray:
        return self.column(lambda step: step.sent_bytes).astype(np.int64)

    @cached_property
    def radio_use(self) -> np.ndarray:
        """[2, steps]: frames and bytes, with the station's and those that arm and stop."""
        return self.column(radio_use).astype(np.int64).T

    @cached_property
    def blueprints(self) -> np.ndarray:
        return self.column(lambda step: step.blueprints)

    @cached_property
    def in_force(self) -> np.ndarray:
        """Each robot's plan as an index into `plans`, or -1.

        A robot takes up a blueprint a step before it starts. Until then, the last says where its team is.
        """
        ids, inverse = np.unique(self.blueprints, return_inverse=True)
        index_of = {short_id: index for index, short_id in enumerate(self.plans)}
        held = np.array([index_of.get(each, -1) for each in ids.tolist()])[inverse.ravel()]
        held = held.reshape(self.blueprints.shape)
        early = np.array([*(plan.start for plan in self.plans.values()), 0])[held] > self.numbers[:, None]
        early[0] = False
        early[1:] &= (np.diff(self.column(lambda step: step.episode)) == 0)[:, None]
        return np.where(early, np.roll(held, 1, axis=0), held)

    @cached_property
    def places(self) -> np.ndarray | None:
        """Metres [vertices, 2], which turn the vertices in beliefs into points; None if unrecorded."""
        if self.lanes:
            return self.lanes.places
        if not self.maps or self.scenario.get("world") != "warehouse" or self.scenario.get("base"):
            return None
        return Roadmap.from_grid(self.maps[0][1]).xy

    def place_name(self, vertex: int) -> str:
        """A cell as scenarios write it, or else a point in metres."""
        if self.places is None or vertex >= len(self.places):
            return f"vertex {vertex}"
        if self.lanes:
            return "({:.2f} m, {:.2f} m)".format(*self.places[vertex])
        return "({}, {})".format(*self.maps[0][1].to_cells(self.places[vertex]))

    def grid_at(self, step: int) -> Grid | None:
        earlier = [grid for since, grid in self.maps if since <= step]
        return earlier[-1] if earlier else self.maps[0][1] if self.maps else None
