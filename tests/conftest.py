import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
gc.set_threshold(50_000)  # a worker holds torch, numba and ROS, which make each full collection slow
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """Public benchmark maps, which are kept outside the repository."""
    folder = Path(os.environ.get("HUSHFLEET_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public benchmark maps are absent; set HUSHFLEET_DATA to their folder")
    return folder


def pytest_collection_modifyitems(items):
    """The longest tests go first, so that no worker is left to finish one alone."""
    items.sort(key=lambda item: item.path.name not in ("test_docs.py", "test_deployed.py"))
