"""The planner of a fleet with orders. Goals and closed areas come from the agenda in its knowledge."""

from dataclasses import replace

import numpy as np

from hushfleet.config.scenario import Scenario
from hushfleet.fleet.orders.agenda import Agenda, Site, agenda_in
from hushfleet.fleet.planner import WarehousePlanner
from hushfleet.messages.belief import Blueprint, Knowledge
from hushfleet.worlds.warehouse.scenario import warehouse_keys


class OrderPlanner(WarehousePlanner):
    def __init__(self, scenario: Scenario) -> None:
        self._agenda = Agenda(Site.of(warehouse_keys(scenario)))
        super().__init__(scenario, lambda _: self._agenda.goals)

    def plan(self, knowledge: Knowledge) -> Blueprint:
        self._agenda = agenda_in(self._agenda.site, knowledge)
        if closed := self._agenda.closed(knowledge.vertices.tolist()):
            knowledge = replace(
                knowledge, closed=np.union1d(knowledge.closed, list(closed)).astype(np.uint16)
            )
        return super().plan(knowledge)
