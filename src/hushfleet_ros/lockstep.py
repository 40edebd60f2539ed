"""Spinning nodes in lockstep, where the time to wake for a message sets the pace of the whole run.

rclpy's executor rebuilds its wait set from every timer, service and event twice for each message. So while
messages keep coming they are taken from one lasting wait set, and the executor gets a short turn in between.
"""

import time
from collections.abc import Callable, Sequence

from rclpy.executors import Executor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node

MESSAGES_S, EXECUTOR_S = 0.04, 0.001  # the lengths of the two turns


def spin_in_lockstep(executor: Executor, nodes: Sequence[Node], done: Callable[[], bool]) -> None:
    subscriptions = {each.handle.pointer: each for node in nodes for each in node.subscriptions}
    handles = [each.handle for each in subscriptions.values()]
    waiting = rclpy_implementation.WaitSet(len(handles), 0, 0, 0, 0, 0, executor.context.handle)

    def take_messages(timeout_s: float) -> None:
        waiting.clear_entities()
        for handle in handles:
            waiting.add_subscription(handle)
        waiting.wait(round(1e9 * timeout_s))
        for pointer in waiting.get_ready_entities("subscription"):
            ready = subscriptions[pointer]
            if taken := ready.handle.take_message(ready.msg_type, ready.raw):
                ready.callback(taken[0])

    while not done():
        turn_ends = time.monotonic() + EXECUTOR_S
        while time.monotonic() < turn_ends and not done():
            executor.spin_once()  # an idle node sleeps here
        turn_ends = time.monotonic() + MESSAGES_S
        while (left := turn_ends - time.monotonic()) > 0 and not done():
            take_messages(left)
    waiting.destroy_when_not_in_use()
