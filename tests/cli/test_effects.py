"""A key either changes what happens or is refused by name."""

import re

import numpy as np
import pytest
from commands import hushfleet

from hushfleet import batch_env, load_scenario, parallel_env, shipped
from hushfleet.comms.effects import KEYWORD_RULES, RULES, Use, require_effect, require_effect_in_some
from hushfleet.config.loading import dotted, parse_assignments, scenario_from, scenario_text
from hushfleet.config.registry import WORLDS
from hushfleet.config.scenario import Channel, Learning
from hushfleet.errors import InputError
from hushfleet.learning.training import make_trainer
from hushfleet.sim.lockstep_loop import LockstepLoop
from hushfleet.sim.recorded_run import make_team
from hushfleet.studies.study import load_study

CHANNEL = {"bandwidth": 1, "window": 3, "loss": 0.6, "delay": 2, "range": 0.1, "jamming": [[0, 1000]]}
CHANNEL |= {"link": "lora-sf9"}
LEARNING = {
    "hidden": [5], "gamma": 0.5, "td_lambda": 0.1, "rate": 0.01, "batch": 30, "replay": 12, "reuse": 300,
    "reward_scale": 0.1, "target_rate": 0.9, "exploration": 0.9, "prioritised": True, "recurrent": True,
    "team_share": 1, "entropy": 0.5, "bit_cost": 0.5, "worlds": 3, "lstm": 8, "shared_weights": True,
}  # fmt: skip
ONLINE = {
    "online_rate": 0.05,
    "online_batch": 8,
    "online_every": 5,
    "online_updates": 3,
    "online_exploration": 0.9,
}
WALLS = [{"kind": "closures", "rate": 2, "duration": 30}]
FLOOR = {"world": "warehouse", "map": "........\n.##..##.\n........\n........\n", "agents": 4, "slip": 0.2}


def plain(keys):
    """Not a shipped scenario, whose `learning` values would count as defaults."""
    values = {}
    for key, value in keys.items():
        section, _, rest = key.partition(".")
        values[section] = values.get(section, {}) | {rest: value} if rest else value
    return scenario_from(values, "test")


def trace(scenario):
    team = LockstepLoop(scenario)
    steps = (turn.step for turn in team.turns())
    return [(step.actions.tolist(), step.sent_crcs.tolist(), step.air_shares.sum()) for step in steps]


def weights(scenario):
    trainer = make_trainer(scenario, np.random.default_rng(0))
    steps = scenario.learning.steps // 4  # late enough for `exploration` to count
    for _ in range(1 if trainer.algorithm == "dqn" else 4):
        steps = trainer.train_round(steps)[0]
    policy = trainer.policy()
    return [array.tobytes() for layer in policy.layers + policy.speaker for array in layer]


def is_refused(scenario, use, key):
    try:
        require_effect(scenario, use)
    except InputError as error:
        assert f"{key}: has no effect" in str(error)
        return True
    return False


def disagreements(keys, changes, use, outcome):
    """The keys that are refused though they change the outcome, or accepted though they do not."""
    before = outcome(plain(keys))
    changed = {key: plain(keys | {key: value}) for key, value in changes.items()}
    return [key for key, each in changed.items() if is_refused(each, use, key) != (outcome(each) == before)]


def under(section, keys):
    return dotted({section: keys}, "test")


def test_these_tests_know_every_key_of_the_radio_and_the_learners():
    elsewhere = {
        "algorithm",
        "start",
        "steps",
        "confusion",
        "repair",
        "workers",
        "device",
        "online",
        "must_speak",
    }
    assert CHANNEL.keys() == Channel.model_fields.keys()
    assert {*LEARNING, *ONLINE, *elsewhere} == Learning.model_fields.keys()


def test_every_rule_names_real_keys():
    dumps = [dotted(load_scenario(world, {"base": {}}).model_dump(), "test") for world in WORLDS]
    known = {part for dump in dumps for key in dump for part in (key, key.partition(".")[0])}
    assert {key for rule in RULES + KEYWORD_RULES for key in rule.keys.split()} <= known


@pytest.mark.parametrize("algorithm", ["dqn", "qmix", "a3c"])
def test_a_learning_key_changes_the_weights_or_is_refused(algorithm):
    small = {} if algorithm == "a3c" else {"hidden": [8], "batch": 12}
    keys = {"world": "apples", "episode_steps": 6}
    keys |= under("learning", {"algorithm": algorithm, "worlds": 2} | small)
    assert disagreements(keys, under("learning", LEARNING), Use.TRAIN, weights) == []


@pytest.mark.parametrize("protocol", ["none", "mandatory", "full", "influence"])
def test_a_radio_key_changes_the_weights_or_is_refused(protocol):
    keys = {"world": "apples", "protocol": protocol}
    keys |= under("learning", {"worlds": 2, "hidden": [8], "batch": 12})
    changes = under("channel", CHANNEL) | {"learning.bit_cost": 0.5}
    assert disagreements(keys, changes, Use.TRAIN, weights) == []


@pytest.mark.parametrize("protocol", ["none", "surprise", "periodic", "full"])
def test_a_warehouse_key_changes_the_trace_or_is_refused(protocol):
    keys = FLOOR | {"protocol": protocol, "steps": 80, "perturbations": WALLS}
    changes = under("channel", CHANNEL) | {"period": 7, "dispatch_steps": 2, "learning.online": True}
    assert disagreements(keys, changes, Use.RUN, trace) == []


@pytest.mark.parametrize("online", [False, True])
def test_a_key_of_online_learning_changes_the_trace_or_is_refused(online):
    keys = {"world": "taxi", "agents": 3, "passengers": 3, "policy": "taxi", "steps": 40}
    keys |= {"learning.online": online} | ({"learning.online_rate": 0.01} if online else {})
    assert disagreements(keys, under("learning", ONLINE), Use.RUN, trace) == []


@pytest.mark.parametrize(
    ("keys", "change"),
    [
        ({"world": "taxi"}, {"map_seed": 3}),
        ({"world": "taxi"}, {"learning.online": True}),
        ({"world": "spread"}, {"frozen_priors": True}),
        ({"world": "spread", "policy": "blueprint"}, {"frozen_priors": True}),
        (FLOOR | {"lifelong": False, "perturbations": WALLS}, {"dispatch_steps": 1}),
        (FLOOR | {"lifelong": False, "agents": 1, "goals": [[0, 0]]}, {"stations": [[7, 0], [7, 3]]}),
    ],
)
def test_a_world_key_changes_the_trace_or_is_refused(keys, change):
    assert disagreements(keys | {"steps": 30}, change, Use.RUN, trace) == []


@pytest.mark.parametrize(
    ("name", "keys", "message"),
    [
        ("turtlebots", {"slip": 0.5}, "slip: .*base.faults.wheel_slip"),
        ("warehouse", {"base": {}}, "slip: .*set slip=0.0"),
        ("spread", {"base": {}, "action_noise": 1}, "action_noise: "),
        ("turtlebots", {"base.arena": [1, 1, 1]}, r"base.arena: .*base.arena=\[0.0,0.0,2.0\]"),
        ("turtlebots", {"processes": 2}, "processes: "),
        ("turtlebots", {"perturbations": [{"kind": "wall", "k": 5, "every": 2}]}, "perturbations: "),
    ],
)
def test_what_bases_cannot_do_is_refused(name, keys, message):
    with pytest.raises(InputError, match=f"^{name}: {message}"):
        make_team(load_scenario(name, keys))


def test_a_key_that_serves_another_command_is_no_error():
    slipping = load_scenario("turtlebots", {"slip": 0.1})
    assert [is_refused(slipping, use, "slip") for use in (Use.RUN, Use.TRAIN, Use.ROBOT)] == [
        True,
        False,
        False,
    ]
    tuned = load_scenario("spread", {"learning.entropy": 1})
    assert [is_refused(tuned, use, "learning.entropy") for use in (Use.RUN, Use.TRAIN)] == [False, True]


@pytest.mark.parametrize(
    ("name", "assignment", "message"),
    [
        ("spread", "protocol=mandatory", "protocol: a qmix team cannot speak `mandatory`; set protocol=none"),
        ("aisles", "learning.recurrent=true", "aisles: learning.recurrent: has no effect"),
    ],
)
def test_train_exits_2_and_writes_nothing(name, assignment, message, tmp_path):
    done = hushfleet("train", name, "--set", assignment, "--out", tmp_path / "out")
    assert (done.returncode, message in done.stderr, list(tmp_path.iterdir())) == (2, True, [])


def test_one_message_names_every_idle_key_and_its_mends_work():
    keys = {"channel.range": 2, "learning.workers": 2, "learning.repair": True, "frozen_priors": True}
    keys |= {"priors": False, "learning.confusion": "relative"}
    with pytest.raises(InputError) as refusal:
        require_effect(load_scenario("spread", keys), Use.TRAIN)
    mends = re.findall(r"or set (\S+?=\S+?)(?:\. |$)", str(refusal.value))
    assert len(mends) == 5
    assert load_scenario("spread", keys | parse_assignments(mends)) == load_scenario(
        "spread", {"priors": False}
    )


@pytest.mark.parametrize("make", [parallel_env, batch_env])
@pytest.mark.parametrize(
    ("keywords", "key"),
    [
        ({"protocol": "mandatory"}, "protocol"),
        ({"channel": {"loss": 0.5}}, "channel.loss"),
        ({"Channel.Delay": 1}, "channel.delay"),
        ({"priors": True}, "priors"),
        ({"policy": "blueprint"}, "policy"),
        ({"learning": {"gamma": 0.5}}, "learning.gamma"),
        ({"base": {}}, "base"),
        ({"steps": 5}, "steps"),
    ],
)
def test_an_environment_refuses_keywords_that_it_cannot_follow(make, keywords, key):
    with pytest.raises(InputError, match=f"^spread: {key}: has no effect"):
        make("spread", **keywords)


def test_an_environment_takes_defaults_and_the_keys_of_its_world():
    assert (
        parallel_env("spread", protocol="none", priors=False, channel={"loss": 0}, agents=2).num_agents == 0
    )
    envs = batch_env("warehouse", steps=1, agents=2)
    envs.reset()
    assert envs.step([[0, 0]])[3].all()


@pytest.mark.parametrize("name", shipped.catalogue("scenarios"))
def test_a_shipped_scenario_serves_every_use_with_its_defaults_spelled_out(name, tmp_path):
    (tmp_path / "scenario.yaml").write_text(scenario_text(load_scenario(name)))
    stored = load_scenario(tmp_path / "scenario.yaml")
    assert not any(is_refused(stored, use, "") for use in (Use.RUN | Use.ROBOT if stored.has_orders else Use))
    assert stored.has_orders or parallel_env(tmp_path / "scenario.yaml").max_num_agents == stored.agents


@pytest.mark.parametrize(
    ("name", "keys", "use"),
    [
        ("warehouse", {"protocol": "none"}, Use.RUN),
        ("aisles", {"protocol": "none"}, Use.RUN),
        ("taxi", {"policy": "random"}, Use.RUN),
        ("taxi", {"protocol": "none", "learning.algorithm": "a3c"}, Use.TRAIN),
    ],
)
def test_a_shipped_scenario_takes_another_protocol_policy_or_learner(name, keys, use):
    assert not is_refused(load_scenario(name, keys), use, "")


@pytest.mark.parametrize("name", shipped.catalogue("studies"))
def test_no_arm_of_a_shipped_study_has_an_idle_key(name):
    study = load_study(name)
    arms = [load_scenario(study.scenario, study.set | study.adapt | keys) for keys in study.arms.values()]
    assert not any(is_refused(arm, use, "") for arm in arms for use in (Use.RUN, Use.TRAIN))


def test_a_control_arm_may_share_a_key_that_another_arm_uses():
    def arms(*protocols):
        return [
            (load_scenario("taxi", {"protocol": name, "channel.loss": 0.3}), Use.TRAIN) for name in protocols
        ]

    require_effect_in_some(arms("none", "mandatory"), "study")
    with pytest.raises(InputError, match=r"^study: channel.loss: has no effect"):
        require_effect_in_some(arms("none", "none"), "study")
