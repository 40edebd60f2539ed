"""The watch node: draws a run in the terminal. It only listens, and the run never waits for it."""

from hushfleet.bags import views
from hushfleet.messages import topics
from hushfleet.messages.records import Step
from hushfleet.report.terminal import Progress, Watch
from hushfleet_ros.fleet_node import EVERYTHING, FleetNode, latest


class WatchNode(FleetNode):
    def __init__(self) -> None:
        super().__init__("watch")
        scenario = self.scenario()
        if self.setting("progress_only", False, "Whether to show a bar in place of the world"):
            self._display = display = Progress(scenario)
            # The recorder's count comes only now and then, so following it takes nothing from the run.
            self.listen(views.Int32, topics.RECORDED, lambda written: display.reach(written.data), latest())
        else:
            self._display = Watch(scenario)
            self.listen(views.OccupancyGrid, topics.MAP, self._on_map, latest())
            self.listen(Step, topics.STEPS, self._display.show_step, EVERYTHING)

    def _on_map(self, message: views.OccupancyGrid) -> None:
        self._display.show_grid(views.grid_of(message))

    def close(self) -> None:
        self._display.close()
