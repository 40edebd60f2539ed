"""The recorder for simulated bases. It also keeps their true poses between steps."""

from hushfleet.bags.views import stamp_ns
from hushfleet.messages import topics
from hushfleet.robot import ros_messages
from hushfleet_ros.fleet_node import EVERYTHING
from hushfleet_ros.nodes.recorder import RecorderNode


class BaseRecorderNode(RecorderNode):
    def __init__(self) -> None:
        super().__init__()
        self.listen(ros_messages.PoseArray, topics.TRUTH, self._on_truth, EVERYTHING)

    def _on_truth(self, truth: ros_messages.PoseArray) -> None:
        self._bag.write(topics.TRUTH, stamp_ns(truth.header), truth)
