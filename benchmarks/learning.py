"""How fast the learners are, in CPU seconds on one core.

python benchmarks/learning.py [--epymarl CHECKOUT] [--jaxmarl CHECKOUT --jax-python PYTHON]
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from hushfleet import load_scenario
from hushfleet.learning.qmix import QmixTrainer, play
from hushfleet.learning.tasks import task_type
from hushfleet.learning.training import evaluate, make_trainer

SEEN = {"sensing": "full", "priors": False}
GRU = SEEN | {"learning.recurrent": True, "learning.batch": 800}
THROUGHPUT = {
    "DQN, taxi": ("taxi", {"protocol": "none"}),
    "DQN, taxi, mandatory": ("taxi", {}),
    "A3C, cleanup-small": ("cleanup-small", {}),
    "A3C, cleanup": ("cleanup", {"episode_steps": 100}),
    "A3C, cleanup-small, influence": ("cleanup-small", {"protocol": "influence"}),
    "QMIX, spread": ("spread", SEEN),
    "QMIX, spread, priors": ("spread", {}),
    "QMIX, spread, GRU of 64, 32 episodes a batch": ("spread", GRU),
}


def throughput(name: str, keys: dict) -> str:
    trainer = make_trainer(load_scenario(name, keys), np.random.default_rng(0))
    first, _ = trainer.train_round(0)
    steps, updates, started = first, -trainer.snapshot()["updates"][0], time.process_time()
    while time.process_time() - started < 3:
        steps, _ = trainer.train_round(steps)
    seconds = time.process_time() - started
    updates += trainer.snapshot()["updates"][0]
    return f"{(steps - first) / seconds:,.0f} steps/s, {updates / seconds:,.0f} updates/s"


def gru_updates() -> float:
    scenario, random = load_scenario("spread", GRU), np.random.default_rng(0)
    trainer = QmixTrainer(scenario, random)
    episodes = play(task_type(scenario)(scenario, 32), trainer.policy(), 0, 1.0, random)
    updates, started = 0, time.process_time()
    while time.process_time() - started < 4:
        updates += 1
        trainer.learn(episodes, 5e-4)
    return updates / (time.process_time() - started)


def quality(steps: int, seed: int) -> str:
    scenario, started = load_scenario("spread", SEEN | {"learning.steps": steps}), time.process_time()
    trainer, done = make_trainer(scenario, np.random.default_rng(seed)), 0
    while done < steps:
        done, _ = trainer.train_round(done)
    seconds = time.process_time() - started
    return f"{evaluate(trainer, scenario)['return_per_agent']:.2f} after {seconds:.1f} s"


def peer(python: str, name: str, checkout: str) -> str:
    words = [python, Path(__file__).with_name("learning_peers.py"), name, checkout]
    return subprocess.run(words, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()[-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epymarl", help="a checkout of EPyMARL")
    parser.add_argument("--jaxmarl", help="a checkout of JaxMARL")
    parser.add_argument("--jax-python", default=sys.executable, help="has its needs, and ruamel.yaml")
    options = parser.parse_args()
    with threadpool_limits(1):
        for label, (name, keys) in THROUGHPUT.items():
            print(f"{label}: {throughput(name, keys)}", flush=True)
        print(f"QMIX, GRU, the learner alone: {gru_updates():.1f} updates/s")
        if options.epymarl:
            print("EPyMARL:", peer(sys.executable, "epymarl", options.epymarl))
        for steps in (500_000, 3_000_000):
            results = "; ".join(quality(steps, seed) for seed in (3, 4, 5))
            print(f"QMIX, full sensing, {steps:,} steps, three seeds: {results}", flush=True)
        if options.jaxmarl:
            print("JaxMARL:", peer(options.jax_python, "jaxmarl", options.jaxmarl))


if __name__ == "__main__":
    main()
