"""Each learner against an answer that is known."""

import numpy as np
import pytest
import torch

from hushfleet import load_scenario
from hushfleet.comms.experience import Experience
from hushfleet.learning.dqn import Dqn
from hushfleet.learning.features import Encoder
from hushfleet.learning.networks import Trainable, forward, initial_layers
from hushfleet.learning.policy import Policy
from hushfleet.learning.qmix import mix, mixer_layers
from hushfleet.learning.recurrent import ConvLstm, gru, gru_layers
from hushfleet.learning.replay import Replay
from hushfleet.learning.returns import lambda_returns
from hushfleet.worlds import make_world
from hushfleet.worlds.base import Senses

CPU = torch.device("cpu")


def test_each_dqn_learns_the_exact_values_of_its_own_tiny_mdp():
    random, gamma = np.random.default_rng(0), 0.8
    agents, states, actions = 2, 5, 3
    successor = random.integers(states, size=(agents, states, actions))
    reward = random.uniform(-5, 5, successor.shape).astype(np.float32)
    ends = random.random(successor.shape) < 0.3
    exact = np.zeros(successor.shape)
    for _ in range(200):
        exact = reward + gamma * ~ends * exact.max(axis=-1)[np.arange(agents)[:, None, None], successor]

    encode = Encoder(Senses((1,), np.uint8, (states,)))
    start = Policy("dqn", initial_layers([states, 32, actions], agents, random), {}, reward_scale=0.1)
    scenario = load_scenario("apples", {"learning.gamma": gamma, "learning.target_rate": 0.1})
    dqn = Dqn(start, encode, scenario, make_world(scenario), "cpu")
    _, state, action = (array.reshape(agents, -1) for array in np.indices(successor.shape))
    table = [array.reshape(agents, -1) for array in (reward, successor, ends)]
    for rate in np.geomspace(1e-2, 1e-4, 1200):
        dqn.learn(Experience(state[..., None], action, table[0], table[1][..., None], table[2]), rate)
    assert dqn.policy().values(encode(np.arange(states)[None, :, None])) == pytest.approx(exact, abs=0.02)


def test_numpy_acts_as_torch_learns():
    random = np.random.default_rng(1)
    layers = [
        (w, random.normal(size=b.shape).astype(np.float32))
        for w, b in initial_layers([6, 9, 7, 4], 3, random)
    ]
    features = random.normal(size=(3, 20, 6)).astype(np.float32)
    expected = forward(Trainable(layers, CPU).layers, torch.tensor(features)).detach().numpy()
    policy = Policy("dqn", layers, {})
    assert policy.values(features) == pytest.approx(expected, abs=1e-5)
    assert policy.of_robot(2).values(features[2:]) == pytest.approx(expected[2:], abs=1e-5)


def test_the_flat_optimiser_is_torchs_adam():
    random = np.random.default_rng(2)
    layers = initial_layers([4, 5, 2], 1, random)
    features = torch.tensor(random.normal(size=(1, 8, 4)), dtype=torch.float32)
    ours = Trainable(layers, CPU)
    theirs = [tuple(torch.tensor(array, requires_grad=True) for array in layer) for layer in layers]
    optimiser = torch.optim.Adam([tensor for layer in theirs for tensor in layer], lr=0.01, eps=1e-6)
    for _ in range(10):
        ours.descend(forward(ours.layers, features).square().sum(), 0.01, 0.5)
        optimiser.zero_grad()
        forward(theirs, features).square().sum().backward()
        optimiser.step()
    assert ours.arrays()[0][0] == pytest.approx(theirs[0][0].detach().numpy(), abs=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_no_agent_lowers_the_teams_value_by_raising_its_own(seed):
    random = np.random.default_rng(seed)
    hypernetwork = Trainable(mixer_layers(7, 4, random), CPU).layers
    values = torch.tensor(random.normal(0, 5, (500, 4)), dtype=torch.float32, requires_grad=True)
    states = torch.tensor(random.normal(0, 5, (500, 7)), dtype=torch.float32)
    (slopes,) = torch.autograd.grad(mix(hypernetwork, values, states).sum(), values)
    assert (slopes >= 0).all()
    assert (slopes > 0).any()


@pytest.mark.parametrize("td_lambda", [0.0, 0.6, 1.0])
@pytest.mark.parametrize(("length", "terminated"), [(6, False), (6, True), (4, False), (4, True)])
def test_lambda_returns_are_the_weighted_n_step_returns(td_lambda, length, terminated):
    random, gamma = np.random.default_rng(length), 0.9
    rewards, values = random.normal(size=(2, 6))
    running = np.arange(6) < length
    ends = terminated & (np.arange(6) >= length - 1)
    found = lambda_returns(rewards * running, values, ends, running, gamma, td_lambda)

    def n_step(start, n):
        tail = 0.0 if terminated and start + n == length else values[start + n - 1]
        return sum(gamma**k * rewards[start + k] for k in range(n)) + gamma**n * tail

    for start in range(length):
        left = length - start
        shorter = sum((1 - td_lambda) * td_lambda ** (n - 1) * n_step(start, n) for n in range(1, left))
        assert found[start] == pytest.approx(
            shorter + td_lambda ** (left - 1) * n_step(start, left), abs=1e-5
        )


def test_a_replay_buffer_keeps_exactly_the_latest_rows():
    random, replay, added = np.random.default_rng(3), Replay(10), 0
    for count in [3, 0, 9, 25, 1]:
        rows = np.arange(added, added + count)
        replay.add([rows, -rows])
        added += count
        first, second = replay.sample(500, random)
        assert set(first) == set(range(max(0, added - 10), added))
        assert (first == -second).all()


def test_the_gru_is_torchs():
    random = np.random.default_rng(4)
    layers = Trainable(gru_layers(5, 8, 3, random), CPU).layers
    features, theirs = torch.tensor(random.normal(size=(6, 4, 5)), dtype=torch.float32), torch.nn.GRU(8, 8)
    weights = {"weight_ih_l0": layers[1][0][0].T, "weight_hh_l0": layers[2][0][0].T}
    theirs.load_state_dict(weights | {"bias_ih_l0": layers[1][1][0, 0], "bias_hh_l0": layers[2][1][0, 0]})
    expected = theirs((features @ layers[0][0]).relu())[0] @ layers[3][0]
    assert torch.allclose(gru(layers, features, None)[0], expected, atol=1e-6)


def test_each_agent_of_a_stacked_conv_lstm_thinks_as_it_would_alone():
    random, model = np.random.default_rng(5), ConvLstm((6, 7, 3), 126)
    layers = Trainable(model.initial_layers(2, 16, 4, 3, random), CPU).layers
    inputs = [torch.tensor(random.random((3, 5, size)), dtype=torch.float32) for size in (126, 2, 16, 16)]

    def think(agents):
        own = [(weights[agents], biases[agents]) for weights, biases in layers]
        image, *rest = (part[agents] for part in inputs)
        return model.think(own, model.see(own, image), *rest)

    for together, alone in zip(think(slice(None)), think(slice(1, 2)), strict=True):
        assert torch.allclose(together[1:2], alone, atol=1e-5)
