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
    "lossy": "362ba7583cd8a82f12111a6bd3beb7d55719b9f5abb128a925ac4f3e6ee50288",
}


@pytest.mark.parametrize("name", RUNS)
def test_the_warehouse_gives_its_pinned_trace(name, tmp_path):
    assert run(load_scenario(*RUNS[name]), tmp_path)["trace_sha256"] == TRACES[name]
