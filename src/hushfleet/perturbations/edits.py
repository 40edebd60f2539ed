"""Perturbations that name their places, as functions from one layout to the next."""

from dataclasses import replace
from typing import Any

import numpy as np

from hushfleet.config.perturbation import Perturbation
from hushfleet.errors import InputError
from hushfleet.maps import NO_VERTEX
from hushfleet.worlds.layout import Layout, Places, Swap


def locate(layout: Layout, names: list[Any], key: str = "cells") -> Places:
    try:
        places = np.array([layout.roadmap.vertex(name) for name in names], np.int64)
    except InputError as error:
        raise InputError(f"{key}: {error}") from None
    unique, counts = np.unique(places, return_counts=True)
    refuse_any(layout, unique[counts > 1], "is given twice; keep one", key)
    return places


def refuse_any(layout: Layout, offenders: Places, reason: str, key: str = "cells") -> None:
    if len(offenders):
        raise InputError(f"{key}: {layout.describe(offenders[:1])} {reason}")


def assigned(array: np.ndarray, where: Any, value: Any) -> np.ndarray:
    copy = array.copy()
    copy[where] = value
    return copy


def flaw(layout: Layout, regions: int) -> str | None:
    """Why no world can have this layout, if none can. `regions` is how many the original had."""
    held = np.concatenate([layout.kept, layout.sites, layout.river]).astype(np.int64)
    if layout.closed[held].any():
        place = layout.describe(held[layout.closed[held]][:1])
        return f"{place} holds a goal, a resource or the river, and must stay open; choose another place"
    if len(layout.open_starts) < layout.starts_needed:
        return f"it leaves {len(layout.open_starts)} open start cells, and {layout.starts_needed} are needed"
    if len(layout.resources) and not len(layout.sites):
        return "it leaves no resource at all; keep at least one"
    if layout.regions() > regions:
        return "it would cut one part of the map off from the rest; leave a way through"
    return None


def changed(layout: Layout, change: Perturbation, action_count: int) -> tuple[Layout, str]:
    """The next layout, not yet checked for flaws, and a line that says what changed."""
    if change.count is not None:
        return _without_passengers(layout, change.count)
    if change.kind == "remove" and layout.passengers:
        raise InputError("cells: stands can be moved but not removed; remove passengers with `count`")
    places = locate(layout, change.places)
    named = layout.describe(places)
    if change.kind == "open":
        refuse_any(layout, places[~layout.closed[places]], "is open already")
        return replace(layout, closed=assigned(layout.closed, places, False)), f"opened {named}"
    refuse_any(layout, places[layout.closed[places]], "is a wall already; choose an open place")
    match change.kind:
        case "wall":
            return replace(layout, closed=assigned(layout.closed, places, True)), f"closed {named}"
        case "start":
            starts = assigned(np.zeros_like(layout.closed), places, True)
            return replace(layout, starts=starts), f"episodes start at {named}"
        case "transition" | "reward":
            layout, effect = _with_quirk(layout, change, places, action_count)
            return layout, f"action {change.action} {effect} at {named}"
        case "remove":
            return _relocated(layout, "resources", places, NO_VERTEX), f"removed {named}"
    targets = locate(layout, change.to, "to")
    room = assigned(layout.bare(), places, True)
    refuse_any(layout, targets[~room[targets]], "is a wall or holds something; choose bare floor", "to")
    field = "river" if change.kind == "river" else "resources"
    return _relocated(layout, field, places, targets), f"moved {named} to {layout.describe(targets)}"


def _without_passengers(layout: Layout, count: int) -> tuple[Layout, str]:
    if not layout.passengers:
        raise InputError("count: this world has no passengers; name the resources to remove with `cells`")
    if count >= layout.passengers:
        raise InputError(f"count: there are {layout.passengers} passengers, and at least one must stay")
    left = layout.passengers - count
    return replace(layout, passengers=left), f"{left} of {layout.passengers} passengers are left"


def _relocated(layout: Layout, field: str, places: Places, targets: Places | int) -> Layout:
    before = getattr(layout, field)
    refuse_any(layout, places[~np.isin(places, before)], f"is not a place of the {field}")
    order = np.argsort(before)
    after: Any = assigned(before, order[np.searchsorted(before, places, sorter=order)], targets)
    return replace(layout, **{field: after})


def _with_quirk(
    layout: Layout, change: Perturbation, places: Places, action_count: int
) -> tuple[Layout, str]:
    assert change.action is not None
    for key, action in (("action", change.action), ("becomes", change.becomes)):
        if action >= action_count:
            raise InputError(f"{key}: this world's actions are 0 to {action_count - 1}, not {action}")
    keys = [(place, change.action) for place in places.tolist()]
    if change.amount is not None:
        bonuses = {**layout.bonuses, **dict.fromkeys(keys, change.amount)}
        bonuses = {key: bonus for key, bonus in bonuses.items() if bonus}
        return replace(layout, bonuses=bonuses), f"earns {change.amount:+g} extra"
    swaps = {**layout.swaps, **dict.fromkeys(keys, Swap(change.becomes, change.probability))}
    swaps = {key: swap for key, swap in swaps.items() if swap.becomes != key[1]}
    effect = "does nothing" if change.becomes < 0 else f"acts as {change.becomes}"
    return replace(layout, swaps=swaps), f"{effect} with probability {change.probability:g}"
