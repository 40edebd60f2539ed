"""A broadcast as the bytes that a frame carries. The frame itself has the sender and the step."""

import numpy as np

from hushfleet.config.scenario import Scenario
from hushfleet.messages.broadcast import SYMBOLS, Broadcast
from hushfleet.messages.records import arrays_of
from hushfleet.radio.report_codec import ReportCodec
from hushfleet.radio.sizes import broadcast_bytes
from hushfleet.radio.transition_codec import TransitionCodec
from hushfleet.worlds import make_world
from hushfleet.worlds.warehouse.scenario import WarehouseScenario

SYMBOL_BYTES = 1  # less than any transition takes


class PayloadCodec:
    """It is also the one check of a broadcast: what it decodes, a robot of this scenario can take in."""

    def __init__(self, scenario: Scenario) -> None:
        self._senders = self._station = scenario.agents
        self._codec: ReportCodec | TransitionCodec
        if isinstance(scenario, WarehouseScenario):
            self._codec = ReportCodec(scenario)
            self._senders += 1  # the station
        else:
            world, channel = make_world(scenario), scenario.channel
            most = max(channel.bandwidth, channel.window)  # some protocols send a whole window
            self._codec = TransitionCodec(world.senses, world.action_count, most)
        self.most_bytes = self._codec.most_bytes

    def encode(self, broadcast: Broadcast) -> bytes:
        """Raises ValueError for a broadcast that no robot of this scenario could have sent."""
        parts = arrays_of(broadcast.report), arrays_of(broadcast.transitions), [broadcast.symbol]
        report, transitions, symbol = (any(map(len, arrays)) for arrays in parts)
        if (
            transitions or symbol
            if isinstance(self._codec, ReportCodec)
            else report or (transitions and symbol)
        ):
            raise ValueError("the broadcast is from another world or protocol")
        if isinstance(self._codec, ReportCodec):
            return self._codec.encode(broadcast.report)
        if not symbol:
            return self._codec.encode(broadcast.transitions)
        if not _is_symbol(data := broadcast.symbol.tobytes()):
            raise ValueError(f"a broadcast has one symbol, from 1 to {SYMBOLS}")
        return data

    def frame_bytes(self, payload: bytes, sender: int) -> int:
        return broadcast_bytes(len(payload), sender == self._station)

    def decode(self, data: bytes, sender: int, step: int) -> Broadcast | None:
        """None for bytes that `encode` could not have made."""
        if not (0 <= sender < self._senders and len(data) <= self.most_bytes):
            return None
        if isinstance(self._codec, ReportCodec):
            report = self._codec.decode(data)
            return Broadcast(sender, step, report=report) if report else None
        if _is_symbol(data):
            return Broadcast(sender, step, symbol=np.frombuffer(data, np.uint8))
        transitions = self._codec.decode(data)
        return Broadcast(sender, step, transitions) if transitions else None


def _is_symbol(data: bytes) -> bool:
    return len(data) == SYMBOL_BYTES and 1 <= data[0] <= SYMBOLS
