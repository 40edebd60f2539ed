"""The team's steps, on a robot's steady clock."""

from typing import Protocol


class StepClock(Protocol):
    def steps_at(self, now: float) -> float | None:
        """The steps that have passed since step 0 began, or None until the team has agreed when that is."""


class AgreedStart:
    """Steps of one length. The radio moves their start a little at a time, to follow the team's clock."""

    def __init__(self, step_s: float) -> None:
        self._step_s = step_s
        self._start: float | None = None

    def start_at(self, start: float | None) -> None:
        self._start = start

    def steps_at(self, now: float) -> float | None:
        return None if self._start is None else (now - self._start) / self._step_s
