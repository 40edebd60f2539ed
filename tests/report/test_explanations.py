"""What pages tell a reader who has not seen the run, on a laptop and on a phone."""

import itertools
import re
from urllib.parse import unquote

import numpy as np
import pytest
from bags.samples import CLOSED_CELL, CLOSING_STEP, record, record_warehouse
from report.studies import made_up_study
from scipy.stats import ttest_rel

from hushfleet.bags.reader import read_run
from hushfleet.messages.records import unpack_alone
from hushfleet.report.recovery import recoveries
from hushfleet.report.run_page import run_page
from hushfleet.report.study_page import study_page
from hushfleet.report.study_tables import as_latex
from hushfleet.resilience.intervals import crossing_estimate
from hushfleet.studies.results import Table, read_results

PHONE = {"viewport": {"width": 375, "height": 700}, "has_touch": True, "is_mobile": True}


@pytest.fixture(scope="module")
def jammed(tmp_path_factory):
    """Robots lose touch, and then a cell closes."""
    folder, closure = tmp_path_factory.mktemp("jammed"), {"kind": "wall", "step": 80, "cells": [CLOSED_CELL]}
    record_warehouse(folder, steps=600, slip=0.1, perturbations=[closure], **{"channel.jamming": [[20, 400]]})
    return read_run(folder)


def test_robots_that_drive_alone_know_of_a_closure_only_once_each_has_seen_it(jammed):
    vertex = int(np.flatnonzero((jammed.maps[0][1].to_cells(jammed.places) == CLOSED_CELL).all(axis=1))[0])
    wait = next(each for each in recoveries(jammed) if each.step == 80).knowledge.steps
    near = np.abs(jammed.positions[80:] - jammed.places[vertex]).sum(axis=-1) <= 3
    assert len(unpack_alone(jammed.steps[80])) == 4 and wait >= min(near.argmax(axis=0).max(), 320) > 0


def test_a_lone_robot_has_a_belief_and_a_jammed_broadcast_says_so(jammed, opened):
    row, robot = next(
        (row, robot)
        for row in range(80, 400)
        for robot, closed in unpack_alone(jammed.steps[row]).items()
        if closed
    )
    with opened(run_page(jammed)) as page:
        page.select_option("#robot", str(robot))
        page.fill("#scrub", str(row))
        assert re.search("drives alone.*knows 1 of 1 closed cell", page.inner_text("#belief"))
        page.fill("#scrub", str(30 + jammed.sent_bytes[30:400].any(axis=1).argmax()))
        assert page.inner_text("#radio").startswith("Radio, jammed: nobody hears robot_")
        page.fill("#scrub", "125")
        assert "steps 120 to 129" in page.inner_text("#bin")


def test_a_broadcast_names_its_cell_and_the_change(warehouse, opened):
    run = read_run(warehouse[0])
    with opened(run_page(run)) as page:
        said = [
            page.fill("#scrub", str(row)) or page.inner_text("#radio") for row in run.sent_bytes.nonzero()[0]
        ]
        assert f"cell {CLOSED_CELL} closed since step {CLOSING_STEP}" in " ".join(said)
        assert page.locator(".about dt").all_inner_texts() == [
            "Task",
            "Policy",
            "Radio",
            "Confusion",
            "Blueprint",
        ]


def test_penalties_and_episodes_are_shown(opened, tmp_path):
    record(tmp_path, "taxi", steps=150, policy="random", perturbations=[], **{"learning.online": False})
    run = read_run(tmp_path)
    rewards = run.column(lambda step: step.rewards)
    row, robot = np.argwhere(rewards[100:] == -20)[0]
    with opened(run_page(run)) as page:
        page.fill("#scrub", str(100 + row))
        assert f"robot_{robot}: -20" in page.inner_text("#penalties") and "episode 1" in page.inner_text(
            "#step"
        )
        assert f"{np.isin(rewards, (-15, -20)).sum()}\npenalties" in page.inner_text(".tiles")


def test_bases_show_their_tracks_and_their_closest_approach(opened, tmp_path):
    printed, run = record(tmp_path, "turtlebots", steps=16), read_run(tmp_path)
    assert printed["finished_s"] and all(
        run.figures()[key] == printed[key] for key in ("finished_s", "least_gap_m")
    )
    seconds, poses = run.tracks
    metres, when, first, second = min(
        (np.hypot(*(now[a, :2] - now[b, :2])), time, a, b)
        for time, now in zip(seconds, poses, strict=True)
        for a, b in itertools.combinations(range(len(run.robots)), 2)
    )
    with opened(run_page(run)) as page:
        words = f"robot_{first} and robot_{second}, with their centres {metres:.2f} m apart, at {when:.1f} s"
        assert words in page.inner_text("#driving") and "driven" in page.inner_text("#legend")
        page.click("#driving button")
        assert float(page.inner_text("#step").split()[-2]) == pytest.approx(when, abs=0.11)


def test_on_a_phone_a_swipe_scrolls_and_buttons_step(tmp_path, opened):
    record_warehouse(tmp_path, protocol="full", agents=12, steps=30)
    with opened(run_page(read_run(tmp_path)), **PHONE) as page:
        for button in ("#forward", "#forward", "#back"):
            page.tap(button)
        assert page.inner_text("#step") == "step 1" and page.locator("#back").bounding_box()["height"] >= 44
        assert page.inner_text("#radio").count("robot_") == 12
        assert page.evaluate("radio.scrollWidth <= radio.clientWidth && document.body.scrollWidth <= 375")
        page.locator("#timelines").scroll_into_view_if_needed()
        touch = page.context.new_cdp_session(page)
        for kind, heights in (
            ("touchStart", [400]),
            ("touchMove", [340]),
            ("touchMove", [250]),
            ("touchEnd", []),
        ):
            touch.send(
                "Input.dispatchTouchEvent",
                {"type": kind, "touchPoints": [{"x": 300, "y": y} for y in heights]},
            )
        assert page.inner_text("#step") == "step 1"
        page.tap("#timelines", position={"x": 1, "y": 100})
        page.wait_for_selector("#step:text-is('step 0')")


def test_by_keyboard_the_table_is_one_stop_and_leads_back_to_the_replay(jammed, opened):
    with opened(run_page(jammed)) as page:
        page.focus("#robot")
        for key in ("Tab", "ArrowDown", "Enter", "ArrowRight"):
            page.keyboard.press(key)
        assert page.inner_text("#step") == "step 81"
        assert page.locator("#recoveries [tabindex='0']").all_inner_texts() == ["80"]


def test_a_study_marks_the_best_compares_all_pairs_and_links_to_its_files(opened, tmp_path):
    kept = {"a": 0.5, "twin": 0.5, "best": 0.9} | {f"arm {n}": 0.1 for n in range(6)}
    results = read_results(made_up_study(tmp_path, kept, ks=(50,), noise=3))
    content, files = study_page(results, results.tables(), "my #1 files")
    with opened(content, **PHONE) as page:
        assert page.locator("table").first.locator("tr:has(.best) td").first.inner_text() == "best"
        pairs = page.locator("section:has-text('each other arm') tbody tr")
        scores = {arm: results.scores(arm, 50)[:, 0] for arm in kept}
        expected = [arm != "a" and ttest_rel(scores["a"], scores[arm]).pvalue < 0.05 for arm in kept]
        assert ["*" in each for each in pairs.first.locator("td").all_inner_texts()[1:]] == expected
        links = {unquote(each.get_attribute("href")) for each in page.locator("a").all()}
        assert links == {f"./my #1 files/{name}" for name in files}
        # The figures' text is 8 points, which is 10.7 pixels at their own size.
        assert min(page.evaluate("[...document.images].map((each) => each.width / each.naturalWidth)")) >= 1
    assert (
        len(set(re.findall(rb"fill: (#\w{6}); stroke: \1", files["c_k.svg"]))) >= len(kept) - 1
    )  # but black


def test_latex_keeps_what_a_recovery_time_lacks():
    steps, rising = np.array([10, 20, 30]), np.array([[0.1, 0.95, 1.0], [0.1, 0.9, 0.85]])
    rows = [
        [name, crossing_estimate(curves, steps, 0.9)] for name, curves in (("a", rising), ("b", rising / 2))
    ]
    text = as_latex(Table("recovery", "Steps", ["arm", "K = 50"], rows), 2).decode()
    assert "(no upper bound)" in text and "b & not reached" in text
