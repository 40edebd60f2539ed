"""One simulated base: its firmware, its encoders and its battery, with a real one's faults."""

import math

import numpy as np

from hushfleet.config.base import Base
from hushfleet.robot.geometry import ORIGIN, STOP, Pose, Velocity, all_finite
from hushfleet.robot.limits import limited
from hushfleet.sim.physics.engine import Engine
from hushfleet.sim.physics.laser import Laser
from hushfleet.sim.physics.model import WHEEL_RADIUS_M, half_track
from hushfleet.sim.physics.pose_error import PoseError

STALL_S = 2.0, 4.0
DOCKED_SPEED = 0.01  # m/s; a base charges only while it stands
_ENCODER_DECIMALS = 4  # of a velocity


class Body:
    """Like a real base it keeps its last command for ever. Call `drive` before the engine, `sense` after."""

    def __init__(self, engine: Engine, robot: int, base: Base, random: np.random.Generator) -> None:
        self._engine, self._robot, self._base = engine, robot, base
        self._random, for_laser, for_pose = random.spawn(3)
        self.laser = Laser(engine, robot, base, for_laser)
        self._pose_error = PoseError(base.faults, for_pose)
        self._half_track = half_track(base)
        self._pose = engine.pose(robot)
        self.odometry = ORIGIN
        self.command = self.velocity = self._ramp = STOP  # `velocity` is by the encoders
        self.vigour = 1.0  # the share of the commanded speed that the wheels reach
        self.charge, self.charging = base.battery.start, False
        self._angles, self._slipped = engine.wheel_angles(robot), [0.0, 0.0]
        self._time = self._stall_ends = 0.0

    @property
    def pose(self) -> Pose:
        """The truth."""
        return self._pose

    @pose.setter
    def pose(self, pose: Pose) -> None:
        self._engine.place(self._robot, pose)
        self._pose = self._engine.pose(self._robot)

    def noisy_pose(self) -> Pose:
        return self._pose_error.added_to(self._pose, self._time)

    def obey(self, command: Velocity) -> None:
        if all_finite(command):
            self.command = command

    def drive(self, seconds: float, powered: bool) -> None:
        faults, (stall, *slips) = self._base.faults, self._random.random(3).tolist()
        if self._time >= self._stall_ends and stall < faults.stalls * seconds / 60:
            self._stall_ends = self._time + self._random.uniform(*STALL_S)
        vigour = self.vigour if powered and self._time >= self._stall_ends else 0.0
        wanted = Velocity(vigour * self.command.speed, vigour * self.command.turn)
        self._ramp = speed, turn = limited(wanted, self._ramp, seconds, self._base)
        rims = speed - turn * self._half_track, speed + turn * self._half_track
        # What slips is counted by the encoders, and never reaches the floor.
        lost = [2 * faults.wheel_slip * slip * rim for slip, rim in zip(slips, rims, strict=True)]
        self._slipped = [seconds * each for each in lost]
        left, right = ((rim - each) / WHEEL_RADIUS_M for rim, each in zip(rims, lost, strict=True))
        self._engine.spin_wheels(self._robot, left, right)

    def sense(self, seconds: float, on_charger: bool = False) -> None:
        self._time += seconds
        before, self._pose = self._pose, self._engine.pose(self._robot)
        self.laser.advance(seconds, before, self._pose)
        self._read_encoders(seconds)
        battery, speed = self._base.battery, abs(self.velocity.speed)
        effort = min(speed / self._base.max_speed + abs(self.velocity.turn) / self._base.max_turn, 1.0)
        drain = effort / battery.driving_s + (1 - effort) / battery.standing_s
        self.charging = on_charger and speed < DOCKED_SPEED
        rate = 1 / battery.charging_s if self.charging else -drain
        self.charge = min(max(self.charge + rate * seconds, 0.0), 1.0)

    def _read_encoders(self, seconds: float) -> None:
        before, self._angles = self._angles, self._engine.wheel_angles(self._robot)
        left, right = (
            (self._angles[wheel] - before[wheel]) * WHEEL_RADIUS_M + self._slipped[wheel] for wheel in (0, 1)
        )
        length, turn = (left + right) / 2, (right - left) / (2 * self._half_track)
        self.velocity = Velocity(*(round(each / seconds, _ENCODER_DECIMALS) for each in (length, turn)))
        if self.velocity != STOP:
            chord = Pose(length * math.cos(turn / 2), length * math.sin(turn / 2), turn)
            self.odometry = self.odometry.then(chord)
