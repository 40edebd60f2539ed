from contextlib import ExitStack

import pytest
from browsers import browser
from station.fleets import TOKEN

from hushfleet.station.operations import Operations
from hushfleet.station.server import serving

__all__ = ["browser"]


@pytest.fixture(autouse=True)
def own_stations(tmp_path, monkeypatch):
    """So that no command here finds a station that is really in use."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.delenv("ROS_DOMAIN_ID", raising=False)


@pytest.fixture
def serve():
    with ExitStack() as ending:
        yield lambda fleet: ending.enter_context(serving(Operations(fleet), TOKEN, 0))
