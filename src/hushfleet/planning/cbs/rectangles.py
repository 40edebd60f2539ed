"""Rectangle reasoning: two robots that cross an open area in step must meet, whichever way each goes.

Coordinates here are relative to the conflict and flipped so that both robots move towards +x and +y.
A robot that is *on time* is then at (x, y) at x + y steps after the conflict.
"""

from typing import NamedTuple

from hushfleet.kernels import inlined, routine
from hushfleet.planning.cbs.mdd import Diagram, build, contains
from hushfleet.planning.cbs.store import Store, bar, is_forced, position
from hushfleet.planning.team import Team
from hushfleet.planning.vocabulary import NONE, Ints, Record


class Layout(NamedTuple):
    """Empty on a lane graph."""

    cells: Ints
    vertex_at: Ints


class Frame(NamedTuple):
    """As one robot sees it: it crosses `along` one axis, and the other robot crosses `aside`."""

    step: int
    x: int
    y: int
    along_x: int
    along_y: int
    aside_x: int
    aside_y: int


@routine
def rectangle_rules(
    team: Team, store: Store, diagram: Diagram, layout: Layout, one: Record, other: Record, step: int
) -> tuple[int, int]:
    """A barrier along each robot's far side, if they first meet at right angles at `step`; else NONE."""
    vertex = position(store, one, step)
    if len(layout.cells) == 0 or step == 0 or vertex != position(store, other, step):
        return NONE, NONE
    x, y = layout.cells[vertex, 0], layout.cells[vertex, 1]
    before, beside = position(store, one, step - 1), position(store, other, step - 1)
    along_x, along_y = x - layout.cells[before, 0], y - layout.cells[before, 1]
    aside_x, aside_y = x - layout.cells[beside, 0], y - layout.cells[beside, 1]
    if along_x * aside_y == along_y * aside_x:
        return NONE, NONE
    one_frame = Frame(step, x, y, along_x, along_y, aside_x, aside_y)
    other_frame = Frame(step, x, y, aside_x, aside_y, along_x, along_y)

    # Each robot must start from a point that it cannot avoid, inside the band that the other crosses.
    one_from, other_from = (
        _on_time_until(store, layout, one, one_frame, -1),
        _on_time_until(store, layout, other, other_frame, -1),
    )
    while True:
        if max(one_from, other_from) > step:
            return NONE, NONE
        one_along, one_aside = _offset(store, layout, one, one_frame, one_from)
        other_along, other_aside = _offset(store, layout, other, other_frame, other_from)
        if not is_forced(store, one, one_from):
            one_from += 1
        elif not is_forced(store, other, other_from) or other_aside < one_along:
            other_from += 1
        elif one_aside < other_along:
            one_from += 1
        else:
            break

    one_to, other_to = (
        _far_point(store, layout, one, one_frame),
        _far_point(store, layout, other, other_frame),
    )
    one_far, other_far = min(one_to[0], other_to[1]), min(one_to[1], other_to[0])
    if one_aside == other_far and other_aside == one_far:
        return NONE, NONE
    if not (
        _hits(store, layout, one, one_frame, one_far, other_far)
        and _hits(store, layout, other, other_frame, other_far, one_far)
    ):
        return NONE, NONE
    return (
        _barrier(team, store, diagram, layout, one, one_frame, one_from, one_far, other_far),
        _barrier(team, store, diagram, layout, other, other_frame, other_from, other_far, one_far),
    )


@inlined
def _offset(store: Store, layout: Layout, route: Record, frame: Frame, step: int) -> tuple[int, int]:
    vertex = position(store, route, step)
    x, y = layout.cells[vertex, 0] - frame.x, layout.cells[vertex, 1] - frame.y
    return x * frame.along_x + y * frame.along_y, x * frame.aside_x + y * frame.aside_y


@routine
def _on_time_until(store: Store, layout: Layout, route: Record, frame: Frame, direction: int) -> int:
    """The farthest step before or after the conflict up to which the robot's path is on time."""
    step = frame.step
    while 0 <= step + direction <= route.cost:
        along, aside = _offset(store, layout, route, frame, step + direction)
        if along + aside != step + direction - frame.step:
            break
        step += direction
    return step


@routine
def _far_point(store: Store, layout: Layout, route: Record, frame: Frame) -> tuple[int, int]:
    """The last point on time that the robot cannot avoid, or else the last on time."""
    end = _on_time_until(store, layout, route, frame, 1)
    step = end
    while step >= frame.step and not is_forced(store, route, step):
        step -= 1
    return _offset(store, layout, route, frame, step if step >= frame.step else end)


@routine
def _hits(store: Store, layout: Layout, route: Record, frame: Frame, far: int, width: int) -> bool:
    """Whether the present path runs into the barrier. If not, the split would change nothing."""
    for step in range(frame.step + far, frame.step + far + width + 1):
        along, aside = _offset(store, layout, route, frame, step)
        if along == far and along + aside == step - frame.step:
            return True
    return False


@routine
def _barrier(
    team: Team,
    store: Store,
    diagram: Diagram,
    layout: Layout,
    route: Record,
    frame: Frame,
    since: int,
    far: int,
    width: int,
) -> int:
    """Unless `since` is 0, only cells of the diagram are sure to be reached by way of that step's cell."""
    if since > 0:
        build(team, store, diagram, store.barred, route)
    rules = route.rules
    for aside in range(_offset(store, layout, route, frame, since)[1], width + 1):
        x = frame.x + far * frame.along_x + aside * frame.aside_x
        y = frame.y + far * frame.along_y + aside * frame.aside_y
        vertex, step = layout.vertex_at[y, x], frame.step + far + aside
        if vertex != NONE and (since == 0 or (step <= route.cost and contains(diagram, vertex, step))):
            rules = bar(store, rules, vertex, step, step)
    return rules
