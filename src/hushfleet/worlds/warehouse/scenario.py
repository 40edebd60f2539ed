"""The keys of a warehouse scenario."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from hushfleet.config.scenario import ENDLESS, Learning, Scenario, Share
from hushfleet.worlds.keys import EpisodeSteps
from hushfleet.worlds.warehouse.map_keys import MapKeys
from hushfleet.worlds.warehouse.order_keys import OrderKeys


class WarehouseScenario(MapKeys, OrderKeys, Scenario):
    """A place is a cell `[x, y]` on a grid, or a node's label on a lane graph."""

    map: str = "depot"
    policy: str = "blueprint"
    sensing: Literal["none", "full"] | float = 3.0  # in moves
    priors: bool = True
    learning: Learning = Field(default={}, validate_default=True)
    cell_size: float | None = Field(None, gt=0)  # metres
    lifelong: bool = True
    episode_steps: EpisodeSteps | None = None  # `steps`, unless given
    starts: list[Any] | None = None  # one place for each robot; drawn at random, unless given
    goals: list[Any] | None = None  # likewise, in a one-shot episode
    stations: list[Any] | None = None  # where goals are drawn; anywhere, unless given
    slip: Share = 0.0
    dispatch_steps: int = Field(25, ge=1, le=2**31 - 1)  # between checks for a way to a goal
    period: int | None = Field(None, ge=1, le=100)  # steps between checkpoints; see `Checkpoints.of`
    planning_work: int = Field(600, ge=0, le=10**8)  # the solver's budget for each robot in a replan
    memory: int = Field(60, ge=1, le=4000)  # steps for which a cell that was seen closed is taken to be so

    @field_validator("learning")
    @classmethod
    def _has_a_warehouse_learner(cls, learning: Learning) -> Learning:
        if "algorithm" not in learning.model_fields_set:
            return learning.model_copy(update={"algorithm": "qmix"})
        if learning.algorithm not in ("qmix", "ppo"):
            raise ValueError("algorithm: warehouse policies are trained by `qmix` or `ppo`; choose one")
        return learning

    @model_validator(mode="before")
    @classmethod
    def _a_shift_may_have_no_end(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        given = {str(key).lower(): value for key, value in values.items()}
        in_real_time = given.get("orders") is not None and (
            given.get("base") is not None or given.get("rate")
        )
        if str(given.get("steps", "endless" if in_real_time else "")).strip().lower() != "endless":
            return values
        return {key: value for key, value in values.items() if str(key).lower() != "steps"} | {
            "steps": ENDLESS
        }

    @model_validator(mode="after")
    def _orders_suit_the_fleet(self) -> Self:
        if self.has_orders and self.protocol == "none":
            raise ValueError("protocol: orders reach robots by radio; set protocol=surprise")
        if self.has_orders and (not self.lifelong or self.episode_steps):
            raise ValueError(
                "orders: a shift has no episodes; leave out `lifelong`, `goals` and `episode_steps`"
            )
        return self

    @model_validator(mode="after")
    def _places_suit_the_fleet(self) -> Self:
        if self.goals is not None and self.lifelong:
            raise ValueError("goals: these are for `lifelong: false`; lifelong goals come from `stations`")
        for key, places in (("starts", self.starts), ("goals", self.goals)):
            if places is not None and len(places) != self.agents:
                raise ValueError(f"{key}: {len(places)} places for {self.agents} agents; give one for each")
        return self


def warehouse_keys(scenario: Scenario) -> WarehouseScenario:
    assert isinstance(scenario, WarehouseScenario)
    return scenario
