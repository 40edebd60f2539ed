"""The live page, and what it needs to know of a fleet only once."""

import base64
from typing import Any

import numpy as np

from hushfleet.bags.recording import Lanes
from hushfleet.bags.views import lane_ends
from hushfleet.fleet.orders.places import Places
from hushfleet.messages.records import Item
from hushfleet.report import symbols
from hushfleet.report.pages import render_page
from hushfleet.report.viewport import Viewport
from hushfleet.station.operations import Operations
from hushfleet.worlds.warehouse.floor import Floor
from hushfleet.worlds.warehouse.order_keys import MAX_PRIORITY, MAX_STOPS, MAX_WAIT_S

SCRIPTS = ("basics.js", "painter.js", "map.js", "live_map.js", "live_tables.js", "live_form.js", "live.js")


def live_page() -> bytes:
    limits = {"most_stops": MAX_STOPS, "most_priority": MAX_PRIORITY, "most_wait_s": MAX_WAIT_S}
    return render_page("live.html", SCRIPTS, ("live.css",), title="Station", is_live=True, **limits)


def site_of(operations: Operations) -> dict[str, Any]:
    fleet, floor, places = operations.fleet, operations.floor, operations.places
    return {
        "name": fleet.scenario.name,
        "simulated": fleet.simulated,
        "commands": fleet.commands,
        "takes_orders": fleet.register is not None,
        "robots": operations.names,
        "places": places.named if places else {},
        "map": _map(floor, places) if floor and places else None,
    }


def _map(floor: Floor, places: Places) -> dict[str, Any]:
    roadmap, grid = floor.roadmap, floor.roadmap.grid or floor.roadmap.walls
    lanes = None if roadmap.grid else Lanes(roadmap.xy, lane_ends(roadmap))
    viewport = Viewport.around(grid, lanes, roadmap.xy, floor.body)

    def drawn(points: np.ndarray) -> list[Any]:
        return list((viewport.shares(points) * (viewport.width, viewport.height)).round(3).tolist())

    walls = grid and {"shape": grid.free.shape, "bits": base64.b64encode(np.packbits(~grid.free)).decode()}
    return {
        "viewport": {"width": viewport.width, "height": viewport.height, "robotSize": floor.body},
        "colours": symbols.page_colours(),
        "obstacle": symbols.page_symbol(Item.OBSTACLE),
        "walls": walls,
        "cell": roadmap.grid.resolution if roadmap.grid else floor.body,
        "lanes": drawn(lanes.ends) if lanes else [],
        "points": drawn(roadmap.xy),
        "metres": roadmap.xy.round(3).tolist(),
        "names": [places.name(vertex) for vertex in range(len(roadmap))],
        "parking": places.parking,
        "charging": places.charging,
    }
