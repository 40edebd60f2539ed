"""Recovery times and series, on runs whose answers are known by construction."""

import dataclasses

import numpy as np
import pytest
from bags.samples import CLOSED_CELL, CLOSING_STEP, FLOOR, record, record_lanes, record_warehouse
from commands import bag_messages

from hushfleet.bags.reader import read_run
from hushfleet.report.recovery import NOT_BY_THE_END, Wait, recoveries
from hushfleet.report.series import agreement, surprise_map, timelines
from hushfleet.report.viewport import Viewport, obstacles


def scripted(warehouse, utility, perturbed_at, apart=()):
    run = read_run(warehouse[0])
    steps = [
        dataclasses.replace(
            run.steps[0],
            step=number,
            utility=float(gained),
            perturbations=["wall: closed"] * (number in perturbed_at),
            blueprints=np.array([7, 7, 0, 8 if number in apart else 7], np.uint64),
        )
        for number, gained in enumerate(utility)
    ]
    return dataclasses.replace(run, steps=steps, plans={})


@pytest.mark.parametrize(("usual", "low"), [(1.0, 0.5), (-1.0, -1.5)])
def test_an_outage_is_timed_to_within_the_tolerance_of_a_window(warehouse, usual, low):
    run = scripted(
        warehouse, [usual] * 400 + [low] * 200 + [usual] * 400, [3, 400, 800, 995], range(405, 430)
    )
    early, outage, harmless, late = recoveries(run)
    assert (outage.utility_before, outage.utility_after) == (usual, low)
    # A window of 50 steps is within 10% once at most 10 of them are half as bad again.
    assert outage.utility.steps in (190, 191)
    assert outage.agreement == Wait(30)
    assert (harmless.utility, harmless.agreement) == (Wait(0, "no clear dip"), Wait(0, "never apart"))
    assert (str(early.utility), str(late.utility)) == ("too early to tell", "too late to tell")


def test_a_team_that_never_recovers_gets_no_time(warehouse):
    (found,) = recoveries(scripted(warehouse, [1] * 300 + [0] * 300, [300], range(310, 600)))
    assert found.utility == found.agreement == NOT_BY_THE_END


def test_chance_is_seldom_taken_for_a_dip(warehouse):
    utility = np.random.default_rng(0).poisson(0.5, 10_000)
    found = recoveries(scripted(warehouse, utility, range(600, 9800, 100)))
    assert np.mean([each.utility.steps != 0 for each in found]) < 0.1


def test_agreement_is_the_share_of_the_commonest_blueprint():
    held = np.array([[5, 5, 5, 5], [5, 0, 5, 0], [5, 5, 5, 9], [1, 2, 0, 0], [0, 0, 0, 0]], np.uint64)
    np.testing.assert_array_equal(agreement(held), [1, 1, 0.75, 0.5, np.nan])


def test_the_team_knows_of_a_closure_when_a_blueprint_first_starts_with_it(warehouse):
    x, y = CLOSED_CELL
    rows = FLOOR.split()
    vertex = ("".join(rows[:y]) + rows[y][:x]).count(".")
    beliefs = [
        each for robot in range(4) for each in bag_messages(warehouse[0] / "bag", f"robot_{robot}/blueprint")
    ]
    first = min(each.blueprint.step for each in beliefs if vertex in each.knowledge.closed)
    (closure,) = (each for each in recoveries(read_run(warehouse[0])) if each.knowledge.steps is not None)
    assert closure.step >= CLOSING_STEP
    assert closure.step + closure.knowledge.steps == first


def test_a_lane_graph_needs_only_the_bag(tmp_path):
    record_lanes(tmp_path / "run")
    run = read_run(tmp_path / "run")
    assert (len(run.lanes.places), len(run.lanes.ends)) == (20, 2 * 31)
    believed = {tuple(run.places[vertex]) for plan in run.plans.values() for vertex in plan.closed}
    assert believed == {(4.5, 2.0)}


def test_bases_beliefs_are_placed_by_their_roadmap_and_not_their_finer_map(tmp_path):
    ran = record(tmp_path, "turtlebots", steps=7)
    run = read_run(tmp_path)
    believed = {tuple(run.places[vertex]) for plan in run.plans.values() for vertex in plan.closed}
    np.testing.assert_allclose(list(believed), list(obstacles(run.steps[-1].scene)), 1e-6)
    assert len(believed) == 1
    assert run.figures()["trace_sha256"] == ran["trace_sha256"]


def test_jamming_is_marked_and_timed(tmp_path):
    record_warehouse(tmp_path, slip=0.2, perturbations=[], channel={"jamming": [[20, 60]]})
    run = read_run(tmp_path)
    began, ended = recoveries(run)
    agreed = next(step.step for step in run.steps[60:] if len(set(step.blueprints.tolist())) == 1)
    assert (began.step, ended.step) == (20, 60)
    assert began.agreement.steps - 40 == ended.agreement.steps == agreed - 60 > 0
    assert timelines(run)["jamming"] == [[20, 60]]


def test_surprise_is_put_where_the_robot_stood(warehouse):
    expected = np.zeros((6, 12))
    for step in bag_messages(warehouse[0] / "bag", "steps"):
        for (x, y), confusion in zip(np.reshape(step.scene.positions, (-1, 2)), step.confusion, strict=True):
            expected[5 - int(y), int(x)] += confusion
    run = read_run(warehouse[0])
    assert expected.any()
    np.testing.assert_allclose(surprise_map(run, Viewport.of(run)), expected)


def test_a_rotated_map_is_shown_upright():
    from hushfleet.maps import Grid

    grid = Grid(np.ones((4, 10), bool), 0.5, (3.0, -1.0, 2.0))
    viewport = Viewport.around(grid, None, np.empty((0, 2)), 0.4)
    np.testing.assert_allclose(
        viewport.shares(grid.to_metres([[0, 0], [9, 1]])), [[0.05, 0.125], [0.95, 0.375]]
    )
