import pytest

from hushfleet.config.perturbation import Perturbation
from hushfleet.errors import InputError
from hushfleet_ros.interfaces import ensure_interfaces
from hushfleet_ros.perturbation_request import perturbation_from


@pytest.fixture(scope="module")
def request_for():
    pytest.importorskip("rclpy")
    ensure_interfaces()
    from hushfleet_msgs import msg, srv

    return lambda **fields: srv.Perturb.Request(perturbation=msg.Perturbation(**fields))


def test_the_message_has_every_key_but_the_timing_and_those_that_run_code(request_for):
    fields = request_for().perturbation.get_fields_and_field_types()
    assert set(fields) == set(Perturbation.model_fields) - {"step", "episode", "every", "hook", "options"}


@pytest.mark.parametrize(
    ("fields", "keys"),
    [
        (
            {"kind": "move", "cells": [1, 2, 3, 4], "to": [0, 0, 5, 5]},
            {"cells": [(1, 2), (3, 4)], "to": [(0, 0), (5, 5)]},
        ),
        ({"kind": "wall", "k": 50.0, "seed": 0}, {}),
        ({"kind": "breakdown", "robot": 0}, {}),
        ({"kind": "reward", "vertices": ["dock"], "action": 0}, {"amount": 0}),
    ],
)
def test_a_request_becomes_a_perturbation(request_for, fields, keys):
    assert perturbation_from(request_for(**fields)) == Perturbation(**fields | keys)


@pytest.mark.parametrize(
    ("fields", "words"),
    [({}, "kind"), ({"kind": "wall", "cells": [1]}, "pairs"), ({"kind": "wall", "k": -1.0}, "k: ")],
)
def test_a_malformed_request_is_refused(request_for, fields, words):
    with pytest.raises(InputError, match=words):
        perturbation_from(request_for(**fields))
