"""The typed scenario. Each world adds its own keys in a subclass."""

import math
import sys
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, field_validator

from hushfleet.config.base import Base
from hushfleet.config.perturbation import Perturbation
from hushfleet.config.registry import LEARNERS, PROTOCOLS
from hushfleet.config.settings import Settings, Share, Word, suggestion

FORMAT_VERSION = 1
MAX_AGENTS = 2000
MAX_DELAY = 1000
ENDLESS = 2**31 - 1  # steps: 68 years, at one a second


def _one_of(names: dict[str, str]) -> AfterValidator:
    """A registered name, or an import path. That is not imported here, so reading a bag runs no code."""

    def known(name: str) -> str:
        if ":" not in name and (name := name.strip().lower()) not in names:
            raise ValueError(f"there is no `{name[:60]}`; {suggestion(name, list(names))}")
        return name

    return AfterValidator(known)


class Channel(Settings):
    """The radio between robots."""

    bandwidth: int = Field(4, ge=1, le=1024)  # items in one broadcast; the `full` control is exempt
    window: int = Field(10, ge=1, le=1024)  # steps between broadcasts of transitions
    link: Annotated[Literal["lora-sf7", "lora-sf9", "sik"], Word] | None = (
        None  # without, no limit on the air
    )
    loss: Share = 0.0  # drawn for each receiver
    delay: int = Field(0, ge=0, le=MAX_DELAY)  # at 0, a broadcast is heard before the next step's action
    range: float | None = Field(None, gt=0)  # metres
    jamming: list[tuple[int, int]] = Field(default_factory=list)  # [first step, step after the last]

    @field_validator("jamming")
    @classmethod
    def _periods_run_forward(cls, periods: list[tuple[int, int]]) -> list[tuple[int, int]]:
        if any(not 0 <= start < end for start, end in periods):
            raise ValueError("each period is [start, end] in steps, with 0 <= start < end")
        return periods


class Learning(Settings):
    """How `hushfleet train` learns, and whether robots go on learning during a run."""

    algorithm: Annotated[str, _one_of(LEARNERS)] = "dqn"
    start: str | None = None  # a policy to go on from, at a constant rate and exploration
    steps: int = Field(1_000_000, ge=1)  # summed over the worlds
    worlds: int = Field(64, ge=1, le=16_384)
    hidden: list[Annotated[int, Field(ge=1, le=4096)]] = Field([128, 128], min_length=1, max_length=8)
    gamma: float = Field(0.95, ge=0, lt=1)
    td_lambda: Share = 0.6
    rate: float = Field(1e-3, gt=0, le=1)
    batch: int = Field(256, ge=1, le=65_536)
    replay: int = Field(100_000, ge=1, le=10_000_000)
    reuse: float = Field(4.0, gt=0, le=1000)  # how often QMIX learns from each step, on average
    reward_scale: float = Field(1.0, gt=0)
    target_rate: float = Field(0.02, gt=0, le=1)
    exploration: Share = 0.05  # the share of random actions, once it has fallen from 1
    confusion: Annotated[Literal["absolute", "relative"], Word] = "absolute"
    prioritised: bool = False  # DQN: replay by error
    repair: bool = False  # DQN: own surprises correct the memory, as under the `surprise` protocol
    recurrent: bool = False  # QMIX: a GRU as wide as the first hidden layer
    lstm: int = Field(128, ge=1, le=1024)  # A3C: the width of its memory
    shared_weights: bool = False  # A3C: whether all agents learn one network
    team_share: Share = 0.0  # A3C: how much of an agent's reward is the team's mean
    entropy: float = Field(0.01, ge=0)  # A3C
    workers: int = Field(1, ge=1, le=256)  # A3C: above 1, training is asynchronous and does not repeat
    bit_cost: float = Field(0.001, ge=0)  # of each bit of a symbol, in the message reward
    must_speak: bool = False  # a control: silence is no symbol
    device: str = Field("cpu", pattern=r"^(cpu|cuda(:\d+)?)$")
    online: bool = False
    online_rate: float = Field(3e-4, gt=0, le=1)
    online_batch: int = Field(64, ge=1, le=65_536)
    online_every: int = Field(1, ge=1)  # steps between updates
    online_updates: int = Field(1, ge=1, le=1000)  # made each time; a base's long step has room for several
    online_exploration: Share = 0.05


class Scenario(Settings):
    """Everything that a run depends on. All of it is common knowledge but `perturbations`."""

    version: int = Field(FORMAT_VERSION, ge=1)
    name: str = Field("", max_length=200)
    world: str
    agents: int = Field(3, ge=1, le=MAX_AGENTS)
    steps: int = Field(1000, ge=1, le=ENDLESS)
    seed: int = Field(0, ge=0, le=2**63 - 1)
    map: str | None = None  # a shipped name, a path, or the text grid itself
    policy: str = "random"
    protocol: Annotated[str, _one_of(PROTOCOLS)] = "none"
    sensing: Literal["none", "full"] | float = "full"
    priors: bool = False
    rate: float = Field(0.0, ge=0, le=1000)  # steps a second over ROS; 0 is lockstep
    processes: int = Field(0, ge=0, le=20)  # that the robots' nodes share; 0 gives small fleets one a node
    channel: Channel = Field(default_factory=Channel)
    learning: Learning = Field(default_factory=Learning)
    base: Base | None = None  # with this section, robots are bases that move in real time
    perturbations: list[Perturbation] = Field(default_factory=list, max_length=10_000)

    @field_validator("sensing", mode="before")
    @classmethod
    def _sensing_is_named_or_a_radius(cls, value: Any) -> Any:
        if isinstance(value, str) and value.lower() in ("none", "full"):
            return value.lower()
        if (
            isinstance(value, bool)
            or not isinstance(value, int | float)
            or not 0 <= value <= sys.float_info.max
        ):
            raise ValueError(f"give `none`, `full` or a radius of 0 or more, not {value!r}")
        return value

    @property
    def has_orders(self) -> bool:
        return getattr(self, "orders", None) is not None

    @property
    def members(self) -> int:
        """How many broadcast: the robots, and after them the station of a fleet with orders."""
        return self.agents + self.has_orders

    @property
    def step_ns(self) -> int:
        """The simulated time that one step takes."""
        return round(1e9 * self.base.step_s if self.base else 1e9 / (self.rate or 10))

    @property
    def sensing_radius(self) -> float:
        if isinstance(self.sensing, str):
            return math.inf if self.sensing == "full" else 0.0
        return self.sensing
