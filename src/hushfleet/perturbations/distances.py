"""How far a perturbed layout is from the original, by each of the three measures."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from hushfleet.config.perturbation import Measure
from hushfleet.maps import NO_VERTEX
from hushfleet.worlds.base import World
from hushfleet.worlds.layout import Layout

K_OF_EVERYTHING = 1000  # so K = 200 is a share of 0.2
SONG_DISCOUNT = 0.5


def _differing(before: Mapping, after: Mapping) -> int:
    return sum(before.get(key) != after.get(key) for key in {*before, *after})


def _starts_changed(original: Layout, layout: Layout) -> int:
    if not len(original.starts):
        return 0
    before, after = original.starts & ~original.closed, layout.starts & ~original.closed
    return int(max((before & ~after).sum(), (after & ~before).sum()))


def share(original: Layout, layout: Layout) -> float:
    """1,000 times the largest changed share of the floor, starts, resources, river or passengers."""
    floor = int((~original.closed).sum())
    quirks = _differing(original.swaps, layout.swaps) + _differing(original.bonuses, layout.bonuses)
    changed_of_total = (
        ((original.closed != layout.closed).sum(), floor),
        (quirks, floor),
        (_starts_changed(original, layout), len(original.open_starts)),
        ((original.resources != layout.resources).sum(), len(original.resources)),
        ((original.river != layout.river).sum(), len(original.river)),
        (abs(original.passengers - layout.passengers), original.passengers),
    )
    return max(K_OF_EVERYTHING * int(changed) / total for changed, total in changed_of_total if total)


def edits(original: Layout, layout: Layout) -> float:
    """The number of atomic perturbations, for one robot whose state is its place.

    A wall changes each move into it. A resource changes one reward where it leaves and one where it
    arrives. Each changed start, river cell and passenger changes the initial state.
    """
    neighbours = original.roadmap.neighbours[~(original.closed & layout.closed)]
    entered = neighbours[neighbours != NO_VERTEX]
    moved = original.resources != layout.resources
    return float(
        (original.closed != layout.closed)[entered].sum()
        + _differing(original.swaps, layout.swaps)
        + _differing(original.bonuses, layout.bonuses)
        + np.count_nonzero(np.append(original.resources[moved], layout.resources[moved]) != NO_VERTEX)
        + _starts_changed(original, layout)
        + (original.river != layout.river).sum()
        + abs(original.passengers - layout.passengers)
    )


def distance_from(
    world: World, original: Layout, measure: Measure, bound: float
) -> Callable[[Layout], float]:
    """The distance, which beyond `bound` may be understated."""
    if measure != "song":
        return partial(share if measure == "share" else edits, original)
    from hushfleet.worlds.mdp import song_by_state

    listed = world.mdp(original)
    return lambda layout: float(song_by_state(listed, world.mdp(layout), SONG_DISCOUNT, enough=bound).sum())
