"""What learned symbols mean: how often the seer says each, by the throw that it saw.

python benchmarks/symbols.py [--seed 1000]
"""

import argparse
import tempfile

import numpy as np

from hushfleet import load_scenario
from hushfleet.comms.symbols import VOCABULARY
from hushfleet.learning.training import train
from hushfleet.sim.lockstep_loop import LockstepLoop

SIDES, SEER = 4, 0


def counts_of(scenario):
    """[throws, symbols], in a run of the trained team."""
    loop, counts, seen = LockstepLoop(scenario), np.zeros((SIDES, VOCABULARY)), []
    observe = loop.robots[SEER].observe
    loop.robots[SEER].observe = lambda own, heard: (seen.append(own.values[:SIDES]), observe(own, heard))
    for turn in loop.turns():
        said = [each.symbol[0] for each in turn.broadcasts if each.sender == SEER]
        counts[seen[-1].argmax(), said[0] if said else 0] += 1
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=1000)
    seed = parser.parse_args().seed
    print("| Protocol | " + " | ".join(f"Throw {side}" for side in range(SIDES)) + " | Bits told, of 2 |")
    print("|---" * (SIDES + 2) + "|")
    for protocol in ("influence", "emergent-self", "emergent-group", "noise"):
        keys = {"protocol": protocol, "seed": seed}
        with tempfile.TemporaryDirectory() as folder:
            train(load_scenario("signalling", keys), folder)
            counts = counts_of(load_scenario("signalling", keys | {"policy": folder, "steps": 4000}))
        joint = counts / counts.sum()
        apart = joint.sum(axis=0) * joint.sum(axis=1, keepdims=True)
        bits = (joint[joint > 0] * np.log2(joint[joint > 0] / apart[joint > 0])).sum()
        cells = (f"{row.argmax() or 'silence'} ({row.max() / row.sum():.0%})" for row in counts)
        print(f"| `{protocol}` | {' | '.join(cells)} | {bits:.2f} |", flush=True)


if __name__ == "__main__":
    main()
