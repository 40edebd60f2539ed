import pytest
from rosbags.typesys import Stores, get_typestore

from hushfleet import load_scenario
from hushfleet.bags import views
from hushfleet.sim.lockstep_loop import LockstepLoop


@pytest.mark.parametrize("release", [Stores.ROS2_JAZZY, Stores.ROS2_KILTED, Stores.ROS2_LYRICAL])
def test_packed_markers_are_what_each_ros_release_would_write(release):
    step = LockstepLoop(load_scenario("harvest-small")).turn().step
    store, name = get_typestore(release), "visualization_msgs/msg/MarkerArray"
    packed = views.markers(step, 0).data
    message = store.deserialize_cdr(packed, name)
    assert bytes(store.serialize_cdr(message, name)) == packed
    assert len(message.markers[2].points) == len(step.scene.item_kinds) > 0
