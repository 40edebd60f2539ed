import stat
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from commands import wait_until
from station.fleets import TOKEN, SetFleet, http

from hushfleet.errors import InputError
from hushfleet.station.operations import Operations
from hushfleet.station.running_fleet import FleetStatus, Outcome, RadioUse, RobotStatus
from hushfleet.station.server import kept_token, serving
from hushfleet.station.web_app import MOST_WAITING, web_app

ORDER = {"stops": ["dock", "bench"]}


def test_an_order_is_added_listed_and_cancelled(serve):
    station = serve(SetFleet())
    stops = ["Dock", [4, 2], {"x": 9.5, "y": 0.5}, {"place": "bench", "wait": "confirm"}]
    status, order = http(station, "POST", "/api/orders", {"stops": stops, "wait": 5, "robot": "robot_1"})
    assert (status, order["state"], order["robot"]) == (201, "waiting", "robot_1")
    assert (order["stops"], order["waits"]) == (["dock", "4,2", "shelf 7", "bench"], [5, 5, 5, "confirm"])
    assert http(station, "GET", "/api/orders") == (200, {"orders": [order]})
    assert http(station, "DELETE", "/api/orders/1")[1]["state"] == "cancelled"
    assert http(station, "GET", "/api/orders/1")[1]["state"] == "cancelled"
    assert http(station, "GET", "/api/orders?ended=0") == (200, {"orders": []})


def test_a_refusal_comes_with_its_reason_and_changes_nothing(serve):
    station = serve(fleet := SetFleet())
    for method, path, body, status, reason in [
        ("POST", "orders", {"stops": ["dokc"]}, 400, "did you mean `dock`"),
        ("POST", "orders", {"stops": ["dock", "11,0"]}, 400, "cut off"),
        ("POST", "orders", {"stops": [[1, 1]]}, 400, "on a wall"),
        ("POST", "orders", {"stops": []}, 400, "stops"),
        ("POST", "orders", ORDER | {"robot": "robot_3"}, 400, "no `robot_3`"),
        ("POST", "orders", ORDER | {"priority": 10}, 400, "priority"),
        ("POST", "orders", ORDER | {"prority": 1}, 400, "did you mean `priority`"),
        ("POST", "orders", '{"stops": ["dock"], "wait": NaN}', 400, "give seconds"),
        ("POST", "orders", '{"stops": ["\\ud800"]}', 400, "no place"),
        ("POST", "orders", "stops=dock", 400, "not JSON"),
        ("POST", "orders", b"\xff\xfe\xfd", 400, "not JSON"),
        ("POST", "orders", "[" * 60_000, 400, "not JSON"),
        ("POST", "orders", '["dock"]', 400, "JSON object"),
        ("DELETE", "orders/7", None, 404, "no order 7"),
        ("GET", f"orders/{10**30}", None, 404, "no order"),
        ("GET", "orders?ended=many", None, 400, "whole number"),
        ("POST", "areas", {"corners": ["dock"]}, 400, "corners"),
        ("POST", "areas", {"corners": ["1,1", "3,1"]}, 400, "holds no place"),
        ("DELETE", "areas/1", None, 404, "no area 1"),
        ("POST", "fleet/arm", {"robot": "robot_9"}, 400, "no `robot_9`"),
        ("POST", "fleet/arm", {"robto": "robot_1"}, 400, "did you mean `robot`"),
        ("POST", "fleet/arm", {"robot": "none"}, 400, "no `none`"),
        ("POST", "fleet/dance", None, 400, "no `dance`"),
        ("GET", "fleet/arm", None, 405, "not allowed"),
    ]:
        answer = http(station, method, f"/api/{path}", body)
        assert answer[0] == status and reason in answer[1]["error"], (path, body, answer)
    assert fleet.register.orders() == fleet.register.areas.all() == fleet.given == []


def test_a_full_queue_and_a_closed_area_refuse_orders_until_there_is_room(serve):
    station = serve(fleet := SetFleet())
    status, area = http(station, "POST", "/api/areas", {"corners": ["4,1", [5, 3]]})
    assert (status, len(area["vertices"])) == (201, 6)
    assert "bench is in a closed area" in http(station, "POST", "/api/orders", ORDER)[1]["error"]
    assert http(station, "DELETE", f"/api/areas/{area['id']}") == (200, {"areas": []})

    with ThreadPoolExecutor(4) as pool:
        most = fleet.register.most_open
        answers = list(pool.map(lambda _: http(station, "POST", "/api/orders", ORDER), range(most + 3)))
    assert sorted(order["id"] for status, order in answers if status == 201) == list(range(1, most + 1))
    assert ["queue is full" in each["error"] for status, each in answers if status == 409] == [True] * 3
    http(station, "DELETE", "/api/orders/1")
    assert http(station, "POST", "/api/orders", ORDER)[0] == 201


def test_every_route_needs_the_token_and_refuses_other_sites(serve):
    station = serve(fleet := SetFleet())
    rules = web_app(Operations(fleet), TOKEN).url_map.iter_rules()
    routes = [(method, rule.rule) for rule in rules for method in rule.methods - {"HEAD"} if rule.rule != "/"]
    assert len(routes) > 10
    for method, rule in routes:
        path = rule.replace("<int:id>", "1").replace("<verb>", "arm")
        for status, headers in [
            (401, {"Authorization": None, "Cookie": f"token={TOKEN}"}),
            (401, {"Authorization": f"Bearer {TOKEN[:-1]}"}),
            (401, {"Authorization": "Bearer é"}),
            (403, {"Origin": "http://other.example"}),
            (403, {"Origin": f"http://127.0.0.1:{station.port + 1}"}),
            (403, {"Origin": "null"}),
            (403, {"Host": "localhost.other.example", "Origin": "http://localhost.other.example"}),
        ]:
            assert http(station, method, path, ORDER, **headers)[0] == status, (method, path, headers)
    assert fleet.register.orders() == fleet.given == []

    tunnel = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    assert http(station, "POST", "/api/orders", ORDER, **tunnel)[0] == 201
    status, page = http(station, "GET", "/", Authorization=None)
    assert status == 200 and TOKEN not in page and "bench" not in page
    listening = [each.laddr for each in psutil.Process().net_connections() if each.status == "LISTEN"]
    assert [ip for ip, port in listening if port == station.port] == ["127.0.0.1"]


def test_nothing_holds_up_a_stop(serve):
    station = serve(fleet := SetFleet())
    fleet.outcomes["arm"] = Outcome([0], {})
    with ThreadPoolExecutor(3 * MOST_WAITING) as pool:
        arming = [pool.submit(http, station, "POST", "/api/fleet/arm") for _ in range(3 * MOST_WAITING)]
        wait_until(lambda: len(fleet.given) == len(arming))
        with fleet.lock:  # as while the station plans
            for body in (None, {"robot": "robto_1"}, "not JSON"):
                assert http(station, "POST", "/api/fleet/stop", body)[1]["ok"]
        fleet.outcomes["arm"] = Outcome([], {0: "`stop` came before its answer"})
    assert fleet.given[-3:] == [("stop", None)] * 3
    assert not any(each.result()[1]["ok"] for each in arming)


def test_the_status_keeps_predicted_places_apart_from_reported_ones(serve):
    station = serve(fleet := SetFleet())
    robot = RobotStatus(True, 4.04, route=[1, 2], reported=0, reported_s_ago=30)
    for seconds, sent in ((100, 5000), (130, 5030), (160, 5120)):
        fleet.now = FleetStatus([robot, RobotStatus(), RobotStatus()], radio=RadioUse(seconds, 9, sent))
        status = http(station, "GET", "/api/fleet")[1]
    told, unheard = status["robots"]["robot_0"], status["robots"]["robot_1"]
    assert told["predicted"] == {"place": "1,0", "vertex": 1, "x": 1.5, "y": 4.5}
    assert (told["reported"]["place"], told["reported_s_ago"], told["heard_s_ago"]) == ("dock", 30, 4.0)
    assert unheard["predicted"] is unheard["reported"] is unheard["heard_s_ago"] is None
    assert status["radio"]["bytes_per_s"] == 2


def test_a_fleet_without_orders_says_how_to_get_them(serve):
    station = serve(SetFleet(orders=None, places={}))
    assert "add `orders: []`" in http(station, "POST", "/api/orders", {"stops": ["1,0"]})[1]["error"]
    assert http(station, "GET", "/api/state")[0] == 200


def test_a_port_that_is_taken_is_refused_and_is_free_again_at_once():
    with serving(Operations(SetFleet()), TOKEN, 0) as first:
        assert http(first, "GET", "/api/fleet")[0] == 200
        with pytest.raises(InputError, match="in use"), serving(Operations(SetFleet()), TOKEN, first.port):
            pass
    with serving(Operations(SetFleet()), TOKEN, first.port) as second:
        assert http(second, "GET", "/api/fleet")[0] == 200


def test_the_token_outlasts_a_restart_unless_others_could_read_it(tmp_path):
    token = kept_token(path := tmp_path / "station" / "token")
    assert kept_token(path) == token
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    path.chmod(0o644)
    assert kept_token(path) != token
    path.write_text("")
    assert len(kept_token(path)) == len(token)
