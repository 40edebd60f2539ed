"""A warehouse robot's report as bytes."""

import numpy as np

from hushfleet.messages.broadcast import Report
from hushfleet.radio.digits import Unpacker, counted, packed
from hushfleet.worlds.warehouse.floor import floor_of
from hushfleet.worlds.warehouse.scenario import WarehouseScenario

SHORT = 2**16


class ReportCodec:
    def __init__(self, scenario: WarehouseScenario) -> None:
        self._vertices = len(floor_of(scenario).roadmap)
        self._most_cells = self._vertices if scenario.protocol == "full" else scenario.channel.bandwidth
        self.most_bytes = 12 + 4 * self._most_cells

    def encode(self, report: Report) -> bytes:
        if len(report.cells) > self._most_cells:
            raise ValueError("the report has too many cells")
        digits = [(len(report.roll_call), 2), (len(report.digest), 2), (bool(len(report.place)), 2)]
        digits += counted(len(report.cells), 2)
        digits += [(digest, SHORT) for digest in report.digest.tolist()]
        for vertex, steps in zip(report.cells.tolist(), report.closed_for.tolist(), strict=True):
            digits += [(vertex, self._vertices), (steps, SHORT)]
        if len(report.place):
            digits += zip(report.place.tolist(), (self._vertices, SHORT), strict=True)
        return packed(digits)

    def decode(self, data: bytes) -> Report | None:
        digits = Unpacker(data)
        calls, has_digest, has_place = (digits.take(2) for _ in range(3))
        if (count := digits.take_count(2)) > self._most_cells:
            return None
        digest = [digits.take(SHORT)] if has_digest else []
        cells = [(digits.take(self._vertices), digits.take(SHORT)) for _ in range(count)]
        place = [digits.take(self._vertices), digits.take(SHORT)] if has_place else []
        if digits.rest or data.endswith(b"\0"):
            return None
        vertices, steps = np.array(cells, np.uint16).reshape(-1, 2).T.copy()
        return Report(
            np.array(place, np.uint16), vertices, steps, np.array(digest, np.uint16), np.ones(calls, np.bool_)
        )
