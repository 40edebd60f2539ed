"""`hushfleet page`"""

import json

from hushfleet.cli.options import AsJson
from hushfleet.cli.station_options import Port


def page(port: Port = None, as_json: AsJson = False) -> None:
    """Print a link to the live page of the station on this machine. Whoever has it can command the fleet."""
    from hushfleet.station.client import the_station

    station = the_station(port)
    parts = {"link": station.link, "url": station.url, "port": station.port, "token": station.token}
    print(json.dumps(parts) if as_json else station.link)
