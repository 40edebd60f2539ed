import pytest

from hushfleet import load_scenario
from hushfleet.comms.effects import Use, require_effect
from hushfleet.config.loading import scenario_from
from hushfleet.config.scenario import ENDLESS
from hushfleet.errors import InputError
from hushfleet.fleet.orders.places import Places

FLOOR = "....@.\n.@..@.\n....@.\n"


def places(**keys):
    return Places(load_scenario("warehouse", {"map": FLOOR, "agents": 2, "cell_size": 1.0, **keys}))


@pytest.mark.parametrize(
    "place", ["dock", " DOCK ", [3, 0], "3,0", "(3, 0)", "3.4m, 2.6m", {"X": 3.5, "y": 2.5}]
)
def test_every_form_names_the_same_place(place):
    known = places(places={"Dock": [3, 0]})
    assert known.name(known.vertex(place)) == "dock"


@pytest.mark.parametrize(
    ("place", "cause"),
    [
        ("dokc", "did you mean `dock`"),
        ("1,1", "on a wall"),
        ("9,9", "off the map"),
        ("5,1", "cut off"),
        ("40m,1m", "nearest place"),
        ("1e308m,1e308m", "no place"),
        ("nanm,1m", "no place"),
        ([1.5, 2], "no place"),
        (None, "no place"),
        ({"x": 1}, "no place"),
    ],
)
def test_a_place_that_no_robot_can_serve_is_refused_with_the_reason(place, cause):
    with pytest.raises(InputError, match=cause):
        places(places={"dock": [3, 0]}).vertex(place)


def test_an_area_is_the_rectangle_between_two_corners_which_may_be_walls():
    known = places()
    assert [known.name(vertex) for vertex in known.area("2,2", "1,1")] == ["2,1", "1,2", "2,2"]


@pytest.mark.parametrize(
    ("orders", "cause"),
    [
        ([{"stops": []}], r"orders\.0\.stops"),
        ([{"stops": ["a"], "wait": -1}], r"orders\.0\.wait: give"),
        ([{"stop": ["a"]}], "did you mean `stops`"),
        ({"rate": 0}, r"orders\.rate"),
        (3, "a list of orders"),
    ],
)
def test_a_faulty_order_in_a_scenario_is_named(orders, cause):
    with pytest.raises(InputError, match=cause):
        load_scenario("warehouse", {"orders": orders})


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"orders": [], "protocol": "none"}, "by radio"),
        ({"orders": [], "lifelong": False}, "no episodes"),
        ({"parking": [[1, 1]]}, "parking: has no effect"),
        ({"orders": [], "charging": [[1, 1]]}, "only a `base` has a battery"),
    ],
)
def test_keys_that_do_not_go_with_orders_are_refused(keys, cause):
    with pytest.raises(InputError, match=cause):
        require_effect(load_scenario("warehouse", keys), Use.RUN)


def test_a_shift_in_real_time_has_no_end_unless_it_is_given_one():
    shift = {"world": "warehouse", "protocol": "surprise", "orders": []}
    lengths = [
        scenario_from(shift | keys, "shift").steps for keys in ({}, {"rate": 2}, {"rate": 2, "steps": 5})
    ]
    assert lengths == [1000, ENDLESS, 5]
