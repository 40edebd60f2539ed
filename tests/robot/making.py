"""Teams of simulated bases on simulated time."""

from hushfleet import load_scenario
from hushfleet.sim.base_loop import BaseLoop

ROOM = "#########\n#.......#\n#.......#\n#.......#\n#.......#\n#.......#\n#########\n"


def scenario(**keys):
    return load_scenario("turtlebots", {key.replace("__", "."): value for key, value in keys.items()})


def team_of(starts, goals, **keys):
    keys = {"map": ROOM, "cell_size": 0.5, "perturbations": [], "steps": 100, "base__faults": {}} | keys
    return BaseLoop(scenario(agents=len(starts), starts=starts, goals=goals, **keys))


def run_until(team, condition, seconds=60):
    """Returns how long it took."""
    began = team.now
    while not condition():
        assert team.now - began < seconds, "it did not happen"
        team.tick()
    return team.now - began


def run_for(team, seconds):
    end = team.now + seconds
    run_until(team, lambda: team.now >= end, seconds + 1)
