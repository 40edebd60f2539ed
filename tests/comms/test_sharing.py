import numpy as np
import pytest

from hushfleet.comms.confusion import confusion
from hushfleet.comms.experience import Experience, pack, unpack
from hushfleet.comms.sharing import FULL, MANDATORY, RANDOM
from hushfleet.config.loading import load_scenario, scenario_from
from hushfleet.config.scenario import Learning
from hushfleet.learning.training import make_trainer
from hushfleet.radio.transition_codec import TransitionCodec
from hushfleet.sim.lockstep_loop import LockstepLoop
from hushfleet.worlds.base import Senses

SYMBOLS = Senses((2,), np.uint8, (7, 3))


def three(dtype=np.uint8):
    before, after = np.array([[[0, 1], [6, 2], [3, 0]], [[1, 1], [5, 2], [3, 1]]], dtype)
    return Experience(
        before, np.array([0, 1, 1]), np.array([-1, -20, 100], "f4"), after, np.array([0, 0, 1], bool)
    )


@pytest.mark.parametrize(
    ("kind", "expected"), [("absolute", [0, 19, 90]), ("relative", [0, 19 / 21, 90 / 101])]
)
def test_confusion_is_the_error_in_the_reward_that_q_implies(kind, expected):
    q, next_q = np.array([[4.0, 0], [0, 4], [0, 10]]), np.array([[10.0, 3], [2, 10], [50, 50]])
    assert confusion(three(), q, next_q, Learning(gamma=0.5, confusion=kind)) == pytest.approx(expected)


def test_each_protocol_sends_what_it_should():
    levels, random = np.array([0.1, 5, 0.3, 5, 9, 0]), np.random.default_rng(0)
    assert MANDATORY.choose(None, levels, 3, random).tolist() == [4, 1, 3]
    assert FULL.choose(None, levels, 3, random).tolist() == list(range(6))
    draws = np.concatenate([RANDOM.choose(None, levels, 3, random) for _ in range(2000)])
    assert np.bincount(draws) == pytest.approx([1000] * 6, rel=0.1)


@pytest.mark.parametrize("senses", [SYMBOLS, Senses((2,), np.float32)])
def test_transitions_arrive_as_they_were_sent(senses):
    codec = TransitionCodec(senses, 2, most=3)
    arrived = unpack(codec.decode(codec.encode(pack(three(senses.dtype)))), senses)
    for sent, received in zip(three(senses.dtype), arrived, strict=True):
        assert np.array_equal(sent, received)


@pytest.mark.parametrize(
    "damage",
    [
        {"actions": np.array([0, 1, 2])},
        {"rewards": np.array([0, np.nan, 1], "f4")},
        {"rewards": np.zeros(2, "f4")},
        {"observations": np.full((3, 2), 3, np.uint8)},
        {"next_observations": np.zeros((3, 3), np.uint8)},
    ],
)
def test_transitions_from_another_world_are_dropped(damage):
    assert not TransitionCodec(SYMBOLS, 2, most=3).is_sound(pack(three()._replace(**damage)))


def test_a_robot_does_not_send_what_its_teammates_would_drop():
    scenario = scenario_from({"world": "signalling:Dazzled", "protocol": "full", "steps": 25}, "test")
    assert [sent.sender for turn in LockstepLoop(scenario).turns() for sent in turn.broadcasts] == [1, 1]


def test_robots_that_never_repeat_say_each_move_once_in_a_run_and_send_little_in_training():
    keys = {"protocol": "novel", "steps": 600, "learning.online": False, "policy": "random"}
    loop, said = LockstepLoop(load_scenario("taxi", keys)), []
    for turn in loop.turns():
        sent = [unpack(each.transitions, loop.simulation.world.senses) for each in turn.broadcasts]
        assert all(len(each.actions) <= 4 for each in sent)
        moves = [{(*seen[:2], *rest) for seen, *rest in zip(*each[:3], strict=True)} for each in sent]
        assert [len(own) for own in moves] == [len(each.actions) for each in sent]
        assert not set().union(*moves) & set(said)
        said += set().union(*moves)
    assert len(said) > 100

    def bytes_in_a_later_round(protocol):
        scenario = load_scenario("taxi", {"protocol": protocol, "learning.worlds": 8, "learning.batch": 8})
        first, resumed = (make_trainer(scenario, np.random.default_rng(0)) for _ in range(2))
        steps, _ = first.train_round(0)
        resumed.resume(first.snapshot())
        return resumed.train_round(steps)[1]["bytes_per_step"]

    assert bytes_in_a_later_round("novel") < bytes_in_a_later_round("mandatory") / 10
