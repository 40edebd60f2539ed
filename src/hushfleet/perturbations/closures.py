"""Bringing a world to the layout that its perturbations ask for, without closing a place under a robot."""

from dataclasses import dataclass, replace

import numpy as np

from hushfleet.maps import NO_VERTEX
from hushfleet.perturbations.edits import assigned, flaw
from hushfleet.worlds.base import World
from hushfleet.worlds.layout import Layout, Mask, Places

ATTEMPTS = 20  # places tried for one closure


@dataclass
class Closures:
    """A Poisson process of places that close, and open again later."""

    rate: float
    duration: int
    candidates: Places
    rng: np.random.Generator


class LayoutUpdater:
    """What is asked for never depends on where robots are, so every team meets the same perturbations."""

    def __init__(self, world: World) -> None:
        self.original = self.lasting = world.layout
        self.regions = self.original.regions()
        self.processes: list[Closures] = []
        self.waiting: Places = np.empty(0, np.int64)  # these close once their robots have left
        self._world = world
        self._reopening: dict[int, int] = {}  # the step at which each passing closure ends

    def adopt(self, lasting: Layout) -> None:
        """Take on a checked layout. Passing closures that do not go with it end now."""
        self.lasting = lasting
        if self._reopening and flaw(self._wanted(), self.regions):
            self._reopening.clear()
        self._rearrange()
        if len(self.waiting):  # new starts may just have moved the robots that were in the way
            self._rearrange()

    def advance(self, step: int) -> list[str]:
        """Begin and end passing closures, and close the places that robots have left."""
        before, passing = self._world.layout, set(self._reopening)
        for place in [place for place, end in self._reopening.items() if end <= step]:
            del self._reopening[place]
            if flaw(self._wanted(), self.regions):  # it would be an island among newer closures
                self._reopening[place] = step + 1
        for process in self.processes:
            for _ in range(process.rng.poisson(process.rate)):
                self._begin_closure(process, step)
        if passing == set(self._reopening) and not len(self.waiting):
            return []
        self._rearrange()
        after = self._world.layout
        moves = {"wall: closed": after.closed & ~before.closed, "open: opened": before.closed & ~after.closed}
        return [
            f"{verb} {after.describe(np.flatnonzero(mask))}" for verb, mask in moves.items() if mask.any()
        ]

    def _begin_closure(self, process: Closures, step: int) -> None:
        bare = self._wanted().bare()
        for place in process.rng.choice(process.candidates, ATTEMPTS).tolist():
            if bare[place]:
                self._reopening[place] = step + process.duration
                if flaw(self._wanted(), self.regions) is None:
                    return
                del self._reopening[place]

    def _wanted(self) -> Layout:
        return replace(self.lasting, closed=assigned(self.lasting.closed, list(self._reopening), True))

    def _rearrange(self) -> None:
        wanted, present = self._wanted(), self._world.layout
        held = self._held_open(wanted, wanted.closed & ~present.closed)
        self.waiting = np.flatnonzero(held)
        self._world.rearrange(replace(wanted, closed=wanted.closed & ~held))

    def _held_open(self, wanted: Layout, closing: Mask) -> Mask:
        """The closing places that robots stand on, and enough of the others for them to get out."""
        held = np.zeros_like(closing)
        if self._world.batch > 1:  # in a large batch a place is never free in all worlds at once
            return held
        more = np.ravel(self._world.places())
        while len(more := more[closing[more] & ~held[more]]):
            held[more] = True
            if replace(wanted, closed=wanted.closed & ~held).regions() <= self.regions:
                break
            more = wanted.roadmap.neighbours[held].ravel()
            more = more[more != NO_VERTEX]
        return held
