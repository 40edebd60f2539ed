import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

from hushfleet.maps import load_map
from hushfleet.planning import Problem, solve

# Robots of different versions must agree, so a change to any of these is a breaking change.
GOLDEN = {
    "cbs": "4563dd7886106e07",
    "first": "18eefcb09d6d718a",
    "improved": "f4d7071cb5842c52",
    "spaced": "8473d3e398beca54",
    "window": "161189fa7c70762a",
    "anonymous": "b624b6330d55405d",
    "lanes": "78c27caaf6cf68da",
}
OPTIONS = {
    "cbs": (34, {"solver": "cbs"}),
    "first": (60, {"budget": 0}),
    "improved": (60, {"budget": 500_000}),
    "spaced": (30, {"budget": 300_000, "delay_tolerance": 2}),
    "window": (40, {"horizon": 12, "following": False}),
    "anonymous": (30, {"budget": 300_000}),
    "lanes": (60, {"budget": 300_000}),
}


def blueprint(case, listing=None):
    robots, options = OPTIONS[case]
    rows = ["".join("#" if (3 * x + 5 * y) % 11 == 0 else "." for x in range(16)) for y in range(13)]
    roadmap = load_map("\n".join(rows))
    if case == "lanes":  # a set of strings, whose order depends on the hash seed
        roadmap = load_map(
            nx.DiGraph(list({(f"n{n}", f"n{(n + hop) % 190}") for n in range(190) for hop in (1, 17)}))
        )
    listing = range(robots) if listing is None else listing
    starts = [(37 * robot) % len(roadmap) for robot in listing]
    goals = [(53 * robot + 90) % len(roadmap) for robot in listing]
    names = [f"robot_{robot}" for robot in listing]
    return solve(Problem(roadmap, starts, goals, names=names, anonymous=case == "anonymous"), **options)


def hashes():
    return {case: blueprint(case).sha256[:16] for case in OPTIONS}


def test_golden_hashes_hold_whatever_was_solved_before_and_in_any_thread():
    assert hashes() == hashes() == GOLDEN
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda _: hashes(), range(3))) == [GOLDEN] * 3


@pytest.mark.parametrize("setting", ["1", "2"])
def test_a_fresh_process_agrees_and_needs_no_kernel_beyond_the_warm_up(setting):
    code = """
import gc, json, numba
from hushfleet.planning import warm_up
from planning.test_determinism import hashes
warm_up()
kernels = [k for k in gc.get_objects() if isinstance(k, numba.core.dispatcher.Dispatcher)]
entries = [k for k in kernels if k.targetoptions.get("nogil") and "hushfleet.planning" in k.__module__]
print(json.dumps([hashes(), [len(k.signatures) for k in entries]]))
"""
    settings = dict.fromkeys(["PYTHONHASHSEED", "NUMBA_NUM_THREADS", "OMP_NUM_THREADS"], setting)
    printed = subprocess.check_output(
        [sys.executable, "-c", code], env=os.environ | settings, cwd=Path(__file__).parents[1]
    )
    found, compilations = json.loads(printed)
    assert found == GOLDEN
    assert set(compilations) == {1}


@pytest.mark.parametrize("case", OPTIONS)
def test_the_order_of_listing_named_robots_changes_nothing(case):
    listing = np.random.default_rng(0).permutation(OPTIONS[case][0]).tolist()
    plain, shuffled = blueprint(case), blueprint(case, listing)
    assert plain.solved and shuffled.sha256 == plain.sha256
    assert shuffled.paths == [plain.paths[robot] for robot in listing]
