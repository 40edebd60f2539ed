"""How a member finds out that the fleet's knowledge has diverged, and what it says to bring it together."""

from bisect import bisect_left, bisect_right
from enum import Enum, auto

from hushfleet.fleet.hearing import Claim, Heard
from hushfleet.fleet.plan_sync import PlanSync
from hushfleet.messages.broadcast import Report

NEVER = 2**62
REPAIR_STEPS = 4  # from a digest that differs to one blueprint, with a step to spare
AGREED_WITHIN = 3  # checkpoints after a partition ends, which sets how long the fleet may be quiet
DOUBT_HOPS = 3  # for which a digest that is due may be late
ALONE_STEPS = 12  # of doubt, at least, before a robot drives alone
ASKS = 3


class State(Enum):
    SYNCED = auto()  # as far as the member knows, the fleet has one blueprint
    BEHIND = auto()  # it has heard of knowledge that stands above its own, and asks for it
    DOUBTING = auto()  # it has heard nothing for longer than the fleet is ever quiet, and calls
    ALONE = auto()  # nobody answered, so it has no blueprint, and keeps calling


class Repair:
    """What any member could say, one says: they take turns, and those who hear it say nothing."""

    def __init__(self, sync: PlanSync, member: int, step: int) -> None:
        self.asks: int | None = None  # the member whose snapshot this one needs
        self.ask_at = self.snapshot_at = self.digest_at = NEVER  # the steps from which each is due
        self.checked_at = -NEVER  # when a digest was last on the air
        self.was_called = False
        self._sync, self._member = sync, member
        self._asks_left = 0
        self._named: int | None = None  # the member that has been asked for a snapshot
        self._named_at = step
        self._awaited_since = step  # when it last heard a teammate, or else first spoke after that
        self._unanswered = False

    def state(self, step: int) -> State:
        sync = self._sync
        if self.asks is not None:
            return State.BEHIND
        # Knowledge that no news has ever changed is the same everywhere, so silence means nothing.
        if sync.plan and not (sync.common.version or self._unanswered):
            return State.SYNCED
        overdue = step - self._awaited_since - self._quiet_steps() - DOUBT_HOPS * sync.checkpoints.hop
        if overdue <= 0:
            return State.SYNCED
        return State.DOUBTING if overdue <= max(ALONE_STEPS, 2 * sync.checkpoints.period) else State.ALONE

    def lose_touch(self) -> None:
        self._awaited_since, self._unanswered, self.asks, self.ask_at = -NEVER, True, None, NEVER

    def hear(self, step: int, heard: Heard) -> None:
        """Call once the news has been settled."""
        assert heard.last_speaker is not None
        self._awaited_since, self._unanswered = step, False
        if heard.claims:
            self._pass_turn(step - 1, heard.last_speaker)
        orders = {
            claim: claim.against(own) for claim in heard.claims if (own := self._sync.at(claim.step + 1))
        }
        for claim, order in orders.items():
            if order <= 0:
                self._answer(step, claim, heard.claims[claim], agrees=order == 0)
        if above := [claim for claim, order in orders.items() if order > 0]:
            self._ask(step, heard.claims[max(above, key=lambda claim: claim.standing or ())])
            if any(claim.asks is not None and order < 1 for claim, order in orders.items()):
                self.ask_at = max(self.ask_at, step + self._sync.checkpoints.hop)  # one snapshot serves all
        agreeing = [claim for claim, order in orders.items() if order == 0]
        # Where news is echoed, those who lack some hear enough to ask for themselves.
        if any(claim.has_snapshot for claim in agreeing) or (
            agreeing and self._sync.common.pace.echoes and self._named != self._member
        ):
            self._withdraw()

    def adopted(self) -> None:
        self.asks, self.ask_at = None, NEVER
        self._withdraw()

    def spoke(self, step: int, report: Report) -> None:
        if not self._unanswered:
            self._awaited_since, self._unanswered = step, True
        if len(report.digest):
            self._pass_turn(step, self._member)
        if len(report.snapshot.vertices):
            self._withdraw()
        if len(report.asks):
            self._asks_left -= 1
            self.ask_at = step + self._round_trip() + 1
            if not self._asks_left:
                self.asks, self.ask_at = None, NEVER

    def _withdraw(self) -> None:
        self.snapshot_at, self._named = NEVER, None

    def _answer(self, step: int, claim: Claim, speaker: int, agrees: bool) -> None:
        if speaker == self.asks and (agrees or claim.standing):
            self.asks, self.ask_at = None, NEVER
        if claim.asks is not None:
            if not agrees:
                self._take_request(step, claim.asks)
        elif not agrees:
            self.snapshot_at = min(self.snapshot_at, step + self._wait_after(speaker))
        elif claim.standing and not (claim.has_snapshot or claim.has_news):  # a call
            self.was_called = True
            self.digest_at = min(self.digest_at, step + self._wait_after(speaker))

    def _take_request(self, step: int, named: int) -> None:
        """Of the members that are asked at about the same time, the first answers for all."""
        if self._named is None or step > self._named_at + self._round_trip():
            self._named, self._named_at = named, step
            self.snapshot_at = step if named == self._member else NEVER

    def _ask(self, step: int, member: int) -> None:
        if self.asks is None:
            self.ask_at = step
        self.asks, self._asks_left = member, ASKS
        self._withdraw()

    def _pass_turn(self, step: int, speaker: int) -> None:
        self.checked_at, self.was_called = step, False
        self.digest_at = step + self._quiet_steps() + self._wait_after(speaker)

    def _wait_after(self, speaker: int) -> int:
        """The next robot after the speaker answers at once. After each hop of silence, twice as many may."""
        present = self._sync.common.present
        index = bisect_left(present, self._member)
        rank = len(present)
        if present[index : index + 1] == [self._member]:
            rank = (index - bisect_right(present, speaker)) % len(present)
        return rank.bit_length() * self._sync.checkpoints.hop

    def _quiet_steps(self) -> int:
        period = self._sync.checkpoints.period
        return max(AGREED_WITHIN * period - REPAIR_STEPS, period + 1)

    def _round_trip(self) -> int:
        checkpoints = self._sync.checkpoints
        return max(2 * checkpoints.hop + 1, checkpoints.stride if checkpoints.round_steps > 1 else 0)
