"""What the station knows, as markers for RViz. They have no stamp, so RViz shows them by any clock."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from hushfleet.bags.packing import FRAME
from hushfleet.fleet.orders.places import Places
from hushfleet.maps import NO_VERTEX
from hushfleet.report import symbols
from hushfleet.station.running_fleet import FleetStatus
from hushfleet.worlds import colours
from hushfleet.worlds.warehouse.floor import Floor

MOST_NAMED_PLACES = 200


class StationMarkers:
    def __init__(self, floor: Floor, places: Places, robots: Sequence[str]) -> None:
        self._xy, self._size, self._robots = floor.roadmap.xy.tolist(), floor.body, robots
        named = list(places.named.items())[:MOST_NAMED_PLACES]
        self._places = [self._label("places", id, name, vertex) for id, (name, vertex) in enumerate(named)]

    def of(self, status: FleetStatus, closed: Iterable[int]) -> MarkerArray:
        routes = [robot.route[: symbols.ROUTE_STEPS + 1] for robot in status.robots]
        predicted = [route[0] if route else NO_VERTEX for route in routes]
        reported, goals = [each.reported for each in status.robots], [each.goal for each in status.robots]
        moves = [end for route in routes for move in pairwise(route) if move[0] != move[1] for end in move]
        markers = [
            self._points("predicted", Marker.SPHERE_LIST, 1, predicted, symbols.ROBOT, alpha=0.5),
            self._points("reported", Marker.CUBE_LIST, 0.4, reported, symbols.SPEAKER),
            self._points("goals", Marker.SPHERE_LIST, 0.5, goals, symbols.GOAL),
            self._points("routes", Marker.LINE_LIST, 0.1, moves, symbols.ROUTE),
            self._points("closed", Marker.CUBE_LIST, 1, closed, colours.ORANGE, alpha=0.4),
            self._points("blocked", Marker.CUBE_LIST, 1, status.blocked, colours.BLACK),
            *(self._label("names", id, self._robots[id], vertex) for id, vertex in enumerate(predicted)),
        ]
        return MarkerArray(markers=markers + self._places)

    def _points(
        self, name: str, shape: int, size: float, at: Iterable[int], colour: colours.Colour, alpha: float = 1
    ) -> Marker:
        marker = self._marker(name, shape, size, colour, alpha)
        marker.points = [self._point(vertex) for vertex in at if vertex != NO_VERTEX]
        marker.action = Marker.ADD if marker.points else Marker.DELETE
        return marker

    def _label(self, name: str, id: int, text: str, vertex: int) -> Marker:
        marker = self._marker(name, Marker.TEXT_VIEW_FACING, 0.6, colours.GREY, 1)
        marker.id, marker.text = id, text
        if vertex == NO_VERTEX:
            marker.action = Marker.DELETE
        else:
            marker.pose.position = self._point(vertex, self._size)
        return marker

    def _marker(self, name: str, shape: int, size: float, colour: colours.Colour, alpha: float) -> Marker:
        red, green, blue = (channel / 255 for channel in colour)
        side = float(size * self._size)
        marker = Marker(ns=name, type=shape, scale=Vector3(x=side, y=side, z=side))
        marker.header.frame_id, marker.color = FRAME, ColorRGBA(r=red, g=green, b=blue, a=float(alpha))
        return marker

    def _point(self, vertex: int, height: float = 0.0) -> Point:
        x, y = self._xy[vertex]
        return Point(x=x, y=y, z=float(height))
