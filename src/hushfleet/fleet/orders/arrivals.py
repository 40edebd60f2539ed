"""The orders that a scenario gives to its station."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import count, islice

import numpy as np

from hushfleet.errors import InputError
from hushfleet.fleet.orders.places import Places
from hushfleet.fleet.orders.register import OrderRegister
from hushfleet.worlds.warehouse.floor import floor_of
from hushfleet.worlds.warehouse.order_keys import OrderStream, ScheduledOrder
from hushfleet.worlds.warehouse.scenario import WarehouseScenario

_ORDER_STREAM = 11


def scheduled_orders(scenario: WarehouseScenario) -> Iterator[ScheduledOrder]:
    """In the order of their steps."""
    if not isinstance(stream := scenario.orders, OrderStream):
        return iter(sorted(stream or [], key=lambda order: order.step))
    places = Places(scenario)
    work = sorted(set(places.named.values()).difference(places.parking, places.charging))
    pool = (
        [places.vertex(place) for place in scenario.stations or []] or work or floor_of(scenario).main_region
    )
    if len(pool) < stream.stops:
        raise InputError(f"orders.stops: {stream.stops} stops need as many `stations` or `places`; add some")

    def drawn() -> Iterator[ScheduledOrder]:
        random, time = np.random.default_rng([scenario.seed, _ORDER_STREAM]), 0.0
        for _ in count():
            time += random.exponential(1 / stream.rate)
            stops = [
                places.name(vertex) for vertex in random.choice(pool, stream.stops, replace=False).tolist()
            ]
            yield ScheduledOrder.model_validate(
                {"stops": stops, "wait": stream.wait, "step": int(min(time, 2**62))}
            )

    return islice(drawn(), stream.count)


class OrderFeed:
    """Gives them to a simulated station. One that is refused for now, as by a full queue, is given again."""

    def __init__(self, scenario: WarehouseScenario, register: OrderRegister) -> None:
        for index, order in enumerate(scenario.orders if isinstance(scenario.orders, list) else []):
            try:
                register.checked(order)
            except InputError as error:
                raise InputError(f"{scenario.name}: orders.{index}: {error}") from None
        self._orders = scheduled_orders(scenario)
        self._next = next(self._orders, None)

    def deliver(self, step: int, register: OrderRegister) -> None:
        with suppress(InputError):
            while self._next and self._next.step <= step:
                register.add(self._next)
                self._next = next(self._orders, None)
