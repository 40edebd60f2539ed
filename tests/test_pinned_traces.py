"""A change that is not meant to alter what robots do or say leaves these hashes as they are."""

import pytest

from hushfleet import load_scenario, run

# Whole numbers only, since physics and networks round differently from one processor to the next.
LOSSY = {"policy": "local", "channel.loss": 0.3, "channel.delay": 2, "channel.jamming": [[100, 150]]}
RUNS = {
    "clean": ("warehouse", {"steps": 300}),
    "lossy": ("warehouse", {"steps": 300} | LOSSY),
}
TRACES = {
    "clean": "073abb99cc293ff5c45e9e2a2705882326c4afbdab2a330e0f4d8481e1698be2",
    "lossy": "d03a1c2b7994e5655fab2678f89f332d4892cb1af945d6781d3b3f604d4ad379",
}


@pytest.mark.parametrize("name", RUNS)
def test_the_warehouse_gives_its_pinned_trace(name, tmp_path):
    assert run(load_scenario(*RUNS[name]), tmp_path)["trace_sha256"] == TRACES[name]
