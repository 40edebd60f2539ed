"""The state machine of plan agreement. `plan_sync` raises its events."""

from enum import Enum, auto


class State(Enum):
    SYNCED = auto()  # as far as the robot knows, the team has one blueprint
    DOUBTING = auto()  # it has seen that blueprints differ, and calls the roll
    ROLL_CALL = auto()  # the roll is called, and every robot reports for the next checkpoint
    MINORITY = auto()  # it plans with the few that answered, and keeps calling
    ALONE = auto()  # nobody answered, so it has no blueprint, and keeps calling


class Event(Enum):
    DOUBT = auto()
    ROLL_CALLED = auto()
    MOST_ANSWERED = auto()
    FEW_ANSWERED = auto()
    NONE_ANSWERED = auto()
    FELL_BEHIND = auto()  # the robot missed too many steps to catch up with its blueprint
    NEW_EPISODE = auto()


_FROM_ANY = {
    Event.MOST_ANSWERED: State.SYNCED,
    Event.FEW_ANSWERED: State.MINORITY,
    Event.NONE_ANSWERED: State.ALONE,
    Event.FELL_BEHIND: State.ALONE,
}
_TRANSITIONS = {
    (State.SYNCED, Event.DOUBT): State.DOUBTING,
    (State.SYNCED, Event.ROLL_CALLED): State.ROLL_CALL,
    (State.DOUBTING, Event.ROLL_CALLED): State.ROLL_CALL,
    (State.ROLL_CALL, Event.NEW_EPISODE): State.SYNCED,  # an episode opens with common knowledge
    (State.ALONE, Event.NEW_EPISODE): State.MINORITY,
}
CALLING = frozenset({State.DOUBTING, State.MINORITY, State.ALONE})


def after(state: State, event: Event) -> State:
    return _FROM_ANY.get(event) or _TRANSITIONS.get((state, event), state)
