"""The orders that a scenario gives to its station."""

from collections.abc import Iterator
from itertools import count, islice

import numpy as np

from hushfleet.errors import InputError
from hushfleet.fleet.orders.places import Places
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
