"""Teams of simulated bases on simulated time."""

from hushfleet import load_scenario
from hushfleet.config.base import Base
from hushfleet.robot.geometry import ORIGIN, Velocity
from hushfleet.robot.pose_source import PoseFromTopics
from hushfleet.robot.surroundings import Surroundings
from hushfleet.sim.base_loop import BaseLoop

ROOM = "#########\n#.......#\n#.......#\n#.......#\n#.......#\n#.......#\n#########\n"


def scenario(**keys):
    return load_scenario("turtlebots", {key.replace("__", "."): value for key, value in keys.items()})


def team_of(starts, goals, **keys):
    keys = {"map": ROOM, "cell_size": 0.5, "perturbations": [], "steps": 100, "base__faults": {}} | keys
    return BaseLoop(scenario(agents=len(starts), starts=starts, goals=goals, **keys))


POOR = {"pose_wander": 0.07, "pose_jumps": 1}


def hall(width, height=None):
    return (
        "\n".join(["#" * (width + 2), *["#" + "." * width + "#"] * (height or width), "#" * (width + 2)])
        + "\n"
    )


class Onlooker:
    """A robot's perception, handed scans one by one with perfect odometry."""

    def __init__(self, base=None, grid=None):
        self.poses, self.stamp = PoseFromTopics(1.0), 0.0
        self.surroundings = Surroundings(base or Base(), grid, self.poses)

    def look(self, scan, pose=ORIGIN, told=None):
        """`told` is the localiser's pose, if that is not the true one."""
        for seconds in (0.05, 0.15):  # it stands during the scan
            self.stamp += seconds
            self.poses.on_odometry(self.stamp, self.stamp, pose)
        self.poses.on_pose(self.stamp, self.stamp, told or pose)
        self.surroundings.on_scan(self.stamp, scan._replace(time_increment=0.0))
        return self.surroundings.measure()

    def ways(self, scan, pose=ORIGIN):
        """The shares of its top speed that it may go at, forward and backward."""
        pose = self.look(scan, pose).pose
        return tuple(self.surroundings.headroom.share(pose, Velocity(speed, 0.0)) for speed in (0.22, -0.22))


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
