"""Conflict-free routes for a team, the same on every machine."""

from hushfleet.planning.assignment import assign
from hushfleet.planning.movingai import read_movingai
from hushfleet.planning.problem import Problem
from hushfleet.planning.solution import Solution
from hushfleet.planning.solving import solve, warm_up
from hushfleet.planning.validation import validate

__all__ = ["Problem", "Solution", "assign", "read_movingai", "solve", "validate", "warm_up"]
