"""Times one peer, and prints its environment steps a second. `worlds.py` runs this with the peers' Python.

It imports nothing of Hushfleet, which that Python need not have.
"""

import json
import sys
import time
from itertools import cycle
from types import ModuleType

import numpy as np

ROUNDS = 5
ROUND_S = 0.3


def best_rate(run, steps):
    """Steps a second of CPU time, in the best of several rounds. The first call compiles and is not timed."""
    run()
    rates = []
    for _ in range(ROUNDS):
        calls, started = 0, time.process_time()
        while (spent := time.process_time() - started) < ROUND_S:
            run()
            calls += 1
        rates.append(calls * steps / spent)
    return max(rates)


def dictionary_rate(env, counts, ended):
    """For an environment that takes a dictionary of actions. They are random, and drawn beforehand."""
    rng = np.random.default_rng(0)
    actions = cycle([{name: int(rng.integers(count)) for name, count in counts.items()} for _ in range(1009)])

    def run():
        for _ in range(100):
            env.step(next(actions))
            if ended():
                env.reset()

    return best_rate(run, 100)


def pettingzoo_rate(env):
    env.reset(seed=0)
    return dictionary_rate(
        env, {name: env.action_space(name).n for name in env.agents}, lambda: not env.agents
    )


def jax_rate(env, batch, steps, as_actions):
    """The whole rollout is one compiled scan, which is these peers' fastest way."""
    import jax

    @jax.jit
    def rollout(carry, keys, actions):
        def step(carry, drawn):
            return jax.vmap(env.step)(drawn[0], carry[1], as_actions(drawn[1]))[:2], None

        return jax.lax.scan(step, carry, (keys, actions))[0]

    key = jax.random.PRNGKey(0)
    keys = jax.random.split(key, (steps, batch))
    actions = jax.random.randint(key, (steps, env.num_agents, batch), 0, env.action_space(env.agents[0]).n)
    carry = jax.vmap(env.reset)(keys[0])
    return best_rate(lambda: jax.block_until_ready(rollout(carry, keys, actions)), steps * batch)


def mpe2(world, agents, batch):
    from mpe2 import simple_spread_v4

    return pettingzoo_rate(simple_spread_v4.parallel_env(N=agents))


def jaxmarl(world, agents, batch):
    import jaxmarl

    env = jaxmarl.make("MPE_simple_spread_v3", num_agents=agents, num_landmarks=agents)
    return jax_rate(env, batch, 100, lambda actions: dict(zip(env.agents, actions, strict=True)))


def socialjax(world, agents, batch):
    import socialjax

    name = {"cleanup": "clean_up", "harvest": "harvest_common_open"}[world]
    return jax_rate(socialjax.make(name, num_agents=agents), batch, 20, list)


def multi_taxi(world, agents, batch):
    from multi_taxi import multi_taxi_v0

    return pettingzoo_rate(multi_taxi_v0.parallel_env(num_taxis=agents, num_passengers=agents))


def social_dilemmas(world, agents, batch):
    # It imports two base classes from an old Ray. They play no part in a step.
    for module, name in (
        ("ray.rllib.agents.callbacks", "DefaultCallbacks"),
        ("ray.rllib.env", "MultiAgentEnv"),
    ):
        sys.modules[module] = ModuleType(module)
        setattr(sys.modules[module], name, object)
    from social_dilemmas.envs.cleanup import CleanupEnv
    from social_dilemmas.envs.harvest import HarvestEnv

    env = {"cleanup": CleanupEnv, "harvest": HarvestEnv}[world](num_agents=agents)
    env.reset()
    ends = cycle([False] * 999 + [True])
    return dictionary_rate(env, dict.fromkeys(env.agents, env.action_space.n), ends.__next__)


PEERS = {peer.__name__: peer for peer in (mpe2, jaxmarl, socialjax, multi_taxi, social_dilemmas)}

if __name__ == "__main__":
    peer, world, agents, batch = sys.argv[1:]
    print(json.dumps(PEERS[peer](world, int(agents), int(batch))))
