"""What the station's member of plan agreement knows of the robots, as a value that other threads may read."""

from collections.abc import Sequence
from typing import NamedTuple

from hushfleet.fleet.orders.station_member import NEVER, StationMember, Track
from hushfleet.maps import NO_VERTEX
from hushfleet.station.running_fleet import RobotStatus

OUT_OF_STEP = (
    "The station is not sure of the robots' plan, so predicted places may be wrong. It is asking them."
)


class Forecast(NamedTuple):
    step: int
    tracks: Sequence[Track]
    blocked: Sequence[int] = ()
    is_synced: bool = True

    @classmethod
    def of(cls, member: StationMember) -> Forecast:
        return cls(member.step, member.tracks(), member.blocked, member.is_synced)

    @classmethod
    def blank(cls, robots: int) -> Forecast:
        return cls(NEVER, [Track([], NO_VERTEX, NO_VERTEX, NEVER, NEVER, "")] * robots)

    @property
    def faults(self) -> list[str]:
        return [] if self.is_synced else [OUT_OF_STEP]

    def robots(self, steps_now: float, step_s: float) -> list[RobotStatus]:
        def ago(step: int) -> float | None:
            return None if step == NEVER else max(steps_now - step, 0) * step_s

        return [
            RobotStatus(
                present=bool(track.route),
                heard_s_ago=ago(track.heard_step),
                activity=track.activity,
                route=track.route,
                goal=track.goal,
                reported=track.reported,
                reported_s_ago=ago(track.reported_step),
            )
            for track in self.tracks
        ]
