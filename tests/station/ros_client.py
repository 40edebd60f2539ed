"""A user's program: it sends goals to the `order` action, and prints what came back and what RViz would see.

Its arguments are the fleet's namespace, the goals as JSON, and the topic of the markers.
"""

import json
import sys

from hushfleet_ros.interfaces import ensure_interfaces

ensure_interfaces()

import rclpy  # noqa: E402
from action_msgs.msg import GoalStatus  # noqa: E402
from nav_msgs.msg import OccupancyGrid  # noqa: E402
from rclpy.action import ActionClient  # noqa: E402
from rclpy.qos import DurabilityPolicy, QoSProfile  # noqa: E402
from visualization_msgs.msg import MarkerArray  # noqa: E402

from hushfleet_msgs.action import Order  # noqa: E402

STATUSES = {getattr(GoalStatus, f"STATUS_{name}"): name for name in ("SUCCEEDED", "CANCELED", "ABORTED")}


def awaited(future):
    rclpy.spin_until_future_complete(node, future)
    return future.result()


def outcome(cancel=False, **goal):
    feedback = []
    handle = awaited(client.send_goal_async(Order.Goal(**goal), lambda told: feedback.append(told.feedback)))
    if cancel:
        assert awaited(handle.cancel_goal_async()).goals_canceling
    answer = awaited(handle.get_result_async())
    return {
        "status": STATUSES[answer.status],
        "result": {name: getattr(answer.result, name) for name in Order.Result.get_fields_and_field_types()},
        "feedback": [[each.state, each.served] for each in feedback],
    }


def on_markers(array):
    seen["markers"] = shown = {}
    for marker in array.markers:
        things = [marker.text] if marker.text else [[point.x, point.y] for point in marker.points]
        shown.setdefault(marker.ns, []).extend(things)


namespace, goals, markers = sys.argv[1:]
rclpy.init(args=[])
node = rclpy.create_node("user", namespace=namespace)
seen, latched = {}, QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
node.create_subscription(MarkerArray, markers, on_markers, latched)
node.create_subscription(
    OccupancyGrid, "map", lambda grid: seen.update(map=[grid.info.width, grid.info.height]), latched
)
client = ActionClient(node, Order, "order")
assert client.wait_for_server(60)
seen["goals"] = [outcome(**goal) for goal in json.loads(goals)]
while len(seen) < 3:
    rclpy.spin_once(node)
print(json.dumps(seen))
client.destroy()
rclpy.shutdown()
