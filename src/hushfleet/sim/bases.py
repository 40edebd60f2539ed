"""The truth around a team of simulated bases: their bodies, the obstacles that appear, and the score."""

import math
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

import numpy as np

from hushfleet.bags.metrics import Metrics
from hushfleet.config.scenario import Scenario
from hushfleet.errors import InputError
from hushfleet.messages.records import Action, Item, Scene, Step
from hushfleet.perturbations.schedule import Schedule
from hushfleet.radio.air_time import air_shares
from hushfleet.radio.frames import BadFrameError, Kind, read_header
from hushfleet.radio.keys import KEY_BYTES
from hushfleet.robot import ros_messages
from hushfleet.robot.geometry import Pose, Scan
from hushfleet.robot.ray_casting import NEAR_M, RADIUS, Walls
from hushfleet.robot.world_adapter import PHYSICAL_KINDS, make_adapter
from hushfleet.sim.body import Body
from hushfleet.sim.simulation import step_record
from hushfleet.worlds.base import IDLE

TICK_S = 0.05  # between odometry messages
TICKS_PER_SCAN = 2  # and per map pose
EARLY_S = 0.3  # a step's obstacles appear this long before the earliest robot looks
SIMULATED_KEY = bytes(KEY_BYTES)
_BODY_STREAM = 7


class BaseMetrics(Metrics):
    def __init__(self) -> None:
        super().__init__()
        self.finished_s: float | None = None  # since when a mission that has an end has been complete
        self.least_gap_m = NEAR_M  # between a base and anything else


class SimulatedBases:
    def __init__(self, scenario: Scenario) -> None:
        self._adapter = adapter = make_adapter(scenario)
        self.base = base = adapter.base
        _check(scenario)
        self._schedule = Schedule(scenario, adapter.world)
        self.grid = adapter.walls()
        self._walls = Walls(self.grid)
        self.metrics = BaseMetrics()
        self.began: float | None = None  # when the simulator's step 0 did
        self.over = False
        self._scenario, self._steps = scenario, scenario.steps

        random = np.random.default_rng([scenario.seed, _BODY_STREAM])
        slow_one = random.integers(scenario.agents)
        self._vigours = [1 - base.faults.slow * (robot == slow_one) for robot in range(scenario.agents)]
        starts = adapter.scene().positions.reshape(-1, 2).tolist()
        self.bodies = [
            Body(base, Pose(x, y, random.uniform(-math.pi, math.pi)), vigour, random.spawn(1)[0])
            for (x, y), vigour in zip(starts, self._vigours, strict=True)
        ]
        self._obstacles = np.empty((0, 3))
        self._awaited: list[list[float]] = []  # obstacles that appear once no base is near
        self._touching: set[tuple[int, int]] = set()
        self._actions: defaultdict[int, dict[int, Action]] = defaultdict(dict)
        self._now: float | None = None
        self._contacts = 0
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

    def scan(self, robot: int) -> Scan:
        return self.bodies[robot].scan(self._walls, np.delete(self._discs(), robot, axis=0))

    def truth(self) -> ros_messages.PoseArray | None:
        """Where the bases are, stamped in seconds since step 0 began. None before that."""
        if self.began is None or self._now is None or self._now < self.began:
            return None
        return ros_messages.pose_array([body.pose for body in self.bodies], self._now - self.began)

    def advance(self, now: float) -> Step | None:
        """Move the bodies on. Returns the record of a step that has just ended."""
        seconds, self._now = now - (now if self._now is None else self._now), now
        # However late this call is, bodies move in small steps, and so cannot pass through each other.
        for _ in range(parts := math.ceil(seconds / (1.5 * TICK_S))):
            for body in self.bodies:
                body.advance(seconds / parts)
            self._measure_gaps()
        settled = self._adapter.track(self._discs()[: len(self.bodies), :RADIUS])
        self._drop_obstacles()
        if self.over or self.began is None or now < self.began + (self.metrics.steps + 1) * self.base.step_s:
            return None
        return self._close_step(settled)

    def _discs(self) -> np.ndarray:
        """The bases, and then the obstacles."""
        bases = [(*body.pose.point, self.base.radius) for body in self.bodies]
        return np.concatenate([bases, self._obstacles])

    def _measure_gaps(self) -> None:
        """A contact counts once, when it begins. A base is paired with itself for a wall."""
        discs, count = self._discs(), len(self.bodies)
        centres = discs[:, :RADIUS] @ (1, 1j)
        gaps = abs(centres[:count, None] - centres) - self.base.radius - discs[:, RADIUS]
        np.fill_diagonal(gaps, [self._walls.gap(body.pose, self.base.radius) for body in self.bodies])
        self.metrics.least_gap_m = min(self.metrics.least_gap_m, round(float(gaps.min()), 3))
        touching = {(one, other) for one, other in np.argwhere(gaps <= 0).tolist() if one <= other}
        self._contacts += len(touching - self._touching)
        self._touching = touching

    def _drop_obstacles(self) -> None:
        for x, y, radius in list(self._awaited):
            reach = radius + self.base.radius + self.base.max_speed * (self.base.timeout + EARLY_S)
            if all(math.dist((x, y), body.pose.point) > reach for body in self.bodies):
                self._awaited.remove([x, y, radius])
                self._obstacles = np.vstack([self._obstacles, (x, y, radius)])

    def _open_step(self) -> None:
        self._changes = self._schedule.fire_due(self.metrics.steps, 0)
        self._contacts = 0
        for body, vigour, broken in zip(self.bodies, self._vigours, self._adapter.world.broken, strict=True):
            body.vigour = 0.0 if broken else vigour
        scene = self._adapter.scene()
        items = np.column_stack([scene.item_positions.reshape(-1, 2), scene.item_sizes / 2])
        wanted, present = items[scene.item_kinds == Item.OBSTACLE].tolist(), self._obstacles.tolist()
        self._obstacles = np.array([disc for disc in wanted if disc in present]).reshape(-1, 3)
        self._awaited = [disc for disc in wanted if disc not in present]
        self._drop_obstacles()
        self._scene = self._true_scene(
            scene, np.array([item not in self._awaited for item in items.tolist()])
        )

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
        # The world's robots are where the bases are, so standing still there earns what the bases did.
        outcome = self._adapter.world.advance(
            np.array([[self._adapter.standing(action.action) for action in actions]])
        )
        # The observation's checksum stays 0, since only each robot knows what it observed.
        step = step_record(number, 0, self._scene, actions, outcome, self._changes)
        step.collisions = self._contacts
        self._count_frames(step)
        self.metrics.add(step)
        complete = outcome.terminated[0] and settled and self._on_goals()
        since = self.metrics.finished_s or round(self.metrics.steps * self.base.step_s, 3)
        self.metrics.finished_s = since if complete else None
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


def _check(scenario: Scenario) -> None:
    for number, change in enumerate(scenario.perturbations):
        if change.kind not in PHYSICAL_KINDS:
            raise InputError(
                f"perturbations.{number}: kind: `{change.kind}` cannot happen to bases; "
                f"choose from {', '.join(PHYSICAL_KINDS)}"
            )
    if scenario.channel.range is not None:
        raise InputError("channel.range: it is not simulated for bases; remove it, or set `channel.loss`")
