import dataclasses

import numpy as np
import pytest
from bags.samples import record, record_lanes
from browsers import PIXEL
from report.studies import made_up_study

from hushfleet.bags.reader import read_run
from hushfleet.report import replay, symbols
from hushfleet.report.gif import gif_of
from hushfleet.report.run_page import run_page
from hushfleet.report.study_page import study_page
from hushfleet.studies.results import read_results

MARKUP = "</script></title></option><img src=x onerror=alert(1)>{{ 7 * 7 }}<!--"


def test_the_replay_plays_and_scrubs(warehouse, opened):
    run = read_run(warehouse[0])
    with opened(run_page(run)) as page:
        page.select_option("#speed", "250")
        page.click("#play")
        page.wait_for_selector("#step:text-is('step 119')")
        assert page.inner_text("#play") == "Play"
        assert f"{warehouse[1]['utility']:.0f} goals reached" in page.inner_text("#totals")

        quiet = next(row for row in range(50, 120) if not run.sent_bytes[row - 3 : row + 1].any())
        page.fill("#scrub", str(quiet))
        for x, y in run.positions[quiet].tolist():
            assert page.evaluate(PIXEL, [(x - 0.3) / 12, 1 - y / 6]) == [*symbols.ROBOT, 255]
        row, robot = np.argwhere(run.sent_bytes)[0]
        page.fill("#scrub", str(row))
        assert f"robot_{robot}: " in page.inner_text("#radio")

        page.click("#recoveries button")
        assert page.inner_text("#step") == "step 40"
        page.click("#timelines", position={"x": 1, "y": 100})
        assert page.inner_text("#step") == "step 0"


def test_a_chosen_robots_belief_stands_against_the_truth(warehouse, opened):
    run = read_run(warehouse[0])
    plans = list(run.plans.values())
    wrong = [
        (plans[run.in_force[row, 1]].at(row) != run.positions[row]).any(axis=1).sum() for row in range(120)
    ]
    closed = next(step.step for step in run.steps if len(step.scene.item_kinds))
    known = next(row for row in range(120) if len(plans[run.in_force[row, 1]].closed))
    with opened(run_page(run)) as page:
        box, (x, y) = page.locator("#world").bounding_box(), run.positions[0, 1].tolist()
        page.click("#world", position={"x": box["width"] * x / 12, "y": box["height"] * (1 - y / 6)})
        assert page.inner_text("#belief").startswith("robot_1 places 4 of 4 robots")
        for row, words in (
            (np.argmax(wrong), f"places {4 - max(wrong)} of 4"),
            (closed, "knows 0 of 1 closed cell"),
            (known, "knows 1 of 1 closed cell"),
        ):
            page.fill("#scrub", str(row))
            assert words in page.inner_text("#belief")
    assert max(wrong) > 0


@pytest.mark.parametrize("world", ["taxi", "apples", "cleanup", "harvest", "spread", "lanes", "external"])
def test_every_world_has_a_page_and_an_animation(world, opened, tmp_path):
    keys = {
        "steps": 30,
        "policy": "random",
        "protocol": "none",
        "perturbations": [],
        "learning.online": False,
    }
    if world == "lanes":
        record_lanes(tmp_path / "run")
    elif world == "external":
        record(tmp_path / "run", "apples", world="mpe2.simple_spread_v4:parallel_env", agents=3, **keys)
    else:
        record(tmp_path / "run", world, **keys)
    run = read_run(tmp_path / "run")
    assert gif_of(run, 0, 2).startswith(b"GIF89a")
    with opened(run_page(run)) as page:
        page.fill("#scrub", "29")
        assert page.inner_text("#step").startswith("step 29")
        assert page.locator("#world").count() == (world != "external")


def test_a_run_too_long_for_the_page_skips_frames_but_no_figures(warehouse, opened, monkeypatch):
    monkeypatch.setattr(replay, "MOST_PACKED_BYTES", 2500)
    with opened(run_page(read_run(warehouse[0]))) as page:
        last = page.get_attribute("#scrub", "max")
        page.fill("#scrub", last)
        assert int(last) < 100
        assert page.inner_text("#step") == "step 119"
        assert f"{warehouse[1]['bytes']:,} bytes" in page.inner_text("#totals")
        assert "the replay shows one step in" in page.inner_text("main")


def test_markup_in_names_stays_text(warehouse, opened):
    run = read_run(warehouse[0])
    run.steps[5] = dataclasses.replace(run.steps[5], perturbations=[MARKUP])
    scenario = run.scenario | {"name": MARKUP, "world": MARKUP}
    run = dataclasses.replace(
        run, scenario=scenario, scenario_text=MARKUP, robots=[MARKUP] * 4, notes=[MARKUP]
    )
    with opened(run_page(run)) as page:
        page.fill("#scrub", str(np.argwhere(run.sent_bytes)[0, 0]))
        page.select_option("#robot", "0")
        for part in ("title", "h1", ".facts", ".notice", "#robot", "#radio", "#belief", "#recoveries", "pre"):
            assert MARKUP in page.text_content(part)
        assert page.locator("img").count() == 0


def test_a_studys_page_shows_its_figures_and_keeps_markup_as_text(opened, tmp_path):
    results = read_results(made_up_study(tmp_path, {MARKUP: 0.5, "full": 0.9}, ks=(), noise=5))
    with opened(study_page(results, results.tables(), "files")[0]) as page:
        assert page.text_content("h1") == page.text_content("td") == MARKUP
        assert page.evaluate("[...document.images].map((image) => image.naturalWidth > 0)") == [True, True]
