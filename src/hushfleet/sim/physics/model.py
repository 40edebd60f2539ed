"""The MuJoCo model of a floor, its bases and its people.

A base cannot tip, so it needs no caster: it slides along x, y and z, turns about z, and rests on two driven
wheels whose friction moves it. Bodies are spheres and thin boxes in the plane z = 0, where the lasers scan.
Only the wheels touch the floor.
"""

from collections import defaultdict
from collections.abc import Sequence

import mujoco
import numpy as np

from hushfleet.config.base import Base
from hushfleet.maps import Grid
from hushfleet.sim.physics.walls import wall_rectangles

TIME_STEP_S = 0.025  # the longest at which wheels still follow their commands
JOINTS = 6  # of a base
X, Y, Z, YAW, LEFT, RIGHT = range(JOINTS)
SEEN, UNSEEN = 0, 1  # geom groups: whether a laser meets it
WHEEL_RADIUS_M = 0.035
LEG_RADIUS_M, LEG_OFFSET_M = 0.06, 0.1  # a person is two legs, this far to each side
TILE_M = 4.0  # walls are grouped by place, so that a ray can skip whole groups

# MuJoCo collides two geoms if the `contype` of one shares a bit with the `conaffinity` of the other.
_HULL, _WHEEL = 1, 2
_MASS_KG = 2.0  # bases are alike and all else is fixed, so their true mass changes nothing
_SERVO_GAIN = 0.4  # N m s; wheels then lag their commands by about 30 ms
_BOX, _HALF_HEIGHT_M = mujoco.mjtGeom.mjGEOM_BOX, 0.05


def half_track(base: Base) -> float:
    """From the axle's middle to a wheel."""
    return (0.9 if base.box else 0.7) * base.half_width


def floor_model(base: Base, grid: Grid | None, wheel_sizes: np.ndarray, people: int) -> mujoco.MjSpec:
    """`wheel_sizes` [bases, 2] are shares of the size that odometry assumes."""
    spec = mujoco.MjSpec()
    spec.option.timestep, spec.option.integrator = TIME_STEP_S, mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    geom = spec.default.geom
    geom.contype = geom.conaffinity = 0
    geom.condim, geom.solref = 1, (2 * TIME_STEP_S, 1)
    geom.solimp[:2] = 0.99  # hard, since a wheel that sinks in rolls short
    spec.worldbody.add_geom(
        type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1), group=UNSEEN, conaffinity=_WHEEL
    )
    for robot, sizes in enumerate(wheel_sizes):
        _add_base(spec, f"base {robot}", base, sizes)
    for person in range(people):
        body = spec.worldbody.add_body(name=f"person {person}", mocap=True, pos=(0, 0, -10))  # until placed
        for side in (1, -1):
            add_circle(body, 0, side * LEG_OFFSET_M, LEG_RADIUS_M)
    if grid:
        _add_walls(spec, grid)
    return spec


def add_circle(body: mujoco.MjsBody, x: float, y: float, radius: float, solid: bool = True) -> mujoco.MjsGeom:
    return body.add_geom(pos=(x, y, 0), size=(radius, 0, 0), conaffinity=_HULL * solid)


def add_square(body: mujoco.MjsBody, x: float, y: float, half_side: float) -> mujoco.MjsGeom:
    return body.add_geom(
        type=_BOX, pos=(x, y, 0), size=(half_side, half_side, _HALF_HEIGHT_M), conaffinity=_HULL
    )


def _add_base(spec: mujoco.MjSpec, name: str, base: Base, wheel_sizes: Sequence[float]) -> None:
    inertia = _MASS_KG * base.radius**2 / 2
    body = spec.worldbody.add_body(name=name, mass=_MASS_KG, inertia=[inertia] * 3, explicitinertial=True)
    body.ipos = 0, 0, 0
    for axis in np.eye(3):
        body.add_joint(type=mujoco.mjtJoint.mjJNT_SLIDE, axis=axis)
    body.add_joint(axis=(0, 0, 1))

    if box := base.box:
        centre = (box.front + box.back) / 2, (box.left + box.right) / 2, 0
        hull = body.add_geom(
            type=_BOX, pos=centre, size=(box.front - centre[0], box.left - centre[1], _HALF_HEIGHT_M)
        )
    else:
        hull = add_circle(body, 0, 0, base.radius)
    hull.name, hull.contype, hull.conaffinity = name, _HULL, _HULL
    hull.group = UNSEEN if base.outline else SEEN
    for x, y, radius in base.outline or ():
        add_circle(body, x, y, radius, solid=False)

    for side, size in zip((1, -1), wheel_sizes, strict=True):
        radius = size * WHEEL_RADIUS_M
        wheel = body.add_body(pos=(0, side * half_track(base), radius))
        joint = wheel.add_joint(name=f"{name} wheel {side}", axis=(0, 1, 0), armature=0.01)
        wheel.add_geom(size=(radius, 0, 0), mass=0.03, group=UNSEEN, contype=_WHEEL, condim=3)
        spec.add_actuator(target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT).set_to_velocity(_SERVO_GAIN)


def _add_walls(spec: mujoco.MjSpec, grid: Grid) -> None:
    tiles: dict[object, mujoco.MjsBody] = defaultdict(spec.worldbody.add_body)
    turned = np.cos(grid.origin[2] / 2), 0, 0, np.sin(grid.origin[2] / 2)
    for x, y, *half in wall_rectangles(grid).tolist():
        tile = tiles[(x // TILE_M, y // TILE_M) if max(half) < TILE_M / 2 else None]
        tile.add_geom(type=_BOX, pos=(x, y, 0), quat=turned, size=(*half, _HALF_HEIGHT_M), conaffinity=_HULL)
