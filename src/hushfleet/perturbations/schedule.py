"""Firing a scenario's perturbations when they are due."""

import logging
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hushfleet.config.perturbation import Perturbation
from hushfleet.config.scenario import Scenario
from hushfleet.errors import InputError
from hushfleet.perturbations.closures import Closures, LayoutUpdater
from hushfleet.perturbations.edits import changed, flaw, locate, refuse_any
from hushfleet.perturbations.sampling import sampled
from hushfleet.worlds.base import World
from hushfleet.worlds.layout import Layout, Places

_log = logging.getLogger(__name__)
_DRAWS = 3  # keeps these draws apart from the worlds' own streams


@dataclass
class _Entry:
    change: Perturbation
    number: int
    episode: int
    draws: int = 0
    refused_at: Layout | None = None


class Schedule:
    """Building one refuses the perturbations that can never happen. It leaves the world as it is."""

    def __init__(self, scenario: Scenario, world: World, seed: int | None = None) -> None:
        self._world = world
        self._seed = scenario.seed if seed is None else seed
        self._step = -1
        self._entries = [
            _Entry(change, number, change.episode or change.every or 0)
            for number, change in enumerate(scenario.perturbations)
        ]
        self._numbered = len(self._entries)
        self._entries.sort(key=lambda entry: (entry.episode, entry.change.step))
        self._repairs: dict[int, int] = {}  # the step at which each broken robot works again
        self._working = False
        self._rehearse(scenario.name or "scenario")

    def fire_due(self, step: int, episode: int) -> list[str]:
        """Call once before each step's observation. Returns one line for each change that was made."""
        self._step = step
        if not (self._entries or self._repairs or self._working):
            return []
        lines = self._repair_due() if self._repairs else []
        for entry in [
            entry for entry in self._entries if entry.change.step <= step and entry.episode <= episode
        ]:
            lines += self._fire(entry, episode)
        return lines + self._updater.advance(step) if self._working else lines

    def inject(self, perturbation: Perturbation) -> str:
        """Change the world now and say how, or raise InputError and change nothing."""
        if perturbation.every:
            raise InputError("every: an injected perturbation fires once; put this one in the scenario")
        entry = _Entry(perturbation, self._numbered, 0)
        layout, line = self._planned(entry, None)
        if perturbation.kind == "wall" and perturbation.places and self._world.batch == 1:
            assert layout is not None
            places = locate(layout, perturbation.places)
            under_robots = places[np.isin(places, self._world.places())]
            refuse_any(layout, under_robots, "has a robot on it; wait until it has left")
        self._numbered += 1
        return self._carry_out(entry, layout, line, self._step + 1)

    def undo(self) -> None:
        """Give the world back as it was. The schedule is of no use afterwards."""
        self._world.broken[:] = False
        if not self._world.has_layout:
            self._world.restore()
        elif self._working:
            self._world.rearrange(self._updater.original)

    @cached_property
    def _updater(self) -> LayoutUpdater:
        return LayoutUpdater(self._world)

    def _rehearse(self, source: str) -> None:
        """Go through the changes on paper. How steps and episodes interleave is unknown, so try both ways."""
        refusals = []
        for entries in (self._entries, sorted(self._entries, key=lambda entry: entry.change.step)):
            layout = None
            try:
                for entry in entries:
                    layout = self._planned(entry, layout)[0] or layout
                return
            except InputError as error:
                refusals.append(f"{source}: perturbations.{entry.number}: {error}")
        raise InputError(refusals[0])

    def _fire(self, entry: _Entry, episode: int) -> list[str]:
        if entry.refused_at and entry.refused_at is self._updater.lasting:
            return []
        try:
            layout, line = self._planned(entry, None)
        except InputError as error:  # changes that the rehearsal could not foresee are in the way
            _log.warning("perturbations.%d waits for the world to change: %s", entry.number, error)
            entry.refused_at = self._updater.lasting
            return []
        line = self._carry_out(entry, layout, line, self._step)
        if entry.change.every:
            entry.episode, entry.draws = episode + entry.change.every, entry.draws + 1
        else:
            self._entries.remove(entry)
        return [line]

    def _planned(self, entry: _Entry, layout: Layout | None) -> tuple[Layout | None, str]:
        """Check a change against a layout, by default the present one. Returns the next, if it makes one."""
        change, world = entry.change, self._world
        if change.kind not in world.perturbation_kinds:
            kinds = ", ".join(world.perturbation_kinds)
            raise InputError(f"kind: `{change.kind}` means nothing in this world, which takes {kinds}")
        if change.robot is not None:
            if change.robot >= world.agents:
                raise InputError(f"robot: the robots are 0 to {world.agents - 1}, not {change.robot}")
            return None, f"robot {change.robot} stopped"
        if not world.has_layout:
            return None, world.describe(change)
        layout = layout or self._updater.lasting
        if change.kind == "closures":
            if not layout.bare()[self._closable(change)].any():
                raise InputError("cells: no place can close; each is a wall or must stay open")
            return None, f"{change.rate:g} places a step close for {change.duration} steps"
        if change.k is not None:
            return sampled(world, self._updater.original, layout, change, self._rng(entry))
        layout, line = changed(layout, change, world.action_count)
        if reason := flaw(layout, self._updater.regions):
            raise InputError(f"cells: {reason}")
        return layout, line

    def _carry_out(self, entry: _Entry, layout: Layout | None, line: str, step: int) -> str:
        change = entry.change
        if change.robot is not None:
            self._world.broken[change.robot] = True
            self._repairs.pop(change.robot, None)
            if change.duration:
                self._repairs[change.robot] = step + change.duration
            return f"{change.kind}: {line}"
        if not self._world.has_layout:
            self._world.vary(change, self._rng(entry))
            return f"{change.kind}: {line}"
        self._working = True
        if layout is None:
            assert change.rate and change.duration
            process = Closures(change.rate, change.duration, self._closable(change), self._rng(entry))
            self._updater.processes.append(process)
        else:
            self._updater.adopt(layout)
            if len(self._updater.waiting):
                line += f"; held open until robots have left: {layout.describe(self._updater.waiting)}"
        return f"{change.kind}: {line}"

    def _repair_due(self) -> list[str]:
        robots = [robot for robot, step in self._repairs.items() if step <= self._step]
        for robot in robots:
            self._world.broken[robot] = False
            del self._repairs[robot]
        return [f"breakdown: robot {robot} works again" for robot in robots]

    def _closable(self, change: Perturbation) -> Places:
        original = self._updater.original
        return locate(original, change.places) if change.places else np.flatnonzero(original.bare())

    def _rng(self, entry: _Entry) -> np.random.Generator:
        own = entry.change.seed
        seed, number = (self._seed, entry.number + 1) if own is None else (own, 0)
        return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(_DRAWS, number, entry.draws)))
