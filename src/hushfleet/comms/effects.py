"""The keys that would have no effect in a scenario, and their refusal.

One file serves training, runs and robots, so each rule names the uses that it refuses. The check is made just
before such a use and never on loading, so a stored scenario always opens. A default is never refused.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from enum import Flag, auto
from typing import Any, NamedTuple

from hushfleet import shipped
from hushfleet.comms.protocols import sharing_of, signalling_of
from hushfleet.config.loading import load_scenario
from hushfleet.config.ranges import require_ranges
from hushfleet.config.registry import needs_dispatcher
from hushfleet.config.scenario import Scenario
from hushfleet.config.settings import Settings
from hushfleet.errors import InputError


class Use(Flag):
    RUN = auto()  # a simulation, with or without ROS
    ROBOT = auto()  # a real robot, which leaves what is simulated to RUN
    TRAIN = auto()
    ENV = auto()  # `parallel_env` and `batch_env`


TEAM = Use.RUN | Use.ROBOT | Use.TRAIN
ANY = TEAM | Use.ENV


class Rule(NamedTuple):
    uses: Use
    keys: str  # dotted, and parted by spaces; a section stands for all of its keys
    idle: Callable[[Any], object]  # given a scenario that has one of the keys: whether they do nothing in it
    reason: str
    mend: str = ""  # by default, setting the key back


def _learner(*names: str) -> Callable[[Scenario], bool]:
    return lambda scenario: scenario.learning.algorithm in names


def _in_warehouse(scenario: Scenario) -> bool:
    return scenario.world == "warehouse"


def _ranks_items(scenario: Scenario) -> bool:
    if _in_warehouse(scenario):
        return scenario.protocol != "full"
    return bool((sharing := sharing_of(scenario)) and not sharing.sends_all)


# Where several rules hold for a key, the first gives the reason.
RULES = (
    # Worlds
    Rule(ANY, "map_seed", lambda s: s.size is None, "only a map that `size` generates has a seed"),
    Rule(ANY, "stations", lambda s: s.goals is not None, "with `goals`, none are drawn"),
    Rule(ANY, "dispatch_steps", lambda s: not s.lifelong, "a one-shot goal is never withdrawn"),
    # Orders
    Rule(Use.TRAIN | Use.ENV, "orders", lambda s: True, "only a fleet with a station takes orders"),
    Rule(ANY, "places parking charging patience", lambda s: not s.has_orders, "the scenario has no `orders`"),
    Rule(ANY, "battery_low battery_charged", lambda s: not s.has_orders, "the scenario has no `orders`"),
    Rule(
        Use.RUN, "charging battery_low battery_charged", lambda s: not s.base, "only a `base` has a battery"
    ),
    Rule(ANY, "dispatch_steps", lambda s: s.has_orders, "`patience` says when an order is given up"),
    Rule(ANY, "stations", lambda s: isinstance(s.orders, list), "orders name their own stops"),
    # The radio
    Rule(TEAM, "channel period", lambda s: s.protocol == "none", "`protocol` is `none`"),
    Rule(
        TEAM,
        "channel.window",
        lambda s: _in_warehouse(s) or not sharing_of(s),
        "this `protocol` sends no windows of transitions",
    ),
    Rule(
        TEAM,
        "channel.bandwidth",
        lambda s: not _ranks_items(s),
        "this `protocol` has no items to choose from",
    ),
    Rule(
        TEAM,
        "period",
        lambda s: s.protocol == "full",
        "under the `full` protocol, robots report at every step",
    ),
    Rule(
        Use.TRAIN,
        "channel.link",
        lambda s: not _in_warehouse(s),
        "training in this world simulates loss, delay, range and jamming, but no modem",
    ),
    # Policies
    Rule(
        Use.TRAIN,
        "priors",
        lambda s: _in_warehouse(s) and s.learning.algorithm != "ppo",
        "warehouse robots always have the blueprint",
    ),
    Rule(
        Use.RUN | Use.ROBOT,
        "priors",
        lambda s: _in_warehouse(s) and s.learning.algorithm != "ppo",
        "in the warehouse, `policy` decides whether robots read them",
    ),
    Rule(
        TEAM,
        "frozen_priors",
        lambda s: not s.priors and s.policy != "blueprint",
        "without `priors`, nothing reads the blueprint",
    ),
    Rule(TEAM, "prior_parts", lambda s: not s.priors, "`priors` is false"),
    Rule(
        Use.RUN | Use.ROBOT,
        "learning.online",
        lambda s: _in_warehouse(s) or s.policy == "random",
        "only a `policy` that is a trained DQN learns during a run",
    ),
    Rule(
        Use.RUN | Use.ROBOT,
        "learning.online_rate learning.online_batch learning.online_every learning.online_updates"
        " learning.online_exploration",
        lambda s: not s.learning.online,
        "`learning.online` is false",
    ),
    # Learners. A user's own may read any key.
    Rule(
        Use.TRAIN,
        "learning.prioritised learning.repair learning.recurrent learning.workers learning.replay"
        " learning.target_rate learning.exploration learning.confusion learning.bit_cost"
        " learning.must_speak learning.lstm learning.shared_weights",
        _learner("ppo"),
        "PPO does not read it",
    ),
    Rule(Use.TRAIN, "learning.prioritised learning.repair", _learner("a3c", "qmix"), "it is for DQN"),
    Rule(Use.TRAIN, "learning.recurrent learning.reuse", _learner("dqn", "a3c"), "it is for QMIX"),
    Rule(
        Use.TRAIN,
        "learning.team_share learning.entropy learning.workers learning.lstm learning.shared_weights",
        _learner("dqn", "qmix"),
        "it is for A3C",
    ),
    Rule(
        Use.TRAIN,
        "learning.hidden learning.batch learning.replay learning.target_rate learning.exploration",
        _learner("a3c"),
        "it is for DQN and QMIX",
    ),
    Rule(Use.TRAIN, "learning.td_lambda", _learner("dqn"), "it is for QMIX and A3C"),
    Rule(Use.TRAIN, "learning.confusion", _learner("qmix"), "it is for DQN and A3C"),
    Rule(
        Use.TRAIN,
        "learning.bit_cost learning.must_speak",
        lambda s: _learner("dqn", "a3c", "qmix")(s) and not signalling_of(s),
        "this `protocol` has no symbols",
    ),
    Rule(
        Use.TRAIN,
        "learning.hidden",
        lambda s: (
            _learner("qmix")(s)
            and s.learning.recurrent
            and s.learning.hidden[1:] not in ([], s.learning.hidden[:1])
        ),
        "a recurrent network is one layer and a GRU, both of the first width",
        "give one width",
    ),
    Rule(Use.TRAIN, "learning.recurrent", _in_warehouse, "warehouse robots cannot run a recurrent policy"),
    # Bases
    Rule(Use.RUN, "slip action_noise", lambda s: s.base, "bases slip by `base.faults.wheel_slip`"),
    Rule(Use.RUN | Use.ROBOT, "processes", lambda s: s.base, "a base's nodes share no process"),
    Rule(Use.RUN | Use.ROBOT, "base.arena", _in_warehouse, "`map` says where a warehouse lies"),
    Rule(
        Use.RUN,
        "perturbations",
        lambda s: (
            s.base and not needs_dispatcher(s) and any(each.episode or each.every for each in s.perturbations)
        ),
        "bases run one episode, so `episode` and `every` never come",
        "give `step` instead",
    ),
)

# In a file these serve runs and trainings. As keywords of an environment they can serve nothing.
KEYWORD_RULES = (
    Rule(
        Use.ENV,
        "protocol channel policy priors frozen_priors prior_parts period planning_work memory"
        " learning rate processes base",
        lambda s: True,
        "an environment is the world alone, and this key is for `hushfleet run` or `hushfleet train`",
        "leave it out",
    ),
    Rule(
        Use.ENV,
        "steps",
        lambda s: not _in_warehouse(s) or s.episode_steps,
        "an environment runs for as long as it is stepped",
        "give `episode_steps` instead",
    ),
)


class _Idle(NamedTuple):
    key: str
    value: Any
    default: Any
    rule: Rule

    def __str__(self) -> str:
        default = "none" if self.default is None else json.dumps(self.default, separators=(",", ":"))
        mend = self.rule.mend or f"leave it out, or set {self.key}={default}"
        return f"{self.key}: has no effect here: {self.rule.reason}; {mend}"


def require_effect(scenario: Scenario, use: Use, keywords: Iterable[str] = ()) -> None:
    """Refuse a number out of range, or all idle keys in one message.

    `keywords` are the dotted keys that were passed to an environment.
    """
    require_ranges(scenario)
    passed = tuple(keywords)
    idle = _idle(scenario, use, RULES)
    idle += [each for each in _idle(scenario, use, KEYWORD_RULES) if _among(each.key, passed)]
    _refuse(scenario.name, idle)


def require_effect_in_some(arms: Iterable[tuple[Scenario, Use]], source: str) -> None:
    """For a study, whose control arms share keys with the others: refuse what is idle in every arm."""
    idle, working = [], []
    for scenario, use in arms:
        require_ranges(scenario)
        own = _idle(scenario, use, RULES)
        idle += own
        keys = {each.key for each in own}
        working += [(key, value) for key, value, _ in _changed(scenario) if key not in keys]
    _refuse(source, [each for each in idle if (each.key, each.value) not in working])


def _refuse(source: str, idle: list[_Idle]) -> None:
    if idle:
        raise InputError(f"{source or 'scenario'}: {'. '.join(dict.fromkeys(map(str, idle)))}")


def _idle(scenario: Scenario, use: Use, rules: Iterable[Rule]) -> list[_Idle]:
    found = []
    for key, value, default in _changed(scenario):
        for rule in rules:
            if use in rule.uses and _among(key, rule.keys.split()) and rule.idle(scenario):
                found.append(_Idle(key, value, default, rule))
                break
    return [each for each in found if use is Use.ENV or not _as_shipped(scenario, each)]


def _as_shipped(scenario: Scenario, idle: _Idle) -> bool:
    """A shipped scenario's values are its defaults, so that `--set` can change its learner or protocol."""
    section, _, key = idle.key.partition(".")
    if section not in ("learning", "channel") or scenario.name not in shipped.catalogue("scenarios"):
        return False
    return bool(getattr(getattr(load_scenario(scenario.name), section), key) == idle.value)


def _among(key: str, names: Iterable[str]) -> bool:
    return any(f"{key}.".startswith(f"{name}.") for name in names)


def _changed(settings: Settings, prefix: str = "") -> Iterator[tuple[str, Any, Any]]:
    """The dotted key, the value and the default of all that differs from its default."""
    for name, field in type(settings).model_fields.items():
        value, default = getattr(settings, name), field.get_default(call_default_factory=True)
        if isinstance(value, Settings):
            if default is None:
                yield prefix + name, value, default
            yield from _changed(value, f"{prefix}{name}.")
        elif value != default and not field.is_required():
            yield prefix + name, value, default
