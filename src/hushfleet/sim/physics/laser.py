"""Lasers that sweep, and write their scans, as the real ones and their drivers do."""

import math
from typing import NamedTuple

import numpy as np

from hushfleet.config.base import Base
from hushfleet.robot.geometry import Pose, Scan, wrapped
from hushfleet.sim.physics.engine import Engine


class LaserModel(NamedTuple):
    period_s: float
    rays: int
    range_min: float
    range_max: float
    no_return: float  # what the driver writes
    too_close: float
    sweeps: bool = True  # or else it sees all round at once
    angle_min: float = 0.0
    trims: bool = False  # the scan, to its first and last return
    stamps_start: bool = False  # of the sweep, and not its end


# From hls_lfcd_lds_driver, ld08_driver and rplidar_ros. Each of these lasers turns clockwise and its driver
# reverses the rays, so the last is the oldest, although `time_increment` is positive.
LASER_MODELS = {
    "ideal": LaserModel(0.1, 360, 0.02, 3.5, math.inf, -math.inf, sweeps=False),
    "lds-01": LaserModel(0.2, 360, 0.12, 3.5, 0.0, 0.0),
    "lds-02": LaserModel(0.2, 360, 0.16, 8.0, math.nan, math.nan, trims=True),
    "rplidar-a1": LaserModel(
        1 / 7, 720, 0.15, 12.0, math.inf, math.inf, angle_min=-math.pi, stamps_start=True
    ),
}


class Laser:
    def __init__(self, engine: Engine, robot: int, base: Base, random: np.random.Generator) -> None:
        self.model = model = LASER_MODELS[base.laser_model]
        self._engine, self._robot, self._faults, self._random = engine, robot, base.faults, random
        self._mount = Pose(*base.laser)
        self._angles = model.angle_min + np.arange(model.rays) * math.tau / model.rays
        self._shadow = _own_shadow(base, self._angles)
        self._turned = -random.random() if model.sweeps else 0.0  # of this sweep; lasers start one by one
        self._sweep = np.full(model.rays, np.inf)
        self._last_sweep: np.ndarray | None = None
        self._age: float | None = None

    def advance(self, seconds: float, before: Pose, after: Pose) -> None:
        """The base has moved in this time, and the beam with it."""
        model = self.model
        began, self._turned = self._turned, self._turned + seconds / model.period_s
        if self._age is not None:
            self._age += seconds
        while True:
            if model.sweeps:
                self._cast_between(began, self._turned, before, after)
            if self._turned < 1 - 1e-9:
                return
            began, self._turned = began - 1, self._turned - 1
            if self._random.random() < self._faults.scan_loss:
                continue
            self._age = (self._turned + model.stamps_start) * model.period_s if model.sweeps else 0.0
            self._last_sweep = self._sweep.copy() if model.sweeps else None

    def take_age(self) -> float | None:
        """Once for each new scan: how many seconds ago its stamp is."""
        age, self._age = self._age, None
        return age

    def scan(self) -> Scan:
        """The last whole sweep. Where there is none, what the laser would see if it stood here."""
        model, ranges = self.model, self._last_sweep
        if ranges is None:
            laser = self._engine.pose(self._robot).then(self._mount)
            ranges = self._engine.scan(self._robot, laser.point, laser.yaw + self._angles, model.range_max)
        ranges = ranges + self._random.normal(0, self._faults.scan_noise, model.rays)
        lost = self._shadow | (ranges > model.range_max)
        if self._faults.ray_loss:
            lost |= self._random.random(model.rays) < self._faults.ray_loss
        ranges[ranges < model.range_min] = model.too_close
        ranges[lost] = model.no_return
        first, increment = 0, math.tau / model.rays
        if model.trims:
            returns = np.flatnonzero(np.isfinite(ranges))
            first, last = returns[[0, -1]].tolist() if len(returns) else (0, -1)
            ranges = ranges[first : last + 1]
        return Scan(
            ranges.astype(np.float32),
            model.angle_min + first * increment,
            increment,
            model.range_min,
            model.range_max,
            model.sweeps * model.period_s / model.rays,
        )

    def _cast_between(self, began: float, turned: float, before: Pose, after: Pose) -> None:
        """Each ray has the heading of its own moment. They share the place of the middle one."""
        rays = self.model.rays
        first, end = (min(max(math.ceil(share * rays - 1e-6), 0), rays) for share in (began, turned))
        if first < end:
            order = np.arange(first, end)
            moments, indices = (order / rays - began) / (turned - began), rays - 1 - order
            laser = before.towards(after, moments.item(len(order) // 2)).then(self._mount)
            yaws = before.yaw + self._mount.yaw + moments * wrapped(after.yaw - before.yaw)
            self._sweep[indices] = self._engine.scan(
                self._robot, laser.point, yaws + self._angles[indices], self.model.range_max
            )


def _own_shadow(base: Base, angles: np.ndarray) -> np.ndarray:
    """The rays that meet a post of the laser's own base."""
    shadow, in_laser = np.zeros(len(angles), np.bool_), Pose(*base.laser).inverse()
    for x, y, radius in base.outline or ():
        post = complex(*in_laser.then(Pose(x, y, 0.0)).point)
        if abs(post) > radius:
            shadow |= np.cos(angles - np.angle(post)) > math.cos(math.asin(radius / abs(post)))
    return shadow
