"""Saying on standard error and on `/diagnostics` that the fleet cannot move."""

from hushfleet.bags.progress import Progress
from hushfleet_ros import onboard
from hushfleet_ros.fleet_node import FleetNode


class StallReporter:
    """It makes its publisher only once there is something to say, since that slows a large fleet's start."""

    def __init__(self, node: FleetNode) -> None:
        self._node = node
        self._stalled, self._news = False, ""

    def check(self, progress: Progress) -> None:
        if news := progress.news(self._stalled):
            first, self._stalled, self._news = not self._news, progress.stalled, news
            self._node.get_logger().warning(news)
            if first:
                onboard.report_status(self._node, self._status)()

    def _status(self) -> onboard.Status:
        return onboard.ERROR if self._stalled else onboard.OK, self._news, {"stalled": self._stalled}
