import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from commands import figures, hushfleet
from station.fleets import TOKEN, SetFleet

from hushfleet.errors import InputError


def refusal(*words, status=2):
    done = hushfleet(*words)
    assert (done.returncode, done.stdout) == (status, "") and "Traceback" not in done.stderr
    return done.stderr


def test_orders_and_areas_reach_the_station_with_no_options(serve):
    station = serve(SetFleet())
    order = figures("order", "add", "shelf 7", "4,2", "0.5m,4.5m", "--priority", 3, "--wait", "confirm")
    assert (order["stops"], order["priority"]) == (["shelf 7", "4,2", "dock"], 3)
    assert order["waits"] == ["confirm"] * 3
    assert figures("order", "list") == figures("order", "list", 1) == {"orders": [order]}
    assert "shelf 7 -> 4,2 -> dock" in hushfleet("order", "list").stdout
    assert figures("order", "cancel", 1)["state"] == "cancelled"

    area = figures("area", "close", "-3m,9m", "1,0")
    assert figures("area", "list") == {"areas": [area]} and area["corners"] == ["dock", "1,0"]
    assert "dock is in a closed area" in refusal("order", "add", "dock")
    assert hushfleet("area", "reopen", area["id"]).stdout == "No area is closed.\n"
    assert "give seconds" in refusal("order", "add", "dock", "--wait", "soon")
    assert hushfleet("page").stdout == f"http://127.0.0.1:{station.port}/#token={TOKEN}\n"


def test_a_command_never_guesses_between_two_stations(serve):
    real, simulated = SetFleet(), SetFleet()
    simulated.simulated = True
    serve(real)
    port = serve(simulated).port
    assert f"(simulated) on port {port}" in refusal("order", "add", "dock")
    figures("order", "add", "dock", "--port", port)
    assert (len(real.register.orders()), len(simulated.register.orders())) == (0, 1)
    assert figures("fleet", "stop", "robto_1")["ok"]
    assert real.given == simulated.given == [("stop", None)]
    with pytest.raises(InputError, match="already runs"):
        serve(SetFleet())


def test_only_the_owner_reads_the_token_and_a_killed_station_is_not_asked(serve):
    serve(SetFleet())
    (path,) = Path(os.environ["XDG_STATE_HOME"]).glob("hushfleet/stations/*")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    left_behind = path.read_text()
    path.unlink()
    path.write_text(left_behind)
    assert "no station of yours runs" in refusal("order", "list", status=1)


def test_the_commands_import_nothing_slow(serve):
    serve(SetFleet())
    command = [sys.executable, "-X", "importtime", "-c", "from hushfleet.cli import main; main()"]
    done = subprocess.run([*command, "order", "list"], capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "hushfleet.station.client" in imported
    assert not imported & {"numpy", "numba", "pandas", "rclpy", "flask"}
