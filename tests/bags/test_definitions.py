import pytest
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from hushfleet.bags.reader import read_run

ACTION = "hushfleet_msgs/msg/Action"


@pytest.mark.parametrize("storage", StoragePlugin)
def test_a_bag_is_read_by_its_own_definitions(storage, tmp_path):
    """This `Action` has its fields in another order, one that is unknown, and none for `confusion`."""
    store = get_typestore(Stores.EMPTY)
    store.register(
        get_types_from_msg("string mood\nint32 action\nuint32 sent_bytes\nuint32 step\nuint16 robot", ACTION)
    )
    with Writer(tmp_path / "bag", version=9, storage_plugin=storage) as bag:
        connection = bag.add_connection("/fleet/robot_0/action", ACTION, typestore=store)
        for step in range(3):
            message = store.types[ACTION]("calm", step + 4, 10 * step, step, 0)
            bag.write(connection, step, store.serialize_cdr(message, ACTION))
    steps = read_run(tmp_path / "bag").steps
    assert [(each.step, each.actions[0], each.sent_bytes[0], each.confusion[0]) for each in steps] == [
        (0, 4, 0, 0),
        (1, 5, 10, 0),
        (2, 6, 20, 0),
    ]
