"""Spinning nodes in lockstep, where the time to wake for a message sets the pace of the whole run.

rclpy's executor rebuilds its wait set from every timer, service and event twice for each message. So while
messages keep coming they are taken from one lasting wait set, and the executor gets a short turn in between.
"""

import time
from collections.abc import Callable, Sequence
from typing import Any

from rclpy.executors import Executor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node

EXECUTOR_S = 0.001
MANY_TOPICS, GATHER_S_A_TOPIC = 64, 1e-5
# Messages get this many times the CPU time of the executor's turn, which is long in a large fleet.
MESSAGES_FACTOR, LEAST_MESSAGES_S, MOST_MESSAGES_S = 20, 0.04, 0.4


def spin_in_lockstep(executor: Executor, nodes: Sequence[Node], done: Callable[[], bool]) -> None:
    subscriptions: dict[int, Any] = {
        each.handle.pointer: each for node in nodes for each in node.subscriptions
    }
    handles = [each.handle for each in subscriptions.values()]
    assert executor.context.handle is not None
    waiting = rclpy_implementation.WaitSet(len(handles), 0, 0, 0, 0, 0, executor.context.handle)

    def take_messages(timeout_s: float) -> None:
        if len(handles) > MANY_TOPICS:  # a wait costs as much for one message as for all, so let some gather
            time.sleep(GATHER_S_A_TOPIC * len(handles))
        waiting.clear_entities()
        for handle in handles:
            waiting.add_subscription(handle)
        waiting.wait(round(1e9 * timeout_s))
        for pointer in waiting.get_ready_entities("subscription"):
            ready = subscriptions[pointer]
            if taken := ready.handle.take_message(ready.msg_type, ready.raw):
                ready.callback(taken[0])

    while not done():
        turn_ends, used = time.monotonic() + EXECUTOR_S, time.thread_time()
        while time.monotonic() < turn_ends and not done():
            executor.spin_once()  # an idle node sleeps here
        earned = MESSAGES_FACTOR * (time.thread_time() - used)
        turn_ends = time.monotonic() + min(max(earned, LEAST_MESSAGES_S), MOST_MESSAGES_S)
        while (left := turn_ends - time.monotonic()) > 0 and not done():
            take_messages(left)
    waiting.destroy_when_not_in_use()
