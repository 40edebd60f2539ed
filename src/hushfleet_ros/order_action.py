"""Orders as a ROS action."""

from dataclasses import dataclass, field
from typing import Any

from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.task import Future

from hushfleet.errors import InputError, RunError
from hushfleet.fleet.orders.records import State
from hushfleet.station.operations import Operations
from hushfleet.worlds.warehouse.order_keys import CONFIRM
from hushfleet_msgs.action import Order

ACTION = "order"
RESULTS_KEPT_S = 900
MOST_AT_ONCE = QoSProfile(depth=1024)  # a client may send a whole queue of goals in one go
_REFUSED = {"id": 0, "state": "refused", "robot": None, "served": 0}


@dataclass
class _Followed:
    goal: Any
    ended: Future[None]
    told: dict[str, Any] = field(default_factory=dict)


class OrderAction:
    """A rejected goal can carry no reason, so a refused order's goal is accepted and aborted at once."""

    def __init__(self, node: Node, operations: Operations) -> None:
        self._node, self._operations = node, operations
        self._added: dict[int, dict[str, Any]] = {}  # by the identity of the request, until it is executed
        self._followed: dict[int, _Followed] = {}
        self._server = ActionServer(
            node,
            Order,
            ACTION,
            self._execute,
            callback_group=ReentrantCallbackGroup(),
            goal_callback=self._on_goal,
            cancel_callback=self._on_cancel,
            goal_service_qos_profile=MOST_AT_ONCE,
            result_service_qos_profile=MOST_AT_ONCE,
            cancel_service_qos_profile=MOST_AT_ONCE,
            feedback_pub_qos_profile=MOST_AT_ONCE,
            result_timeout=RESULTS_KEPT_S,
        )

    def tick(self) -> None:
        if not self._followed:
            return
        with self._operations.register() as register:
            orders = [register.order(id) for id in self._followed]
        for order in orders:
            followed, fields = self._followed[order["id"]], _fields(order)
            if order["finished_s"] is not None:
                followed.told = fields
                self._followed.pop(order["id"]).ended.set_result(None)
            elif fields != followed.told:
                followed.told = fields
                followed.goal.publish_feedback(Order.Feedback(**fields))

    def let_go(self) -> None:
        """End every goal, so that no client waits for ever. The orders themselves stay open."""
        self.tick()
        while self._followed:
            _, followed = self._followed.popitem()
            followed.told["reason"] = "the station has ended, and the order was still open"
            followed.ended.set_result(None)

    def destroy(self) -> None:
        self._server.destroy()

    def _on_goal(self, request: Any) -> GoalResponse:
        """The order is on disk before the client hears that its goal is accepted."""
        values = {"stops": list(request.stops), "robot": request.robot or None, "priority": request.priority}
        try:
            if request.confirm and request.wait:
                raise InputError("order: give `wait` or `confirm`, not both")
            order = self._operations.add_order(
                values | {"wait": CONFIRM if request.confirm else request.wait}
            )
        except (InputError, RunError) as error:
            order = _REFUSED | {"reason": str(error)}
        self._added[id(request)] = order
        return GoalResponse.ACCEPT

    async def _execute(self, goal: Any) -> Any:
        fields = _fields(self._added.pop(id(goal.request)))
        if fields["id"]:
            followed = self._followed[fields["id"]] = _Followed(goal, Future(executor=self._node.executor))
            self.tick()
            await followed.ended
            fields = followed.told
        if fields["state"] == State.DONE:
            goal.succeed()
        elif goal.is_cancel_requested:
            goal.canceled()
        else:
            goal.abort()
        return Order.Result(**fields)

    def _on_cancel(self, goal: Any) -> CancelResponse:
        ids = [id for id, followed in self._followed.items() if followed.goal == goal]
        ids += [order["id"] for key, order in self._added.items() if key == id(goal.request)]
        try:
            with self._operations.register() as register:
                register.cancel(ids[0])
        except IndexError, InputError, RunError:  # it has ended already, or the disk is full
            return CancelResponse.REJECT
        return CancelResponse.ACCEPT


def _fields(order: dict[str, Any]) -> dict[str, Any]:
    texts = {name: str(order[name] or "") for name in ("state", "robot", "reason")}
    return {"id": order["id"], "served": order["served"], **texts}
