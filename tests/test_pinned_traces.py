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
    "clean": "f2a4ed95141336f8461ed6267af9ac99e7239a0a38d6bf61a436abdbda0ecbb1",
    "lossy": "8eb438bf5887463d9868bef8785a3e8014caf704e08b6fc7e6093aca91350be9",
}


@pytest.mark.parametrize("name", RUNS)
def test_the_warehouse_gives_its_pinned_trace(name, tmp_path):
    assert run(load_scenario(*RUNS[name]), tmp_path)["trace_sha256"] == TRACES[name]
