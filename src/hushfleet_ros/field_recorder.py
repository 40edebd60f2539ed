"""The recorder for simulated bases. It also keeps their true poses between steps."""

from hushfleet.bags.views import stamp_ns
from hushfleet.field import messages, topics
from hushfleet_ros.base import EVERYTHING
from hushfleet_ros.recorder import RecorderNode


class FieldRecorderNode(RecorderNode):
    def __init__(self) -> None:
        super().__init__()
        self.listen(messages.PoseArray, topics.TRUTH, self._on_truth, EVERYTHING)

    def _on_truth(self, truth: messages.PoseArray) -> None:
        self._bag.write(topics.TRUTH, stamp_ns(truth.header), truth)
