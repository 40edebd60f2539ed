"""The warehouse's robot and planner, for seeded goals or for orders."""

from hushfleet.config.scenario import Scenario
from hushfleet.fleet.goals import GoalSource
from hushfleet.fleet.orders.planner import OrderPlanner
from hushfleet.fleet.orders.robot import OrderRobot
from hushfleet.fleet.planner import WarehousePlanner
from hushfleet.fleet.robot import WarehouseRobot


def robot_for(scenario: Scenario, index: int, goals: GoalSource) -> WarehouseRobot:
    return OrderRobot(scenario, index) if scenario.has_orders else WarehouseRobot(scenario, index, goals)


def planner_for(scenario: Scenario, goals: GoalSource) -> WarehousePlanner:
    return OrderPlanner(scenario) if scenario.has_orders else WarehousePlanner(scenario, goals)
