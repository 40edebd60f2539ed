"""From one or several bags of a run to a `Recording`."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.serde import SerdeError

from hushfleet.bags import member_steps, views
from hushfleet.bags.member_steps import MemberSteps
from hushfleet.bags.recording import BASE_FIGURES, Lanes, RecordedBlueprint, Recording
from hushfleet.bags.storage import StorageFile, missing_parts, storage_files
from hushfleet.bags.tracks import Tracks
from hushfleet.bags.writer import FORMAT_VERSION
from hushfleet.config.output_folder import read_summary
from hushfleet.config.scenario import ENDLESS, Scenario
from hushfleet.config.settings import check
from hushfleet.errors import InputError
from hushfleet.files import parse_yaml
from hushfleet.messages import topics
from hushfleet.messages.belief import Belief
from hushfleet.messages.broadcast import Broadcast
from hushfleet.messages.cdr import decode, encode, type_name
from hushfleet.messages.records import RunInfo, Step

_FLEET_TOPICS = {
    topics.RUN: RunInfo,
    topics.STEPS: Step,
    topics.RADIO: Broadcast,
    topics.MAP: views.OccupancyGrid,
    topics.LANES: views.MarkerArray,
    topics.TRUTH: views.PoseArray,
}
_ROBOT_TOPICS = {topics.BLUEPRINT: Belief, **member_steps.TOPICS}
_TOPICS: dict[str, type] = _FLEET_TOPICS | _ROBOT_TOPICS


def read_run(*paths: str | Path, namespace: str | None = None) -> Recording:
    """Read a run's folder, a bag, one of its files, or several bags of one run.

    `namespace` picks a fleet, where the bags hold more than one.
    """
    source = ", ".join(map(str, paths))
    files = [StorageFile(path) for path in storage_files(map(Path, paths))]
    fleets: dict[str, _Fleet] = defaultdict(_Fleet)
    chosen = None if namespace is None else f"/{namespace.strip('/')}"
    for file in files:
        for topic, _, data in file.messages(_is_ours):
            *above, leaf = topic.strip("/").split("/")
            name = "/" + "/".join(above[:-1] if leaf in _ROBOT_TOPICS else above)
            fleets[name].take(above[-1] if above else "", leaf, data, file.path)
    teams = sorted(
        name for name, fleet in fleets.items() if fleet.info or fleet.steps or fleet.members.actions
    )
    if not teams:
        raise InputError(f"{source}: {_why_nothing(files)}")
    if chosen not in teams and (chosen or len(teams) > 1):
        raise InputError(f"{source}: holds fleets under {', '.join(teams)}; choose one with --namespace")
    notes = [_cut_off(file) for file in files if not file.whole]
    notes += [f"{part} is listed in its bag, but missing." for part in missing_parts([f.path for f in files])]
    run = fleets[chosen or teams[0]].recording(source, notes)
    if run.tracks and not len(run.steps[-1].least_gap_m):
        _take_from_summary(run, files[0].path.parent.parent)
    return run


def _take_from_summary(run: Recording, folder: Path) -> None:
    """The first release kept the figures of bases beside the bag, and not in it."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        if (summary := read_summary(folder))["trace_sha256"] == run.figures()["trace_sha256"]:
            for name in BASE_FIGURES:
                known = [] if summary[name] is None else [summary[name]]
                setattr(run.steps[-1], name, np.array(known, np.float32))


def _is_ours(topic: str, kind: str) -> bool:
    leaf = topic.rpartition("/")[2]
    return leaf in _TOPICS and kind == type_name(_TOPICS[leaf])


def _why_nothing(files: list[StorageFile]) -> str:
    found = sorted({topic for file in files for topic in file.topics})
    if not found and not all(file.whole for file in files):
        return "not a bag, or cut off before its first message; give a bag that rosbag2 or Hushfleet wrote"
    listed = ", ".join(found[:6]) + (f" and {len(found) - 6} more" if len(found) > 6 else "")
    return (
        f"no Hushfleet run is in this bag (its topics: {listed or 'none'}). Record the fleet's "
        f"`{topics.RUN}` and `{topics.STEPS}` topics, as `ros2 bag record --all` does"
    )


def _cut_off(file: StorageFile) -> str:
    note = f"{file.path} is cut off or damaged, and was read up to that point."
    if file.writer.startswith("rosbags"):
        note += " If Hushfleet's recorder was killed, at most its last two seconds are lost."
    return note


class _Fleet:
    """The messages under one namespace. Those that several bags hold count once."""

    def __init__(self) -> None:
        self.info: RunInfo | None = None
        self.steps: dict[int, Step] = {}
        self.members = MemberSteps()
        self._radio: dict[bytes, None] = {}
        self._maps: dict[int, views.OccupancyGrid] = {}
        self._lanes: Lanes | None = None
        self._plans: dict[int, RecordedBlueprint] = {}
        self._poses: dict[int, list[tuple[float, float, float]]] = {}  # by stamp
        self._malformed = 0
        self._conflict: Path | None = None  # the first file to tell of another run

    def take(self, member: str, leaf: str, data: bytes, file: Path) -> None:
        if leaf in member_steps.TOPICS:
            if not self.steps:
                self.members.take(member, leaf, data)
        elif (kind := _TOPICS[leaf]) is Broadcast:
            self._radio[data] = None
        else:
            try:
                self._add(decode(data, kind), file)
            except SerdeError, ValueError:
                self._malformed += 1

    def _add(self, message: Any, file: Path) -> None:
        earlier = message
        if isinstance(message, Step):
            earlier = self.steps.setdefault(message.step, message)
        elif isinstance(message, RunInfo):
            earlier = self.info = self.info or message
        elif isinstance(message, Belief):
            blueprint = message.blueprint
            if blueprint.short_id not in self._plans and len(blueprint.positions):
                positions = blueprint.positions.reshape(-1, blueprint.robots, 2).copy()
                closed = message.knowledge.closed.copy()
                self._plans[blueprint.short_id] = RecordedBlueprint(blueprint.step, positions, closed)
        elif isinstance(message, views.OccupancyGrid):
            if not 0 < len(message.data) == message.info.width * message.info.height:
                raise ValueError("the cells do not fill the map")
            self._maps[views.stamp_ns(message.header)] = message
        elif isinstance(message, views.PoseArray):
            self._poses[views.stamp_ns(message.header)] = list(map(views.planar, message.poses))
        else:
            points = {marker.ns: [(at.x, at.y) for at in marker.points] for marker in message.markers}
            if points.get(views.PLACES):
                ends = np.reshape(points.get(views.LANES, []), (-1, 2, 2))
                self._lanes = Lanes(np.array(points[views.PLACES]), ends)
        if earlier is not message and encode(earlier) != encode(message):
            self._conflict = self._conflict or file

    def recording(self, source: str, notes: list[str]) -> Recording:
        info = self.info
        if info and info.format_version > FORMAT_VERSION:
            raise InputError(
                f"{source}: bag format {info.format_version} is newer than this Hushfleet; upgrade"
            )
        if self._conflict:
            raise InputError(
                f"{self._conflict}: tells of a different run than was read before it; give one run"
            )
        scenario = parse_yaml(info.scenario, f"{source}: the recorded scenario") if info else {}
        scenario = scenario if isinstance(scenario, dict) else {}
        timing = {key: scenario[key] for key in ("rate", "base") if key in scenario}
        step_ns = check(Scenario, {"world": ""} | timing, source).step_ns
        steps = [step for _, step in sorted(self.steps.items())]
        count = len(steps[0].actions) if steps else max((r + 1 for _, r in self.members.actions), default=0)
        robots = info.robots if info else [f"robot_{n}" for n in range(count)]
        if not steps and self.members.actions:
            steps = self._steps_from_members(robots, step_ns, notes)
        sound = [step for step in steps if _is_sound(step, len(robots))]
        self._malformed += len(steps) - len(sound)
        if self._malformed:
            notes.append(f"{self._malformed:,} malformed messages were left out.")
        if not sound:
            raise InputError(" ".join([f"{source}: holds no step, so there is nothing to report.", *notes]))
        if not info:
            notes.append(f"The `{topics.RUN}` topic was not recorded, so the scenario is unknown.")
        # An operator ends a real shift whenever they like.
        planned = info.steps if info and self.steps and info.steps != ENDLESS else sound[-1].step + 1
        notes += _missing_steps([step.step for step in sound], planned)
        return Recording(
            scenario=scenario,
            scenario_text=info.scenario if info else "",
            robots=robots,
            step_ns=step_ns,
            steps=sound,
            has_truth=bool(self.steps),
            maps=[(stamp // step_ns, views.grid_of(grid)) for stamp, grid in sorted(self._maps.items())],
            lanes=self._lanes,
            plans={key: plan for key, plan in self._plans.items() if plan.positions.shape[1] == len(robots)},
            radio=list(self._radio),
            notes=notes,
            tracks=Tracks.of(self._poses, len(robots)),
        )

    def _steps_from_members(self, robots: list[str], step_ns: int, notes: list[str]) -> list[Step]:
        """Robots' own bags tell what each did and said, and where it took itself to be."""
        self._malformed += self.members.malformed
        if self.members.conflict:
            raise InputError(
                "these bags tell of different runs, in which one robot did different things; give one run"
            )
        heard = len({robot for _, robot in self.members.actions})
        notes.append(
            f"The `{topics.STEPS}` topic was not recorded. This is what {heard} of {len(robots)} robots did "
            "and said; true positions, utility, collisions and perturbations are unknown."
        )
        return self.members.steps(robots, step_ns, self._lanes.places if self._lanes else None)


def _is_sound(step: Step, robots: int) -> bool:
    scene, items = step.scene, len(step.scene.item_kinds)
    per_robot: list[np.ndarray] = [
        step.actions,
        step.rewards,
        step.confusion,
        step.blueprints,
        step.sent_bytes,
    ]
    return (
        all(len(array) == robots for array in per_robot)
        and len(scene.positions) == 2 * robots > 0
        and len(scene.headings) in (0, robots)
        and len(scene.goals) in (0, 2 * robots)
        and len(scene.item_positions) == 2 * items
        and len(scene.item_sizes) in (0, items)
    )


def _missing_steps(numbers: list[int], planned: int) -> list[str]:
    bounds = zip([-1, *numbers], [*numbers, planned], strict=True)
    gaps = [(before + 1, after - 1) for before, after in bounds if after > before + 1]
    if not gaps:
        return []
    spans = ", ".join(str(first) if first == last else f"{first} to {last}" for first, last in gaps[:5])
    more = f", and {len(gaps) - 5:,} more gaps" if len(gaps) > 5 else ""
    return [f"The figures cover {len(numbers):,} of the run's {planned:,} steps. Missing: {spans}{more}."]
