"""A run is a function of its scenario and seed, however its nodes are started."""

import json
import random

import numpy as np
import pytest
from commands import bag_messages, figures, settings, start, wait_until

from hushfleet import load_scenario, run
from hushfleet.config.output_folder import read_summary
from hushfleet.learning.training import make_trainer

FAULTS = {"channel.loss": 0.3, "channel.delay": 2, "channel.range": 5, "channel.jamming": [[60, 80]]}
WALLS = {"perturbations": [{"kind": "wall", "step": 50, "k": 100}]}
CASES = {"taxi": {"steps": 300, "learning.online": False} | WALLS | FAULTS, "spread": {"steps": 100}}


def comparable(figures):
    return {key: value for key, value in figures.items() if key not in ("bag", "steps_per_s", "report")}


@pytest.mark.parametrize("name", CASES)
def test_nodes_started_late_and_shuffled_give_the_in_process_trace(name, fleet, tmp_path):
    team = fleet(name, **CASES[name])
    team.start(random.Random(name).sample(team.graph, len(team.graph)), pause=0.5)
    team.finish()
    over_ros = read_summary(team.folder)
    assert comparable(over_ros) == comparable(run(team.scenario, tmp_path / "here"))
    steps = bag_messages(over_ros["bag"], "steps")
    assert [step.step for step in steps] == list(range(CASES[name]["steps"]))
    assert len(bag_messages(over_ros["bag"], "radio")) == over_ros["messages"]
    (info,) = bag_messages(over_ros["bag"], "run")
    assert info.scenario == (team.folder / "scenario.yaml").read_text()
    if name == "spread":
        assert over_ros["messages"] == over_ros["blueprint_mismatches"] == 0
        assert all(len(set(step.blueprints)) == 1 and step.blueprints[0] for step in steps)
    else:
        assert over_ros["messages"] > 0
        assert next(step.step for step in steps if step.perturbations) == 50


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("taxi", {"steps": 200, "protocol": "surprise"} | WALLS | FAULTS),
        ("spread", {"steps": 60, "processes": 2}),
        ("warehouse", {"steps": 150, "agents": 12} | FAULTS),
        *((name, {"steps": 30}) for name in ("apples", "cleanup", "harvest")),
    ],
)
def test_the_command_gives_the_in_process_trace(name, keys, tmp_path):
    over_ros = figures("run", name, "--out", tmp_path / "ros é: #1", "--seed", 3, *settings(**keys))
    assert comparable(over_ros) == comparable(run(load_scenario(name, keys | {"seed": 3}), tmp_path / "here"))
    assert len(bag_messages(over_ros["bag"], "steps")) == keys["steps"]
    ours, theirs = (
        [path.read_bytes() for path in sorted(folder.glob("learned/*"))] for folder in tmp_path.iterdir()
    )
    assert ours == theirs
    assert len(ours) == 3 * (name == "taxi")


def test_a_users_pettingzoo_world_runs_over_ros(tmp_path):
    scenario = tmp_path / "own.yaml"
    scenario.write_text("world: mpe2.simple_spread_v4:parallel_env\nsteps: 60\n")
    over_ros = figures("run", scenario, "--out", tmp_path / "ros")
    assert comparable(over_ros) == comparable(run(load_scenario(scenario), tmp_path / "here"))


@pytest.mark.parametrize("shared_domain", [False, True])
def test_two_runs_at_once_do_not_hear_each_other(shared_domain, tmp_path, monkeypatch):
    if shared_domain:
        monkeypatch.setenv("ROS_DOMAIN_ID", "77")
    keys = {"steps": 600, "policy": "random"}
    runs = [
        start("run", "taxi", "--json", "--seed", seed, *settings(**keys), cwd=tmp_path) for seed in (1, 2)
    ]
    for seed, process in enumerate(runs, start=1):
        output, _ = process.communicate(timeout=240)
        alone = run(load_scenario("taxi", keys | {"seed": seed}), tmp_path / str(seed))
        assert comparable(json.loads(output)) == comparable(alone)


@pytest.mark.parametrize(("name", "protocol"), [("apples", "emergent-group"), ("cleanup-small", "influence")])
def test_learned_symbols_cross_topics_and_the_radio_model(name, protocol, tmp_path):
    keys = {
        "protocol": protocol,
        "episode_steps": 20,
        "steps": 90,
        "learning.steps": 1,
        "learning.worlds": 4,
    } | FAULTS
    make_trainer(load_scenario(name, keys), np.random.default_rng(0)).policy().save(
        tmp_path / "policy.safetensors"
    )
    keys["policy"] = str(tmp_path)
    over_ros = figures("run", name, "--out", tmp_path / "ros", *settings(**keys))
    assert comparable(over_ros) == comparable(run(load_scenario(name, keys), tmp_path / "here"))
    assert {symbol for sent in bag_messages(over_ros["bag"], "radio") for symbol in sent.symbol} == set(
        range(1, 7)
    )


def test_a_tool_hears_a_packed_robots_own_topics(fleet):
    from hushfleet_msgs import msg

    team, heard = fleet("taxi", processes=1, rate=20, steps=10**6), {msg.Observation: {}, msg.Action: {}}
    for kind, by_step in heard.items():
        topic = f"robot_1/{kind.__name__.lower()}"
        team.node.create_subscription(kind, topic, lambda m, kept=by_step: kept.update({m.step: m}), 10)
    team.start()

    def steps_of_both():
        team.executor.spin_once(0.1)
        return heard[msg.Observation].keys() & heard[msg.Action].keys()

    assert heard[msg.Action][min(wait_until(steps_of_both))].robot == 1
    team.stop()
