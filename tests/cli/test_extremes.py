"""Extreme numbers and files that are no files end in a message about the right key, or in a run."""

import os
import re

import networkx as nx
import pytest
from commands import hushfleet

from hushfleet import batch_env, load_scenario, run
from hushfleet.config.loading import dotted
from hushfleet.errors import InputError
from hushfleet.learning import training
from hushfleet.maps import load_map
from hushfleet.planning import read_movingai
from hushfleet.sim.recorded_run import make_team

pytestmark = [pytest.mark.filterwarnings("error::RuntimeWarning"), pytest.mark.timeout(120)]
EXTREMES = [1e-300, 1e-9, 1e300, 10**30, 10**400]


def blamed_wrongly(name, keys, wanted, use):
    """Try the extremes on each numeric key, and return the refusals that do not name it."""
    values = dotted(load_scenario(name, keys).model_dump(), name)
    numeric = [key for key, value in values.items() if type(value) in (int, float) or value is None]
    swept = [key for key in numeric if re.match(wanted, key)]
    assert len(swept) > 3
    wrong = []
    for key in swept:
        for value in EXTREMES:
            try:
                use(load_scenario(name, keys | {key: value}))
            except InputError as error:
                if not re.search(rf"(^|: ){key}: ", str(error)):
                    wrong.append(f"{key}={value}: {error}"[:300])
    return wrong


@pytest.mark.parametrize(
    ("name", "keys", "wanted"),
    [
        ("warehouse", {"agents": 2, "steps": 2, "sensing": 2}, "(?!learning|version)"),
        ("spread", {"policy": "blueprint", "steps": 2, "sensing": 1}, "(?!learning|version|channel)"),
        ("taxi", {"policy": "random", "steps": 12, "perturbations": []}, "(?!learning|version)"),
    ],
)
def test_a_run_takes_or_names_an_extreme_number(name, keys, wanted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert blamed_wrongly(name, keys, wanted, run) == []


def test_bases_take_or_name_an_extreme_number():
    assert blamed_wrongly("turtlebots", {}, r"base(?!\.profile)", make_team) == []


@pytest.mark.parametrize("name", ["spread", "harvest-small"])
def test_a_training_takes_or_names_an_extreme_number(name, tmp_path_factory, monkeypatch):
    monkeypatch.setattr(training, "EVALUATION_STEPS", 1)
    keys = {"learning.steps": 1, "learning.worlds": 2, "episode_steps": 2}

    def train(scenario):
        training.train(scenario, tmp_path_factory.mktemp("training"))

    assert blamed_wrongly(name, keys, r"learning\.(?!steps|online)|episode_steps", train) == []


@pytest.mark.parametrize(
    ("name", "keys", "message"),
    [
        ("warehouse", {"channel.delay": 1001}, "channel.delay: "),
        ("warehouse", {"rate": 0.001, "steps": 10**7}, "steps: .*raise `rate`"),
        ("spread", {"episode_steps": 2**31 - 1}, "episode_steps: "),
        ("spread", {"obstacles": [[1e300, 0, 1]]}, "obstacles: "),
        ("spread", {"base.arena": [0, 0, 1e300]}, "base.arena: "),
        ("turtlebots", {"base.laser": [0, 1e300, 0]}, "base.laser: "),
        (
            "warehouse",
            {"perturbations": [{"kind": "wall", "vertices": [0.5]}]},
            "perturbations.0.vertices.0: ",
        ),
    ],
)
def test_a_number_that_cannot_work_is_named(name, keys, message):
    with pytest.raises(InputError, match=f"^{name}: {message}"):
        make_team(load_scenario(name, keys))


def test_the_longest_delay_runs():
    keys = {"agents": 4, "steps": 2500, "channel.delay": 1000}
    steps = [turn.step for turn in make_team(load_scenario("warehouse", keys)).turns()]
    assert sum(step.utility for step in steps[-500:]) > 20 and not any(step.collisions for step in steps)


def test_a_huge_seed_or_coordinate_is_named():
    with pytest.raises(InputError, match="seed: "):
        batch_env("warehouse", agents=1).reset(seed=2**64)
    lanes = nx.path_graph(2)
    nx.set_node_attributes(lanes, {0: (0, 0), 1: (1e300, 0)}, "pos")
    with pytest.raises(InputError, match="node 1 is over"):
        load_map(lanes)


READERS = {
    "s.yaml": load_scenario,
    "m.txt": lambda path: make_team(load_scenario("apples", {"map": path})),
    "m": lambda path: make_team(load_scenario("warehouse", {"map": path})),
    "m.map": load_map,
    "m.yaml": load_map,
    "m.graphml": load_map,
    "m.pgm": lambda path: load_map(path.with_name("room.yaml")),
    "m.scen": lambda path: read_movingai(path.with_name("room.map"), path),
    "p.safetensors": lambda path: make_team(load_scenario("spread", {"policy": path})),
}


@pytest.mark.parametrize(
    "make", [os.mkfifo, lambda path: path.symlink_to("/dev/zero")], ids=["pipe", "device"]
)
@pytest.mark.parametrize("name", READERS)
def test_no_reader_opens_a_pipe_or_a_device(name, make, tmp_path):
    (tmp_path / "room.map").write_text("type octile\nheight 1\nwidth 2\nmap\n..\n")
    (tmp_path / "room.yaml").write_text(
        "{image: m.pgm, resolution: 1, origin: [0, 0, 0], free_thresh: 0.2, occupied_thresh: 0.6}"
    )
    make(tmp_path / name)
    with pytest.raises(InputError, match=r"not a regular file|no such policy file"):
        READERS[name](tmp_path / name)


@pytest.mark.parametrize(
    ("assignment", "named"),
    [("rate=1e-9", "rate: "), ("cell_size=1e300", "cell_size: "), ("map=/dev/zero", "/dev/zero: ")],
)
def test_the_command_exits_2_with_one_line_and_writes_nothing(assignment, named, tmp_path):
    done = hushfleet("run", "warehouse", "--no-ros", "--set", assignment, cwd=tmp_path)
    assert (done.returncode, done.stderr.count("\n"), list(tmp_path.iterdir())) == (2, 1, [])
    assert named in done.stderr
