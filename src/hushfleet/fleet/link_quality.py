"""What one member measures of the radio, and the pace that it proposes to the fleet."""

from collections import deque

from hushfleet.fleet.checkpoints import Pace
from hushfleet.fleet.facts import Fact, Kind
from hushfleet.messages.broadcast import MOST_DELAY, MOST_ECHOES

MORE_ECHOES = 2  # after news was missed in spite of those that there were
SAMPLES = 16


class LinkQuality:
    def __init__(self) -> None:
        self._delays: deque[int] = deque(maxlen=SAMPLES)
        self._delay = 0
        self._echoes = 0

    def note_delay(self, steps: int) -> None:
        """The fleet allows for three broadcasts in four. The news in the rest is replayed."""
        self._delays.append(min(max(steps, 0), MOST_DELAY))
        if steps > 0 or self._delay:
            self._delay = sorted(self._delays)[3 * (len(self._delays) - 1) // 4]

    def note_miss(self, pace: Pace) -> None:
        self._echoes = min(pace.echoes + MORE_ECHOES, MOST_ECHOES)

    def proposals(self, pace: Pace, speaking: bool) -> list[Fact]:
        """A quicker pace is proposed only by a member that is speaking anyway."""
        if self._echoes <= pace.echoes:
            self._echoes = 0
        facts = [Fact(Kind.ECHOES, self._echoes)] if self._echoes else []
        quicker = speaking and self._delay < pace.delay and len(self._delays) == SAMPLES
        return [*facts, Fact(Kind.DELAY, self._delay)] if quicker or self._delay > pace.delay else facts
