"""One member's part in the fleet's agreement: a robot's, or that of a station, which has no body."""

import zlib
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from hushfleet.fleet.checkpoints import LEAST_LEAD, Checkpoints
from hushfleet.fleet.common_knowledge import Amendment, CommonKnowledge
from hushfleet.fleet.facts import NO_NEWS, Fact, Kind, News, report_of
from hushfleet.fleet.goals import Goals
from hushfleet.fleet.hearing import Heard, heard_in
from hushfleet.fleet.link_quality import LinkQuality
from hushfleet.fleet.plan_sync import KEPT_STEPS, PlanSync
from hushfleet.fleet.repair import Repair, State
from hushfleet.maps import NO_VERTEX
from hushfleet.messages.belief import Knowledge
from hushfleet.messages.broadcast import MOST_NOTE_BYTES, Broadcast, Report
from hushfleet.radio.air_time import MODEMS, DutyCredit, Slots, step_seconds
from hushfleet.radio.report_codec import ReportCodec
from hushfleet.radio.sizes import broadcast_bytes
from hushfleet.worlds.warehouse.scenario import WarehouseScenario

NOTES_IN_REPORT = 8
FRESH = 4  # steps after one digest in which reports need none


class TeamMember:
    """A step is `hear`, then `plan_sync.adopt` for as long as `plan_request` asks, then `speak`.

    Robots are numbered from 0, and the station follows them. `members` counts it too, if there is one.
    """

    def __init__(
        self, scenario: WarehouseScenario, index: int, amend: Amendment | None = None, members: int = 0
    ) -> None:
        self.index, self._is_station = index, index == scenario.agents
        self.step = -1
        self.dropped = 0  # broadcasts from too long ago, or from the future
        nobody = np.full(scenario.agents, NO_VERTEX, np.int32)
        numbers, waits = np.zeros(scenario.agents, np.uint16), np.zeros(scenario.agents, np.uint8)
        nothing = CommonKnowledge(Knowledge(0, 0, nobody, numbers, waits=waits))
        self.plan_sync = PlanSync(Checkpoints.of(scenario), nothing, amend)
        self._repair = Repair(self.plan_sync, index, 0)
        self._quality = LinkQuality()
        self._has_teammates = (members or scenario.agents) > 1
        self._by_clock = scenario.protocol != "surprise"
        self._slots, link = Slots(scenario), scenario.channel.link
        self._credit = DutyCredit(MODEMS[link], step_seconds(scenario)) if link else None
        self._codec = ReportCodec(scenario)
        self._began = 0
        self._heard: Heard | None = None
        self._posted: dict[Fact, None] = {}  # in their order

    @property
    def state(self) -> State:
        return self._repair.state(self.step) if self._has_teammates else State.SYNCED

    def begin(self, goals: Goals, episode: int, began: int) -> None:
        """Call first in each episode, with the step at which it began."""
        self._began, sync = began, self.plan_sync
        sync.news.clear()
        sync.restart(sync.common.opening(goals, episode, began), began + 1)
        self._repair = Repair(sync, self.index, began)

    def restore(self, common: CommonKnowledge, step: int) -> None:
        """Go on from knowledge that is out of date, with no blueprint until a teammate is heard."""
        self.plan_sync.news.clear()
        self.plan_sync.restart(common.without_robots(step), step)
        self._repair.lose_touch()

    def post(self, note: bytes) -> None:
        """For the next checkpoint. A note can be lost, so post it until the attachment shows it."""
        if len(note) > MOST_NOTE_BYTES:
            raise ValueError(f"a note has at most {MOST_NOTE_BYTES} bytes")
        self._posted[Fact(Kind.NOTE, self.index, tuple(note))] = None

    def call_roll(self) -> None:
        """Every robot is to report, and those that do not are left out until they speak again."""
        self._posted[Fact(Kind.ROLL_CALL)] = None

    def hear(self, step: int, broadcasts: list[Broadcast]) -> None:
        sync, on_time, self.step = self.plan_sync, step == self.step + 1, step
        if sync.is_behind(step) or (sync.plan and not broadcasts and self.state is State.ALONE):
            self.restore(sync.common, step)
        if not broadcasts:
            return
        heard = heard_in(tuple(broadcasts), max(self._began, step - KEPT_STEPS + LEAST_LEAD), step)
        self.dropped += heard.dropped
        if heard.last_speaker is None:
            return
        self._heard = heard
        if heard.snapshots:
            self._take_snapshots(heard)
        elif on_time:
            self._quality.note_delay(step - 1 - heard.first_step)
        for checkpoint, news in heard.news.items():
            sync.hear(checkpoint, news)

    def plan_request(self) -> Knowledge | None:
        """Blueprints are made a step early, for robots to signal their first move."""
        sync = self.plan_sync
        if (knowledge := sync.settle(self.step + 1)) is None and self._heard:
            self._repair.hear(self.step, self._heard)
            self._heard = None
        return knowledge

    def reports_for(self) -> int | None:
        """The checkpoint, if this is the member's step to report for one."""
        checkpoints, step = self.plan_sync.checkpoints, self.step
        if checkpoints.is_for_reports(step) and self._slots.owns(self.index, step):
            return checkpoints.served_by(step)
        return None

    def speak(self, facts: Iterable[Fact] = ()) -> Broadcast | None:
        """`facts` are the member's own, in the step that `reports_for` names."""
        step, sync, repair = self.step, self.plan_sync, self._repair
        own, relayed, calls = NO_NEWS, NO_NEWS, False
        if self.reports_for() is not None:
            own = self._own_news(list(facts))
            at_checkpoint = sync.checkpoints.served_by(step) % sync.checkpoints.period == 0
            calls = at_checkpoint and self.state in (State.DOUBTING, State.ALONE)
        elif sync.checkpoints.is_for_echoes(step):
            relayed = self._echo()
        if not (own or relayed or calls) and step < min(repair.ask_at, repair.snapshot_at, repair.digest_at):
            return None
        may_speak = not self._credit or self._credit.at(step) > 0
        in_slot = may_speak and self._slots.owns(self.index, step)
        asks = in_slot and step >= repair.ask_at
        offers = may_speak and step >= repair.snapshot_at and self._has_room_for_snapshot()
        checks = in_slot and step >= repair.digest_at and self._has_teammates and self._may_differ()
        if not (own or asks or offers or checks or (may_speak and (relayed or calls))):
            return None
        report = report_of(self.index, own, relayed)
        if own or relayed:
            report.early = sync.checkpoints.served_by(step) - step - LEAST_LEAD
        self._add_claim(report, bool(own), calls or asks or offers or not sync.plan)
        if asks:
            report.asks = np.array([repair.asks], np.uint16)
        if offers:
            report.snapshot = sync.common.snapshot(step)
        repair.spoke(step, report)
        if self._credit:
            self._credit.spend(step, broadcast_bytes(len(self._codec.encode(report)), self._is_station))
        return Broadcast(self.index, step, report=report)

    def _take_snapshots(self, heard: Heard) -> None:
        sync = self.plan_sync
        claim, snapshot = max(heard.snapshots, key=lambda each: each[0].standing or ())
        own = sync.at(claim.step + 1) or sync.common
        if not claim.standing or claim.against(own) <= 0 or snapshot.age > claim.step + 1:
            return
        common = CommonKnowledge.of(snapshot, claim.step, own.knowledge.episode, claim.standing.version)
        if common.standing != claim.standing:
            return
        if sync.plan and self.state in (State.SYNCED, State.BEHIND):
            self._quality.note_miss(common.pace)
        sync.restart(common, claim.step + 1)
        self._repair.adopted()

    def _own_news(self, facts: list[Fact]) -> News:
        sync = self.plan_sync
        if self.state is State.ALONE:  # facts that nobody hears would only raise its version
            facts = []
            self._posted.pop(Fact(Kind.ROLL_CALL), None)
        else:
            facts += self._quality.proposals(sync.common.pace, bool(facts))
        for fact in list(self._posted)[:NOTES_IN_REPORT]:
            facts.append(fact)
            del self._posted[fact]
        if news := frozenset(facts):
            sync.hear(sync.checkpoints.served_by(self.step), news)
        return news

    def _echo(self) -> News:
        sync, checkpoints = self.plan_sync, self.plan_sync.checkpoints
        news = sync.news.get(checkpoints.served_by(self.step), NO_NEWS)
        in_step = min(-(-sync.common.pace.echoes // checkpoints.echo_steps), checkpoints.echoes_in_step)
        if news and self.index in _echoers(sync.common, self.step, checkpoints.round_steps, in_step):
            return news
        return NO_NEWS

    def _may_differ(self) -> bool:
        return self.plan_sync.common.version > 0 or self._repair.was_called

    def _has_room_for_snapshot(self) -> bool:
        """On a modem it runs over others' slots, so it takes a step that is free of news, if there is one."""
        checkpoints = self.plan_sync.checkpoints
        if not self._credit:
            return True
        if checkpoints.stride > checkpoints.round_steps + checkpoints.echo_steps:
            return not (checkpoints.is_for_reports(self.step) or checkpoints.is_for_echoes(self.step))
        return self._slots.owns(self.index, self.step)

    def _add_claim(self, report: Report, has_news: bool, in_full: bool) -> None:
        common, checkpoints = self.plan_sync.common, self.plan_sync.checkpoints
        if self._by_clock and has_news and not in_full:  # where all speak, a few digests are enough
            turn = checkpoints.served_by(self.step) // checkpoints.period
            if self.index not in _echoers(common, turn, 1, 1 + common.pace.echoes):
                return
        elif has_news and not (in_full or common.pace.echoes) and self.step < self._repair.checked_at + FRESH:
            return
        report.digest = np.array([common.standing.digest], np.uint16)
        if in_full or common.pace.echoes:
            report.version, report.unplanned = np.array([common.version], np.uint64), not common.present


@lru_cache(maxsize=16)
def _echoers(common: CommonKnowledge, step: int, round_steps: int, count: int) -> frozenset[int]:
    """Of the robots with a slot in this step, some whose slots lie far apart, and others at the next."""
    robots = [robot for robot in common.present if (robot - step) % round_steps == 0]
    first, count = zlib.crc32(step.to_bytes(8)), min(count, len(robots))
    return frozenset(robots[(first + turn * len(robots) // count) % len(robots)] for turn in range(count))
