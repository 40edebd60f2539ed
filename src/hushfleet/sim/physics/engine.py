"""Stepping the MuJoCo model, and asking it for poses, rays and contacts."""

import math
from typing import NamedTuple

import mujoco
import numpy as np

from hushfleet.config.base import Base
from hushfleet.maps import Grid
from hushfleet.robot.geometry import Point, Pose, wrapped
from hushfleet.sim.physics.model import (
    JOINTS,
    LEFT,
    SEEN,
    TIME_STEP_S,
    YAW,
    X,
    Y,
    add_circle,
    add_square,
    floor_model,
)

NEAR_M = 0.5  # gaps are measured up to this
PARTED_M = 0.01  # a contact lasts until the gap is wider
WALL = "wall"
_FLOOR = 0  # its geom
_EXACT = 6  # decimals of a pose, so that a base which stands has one pose
_SEEN_GROUPS = (np.arange(mujoco.mjNGROUP) == SEEN).astype(np.uint8)

Disc = tuple[float, float, float]  # x, y and radius


class Contact(NamedTuple):
    robot: int
    other: str  # `wall`, or `base`, `person` or `drum` and which one


class Engine:
    def __init__(self, base: Base, grid: Grid | None, wheel_sizes: np.ndarray, people: int = 0) -> None:
        self._spec = floor_model(base, grid, wheel_sizes, people)
        self._count = len(wheel_sizes)
        self._model = self._spec.compile()
        self._data = mujoco.MjData(self._model)
        self._drums: dict[Disc, mujoco.MjsBody] = {}
        self._touching: set[Contact] = set()
        self.contacts: list[Contact] = []  # each as it began
        self.least_gap_m = NEAR_M  # between a base and anything else
        self._bind()

    def pose(self, robot: int) -> Pose:
        joints = self._joints[robot].tolist()
        return Pose(round(joints[X], _EXACT), round(joints[Y], _EXACT), round(wrapped(joints[YAW]), _EXACT))

    def place(self, robot: int, pose: Pose) -> None:
        self._joints[robot, [X, Y, YAW]] = pose
        self._moved = True

    def place_person(self, person: int, pose: Pose) -> None:
        self._data.mocap_pos[person] = pose.x, pose.y, 0
        self._data.mocap_quat[person] = math.cos(pose.yaw / 2), 0, 0, math.sin(pose.yaw / 2)
        self._moved = True

    def wheel_angles(self, robot: int) -> list[float]:
        return self._joints[robot, LEFT:].tolist()

    def spin_wheels(self, robot: int, left: float, right: float) -> None:
        """Set their servos, in radians a second."""
        self._servos[robot] = left, right

    def set_drums(self, discs: list[Disc], square: bool = False) -> None:
        """With `square`, each is the crate around its disc."""
        if set(discs) == self._drums.keys():
            return
        for disc in [disc for disc in self._drums if disc not in discs]:
            self._spec.delete(self._drums.pop(disc))
        for disc in discs:
            if disc not in self._drums:
                self._drums[disc] = self._spec.worldbody.add_body(name=f"drum {disc}")
                (add_square if square else add_circle)(self._drums[disc], *disc)
        self._model, self._data = self._spec.recompile(self._model, self._data)
        self._bind()

    def advance(self, seconds: float) -> None:
        steps = math.ceil(seconds / TIME_STEP_S - 1e-6)
        for _ in range(steps):
            self._model.opt.timestep = seconds / steps
            self._refresh()
            # In this order, shapes and contacts are those of the new positions.
            mujoco.mj_step2(self._model, self._data)
            mujoco.mj_step1(self._model, self._data)
            self._note_contacts()

    def scan(self, robot: int, origin: Point, angles: np.ndarray, reach: float) -> np.ndarray:
        """How far the rays of a base's laser go, at angles in the map. Infinite beyond `reach`."""
        return self._cast(origin, angles, reach, _SEEN_GROUPS, self._bases[robot])[0]

    def look(self, person: int, origin: Point, angles: np.ndarray, reach: float) -> tuple[np.ndarray, ...]:
        """As `scan` for a person, who sees whole bodies. Also gives which rays meet a base."""
        ranges, geoms = self._cast(origin, angles, reach, None, self._model.body(f"person {person}").id)
        return ranges, self._is_hull[geoms]

    def _cast(
        self, origin: Point, angles: np.ndarray, reach: float, groups: np.ndarray | None, own: int
    ) -> tuple[np.ndarray, np.ndarray]:
        self._refresh()
        rays = len(angles)
        ways, geoms, ranges = np.zeros((rays, 3)), np.empty(rays, np.int32), np.empty(rays)
        ways[:, 0], ways[:, 1] = np.cos(angles), np.sin(angles)
        start = np.array([*origin, 0.0])
        mujoco.mj_multiRay(
            self._model, self._data, start, ways.ravel(), groups, True, own, geoms, ranges, None, rays, reach
        )
        ranges[(ranges < 0) | (ranges > reach)] = np.inf
        return ranges, geoms

    def _bind(self) -> None:
        model, names = self._model, [f"base {robot}" for robot in range(self._count)]
        self._joints = self._data.qpos.reshape(self._count, JOINTS)
        self._servos = self._data.ctrl.reshape(self._count, 2)
        self._bases = [model.body(name).id for name in names]
        self._hulls = [model.geom(name).id for name in names]
        self._is_hull = np.isin(np.arange(model.ngeom), self._hulls)
        self._watch_gaps()
        self._moved = True

    def _refresh(self) -> None:
        if self._moved:
            mujoco.mj_step1(self._model, self._data)
            self._moved = False

    def _watch_gaps(self) -> None:
        """MuJoCo lists the pairs that are nearer than this. A wider gap than the least so far is no news."""
        gap = max(self.least_gap_m, PARTED_M)
        self._model.geom_gap[self._hulls] = self._model.body_margin[self._bases] = gap

    def _note_contacts(self) -> None:
        found = self._data.contact
        near = (found.geom1 != _FLOOR) & (found.dist < max(self.least_gap_m, PARTED_M))
        touching = set()
        if near.any():
            gaps = found.dist[near]
            self.least_gap_m = min(self.least_gap_m, float(gaps.min()))
            self._watch_gaps()
            for geoms, gap in zip(found.geom[near].tolist(), gaps.tolist(), strict=True):
                if gap < PARTED_M and ((contact := self._contact(geoms)) in self._touching or gap <= 0):
                    touching.add(contact)
        self.contacts += sorted(touching - self._touching)
        self._touching = touching

    def _contact(self, geoms: list[int]) -> Contact:
        hull, other = sorted(geoms, key=lambda geom: (not self._is_hull[geom], geom))
        return Contact(self._hulls.index(hull), self._model.body(self._model.geom_bodyid[other]).name or WALL)
