"""The commands that a roboticist runs. benchmarks/wire.py has whole missions, and UDP between namespaces."""

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec

import pytest
from robot.making import scenario

from hushfleet.errors import InputError
from hushfleet.radio.keys import write_key

pytestmark = pytest.mark.skipif(find_spec("rclpy") is None, reason="ROS 2 is not installed")
ALONE = {"agents": 1, "starts": [[2, 4]], "goals": None, "lifelong": True, "steps": 1000, "perturbations": []}
IN_A_NAMESPACE = """
import subprocess
from hushfleet.radio.link_urls import DEFAULT_URL, parse_link
from hushfleet.radio.links import DeviceLink

one, other = (DeviceLink(parse_link(DEFAULT_URL)) for _ in range(2))
assert "no network" in one.fault
subprocess.run("ip link add wire up type veth && ip addr add 10.77.0.1/24 dev wire", shell=True, check=True)
subprocess.run("ip link set veth0 up", shell=True, check=True)
while one.fault or other.fault:
    one.receive(0.05), other.receive(0.05)
while other.receive(0.1)[:1] != [b"frame"]:
    one.send(b"frame")
"""


def test_an_operator_arms_and_stops_a_robot_over_a_modem_that_is_unplugged_for_a_while(tmp_path):
    from robot.deployed import DeployedFleet
    from robot.media import Modems
    from std_srvs.srv import SetBool, Trigger

    with (
        Modems(2, tmp_path, damage=0.002) as modems,
        DeployedFleet(tmp_path, modems, **ALONE, base__timeout=2) as fleet,
    ):
        (robot,), (body,) = fleet.robots, fleet.bases.bodies
        fleet.bring_up()
        modems.inject(b"noise\0" * 50)
        fleet.run_until(lambda: int(robot.told["radio"]["malformed"]) >= 50)
        assert not fleet.ask("status")["robots"]["robot_0"]["armed"]
        fleet.run_until(lambda: fleet.call(SetBool, "robot_0/arm", data=True).success)
        fleet.run_until(lambda: any(body.command))

        modems.unplug(0)
        fleet.run_until(lambda: "is down" in robot.told["radio"]["message"])
        fleet.press()
        fleet.run_until(lambda: fleet.station.told["station"]["unconfirmed"] == "robot_0")
        modems.plug(0)
        fleet.run_until(lambda: "all have confirmed" in fleet.station.told["station"]["message"])
        assert not any(body.command)

        fleet.end(1)
        fleet.launch(1)
        fleet.run_until(lambda: fleet.station.told)
        assert "latched" in fleet.ask("arm")["failed"]["robot_0"]
        assert fleet.call(Trigger, "release_estop").success
        fleet.run_until(lambda: fleet.ask("arm", "robot_0")["ok"])
        assert fleet.ask("stop")["done"] == ["robot_0"]
    assert "Traceback" not in fleet.log


def test_a_udp_link_waits_for_a_network_and_needs_no_route():
    private = ["unshare", "--user", "--map-root-user", "--net"]
    if not shutil.which("ip") or subprocess.run([*private, "ip", "link", "add", "type", "veth"]).returncode:
        pytest.skip("needs iproute2, and leave to make a network namespace")
    subprocess.run([*private, sys.executable, "-c", IN_A_NAMESPACE], check=True, timeout=120)


@pytest.mark.parametrize(
    ("changes", "mend"),
    [
        ({"key": ""}, "hushfleet key fleet.key"),
        ({"key": "missing.key"}, "hushfleet key fleet.key"),
        ({"radio": f"serial://{os.devnull}?baud=9600"}, "plug the modem in"),
    ],
)
def test_no_member_starts_without_its_key_or_its_modem(changes, mend, tmp_path, monkeypatch):
    from hushfleet_ros.deployment import Options, robot_deployment, station_deployment

    monkeypatch.chdir(tmp_path)
    write_key(tmp_path / "fleet.key")
    options = Options("ros", "fleet.key")._replace(**changes)
    with pytest.raises(InputError, match=mend):
        robot_deployment(scenario(), "robot_0", options)
    with pytest.raises(InputError, match=mend):
        station_deployment(scenario(), options)
    assert [path.name for path in tmp_path.iterdir()] == ["fleet.key"]
