"""The CPU time of the simulated bases alone: wheels, contacts and every sensor, with no robot software.

python benchmarks/simulated_bases.py [--map MAP.yaml] [--agents 4] [--profile NAME] [--seconds 30]
"""

import argparse
import time

from hushfleet import load_scenario
from hushfleet.robot.geometry import Velocity
from hushfleet.sim.bases import TICK_S, TICKS_PER_POSE, SimulatedBases


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--map", default="lab")
    parser.add_argument("--agents", type=int, default=4)
    parser.add_argument("--profile", default="turtlebot3_burger")
    parser.add_argument("--seconds", type=float, default=30)
    options = parser.parse_args()
    base = {"profile": options.profile, "faults": {"people": 1, "pose_wander": 0.07}}
    keys = {"map": options.map, "agents": options.agents, "base": base, "perturbations": [], "slip": 0}
    bases = SimulatedBases(load_scenario("warehouse", keys))
    began = time.process_time()
    for tick in range(round(options.seconds / TICK_S)):
        bases.advance(tick * TICK_S)
        for robot, body in enumerate(bases.bodies):
            body.obey(Velocity(0.05, 1.0))
            if tick % TICKS_PER_POSE == 0:
                body.noisy_pose()
            if body.laser.take_age() is not None:
                bases.scan(robot)
    share = (time.process_time() - began) / options.seconds
    print(f"{share:.1%} of a core, or {60 * share:.1f} minutes for a simulated hour")


if __name__ == "__main__":
    main()
