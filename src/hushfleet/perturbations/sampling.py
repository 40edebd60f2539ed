"""Drawing a random layout that is as far from the original as a bound K allows."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from hushfleet.config.perturbation import Perturbation
from hushfleet.errors import InputError
from hushfleet.kernels import kernel
from hushfleet.maps import NO_VERTEX
from hushfleet.maps.search import UNSEEN, Search, explore, new_search
from hushfleet.perturbations.distances import distance_from
from hushfleet.perturbations.edits import assigned, flaw
from hushfleet.worlds.base import World
from hushfleet.worlds.layout import Layout, Places

PATIENCE = 40  # single changes that fail in a row before a family counts as full
DETOUR_SEARCH = 4096  # places
MIXED = ("wall", "start", "river", "remove")
_FIELDS = {
    "wall": ("closed",),
    "start": ("starts",),
    "river": ("river",),
    "move": ("resources",),
    "remove": ("resources", "passengers"),
}

Edit = Callable[[Layout, Places], Layout | None]


@dataclass
class _Family:
    """Candidates in random order. They are tried in runs that double while they fit, to spare checks."""

    candidates: Places
    edit: Edit
    run: int = 1
    misses: int = 0

    def extend(self, layout: Layout, fits: Callable[[Layout], bool]) -> Layout:
        trial = self.edit(layout, self.candidates[: self.run])
        if trial is not None and fits(trial):
            self.candidates, self.run, self.misses = self.candidates[self.run :], 2 * self.run, 0
            return trial
        if self.run == 1:
            self.candidates, self.misses = self.candidates[1:], self.misses + 1
        self.run = max(1, self.run // 2)
        return layout

    @property
    def spent(self) -> bool:
        return not len(self.candidates) or self.misses >= PATIENCE


@kernel
def _close_those_with_detours(
    neighbours: np.ndarray, closed: np.ndarray, places: np.ndarray, search: Search
) -> None:
    """Close each place if short searches from one of its open neighbours still find all the others."""
    for place in places:
        closed[place] = True
        around = [beside for beside in neighbours[place] if beside != NO_VERTEX and not closed[beside]]
        for other in around[:-1]:
            explore(neighbours, closed, around[-1], other, len(closed), search)
            if search.hops[other] == UNSEEN:
                closed[place] = False
                break


def _wall(layout: Layout, places: Places) -> Layout | None:
    """Walls that plainly cut the map are left out here, or on a large map no long run would ever fit."""
    closed = layout.closed.copy()
    _close_those_with_detours(
        layout.roadmap.neighbours, closed, places, new_search(len(closed), DETOUR_SEARCH)
    )
    return replace(layout, closed=closed) if closed[places].any() else None


def _remove(layout: Layout, indices: Places) -> Layout | None:
    if not layout.passengers:
        return replace(layout, resources=assigned(layout.resources, indices, NO_VERTEX))
    return (
        replace(layout, passengers=layout.passengers - len(indices))
        if len(indices) < layout.passengers
        else None
    )


def _moving_starts(targets: Places) -> Edit:
    def edit(layout: Layout, places: Places) -> Layout:
        # Where every open place is a start already, starts can only go.
        free = targets[~(layout.starts | layout.closed)[targets]][: len(places)]
        return replace(layout, starts=assigned(assigned(layout.starts, places, False), free, True))

    return edit


def _moving(field: str, targets: Places) -> Edit:
    def edit(layout: Layout, indices: Places) -> Layout | None:
        free = targets[layout.bare()[targets]][: len(indices)]
        if len(free) < len(indices):
            return None
        return replace(layout, **{field: assigned(getattr(layout, field), indices, free)})  # type: ignore[arg-type]

    return edit


def _family(kind: str, layout: Layout, rng: np.random.Generator) -> _Family:
    bare = rng.permutation(np.flatnonzero(layout.bare()))
    match kind:
        case "wall":
            return _Family(bare, _wall)
        case "start":
            return _Family(rng.permutation(layout.open_starts), _moving_starts(bare[~layout.starts[bare]]))
        case "move":
            return _Family(rng.permutation(len(layout.resources)), _moving("resources", bare))
        case "remove":
            return _Family(rng.permutation(layout.passengers or len(layout.resources)), _remove)
    # The river's cells gather round one new spot.
    xy = layout.roadmap.xy
    pond = bare[np.argsort(((xy[bare] - xy[bare[:1]]) ** 2).sum(axis=1), kind="stable")]
    return _Family(rng.permutation(len(layout.river)), _moving("river", pond))


def _kinds(world: World, change: Perturbation) -> list[str]:
    unseen = {"start", "river", *(["remove"] if world.layout.passengers else [])}
    wanted = (
        [kind for kind in MIXED if kind in world.perturbation_kinds]
        if change.kind == "mixed"
        else [change.kind]
    )
    kinds = [kind for kind in wanted if change.measure != "song" or kind not in unseen]
    if not kinds:
        raise InputError("measure: `song` ignores how episodes start; use `share` or `edits` for this kind")
    return kinds


def sampled(
    world: World, original: Layout, current: Layout, change: Perturbation, rng: np.random.Generator
) -> tuple[Layout, str]:
    """A draw, which replaces all earlier changes of its own families, and a line that gives its distance."""
    assert change.k is not None
    bound, regions, kinds = change.k, original.regions(), _kinds(world, change)
    distance = distance_from(world, original, change.measure, bound)

    def fits(layout: Layout) -> bool:
        return distance(layout) <= bound and flaw(layout, regions) is None

    restored = replace(current, **{name: getattr(original, name) for kind in kinds for name in _FIELDS[kind]})
    if reason := flaw(restored, regions):
        raise InputError(f"a draw starts by undoing earlier changes of its kind, but then {reason}")
    if distance(restored) > bound:
        raise InputError(f"k: other changes have taken the world beyond {change.measure} {bound:g}; raise k")
    layout, families = restored, [_family(kind, restored, rng) for kind in kinds]
    while families := [family for family in families if not family.spent]:
        for family in families:
            layout = family.extend(layout, fits)
    if layout is restored:
        raise InputError(f"k: no `{change.kind}` change fits within {change.measure} {bound:g} here; raise k")
    reached = f"{change.measure} {distance(layout):.6g} of {bound:g}"
    return layout, f"{_summary(restored, layout)} ({reached})"


def _summary(before: Layout, after: Layout) -> str:
    gone = after.resources == NO_VERTEX
    places = {
        "closed": np.flatnonzero(after.closed & ~before.closed),
        "took away starts": np.flatnonzero(before.starts & ~after.starts),
        "moved the river from": before.river[before.river != after.river],
        "moved": before.resources[(before.resources != after.resources) & ~gone],
        "removed": before.resources[(before.resources != after.resources) & gone],
    }
    parts = [f"{verb} {before.describe(where)}" for verb, where in places.items() if len(where)]
    if after.passengers != before.passengers:
        parts.append(f"left {after.passengers} of {before.passengers} passengers")
    return "; ".join(parts)
