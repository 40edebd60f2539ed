import math
from pathlib import Path

import pytest

from hushfleet import load_scenario, shipped
from hushfleet.config.loading import scenario_text
from hushfleet.errors import InputError

SQUARE = [[0.3, 0.4], [-0.1, 0.4], [-0.1, -0.2], [0.3, -0.2]]


def base(**keys):
    return load_scenario("warehouse", {"base": keys}).base


@pytest.mark.parametrize(
    ("profile", "length", "width"), [("turtlebot3_burger", 0.138, 0.178), ("turtlebot3_waffle", 0.281, 0.306)]
)
def test_footprints_have_the_sizes_in_the_makers_manual(profile, length, width):
    body = base(profile=profile)
    assert (body.box.front - body.box.back, 2 * body.half_width) == pytest.approx((length, width), abs=0.003)
    assert body.radius == pytest.approx(max(math.hypot(*corner) for corner in body.footprint), abs=0.001)


@pytest.mark.parametrize(
    "path", sorted((Path(__file__).parents[2] / "config/bases").iterdir()), ids=lambda p: p.stem
)
def test_a_stored_scenario_with_a_profile_loads_as_it_was(path, tmp_path):
    assert path.stem in shipped.catalogue("bases")
    scenario = load_scenario("warehouse", {"base.profile": path.stem})
    (tmp_path / "stored.yaml").write_text(scenario_text(scenario))
    assert load_scenario(tmp_path / "stored.yaml").model_dump() == scenario.model_dump()


def test_a_scenario_overrides_a_profile_key_by_key():
    slow = base(Profile="TurtleBot4", Max_Speed=0.1, battery={"start": 0.5})
    assert (slow.max_speed, slow.max_turn, slow.battery.start) == (0.1, 1.9, 0.5)
    assert (
        slow.battery.charging_s == base(profile="turtlebot4").battery.charging_s != base().battery.charging_s
    )
    assert base(profile="turtlebot3_waffle", radius=0.2).box is None
    square = base(profile="turtlebot4", footprint=SQUARE)
    assert (square.radius, square.half_width) == (0.5, 0.4)


@pytest.mark.parametrize(
    ("keys", "mend"),
    [
        ({"profile": "turtlebot5"}, "did you mean `turtlebot4`"),
        ({"footprint": SQUARE, "radius": 0.3}, "base.radius: .* reaches 0.500 m"),
        ({"footprint": [[1, 1], [2, 1], [2, 2]]}, "base.footprint: .* around the middle of the axle"),
        ({"laser_model": "lds-03"}, "base.laser_model: .*lds-02"),
    ],
)
def test_a_wrong_body_is_refused(keys, mend):
    with pytest.raises(InputError, match=mend):
        base(**keys)
