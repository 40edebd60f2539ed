"""Orders as users write them: in a scenario, on the command line, as JSON and as a ROS action."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, TypeAdapter, field_validator, model_validator

from hushfleet.config.scenario import Word
from hushfleet.config.settings import Settings

MAX_STOPS = 8
MAX_PRIORITY = 9
MAX_WAIT_S = 3600
CONFIRM = "confirm"


def _wait(value: Any) -> Any:
    if isinstance(value, str) and value.strip().lower() == CONFIRM:
        return CONFIRM
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= MAX_WAIT_S:
        raise ValueError(f"give seconds from 0 to {MAX_WAIT_S:,}, or `{CONFIRM}`, not {str(value)[:60]!r}")
    return value


Wait = Annotated[float | Literal["confirm"], BeforeValidator(_wait)]


class StopRequest(Settings):
    place: Any  # a name from `places`, a cell `[x, y]`, a node's label, or a point `{x: 1.5, y: 2}` in metres
    wait: Wait | None = None  # the order's, unless given


def _spelled_out(stop: Any) -> Any:
    """A place alone is a stop too."""
    has_keys = isinstance(stop, dict) and not {str(key).lower() for key in stop} <= {"x", "y"}
    return stop if has_keys or isinstance(stop, StopRequest) else {"place": stop}


class OrderRequest(Settings):
    stops: list[Annotated[StopRequest, BeforeValidator(_spelled_out)]] = Field(
        min_length=1, max_length=MAX_STOPS
    )
    wait: Wait = 0.0  # seconds at each stop, or until the robot's payload software confirms
    priority: int = Field(0, ge=0, le=MAX_PRIORITY)  # higher goes first
    robot: Annotated[str | None, Word] = None


class ScheduledOrder(OrderRequest):
    step: int = Field(0, ge=0)  # when the station is given it


class OrderStream(Settings):
    """Seeded orders that arrive at random, between `stations`, or else `places`, or else anywhere."""

    rate: float = Field(gt=0, le=100)  # orders a step
    count: int | None = Field(None, ge=0)  # no end, unless given
    stops: int = Field(2, ge=1, le=MAX_STOPS)
    wait: float = Field(0.0, ge=0, le=MAX_WAIT_S)


class OrderKeys(Settings):
    """The keys of a warehouse scenario that has work to do."""

    places: dict[str, Any] = Field(default_factory=dict, max_length=10_000)
    orders: list[ScheduledOrder] | OrderStream | None = None  # with it, robots have no seeded goals
    parking: list[Any] = Field(default_factory=list, max_length=10_000)
    charging: list[Any] = Field(default_factory=list, max_length=10_000)
    battery_low: float = Field(0.2, ge=0, le=1)  # shares of a full charge
    battery_charged: float = Field(0.9, ge=0, le=1)
    patience: float = Field(
        600, ge=10, le=10**6
    )  # seconds before a lost robot or a cut-off stop fails an order

    @field_validator("orders", mode="wrap")
    @classmethod
    def _a_list_or_a_stream(cls, value: Any, handler: Any) -> Any:
        """A union would report the errors of both forms."""
        if isinstance(value, list | dict):
            kind = list[ScheduledOrder] if isinstance(value, list) else OrderStream
            return TypeAdapter(kind).validate_python(value)
        if value is None or isinstance(value, OrderStream):
            return value
        raise ValueError("give a list of orders, which may be empty, or a stream such as `{rate: 0.1}`")

    @model_validator(mode="after")
    def _charging_ends_above_its_start(self) -> OrderKeys:
        if self.battery_charged <= self.battery_low:
            raise ValueError("battery_charged: it must be above `battery_low`; raise it")
        return self
