"""The truth around a team of simulated bases: their bodies, the obstacles that appear, and the score."""

import math
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from hushfleet.bags.metrics import Metrics
from hushfleet.config.scenario import Scenario
from hushfleet.errors import InputError
from hushfleet.fleet.orders.places import Places
from hushfleet.messages.records import Action, Item, Observation, Scene, Step
from hushfleet.perturbations.schedule import Schedule
from hushfleet.radio.air_time import air_shares
from hushfleet.radio.frames import BadFrameError, Kind, read_header
from hushfleet.radio.keys import KEY_BYTES
from hushfleet.robot import ros_messages
from hushfleet.robot.geometry import Point, Pose, Scan
from hushfleet.robot.grid_adapter import GridAdapter
from hushfleet.robot.world_adapter import PHYSICAL_KINDS, make_adapter
from hushfleet.sim.dispatcher import KEPT_KINDS, Dispatcher
from hushfleet.sim.physics.engine import NEAR_M, Disc
from hushfleet.sim.physics.fleet import PhysicalFleet
from hushfleet.sim.simulation import step_record
from hushfleet.sim.station import show_goals
from hushfleet.worlds.base import IDLE
from hushfleet.worlds.warehouse.floor import floor_of
from hushfleet.worlds.warehouse.scenario import WarehouseScenario, warehouse_keys

TICK_S = 0.05  # between odometry messages
TICKS_PER_POSE = 2  # in the map frame
EARLY_S = 0.3  # a step's obstacles appear this long before the earliest robot looks
SIMULATED_KEY = bytes(KEY_BYTES)
_BODY_STREAM = 7


class BaseMetrics(Metrics):
    def __init__(self, has_orders: bool) -> None:
        super().__init__(has_orders)
        self.finished_s: float | None = None  # since when a mission that has an end has been complete
        self.least_gap_m = NEAR_M  # between a base and anything else


class SimulatedBases:
    def __init__(self, scenario: Scenario) -> None:
        self._adapter = adapter = make_adapter(scenario)
        self.base = base = adapter.base
        _check(
            scenario, (*PHYSICAL_KINDS, *KEPT_KINDS) if isinstance(adapter, GridAdapter) else PHYSICAL_KINDS
        )
        self._schedule = Schedule(scenario, adapter.world)
        self.dispatcher = Dispatcher(scenario, adapter) if isinstance(adapter, GridAdapter) else None
        self.grid = adapter.walls()
        self.metrics = BaseMetrics(scenario.has_orders)
        self.add_stations_share: Callable[[Step], None] = lambda step: None
        self.began: float | None = None  # when the simulator's step 0 did
        self.over = False
        self._scenario, self._steps = scenario, scenario.steps

        random = np.random.default_rng([scenario.seed, _BODY_STREAM])
        slow_one = random.integers(scenario.agents)
        self._vigours = [1 - base.faults.slow * (robot == slow_one) for robot in range(scenario.agents)]
        points = adapter.scene().positions.reshape(-1, 2).tolist()
        starts = [Pose(x, y, random.uniform(-math.pi, math.pi)) for x, y in points]
        self.physics = PhysicalFleet(base, self.grid, starts, random, _chargers(scenario))
        self.bodies = self.physics.bodies
        self._obstacles: list[Disc] = []
        self._awaited: list[Disc] = []  # obstacles that appear once no base is near
        self._actions: defaultdict[int, dict[int, Action]] = defaultdict(dict)
        self._now: float | None = None
        self._contacts = 0  # in the steps so far
        self._control: list[tuple[int, int]] = []  # each frame's sender and size
        self._open_step()

    def start(self, start: float) -> None:
        """Robots have agreed on the time of step 0. It moves with the fastest of their clocks."""
        self.began = start - EARLY_S if self.began is None else min(self.began, start - EARLY_S)

    def count(self, frame: bytes) -> None:
        """A broadcast's frames are counted from its sender's action."""
        with suppress(BadFrameError):
            if (header := read_header(frame)).kind != Kind.BROADCAST:
                self._control.append((header.sender, len(frame)))

    def note(self, action: Action) -> None:
        if action.robot < len(self.bodies) and 0 <= action.step - self.metrics.steps <= 1:
            self._actions[action.step][action.robot] = action

    def dispatches(self) -> list[Observation]:
        """For each robot, what no sensor shows of the step that is open. Most worlds have none."""
        return self.dispatcher.dispatches(self.metrics.steps) if self.dispatcher else []

    def scan(self, robot: int) -> Scan:
        return self.bodies[robot].laser.scan()

    def truth(self) -> ros_messages.PoseArray | None:
        """Where the bases are, stamped in seconds since step 0 began. None before that."""
        if self.began is None or self._now is None or self._now < self.began:
            return None
        return ros_messages.pose_array([body.pose for body in self.bodies], self._now - self.began)

    def advance(self, now: float) -> Step | None:
        """Move the bodies on. Returns the record of a step that has just ended."""
        seconds, self._now = now - (now if self._now is None else self._now), now
        self.physics.advance(seconds)
        if not self.over:
            self.metrics.least_gap_m = round(self.physics.engine.least_gap_m, 3)
        settled = self._adapter.track(self._points())
        self._drop_obstacles()
        if self.over or self.began is None or now < self.began + (self.metrics.steps + 1) * self.base.step_s:
            return None
        return self._close_step(settled)

    def _points(self) -> np.ndarray:
        return np.array([body.pose.point for body in self.bodies])

    def _drop_obstacles(self) -> None:
        square = self.dispatcher is not None
        for disc in list(self._awaited):
            if self.physics.has_room_for(disc, square, self.base.timeout + EARLY_S):
                self._awaited.remove(disc)
                self._obstacles.append(disc)
        self.physics.engine.set_drums(self._obstacles, square)

    def _open_step(self) -> None:
        self._episode = self.dispatcher.episode if self.dispatcher else 0
        self._changes = self._schedule.fire_due(self.metrics.steps, self._episode)
        for body, vigour, broken in zip(self.bodies, self._vigours, self._adapter.world.broken, strict=True):
            body.vigour = 0.0 if broken else vigour
        if self._scenario.has_orders and not (keys := warehouse_keys(self._scenario)).charging:
            for body in self.bodies:  # with nowhere to charge, someone swaps a low battery
                body.charge = 1.0 if body.charge <= keys.battery_low else body.charge
        scene = self._adapter.scene()
        items = np.column_stack([scene.item_positions.reshape(-1, 2), scene.item_sizes / 2]).tolist()
        discs = [(x, y, radius) for x, y, radius in items]
        wanted = [disc for disc, kind in zip(discs, scene.item_kinds, strict=True) if kind == Item.OBSTACLE]
        self._obstacles = [disc for disc in wanted if disc in self._obstacles]
        self._awaited = [disc for disc in wanted if disc not in self._obstacles]
        self._drop_obstacles()
        self._scene = self._true_scene(scene, np.array([disc not in self._awaited for disc in discs]))

    def _true_scene(self, scene: Scene, shown: np.ndarray) -> Scene:
        poses, items = np.array([body.pose for body in self.bodies], np.float32), np.flatnonzero(shown)
        return replace(
            scene,
            positions=poses[:, :2].ravel(),
            headings=poses[:, 2].copy(),
            item_kinds=scene.item_kinds[items],
            item_positions=scene.item_positions.reshape(-1, 2)[items].ravel(),
            item_sizes=scene.item_sizes[items],
            robot_size=2 * self.base.radius,
        )

    def _close_step(self, settled: bool) -> Step:
        number, robots = self.metrics.steps, range(len(self.bodies))
        heard = self._actions.pop(number, {})
        actions = [heard.get(robot) or Action(number, robot, IDLE) for robot in robots]
        if self.dispatcher:
            outcome = self.dispatcher.advance(np.array([each.action for each in actions]), self._points())
        else:
            # The world's robots are where the bases are, so standing still there earns what the bases did.
            standing = self._adapter.standing([each.action for each in actions])
            outcome = self._adapter.world.advance(standing[np.newaxis])
        # The observation's checksum stays 0, since only each robot knows what it observed.
        step = step_record(number, self._episode, self._scene, actions, outcome, self._changes)
        step.collisions = len(self.physics.engine.contacts) - self._contacts
        self._contacts += step.collisions
        self._count_frames(step)
        if self._scenario.has_orders:
            self.add_stations_share(step)
            show_goals(self._scenario, step.scene, actions)
        self.metrics.add(step)
        complete = bool(outcome.terminated[0] and settled and self._on_goals())
        since = self.metrics.finished_s or round(self.metrics.steps * self.base.step_s, 3)
        self.metrics.finished_s = since if complete else None
        step.least_gap_m = np.array([self.metrics.least_gap_m], np.float32)
        step.finished_s = np.array([since][:complete], np.float32)
        self.over = self.metrics.steps == self._steps
        self._open_step()
        return step

    def _count_frames(self, step: Step) -> None:
        control, self._control = self._control, []
        step.control_frames, step.control_bytes = len(control), sum(size for _, size in control)
        step.air_shares = air_shares(self._scenario, step.sent_bytes)
        for sender, size in control:
            if sender < len(step.air_shares):
                step.air_shares[sender] += air_shares(self._scenario, np.array([size]))[0]

    def _on_goals(self) -> bool:
        scene = self._adapter.scene()
        return not len(scene.goals) or np.array_equal(scene.goals, scene.positions)


def _chargers(scenario: Scenario) -> list[Point]:
    if not isinstance(scenario, WarehouseScenario) or not scenario.charging:
        return []
    return [(x, y) for x, y in floor_of(scenario).roadmap.xy[Places(scenario).charging].tolist()]


def _check(scenario: Scenario, kinds: tuple[str, ...]) -> None:
    for number, change in enumerate(scenario.perturbations):
        if change.kind not in kinds:
            raise InputError(
                f"perturbations.{number}: kind: `{change.kind}` cannot happen to bases; "
                f"choose from {', '.join(kinds)}"
            )
    if scenario.channel.range is not None:
        raise InputError("channel.range: it is not simulated for bases; remove it, or set `channel.loss`")
