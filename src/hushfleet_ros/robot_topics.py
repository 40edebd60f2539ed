"""The simulator's topics to and from its robots: a pair for each robot, or for each host of packed ones."""

from collections.abc import Callable

from hushfleet.messages import topics
from hushfleet.messages.cdr import encode
from hushfleet.messages.records import Action, Actions, Observation, Observations
from hushfleet_ros.fleet_node import EVERYTHING, FleetNode, latest
from hushfleet_ros.graph import host_name


def connect_robots(
    node: FleetNode, robots: list[str], hosts: int, on_actions: Callable[[list[Action]], None]
) -> Callable[[list[Observation]], None]:
    """Returns the function that sends a step's observations."""
    publishers = []
    for host in map(host_name, range(hosts)):
        publishers.append(node.advertise(Observations, f"{host}/{topics.OBSERVATIONS}", latest()))
        node.listen(Actions, f"{host}/{topics.ACTIONS}", lambda ready: on_actions(ready.actions), EVERYTHING)
    for robot in [] if hosts else robots:
        publishers.append(node.advertise(Observation, f"{robot}/{topics.OBSERVATION}", latest()))
        node.listen(Action, f"{robot}/{topics.ACTION}", lambda action: on_actions([action]), latest())

    def send(observations: list[Observation]) -> None:
        for index, publisher in enumerate(publishers):
            publisher.publish(
                encode(Observations(observations[index::hosts]) if hosts else observations[index])
            )

    return send
