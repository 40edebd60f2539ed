"""What is on the air, until it arrives."""

from collections import deque


class DelayQueue[Item]:
    """What is sent at a step is heard at the start of the step `1 + delay` later."""

    def __init__(self, delay: int) -> None:
        self._delay = delay
        self._waiting: deque[tuple[int, Item]] = deque()

    def put(self, step: int, item: Item) -> None:
        self._waiting.append((step + 1 + self._delay, item))

    def take(self, step: int) -> list[Item]:
        """What arrives at this step. A listener that skipped a step has missed what arrived then."""
        arrived = []
        while self._waiting and self._waiting[0][0] <= step:
            due, item = self._waiting.popleft()
            if due == step:
                arrived.append(item)
        return arrived
