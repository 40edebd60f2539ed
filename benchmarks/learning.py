"""How fast the learners are, in CPU seconds on one core.

python benchmarks/learning.py
"""

import time

import numpy as np
from threadpoolctl import threadpool_limits

from hushfleet import load_scenario
from hushfleet.learning.training import evaluate, make_trainer

SEEN = {"sensing": "full", "priors": False}
THROUGHPUT = {
    "DQN, taxi": ("taxi", {"protocol": "none"}),
    "DQN, taxi, mandatory": ("taxi", {}),
    "A3C, cleanup-small": ("cleanup-small", {}),
    "A3C, cleanup": ("cleanup", {"episode_steps": 100}),
    "A3C, cleanup-small, influence": ("cleanup-small", {"protocol": "influence"}),
    "QMIX, spread": ("spread", SEEN),
    "QMIX, spread, priors": ("spread", {}),
    "QMIX, spread, GRU of 64, 32 episodes a batch": ("spread", SEEN | {"learning.recurrent": True}),
}


def throughput(name: str, keys: dict) -> str:
    trainer = make_trainer(load_scenario(name, keys), np.random.default_rng(0))
    first, _ = trainer.train_round(0)
    steps, updates, started = first, -trainer.snapshot()["updates"][0], time.process_time()
    while time.process_time() - started < 4:
        steps, _ = trainer.train_round(steps)
    seconds = time.process_time() - started
    updates += trainer.snapshot()["updates"][0]
    return f"{(steps - first) / seconds:,.0f} steps/s, {updates / seconds:,.0f} updates/s"


def quality(steps: int, seed: int) -> str:
    scenario, started = load_scenario("spread", SEEN | {"learning.steps": steps}), time.process_time()
    trainer, done = make_trainer(scenario, np.random.default_rng(seed)), 0
    while done < steps:
        done, _ = trainer.train_round(done)
    seconds = time.process_time() - started
    return f"{evaluate(trainer, scenario)['return_per_agent']:.2f} after {seconds:.0f} s"


def main() -> None:
    with threadpool_limits(1):
        for label, (name, keys) in THROUGHPUT.items():
            print(f"{label}: {throughput(name, keys)}", flush=True)
        for steps in (1_000_000, 8_000_000):
            seeds = range(3 if steps < 2e6 else 1)
            print(f"QMIX, full sensing, {steps:,} steps:", "; ".join(quality(steps, seed) for seed in seeds))


if __name__ == "__main__":
    main()
