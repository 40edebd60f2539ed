"""The station's HTTP interface: who may ask, and the routes."""

import hmac
import json
import re
import secrets
from threading import BoundedSemaphore
from typing import Any

from flask import Blueprint, Flask, Response, abort, request
from pydantic import Field
from werkzeug.exceptions import HTTPException

from hushfleet.config.settings import Settings, check
from hushfleet.errors import InputError, RunError
from hushfleet.fleet.orders.records import QueueFullError, UnknownIdError
from hushfleet.station.live_page import live_page, site_of
from hushfleet.station.operations import Operations

MOST_WAITING = 8  # commands that hold a thread until robots answer; the other threads stay free for a stop
ENDED_ON_PAGE = 30
# Any port will do, since a tunnel may change it. Another name is a site that has pointed its DNS here.
_LOCAL_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d{1,5})?", re.IGNORECASE | re.ASCII)
_STATUS_OF = {UnknownIdError: 404, QueueFullError: 409, InputError: 400, RunError: 503}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

type Json = dict[str, Any]


class _Command(Settings):
    robot: str | None = Field(default_factory=lambda: None)  # with a plain default, "none" would mean all
    wait: bool = True


class _Area(Settings):
    corners: tuple[Any, Any]


def web_app(operations: Operations, token: str) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.json.sort_keys = False  # type: ignore[attr-defined]
    page = live_page()

    @app.before_request
    def only_our_own_page_and_the_token() -> None:
        host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
        if not _LOCAL_HOST.fullmatch(host):
            abort(403, "the station answers only as localhost; reach it through a tunnel")
        if origin is not None and origin.lower() != f"http://{host.lower()}":
            abort(403, "the station obeys no other site's page")
        given = request.headers.get("Authorization", "").encode()
        if request.endpoint != "empty_page" and not hmac.compare_digest(given, f"Bearer {token}".encode()):
            abort(401, "send the station's token, which `hushfleet page --json` prints, as a Bearer token")

    @app.after_request
    def with_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        if response.status_code == 401:
            response.headers["WWW-Authenticate"] = "Bearer"
        return response

    @app.get("/")
    def empty_page() -> bytes:
        """It says nothing of the fleet until its script has shown the token."""
        return page

    app.register_error_handler(HTTPException, lambda error: ({"error": error.description}, error.code))
    for kind, status in _STATUS_OF.items():
        app.register_error_handler(kind, lambda error, status=status: ({"error": str(error)}, status))
    for routes in (_fleet_routes, _order_routes):
        app.register_blueprint(routes(operations), url_prefix="/api")
    return app


def _fleet_routes(operations: Operations) -> Blueprint:
    routes, waiting = Blueprint("fleet", __name__), BoundedSemaphore(MOST_WAITING)
    instance = secrets.token_hex(8)  # tells a page that the station has restarted, perhaps on another map

    @routes.get("/site")
    def site() -> Json:
        return site_of(operations) | {"instance": instance}

    @routes.get("/state")
    def state() -> Json:
        """All that the page shows, in one request."""
        work: Json = {"orders": [], "areas": [], "counts": {}}
        if operations.fleet.register:
            with operations.register() as register:
                work["orders"], work["areas"] = register.orders(ENDED_ON_PAGE), register.areas.all()
                work["counts"] = dict(register.records.counts)
        return {"instance": instance, **operations.status(), **work}

    @routes.get("/fleet")
    def status() -> Json:
        return operations.status(request.args.get("robot"))

    @routes.post("/fleet/<verb>")
    def command(verb: str) -> Json:
        try:
            asked = check(_Command, _body(), verb[:20])
        except InputError:
            if verb != "stop":
                raise
            asked = _Command()
        wait = asked.wait and waiting.acquire(blocking=False)
        try:
            return operations.command(verb, asked.robot, wait)
        finally:
            if wait:
                waiting.release()

    return routes


def _order_routes(operations: Operations) -> Blueprint:
    routes = Blueprint("orders", __name__)

    @routes.get("/orders")
    def orders() -> Json:
        if not re.fullmatch(r"-1|[0-9]{1,9}", ended := request.args.get("ended", "-1")):
            raise InputError("ended: give how many ended orders to list, as a whole number")
        with operations.register() as register:
            return {"orders": register.orders(int(ended))}

    @routes.post("/orders")
    def add() -> tuple[Json, int]:
        return operations.add_order(_body()), 201

    @routes.route("/orders/<int:id>", methods=["GET", "DELETE"])
    def order(id: int) -> Json:
        with operations.register() as register:
            return register.cancel(id) if request.method == "DELETE" else register.order(id)

    @routes.get("/areas")
    def areas() -> Json:
        with operations.register() as register:
            return {"areas": register.areas.all()}

    @routes.post("/areas")
    def close() -> tuple[Json, int]:
        corners = check(_Area, _body(), "area").corners
        with operations.register() as register:
            return register.areas.close(*corners), 201

    @routes.delete("/areas/<int:id>")
    def reopen(id: int) -> Json:
        with operations.register() as register:
            register.areas.reopen(id)
            return {"areas": register.areas.all()}

    return routes


def _body() -> Json:
    try:
        values = json.loads(request.get_data() or "{}")
    except (ValueError, RecursionError) as error:
        raise InputError(f"the request's body is not JSON: {error}") from None
    if not isinstance(values, dict):
        raise InputError("the request's body must be a JSON object")
    return values
