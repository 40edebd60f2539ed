"""How long the episodes of a training last. They end when the world ends them."""

from collections.abc import Iterator

from hushfleet.config.scenario import Scenario
from hushfleet.errors import InputError

LONGEST_STATED = 1_000_000  # steps; a round is at least one episode, and only whole rounds are saved
LONGEST_UNSTATED = 20_000  # steps, after which a user's own world is taken never to end


def episode_limit(scenario: Scenario) -> int | None:
    """The step at which the scenario truncates an episode. A user's own world need not have one."""
    limit = getattr(scenario, "episode_steps", None)
    if scenario.world == "warehouse":
        limit = limit or scenario.steps
    if limit and limit > LONGEST_STATED:
        raise InputError(
            f"{scenario.name}: episode_steps: training plays whole episodes, and {limit:,} is too long;"
            f" set episode_steps to {LONGEST_STATED:,} or less"
        )
    return limit


def episode_steps(limit: int | None) -> Iterator[int]:
    """Counts from 1. The caller leaves the loop once every episode has ended."""
    yield from range(1, (limit or LONGEST_UNSTATED) + 1)
    if not limit:
        raise InputError(
            f"episode_steps: an episode of this world has not ended in {LONGEST_UNSTATED:,} steps;"
            " set episode_steps to the step at which to truncate it"
        )
