"""All that perturbations can change about a world, as one immutable value."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hushfleet.maps import NO_VERTEX, Roadmap
from hushfleet.maps.roadmap import lane_matrix

Mask = NDArray[np.bool_]
Places = NDArray[np.int64]


def _no_places() -> Places:
    return np.empty(0, np.int64)


class Swap(NamedTuple):
    """With this probability, an action has the effect of another."""

    becomes: int
    probability: float


@dataclass(frozen=True, eq=False)
class Layout:
    """A place is a vertex of `roadmap`. Arrays are never edited: make a new layout with `replace`.

    A world that only has places to close needs the first two fields, and `kept` for its goals.
    """

    roadmap: Roadmap  # every place that can ever be open, with none closed
    closed: Mask  # [places]
    kept: Places = field(default_factory=_no_places)  # places that must stay open
    starts: Mask = field(default_factory=lambda: np.empty(0, np.bool_))  # [places]; empty if fixed
    starts_needed: int = 0
    resources: Places = field(default_factory=_no_places)  # stands or apple sites; NO_VERTEX if removed
    river: Places = field(default_factory=_no_places)
    passengers: int = 0
    swaps: Mapping[tuple[int, int], Swap] = field(default_factory=dict)  # by (place, action)
    bonuses: Mapping[tuple[int, int], float] = field(default_factory=dict)  # by (place, action)
    move_actions: tuple[int, ...] = ()  # the action for each slot of `roadmap.neighbours`, if that is fixed

    @property
    def sites(self) -> Places:
        """The resources that have not been removed."""
        return self.resources[self.resources != NO_VERTEX]

    @property
    def open_starts(self) -> Places:
        return np.flatnonzero(self.starts & ~self.closed) if len(self.starts) else np.empty(0, np.int64)

    def bare(self) -> Mask:
        """The open places that hold nothing, and so can take a wall, a resource or the river."""
        bare = ~self.closed
        bare[np.concatenate([self.kept, self.sites, self.river]).astype(np.int64)] = False
        return bare

    def exits(self) -> NDArray[np.int32]:
        """[places, slots]: where each move leads, or NO_VERTEX where a wall is in the way."""
        return self.roadmap.closing(np.flatnonzero(self.closed)).neighbours

    def regions(self) -> int:
        """How many parts the open places fall into, within each of which robots can get everywhere."""
        from scipy.sparse.csgraph import connected_components

        walled = self.exits()
        exits = walled.copy()
        slot_of = {action: slot for slot, action in enumerate(self.move_actions)}
        for (place, action), (becomes, probability) in self.swaps.items():
            if probability == 1 and action in slot_of:
                exits[place, slot_of[action]] = (
                    walled[place, slot_of[becomes]] if becomes in slot_of else NO_VERTEX
                )
        return int(
            connected_components(lane_matrix(exits), connection="strong", return_labels=False)
            - self.closed.sum()
        )

    def describe(self, places: Places | list[int], most: int = 8) -> str:
        """Places as users write them."""
        names = [str(tuple(n) if isinstance(n, list) else n) for n in self.roadmap.places(places[:most])]
        return ", ".join(names) + (f" and {len(places) - most} more" if len(places) > most else "")
