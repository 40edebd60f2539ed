"""`hushfleet station`"""

from hushfleet.cli.member_options import Discovery, Key, Out, Radio, State
from hushfleet.cli.options import Assignments, ScenarioName, chosen_scenario


def station(
    scenario: ScenarioName,
    radio: Radio = "",
    key: Key = "",
    state: State = "",
    out: Out = "",
    assignments: Assignments = None,
    discovery: Discovery = None,
) -> None:
    """Run the operator's station, which relays arming and the emergency stop, until Ctrl-C."""
    from hushfleet.radio.link_urls import DEFAULT_URL
    from hushfleet_ros.deployment import Options, station_deployment

    options = Options(radio or DEFAULT_URL, key, state, out, discovery or "")
    station_deployment(chosen_scenario(scenario, None, assignments), options).run()
