"""All that is physical on one floor."""

import math
from collections.abc import Sequence

import numpy as np

from hushfleet.config.base import Base
from hushfleet.maps import Grid
from hushfleet.robot.geometry import Point, Pose
from hushfleet.sim.physics import people
from hushfleet.sim.physics.body import Body
from hushfleet.sim.physics.engine import Disc, Engine

LONGEST_TICK_S = 0.075  # however late a call is, firmware and lasers act this often
CHARGER_REACH_M = 0.25


class PhysicalFleet:
    def __init__(
        self,
        base: Base,
        walls: Grid | None,
        starts: Sequence[Pose],
        random: np.random.Generator,
        chargers: Sequence[Point] = (),
    ) -> None:
        wheel_sizes = 1 + base.faults.drift * random.standard_normal((len(starts), 2)).clip(-4, 4)
        self.engine = engine = Engine(base, walls, wheel_sizes, base.faults.people)
        for robot, start in enumerate(starts):
            engine.place(robot, start)
        self.bodies = [Body(engine, robot, base, own) for robot, own in enumerate(random.spawn(len(starts)))]
        self.people = [
            people.Person(engine, index, self.bodies, own)
            for index, own in enumerate(random.spawn(base.faults.people))
        ]
        self._base, self._chargers = base, chargers

    def advance(self, seconds: float) -> None:
        for _ in range(ticks := math.ceil(seconds / LONGEST_TICK_S - 1e-6)):
            for person in self.people:
                person.walk(seconds / ticks)
            for body in self.bodies:
                # On a floor without chargers, someone is taken to swap the batteries.
                body.drive(seconds / ticks, powered=body.charge > 0 or not self._chargers)
            self.engine.advance(seconds / ticks)
            for body in self.bodies:
                docked = any(math.dist(body.pose.point, at) < CHARGER_REACH_M for at in self._chargers)
                body.sense(seconds / ticks, docked)

    def has_room_for(self, disc: Disc, square: bool, reaction_s: float) -> bool:
        """Whether a drum or crate would be clear of people, and of where bases get to in this time."""
        x, y, radius = disc

        def gap(point: Point) -> float:
            dx, dy = abs(point[0] - x), abs(point[1] - y)
            return (
                math.hypot(max(dx - radius, 0), max(dy - radius, 0))
                if square
                else math.hypot(dx, dy) - radius
            )

        base = self._base
        # A crate fills its cell, so a base in the next one always stands nearer than it could drive.
        speeds = [abs(body.velocity.speed) if square else base.max_speed for body in self.bodies]
        return all(
            gap(body.pose.point) > base.radius + speed * reaction_s
            for body, speed in zip(self.bodies, speeds, strict=True)
        ) and all(gap((person.at.real, person.at.imag)) > people.RADIUS_M for person in self.people)
