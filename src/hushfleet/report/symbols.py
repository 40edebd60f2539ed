"""How things look in the page, the animation and the terminal. Items look as the worlds draw them."""

from typing import Any, NamedTuple

from hushfleet.messages.records import Item
from hushfleet.worlds import colours
from hushfleet.worlds.render import OVER_ROBOTS, UNDER_ROBOTS

# Robots share one colour, so that the one that speaks stands out.
ROBOT, SPEAKER, GOAL = colours.BLUE, colours.VERMILION, colours.GREEN
ROUTE, BELIEF = colours.SKY, colours.PURPLE
WALL = colours.PALE
ROUTE_STEPS = 12  # how far ahead a blueprint is drawn
ECHO_STEPS = 3  # for how long a broadcast stays in the picture


class Symbol(NamedTuple):
    label: str
    shape: str
    colour: colours.Colour
    scale: float
    over_robots: bool


SYMBOLS = {
    kind: Symbol(kind.name.lower(), shape, colour, scale, kind in OVER_ROBOTS)
    for kind, (shape, colour, scale) in (UNDER_ROBOTS | OVER_ROBOTS).items()
}
# What changes in a run must show against the walls.
SYMBOLS[Item.OBSTACLE] = Symbol("closed cell", "cross", colours.BLACK, 1.2, False)
SYMBOLS[Item.STAND] = SYMBOLS[Item.STAND]._replace(shape="frame", colour=colours.GREY)


def hex_of(colour: colours.Colour) -> str:
    return "#" + bytes(colour).hex()


def page_colours() -> dict[str, str]:
    named = {"robot": ROBOT, "speaker": SPEAKER, "goal": GOAL, "route": ROUTE, "belief": BELIEF, "wall": WALL}
    return {name: hex_of(colour) for name, colour in named.items()}


def page_symbol(kind: Item) -> dict[str, Any]:
    return SYMBOLS[kind]._asdict() | {"kind": int(kind), "colour": hex_of(SYMBOLS[kind].colour)}
