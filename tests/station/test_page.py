import dataclasses
from contextlib import contextmanager

import pytest
from browsers import PIXEL
from commands import wait_until
from station.fleets import PLACES, TOKEN, SetFleet

from hushfleet.report import symbols
from hushfleet.station.operations import Operations
from hushfleet.station.running_fleet import FleetStatus, Outcome, RobotStatus
from hushfleet.station.server import serving

MARKUP = "</script><img src=x onerror=alert(1)>{{ 7 * 7 }}"
LAPTOP = {"viewport": {"width": 1366, "height": 768}}
PHONE = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}


@pytest.fixture
def opened(browser):
    """On leaving, it checks that the script never failed, and asked nobody but the station."""

    @contextmanager
    def open_page(link, screen=LAPTOP):
        page, problems, requests = browser.new_page(**screen), [], []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(link)
        yield page
        page.close()
        assert problems == []
        assert all(url.startswith(link.partition("#")[0]) for url in requests)

    return open_page


def press_cell(page, x, y, screen=LAPTOP):
    page.wait_for_selector("body[data-ready]")
    box = page.locator("#world").bounding_box()
    position = {"x": box["width"] * (x + 0.5) / 12, "y": box["height"] * (y + 0.5) / 5}
    (page.tap if screen is PHONE else page.click)("#world", position=position)


@pytest.mark.parametrize("screen", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_an_operator_works_by_pointing(screen, serve, opened):
    station = serve(fleet := SetFleet(agents=30))
    with opened(station.link, screen) as page:
        press_cell(page, 0, 0, screen)
        press_cell(page, 8, 2, screen)
        page.select_option("#priority", "4")
        page.check("#confirm")
        page.click("#send")
        page.wait_for_selector("#orders td:has-text('dock → 8,2')")
        (order,) = fleet.register.orders()
        assert (order["priority"], order["waits"]) == (4, ["confirm"] * 2)
        page.get_by_label("Cancel order 1").click()
        assert fleet.register.order(1)["state"] == "waiting"
        page.get_by_label("Really cancel order 1").click()
        page.wait_for_selector("#orders td:has-text('cancelled')")

        press_cell(page, 11, 0, screen)
        page.click("#send")
        page.wait_for_selector("#answer:has-text('11,0 is cut off')")

        page.get_by_label("Close an area").check()
        press_cell(page, 8, 0, screen)
        press_cell(page, 9, 1, screen)
        page.click("#send")
        page.wait_for_selector("#areas td:has-text('4 places')")
        assert page.evaluate(PIXEL, [9.5 / 12, 0.5 / 5])[3] == 255
        page.get_by_label("Reopen area").click()
        page.wait_for_selector("#areas tbody tr", state="detached")
        assert page.evaluate(PIXEL, [9.5 / 12, 0.5 / 5])[3] == 0

        page.get_by_label("Arm robot_29").click()
        page.evaluate("scrollTo(0, 1e6)")
        assert page.evaluate("document.documentElement.scrollWidth") == screen["viewport"]["width"]
        box = page.locator("#stop").bounding_box()
        assert 0 <= box["y"] < 20 and box["height"] >= 44
        page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        wait_until(lambda: page.title() and fleet.given == [("arm", 29), ("stop", None)], 10)
        assert TOKEN not in page.url


def test_an_operator_works_by_keyboard_alone(serve, opened):
    station = serve(fleet := SetFleet())
    with opened(station.link) as page:
        page.wait_for_selector("body[data-ready]")
        for key in ["Tab", "Enter", "Tab", "ArrowDown", "ArrowRight", "ArrowDown", "Enter"]:
            page.keyboard.press(key)
        while page.evaluate("document.activeElement.id") != "place":
            page.keyboard.press("Tab")
        page.keyboard.type("Shelf 7\n\n")
        page.wait_for_selector("#orders tbody tr")
        assert (fleet.given, fleet.register.order(1)["stops"]) == ([("stop", None)], ["1,2", "shelf 7"])

        page.get_by_label("Cancel order 1").focus()
        Operations(fleet).add_order({"stops": ["dock"]})
        page.wait_for_selector("#orders tr[data-key='2']")
        page.keyboard.type("\n\n")
        page.wait_for_selector("#orders tr[data-key='1']:has-text('cancelled')")


def test_predictions_reports_and_faults_are_told_apart_and_markup_stays_text(serve, opened):
    station = serve(fleet := SetFleet(name=MARKUP, places=PLACES | {MARKUP: [2, 0]}))
    late = RobotStatus(True, 7, True, route=[7, 8], goal=2, reported=4, reported_s_ago=200)
    robots = [late, RobotStatus(True, 1, fault=MARKUP), RobotStatus()]
    fleet.now = FleetStatus(robots, 12, emergency_stop=True, unconfirmed=[2], link_fault=MARKUP)
    fleet.outcomes["arm"] = Outcome([2], {0: "", 1: MARKUP})
    Operations(fleet).add_order({"stops": [MARKUP]})
    with opened(station.link) as page:
        page.click("#arm")
        page.wait_for_selector("#command:has-text('1 robot confirmed; waiting for robot_2')")
        first, _, last = (" ".join(row.split()) for row in page.locator("#robots tbody tr").all_inner_texts())
        assert first.endswith("7,0 4,0 3 min ago 7 s ago Disarm")
        assert last == "robot_2 stop not confirmed unknown never never Arm"
        assert "NOT confirmed by robot_2" in page.inner_text("#stopped")
        assert page.evaluate(PIXEL, [7.28 / 12, 0.5 / 5]) == [255] * 4
        assert page.evaluate(PIXEL, [4.81 / 12, 0.19 / 5]) == [*symbols.SPEAKER, 255]
        press_cell(page, 2, 0)
        for part in ("title", "h1", "#faults", "#robots", "#orders", "#command", "#picks"):
            assert MARKUP in page.text_content(part)
        assert page.locator("img").count() == 0

        fleet.now = dataclasses.replace(fleet.now, emergency_stop=False, unconfirmed=[])
        page.wait_for_selector("#stopped", state="hidden")


def test_the_page_says_when_it_has_lost_the_station_and_delivers_a_stop_once_it_is_back(opened):
    first = serving(Operations(SetFleet()), TOKEN, 0)
    station = first.__enter__()
    with opened(station.url + "/") as page:
        page.wait_for_selector("#sign-in")
        assert not page.is_visible("#live")
        page.fill("#token", station.link)
        page.press("#token", "Enter")
        page.wait_for_selector("body[data-ready]:not(.stale)")

        first.__exit__(None, None, None)
        page.wait_for_selector("#lost:has-text('Lost the station')")
        page.click("#stop")
        page.wait_for_selector("#stopped:has-text('has NOT reached the station')")
        with serving(Operations(fleet := SetFleet(name="restarted")), TOKEN, station.port):
            page.wait_for_selector("body:not(.stale) h1:text-is('restarted')")
            assert fleet.given == [("stop", None)]


def test_another_sites_page_can_neither_command_nor_frame_the_station(serve, browser):
    station = serve(fleet := SetFleet())
    other = SetFleet()
    other.simulated = True
    page = browser.new_page()
    page.goto(serve(other).url + "/no-page-and-so-no-policy")
    script = """async ([url, token]) => {
      const options = [{ mode: "no-cors" }, { headers: { Authorization: `Bearer ${token}` } }];
      const arm = (each) => fetch(`${url}/api/fleet/arm`, { method: "POST", ...each });
      await Promise.allSettled(options.map(arm));
      const frame = Object.assign(document.createElement("iframe"), { src: `${url}/#token=${token}` });
      await new Promise((resolve) => (document.body.appendChild(frame).onload = resolve));
    }"""
    page.evaluate(script, [station.url, TOKEN])
    assert fleet.given == []
    assert page.frames[1].locator("#stop").count() == 0
    page.close()
