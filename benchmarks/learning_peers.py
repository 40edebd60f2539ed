"""Times one peer's QMIX on spread with three agents, and prints JSON. `learning.py` runs it.

python learning_peers.py epymarl|jaxmarl CHECKOUT
"""

import json
import os
import runpy
import sys
import time
from pathlib import Path
from types import SimpleNamespace

AGENTS, STEPS, EPISODES = 3, 25, 32


def settings(*paths: Path) -> dict:
    from ruamel.yaml import YAML

    return {key: value for path in paths for key, value in YAML(typ="safe").load(path).items()}


def epymarl(checkout: Path) -> dict:
    """Its learner alone, on a batch of the size, and with the widths, that ours gets."""
    import torch

    sys.path.insert(0, str(checkout / "src"))
    from components.episode_buffer import EpisodeBatch
    from controllers.basic_controller import BasicMAC

    learner_type = runpy.run_path(str(checkout / "src/learners/q_learner.py"))["QLearner"]
    keys = settings(checkout / "src/config/default.yaml", checkout / "src/config/algs/qmix.yaml")
    keys |= {"use_rnn": True, "use_cuda": False, "mixing_embed_dim": 16, "learner_log_interval": 10**9}
    args = SimpleNamespace(n_agents=AGENTS, n_actions=5, state_shape=18, **keys)
    scheme = {
        "state": {"vshape": 18},
        "obs": {"vshape": 18, "group": "agents"},
        "actions": {"vshape": (1,), "group": "agents", "dtype": torch.long},
        "avail_actions": {"vshape": (5,), "group": "agents", "dtype": torch.int},
        "reward": {"vshape": (1,)},
        "terminated": {"vshape": (1,), "dtype": torch.uint8},
    }
    groups = {"agents": AGENTS}
    batch = EpisodeBatch(scheme, groups, EPISODES, STEPS + 1)
    for key in ("state", "obs", "reward"):
        batch[key].normal_()
    for key in ("avail_actions", "filled"):
        batch[key].fill_(1)
    torch.set_num_threads(1)
    log = SimpleNamespace(log_stat=lambda *_: None)
    learner = learner_type(BasicMAC(batch.scheme, groups, args), batch.scheme, log, args)
    learner.train(batch, 0, 0)
    updates, started = 0, time.process_time()
    while time.process_time() - started < 4:
        updates += 1
        learner.train(batch, 0, updates)
    return {"updates_per_s": updates / (time.process_time() - started)}


def jaxmarl(checkout: Path) -> dict:
    """Its whole baseline as it ships, on one core, compilation excluded."""
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    import jax

    sys.path.insert(0, str(checkout))
    folder = checkout / "baselines/QLearning"
    baseline = runpy.run_path(str(folder / "qmix_rnn.py"))
    keys = settings(folder / "config/config.yaml", folder / "config/alg/ql_rnn_mpe.yaml")
    train = baseline["make_train"](keys, baseline["env_from_config"](keys)[0])
    seed = jax.random.PRNGKey(0)
    compiled = jax.jit(train).lower(seed).compile()
    started = time.process_time()
    _, _, test, _ = jax.block_until_ready(compiled(seed))["runner_state"]
    seconds = time.process_time() - started
    # It logs the sum over agents, in episodes of its own length.
    per_step = test["returned_episode_returns"] / test["returned_episode_lengths"] / AGENTS
    return {
        "seconds": seconds,
        "steps_per_s": keys["TOTAL_TIMESTEPS"] / seconds,
        "return_per_agent": float(per_step) * STEPS,
    }


if __name__ == "__main__":
    print(json.dumps({"epymarl": epymarl, "jaxmarl": jaxmarl}[sys.argv[1]](Path(sys.argv[2]).resolve())))
