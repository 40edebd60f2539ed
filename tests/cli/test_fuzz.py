"""However a file is damaged, reading it either works or raises InputError.

`HUSHFLEET_FUZZ=20000 pytest tests/cli/test_fuzz.py` searches for longer.
"""

import os
from contextlib import suppress
from pathlib import Path

import networkx as nx
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hushfleet import load_scenario
from hushfleet.config.registry import world_type
from hushfleet.config.scenario import Channel, Learning
from hushfleet.errors import InputError
from hushfleet.maps import load_map
from hushfleet.planning import read_movingai
from hushfleet.sim.lockstep_loop import LockstepLoop
from hushfleet.studies.results import read_results
from hushfleet.studies.study import load_study

fuzz = settings(
    max_examples=int(os.environ.get("HUSHFLEET_FUZZ", 60)), suppress_health_check=list(HealthCheck)
)
LANES = nx.DiGraph([("a", "b"), ("b", "a")])
nx.set_node_attributes(LANES, {"a": {"x": 0.0, "y": 1.0}, "b": {"x": 2.0, "y": 1.0}})
ROWS = "".join(
    f"a,{seed},adapt,{k},0,{step},1.5,0.0,2.0\n" for seed in (0, 1) for k in (0, 5) for step in (1, 2)
)
FILES = {
    "s.yaml": "world: taxi\nagents: 2\nmap: m.txt\nchannel: {loss: 0.1, jamming: [[1, 2]]}\n"
    "perturbations:\n  - {kind: wall, step: 0, cells: [[1, 0]]}\n",
    "m.txt": "S..\n...\n#.S\n",
    "m.map": "type octile\nheight 2\nwidth 3\nmap\n...\n.@.\n",
    "m.scen": "version 1\n0\tm.map\t3\t2\t0\t0\t2\t1\t3.0\n0\tm.map\t3\t2\t2\t0\t0\t1\t3.0\n",
    "m.yaml": "image: m.pgm\nresolution: 0.5\norigin: [0, 0, 0]\nfree_thresh: 0.2\noccupied_thresh: 0.6\n",
    "m.pgm": "P2\n2 2\n255\n254 254\n254 0\n",
    "m.graphml": "\n".join(nx.generate_graphml(LANES)),
    "study.yaml": "kind: resilience\nscenario: s.yaml\nk: [5]\nadapt_steps: 2\n"
    "set: {map: m.txt}\narms: {a: {}}\n",
    "results.csv": "arm,seed,phase,k,sample,step,utility,bytes,reference\n" + ROWS,
}
READERS = {
    "s.yaml": lambda folder: LockstepLoop(load_scenario(folder / "s.yaml")).turn(),
    "m.txt": lambda folder: (
        load_map(folder / "m.txt"),
        LockstepLoop(load_scenario(folder / "s.yaml")).turn(),
    ),
    "m.map": lambda folder: load_map(folder / "m.map"),
    "m.scen": lambda folder: read_movingai(folder / "m.map", folder / "m.scen"),
    "m.yaml": lambda folder: load_map(folder / "m.yaml"),
    "m.pgm": lambda folder: load_map(folder / "m.yaml"),
    "m.graphml": lambda folder: load_map(folder / "m.graphml"),
    "study.yaml": lambda folder: load_study(folder / "study.yaml"),
    "results.csv": lambda folder: (read_results(folder).tables(), read_results(folder).curves()),
}
TOKENS = [*"\0\n\r\t :,-[]{}#&*!?|>'\"%~<@.019é", "", "9" * 30, "9" * 5000, ".nan", "nan", "1e999", "null"]
TOKENS += [
    "&a [*a]",
    "!!set ",
    "!!binary ",
    "!!timestamp ",
    "<<: ",
    '"\\0"',
    '"\\ud800"',
    "2001-13-01",
    "~no/",
]
edits = st.tuples(st.integers(0, 2000), st.integers(0, 8), st.sampled_from(TOKENS))
plain = st.sampled_from(
    [None, True, -1, 0, 1, 2, 7, 0.5, 1e-320, 1e308, 2**64, "", "none", "a\0", "~no/a", "a:b"]
)
values = st.recursive(plain, lambda inner: st.lists(inner, max_size=3), max_leaves=6) | st.just({1: 2})


def write(folder: Path):
    for name, text in FILES.items():
        (folder / name).write_text(text)


@pytest.mark.parametrize("name", READERS)
@fuzz
@given(st.lists(edits, min_size=1, max_size=3))
def test_a_damaged_file_is_read_or_refused(name, tmp_path, damage):
    write(tmp_path)
    text = FILES[name]
    for place, length, token in damage:
        place %= len(text) + 1
        text = text[:place] + token + text[place + length :]
    (tmp_path / name).write_text(text)
    with suppress(InputError):
        READERS[name](tmp_path)


@pytest.mark.parametrize("name", READERS)
def test_the_undamaged_files_are_read(name, tmp_path):
    write(tmp_path)
    assert READERS[name](tmp_path)


@pytest.mark.parametrize("name", ["taxi", "apples", "harvest-small", "spread", "crossing"])
@fuzz
@given(st.data())
def test_any_value_of_any_key_runs_or_is_refused(name, data):
    keys = list(world_type(load_scenario(name).world).scenario_type.model_fields)
    keys += [f"channel.{key}" for key in Channel.model_fields]
    keys += [f"learning.{key}" for key in Learning.model_fields]
    overrides = data.draw(st.dictionaries(st.sampled_from(keys), values, min_size=1, max_size=2))
    with suppress(InputError):
        assert LockstepLoop(load_scenario(name, {"learning.online": False} | overrides)).turn().step.step == 0
