"""Learned symbols and repair, against answers that are known."""

import numpy as np
import pytest

from hushfleet import load_scenario
from hushfleet.bags.metrics import Metrics
from hushfleet.comms.experience import Experience
from hushfleet.comms.symbols import EMERGENT_GROUP, EMERGENT_SELF, INFLUENCE, VOCABULARY, Exchange
from hushfleet.config.loading import scenario_from
from hushfleet.errors import InputError
from hushfleet.learning.memory import Memory
from hushfleet.learning.training import make_trainer
from hushfleet.sim.lockstep_loop import LockstepLoop
from hushfleet.worlds import make_world

LEARNING = {
    "worlds": 16,
    "hidden": [32],
    "batch": 64,
    "replay": 2000,
    "gamma": 0.1,
    "rate": 0.005,
    "steps": 25_000,
}
PERFECT, SEER_ALONE, GUESSING = 0.95, 0.7125, 0.475  # reward per step; no one can win the first of 20


def trained(protocol, channel=None, world="Signalling", **learning):
    keys = {"protocol": protocol, "channel": channel or {}, "learning": LEARNING | learning}
    scenario = scenario_from({"world": f"signalling:{world}"} | keys, "test")
    trainer, steps = make_trainer(scenario, np.random.default_rng(0)), 0
    while steps < scenario.learning.steps:
        steps, _ = trainer.train_round(steps)
    return scenario, trainer, trainer.evaluate(0, 200)["reward_per_step"]


@pytest.mark.parametrize("protocol", ["emergent-self", "emergent-group", "influence"])
def test_symbols_win_a_signalling_game_in_training_and_between_robots(protocol, tmp_path):
    scenario, trainer, reward = trained(protocol)
    assert reward > 0.9
    trainer.policy().save(tmp_path / "policy.safetensors")
    for loss, expected in ((0.0, PERFECT), (1.0, SEER_ALONE)):
        channel, metrics = scenario.channel.model_copy(update={"loss": loss}), Metrics()
        keys = {"policy": str(tmp_path), "steps": 1500, "channel": channel}
        for turn in LockstepLoop(scenario.model_copy(update=keys)).turns():
            metrics.add(turn.step)
        assert metrics.utility / metrics.steps == pytest.approx(expected, abs=0.05)
        assert metrics.bytes == 9 * metrics.messages > 0  # a header and a tag of 8, and the symbol


@pytest.mark.parametrize(
    ("protocol", "channel"), [("none", {}), ("noise", {}), ("emergent-group", {"delay": 1})]
)
def test_the_game_is_lost_without_timely_messages(protocol, channel):
    assert trained(protocol, channel, steps=12_000)[2] == pytest.approx(GUESSING, abs=0.04)


def test_a_speaker_that_must_speak_does_so_whatever_it_costs_until_it_need_not(tmp_path):
    _, trainer, _ = trained("emergent-self", bit_cost=10.0, must_speak=True, steps=6000)
    assert trainer.evaluate(0, 50)["bytes_per_step"] == 2 * 9
    trainer.policy().save(tmp_path / "policy.safetensors")
    _, freed, _ = trained("emergent-self", bit_cost=10.0, start=str(tmp_path), steps=1)
    assert freed.evaluate(0, 50)["bytes_per_step"] < 2 * 9


def test_an_agent_that_only_ever_saw_zeros_learns_to_listen(tmp_path):
    trained("none", world="Blindfolded", steps=1000)[1].policy().save(tmp_path / "policy.safetensors")
    assert trained("emergent-self", world="Blindfolded", start=str(tmp_path))[2] > 0.85


def test_agents_that_share_weights_stay_alike_and_can_go_on_alone_with_symbols(tmp_path):
    def alike(trainer):
        return all(np.allclose(weights[0], weights[1], atol=1e-5) for weights, _ in trainer.policy().layers)

    _, shared, _ = trained("none", algorithm="a3c", shared_weights=True, lstm=8, steps=1000)
    assert alike(shared)
    shared.policy().save(tmp_path / "policy.safetensors")
    _, alone, _ = trained("noise", algorithm="a3c", start=str(tmp_path), steps=1000)
    assert not alike(alone)
    alone.policy().save(tmp_path / "policy.safetensors")
    with pytest.raises(InputError, match="shared_weights"):
        trained("noise", algorithm="a3c", start=str(tmp_path), shared_weights=True)


def test_a_slight_cost_does_not_silence_speakers_before_anyone_listens(tmp_path):
    keys = {"learning.worlds": 16, "learning.rate": 1e-9}
    deaf = make_trainer(load_scenario("harvest-small", keys), np.random.default_rng(0))
    deaf.policy().save(tmp_path / "policy.safetensors")
    keys |= {"protocol": "emergent-self", "learning.start": tmp_path}
    trainer = make_trainer(load_scenario("harvest-small", keys), np.random.default_rng(0))
    rounds = [trainer.train_round(steps)[1] for steps in range(3)]
    assert rounds[-1]["bytes_per_step"] > 3 * 9 / 2


def test_costly_bits_teach_silence():
    assert trained("emergent-self", bit_cost=10.0, steps=12_000)[1].evaluate(0, 50)["bytes_per_step"] < 1


@pytest.mark.parametrize("workers", [1, 2])
def test_a3c_learns_to_remember_what_it_saw(workers):
    assert trained("none", algorithm="a3c", workers=workers, worlds=64, steps=50_000)[2] == pytest.approx(
        SEER_ALONE, abs=0.04
    )


def test_a3c_wins_the_game_with_symbols():
    assert trained("emergent-group", algorithm="a3c", steps=50_000)[2] > 0.9


def test_each_message_reward_on_a_case_worked_by_hand():
    # Agent 0 says 1 or 3 with equal odds, and said 3. Agent 1 said nothing. Both heard.
    probabilities = np.zeros((2, 1, VOCABULARY))
    probabilities[0, 0, [1, 3]], probabilities[1, 0, 0] = 0.5, 1
    exchange = Exchange(np.array([[3], [0]]), probabilities, np.ones((2, 1, 2), bool), np.array([[5], [7]]))

    def respond(heard):
        first = np.where(heard[..., 0] == 3, 0.9, 0.1)  # everyone acts on agent 0's symbol
        return np.log(np.stack([first, 1 - first], axis=-1)), np.abs(heard[..., 0] - 1.0) + 4 * heard[..., 1]

    def rewards(protocol, exchange=exchange):
        return protocol.rewards(exchange, respond, bit_cost=0.01)[:, 0]

    assert rewards(EMERGENT_SELF) == pytest.approx([-2 - 0.02, 0])
    assert rewards(EMERGENT_GROUP) == pytest.approx([-2 - 0.02, -2])
    assert rewards(INFLUENCE) == pytest.approx([5 + 0.1 * (0.9 * np.log(1.8) + 0.1 * np.log(0.2)) - 0.02, 7])
    unheard = exchange._replace(reached=np.eye(2, dtype=bool)[:, None])
    assert rewards(INFLUENCE, unheard) == pytest.approx([5 - 0.02, 7])


def test_after_a_surprise_everything_replayed_is_true_of_the_new_world():
    scenario = load_scenario("taxi", {"agents": 1, "protocol": "surprise", "perturbations": []})
    world, random = make_world(scenario, 200), np.random.default_rng(0)
    memory = Memory(scenario, world)
    world.seed(0)
    world.reset()
    for _ in range(40):
        seen, actions = world.observe()[:, 0], random.integers(4, size=200)
        outcome = world.advance(actions[:, None])
        lived = Experience(seen, actions, outcome.rewards[:, 0], world.observe()[:, 0], outcome.terminated)
        assert not memory.remember(lived).any()

    east, at = 2, seen[:1].copy()
    at[0, :2] = 2, 2
    bump = Experience(at, np.array([east]), np.array([-20], "f4"), at, np.array([False]))
    assert memory.remember(bump).all()
    assert not memory.remember(bump).any()
    sample = memory.sample(20_000, random)
    walls = np.pad(~world.grid().free, 1, constant_values=True)
    here = sample.observations[:, :2].astype(int)
    ahead = here + np.array([(0, 1), (0, -1), (1, 0), (-1, 0)])[sample.actions]
    changed = (here == (2, 2)).all(axis=1) & (sample.actions == east)
    blocked = walls[ahead[:, 1] + 1, ahead[:, 0] + 1] | changed
    assert (sample.next_observations[:, :2] == np.where(blocked[:, None], here, ahead)).all()
    assert (sample.rewards == np.where(blocked, -20, -1)).all()
    assert changed.mean() > 3 / (4 * 43)  # replayed first: thrice its share of the moves
