"""The `Plan` service, over the same code as `hushfleet plan`."""

import numpy as np

from hushfleet.errors import InputError
from hushfleet.maps import Roadmap
from hushfleet.planning import Problem, solve
from hushfleet_msgs.srv import Plan


def answer(roadmap: Roadmap, request: Plan.Request, response: Plan.Response) -> Plan.Response:
    response.sum_of_costs = -1
    try:
        blueprint = solve(_problem(roadmap, request), request.solver.lower() or "auto")
    except InputError as error:
        response.status, response.message = "refused", str(error)
        return response
    response.status, response.lower_bound, response.sha256 = (
        blueprint.status,
        blueprint.lower_bound,
        blueprint.sha256,
    )
    if blueprint.sum_of_costs is not None:
        vertices = np.concatenate(blueprint.routes)
        response.sum_of_costs = blueprint.sum_of_costs
        response.lengths = [len(route) for route in blueprint.routes]
        response.paths = (vertices if roadmap.cells is None else roadmap.cells[vertices]).ravel().tolist()
    return response


def _problem(roadmap: Roadmap, request: Plan.Request) -> Problem:
    if roadmap.cells is None:
        return Problem(roadmap, request.starts, request.goals)
    if len(request.starts) % 2 or len(request.goals) % 2:
        raise InputError("on a grid, starts and goals hold two numbers for each robot: x, then y")
    starts, goals = (np.reshape(cells, (-1, 2)).tolist() for cells in (request.starts, request.goals))
    return Problem.from_places(roadmap, starts, goals)
