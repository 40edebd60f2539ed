"""A scenario's `base` section: the robots' bodies, and what is wrong with simulated ones."""

import math
from functools import cache
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, ValidationInfo, field_validator, model_validator

from hushfleet import shipped
from hushfleet.config.settings import Settings, Share, Word, suggestion
from hushfleet.files import read_yaml

Offset = Annotated[float, Field(ge=-2, le=2)]  # metres from the axle's middle
Radius = Annotated[float, Field(gt=0, le=2)]


class Faults(Settings):
    """What is wrong with simulated bases. Real robots ignore these keys."""

    wheel_slip: float = Field(0.05, ge=0, le=0.5)  # the mean share of a wheel's travel that is lost
    drift: float = Field(0.02, ge=0, le=0.2)  # the deviation of each wheel's true size, as a share
    stalls: float = Field(0.0, ge=0, le=10)  # how often a minute a base is held up for a few seconds
    slow: float = Field(0.0, ge=0, lt=1)  # the share of its speed that one robot, drawn by the seed, lacks
    pose_noise: float = Field(0.015, ge=0, le=0.5)  # metres, and radians
    pose_wander: float = Field(0.0, ge=0, le=0.5)  # metres on each axis, of an error that lasts
    pose_jumps: float = Field(0.0, ge=0, le=10)  # how often a minute the pose is far off for a moment
    scan_noise: float = Field(0.01, ge=0, le=0.5)  # metres
    ray_loss: Share = 0.0  # the share of rays that have no return
    scan_loss: Share = 0.0  # the share of scans that never arrive
    people: int = Field(0, ge=0, le=100)  # who walk among the bases
    clock_skew: float = Field(0.0, ge=0, le=1e6)  # seconds between the earliest clock and the latest
    clock_drift: float = Field(0.0, ge=0, le=1000)  # ppm between the slowest clock and the fastest


class Battery(Settings):
    """The battery of a simulated base. Real robots report their own."""

    start: Share = 1.0
    driving_s: float = Field(9000, ge=1)  # from full to empty, at top speed
    standing_s: float = Field(18000, ge=1)
    charging_s: float = Field(9000, ge=1)  # from empty to full


class Box(NamedTuple):
    """A rectangle in `base_link`."""

    back: float
    front: float
    right: float
    left: float

    @staticmethod
    @cache  # controllers ask at every tick
    def around(corners: tuple[tuple[float, float], ...]) -> Box:
        xs, ys = zip(*corners, strict=True)
        return Box(min(xs), max(xs), min(ys), max(ys))

    @property
    def radius(self) -> float:
        return math.hypot(max(-self.back, self.front), max(-self.right, self.left))


class Base(Settings):
    """A differential-drive base with an all-round laser. A `profile` gives other defaults."""

    profile: Annotated[str | None, Word] = None
    footprint: tuple[tuple[Offset, Offset], ...] | None = Field(
        None, min_length=3, max_length=64
    )  # as Nav2's
    radius: Radius = 0.11  # metres from the axle's middle to the farthest part
    # Circles [x, y, radius] that a teammate's laser meets. Without them, it meets the whole body.
    outline: list[tuple[Offset, Offset, Radius]] | None = Field(None, min_length=1, max_length=16)
    margin: float = Field(0.05, ge=0.01, le=1)  # what a lane must have clear on each side of the body
    max_speed: float = Field(0.22, gt=0, le=3)
    max_turn: float = Field(2.0, gt=0, le=10)
    acceleration: float = Field(1.0, gt=0, le=20)  # the base must be able to brake this hard
    turn_acceleration: float = Field(6.0, gt=0, le=100)
    step_s: float = Field(3.5, ge=0.5, le=600)
    timeout: float = Field(0.3, ge=0.1, le=5)  # seconds after which an input is stale
    laser: tuple[float, float, float] = (-0.032, 0.0, 0.0)  # x, y and yaw in `base_link`
    laser_model: Annotated[Literal["ideal", "lds-01", "lds-02", "rplidar-a1"], Word] = "ideal"  # if simulated
    enable_stamped_cmd_vel: bool = True
    arena: tuple[float, float, Annotated[float, Field(gt=0)]] = (0.0, 0.0, 2.0)  # spread: x, y, half-width
    battery: Battery = Field(default_factory=Battery)
    faults: Faults = Field(default_factory=Faults)

    @property
    def box(self) -> Box | None:
        """The rectangle around `footprint`, which stands for the body. None for a round base."""
        return Box.around(self.footprint) if self.footprint else None

    @property
    def half_width(self) -> float:
        """The room that the base needs to each side when it drives straight. It turns within `radius`."""
        return max(-box.right, box.left) if (box := self.box) else self.radius

    @model_validator(mode="before")
    @classmethod
    def _profile_gives_defaults(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        given = {str(key).lower() for key in values}
        name = next((value for key, value in values.items() if str(key).lower() == "profile"), None)
        defaults = _profile(name)
        if given & {"radius", "footprint"}:  # a body of the scenario's own
            defaults = {key: value for key, value in defaults.items() if key not in ("radius", "footprint")}
        return _over(values, defaults)

    @field_validator("footprint")
    @classmethod
    def _footprint_holds_the_axle(cls, corners: Any) -> Any:
        if corners:
            box = Box.around(corners)
            if not (box.back < 0 < box.front and box.right < 0 < box.left):
                raise ValueError("give corners [x, y] around the middle of the axle, which is [0, 0]")
        return corners

    @field_validator("radius")
    @classmethod
    def _radius_holds_the_footprint(cls, radius: float, info: ValidationInfo) -> float:
        if (corners := info.data.get("footprint")) and radius < (least := Box.around(corners).radius) - 1e-9:
            raise ValueError(f"the `footprint` reaches {least:.3f} m from the axle; leave `radius` out")
        return radius

    @model_validator(mode="after")
    def _footprint_gives_the_radius(self) -> Base:
        if self.box and "radius" not in self.model_fields_set:
            object.__setattr__(self, "radius", math.ceil(1000 * self.box.radius) / 1000)
        return self


def _profile(name: Any) -> dict[str, Any]:
    if name is None or (name := str(name).strip().lower()) == "none":
        return {}
    if name not in (profiles := shipped.catalogue("bases")):
        raise ValueError(f"profile: there is no `{name[:60]}`; {suggestion(name, list(profiles))}")
    return read_yaml(profiles[name])


def _over(values: dict[Any, Any], defaults: dict[str, Any]) -> dict[Any, Any]:
    """The values, whose keys have any letter case, and the defaults of the keys that they lack."""
    merged, lacking = {}, dict(defaults)
    for key, value in values.items():
        default = lacking.pop(str(key).lower(), None)
        merged[key] = (
            _over(value, default) if isinstance(value, dict) and isinstance(default, dict) else value
        )
    return merged | lacking
