"""The messages between a robot's safety node and its radio node, to and from the core's."""

from typing import Any

from hushfleet.robot.arming import Answer, Clearance, Command, Team
from hushfleet.robot.refusal import Cause, Refusal
from hushfleet.robot.stops import Stops
from hushfleet_msgs import msg

_NO_COMMAND = -1


def team_message(team: Team) -> msg.Team:
    message = msg.Team(command=_NO_COMMAND, **_shared_fields(team))
    if team.refusal:
        message.cause, message.refusal = team.refusal.cause.value, team.refusal.message
    if team.command:
        message.command, message.arm = team.command
    return message


def team_of(message: msg.Team) -> Team:
    refusal = Refusal(Cause(message.cause), message.refusal) if message.cause in Cause else None
    command = Command(message.command, message.arm) if message.command != _NO_COMMAND else None
    return Team(*_start_and_stops(message), refusal, command)


def clearance_message(clearance: Clearance) -> msg.Clearance:
    command, refusal = clearance.answer or (_NO_COMMAND, "")
    return msg.Clearance(armed=clearance.armed, command=command, refusal=refusal, **_shared_fields(clearance))


def clearance_of(message: msg.Clearance) -> Clearance:
    answer = Answer(message.command, message.refusal) if message.command != _NO_COMMAND else None
    return Clearance(message.armed, *_start_and_stops(message), answer)


def _shared_fields(state: Team | Clearance) -> dict[str, Any]:
    return {
        "started": state.start is not None,
        "start": state.start or 0.0,
        "stop_authors": list(state.stops),
        "stop_counters": list(state.stops.values()),
    }


def _start_and_stops(message: msg.Team | msg.Clearance) -> tuple[float | None, Stops]:
    stops = dict(zip(message.stop_authors, message.stop_counters, strict=False))
    return message.start if message.started else None, stops
