"""`hushfleet doctor`"""

import json
from typing import Annotated

import typer

from hushfleet.cli.options import AsJson


def doctor(
    seconds: Annotated[float, typer.Option(min=1.5, max=600, help="How long to listen to robots.")] = 3.0,
    as_json: AsJson = False,
) -> None:
    """Check the install, and the topics, message types, QoS and radios of the robots that are running."""
    from hushfleet_ros.doctor import examine

    findings = examine(seconds)
    healthy = all(finding.ok for finding in findings)
    if as_json:
        print(json.dumps({"ok": healthy, "findings": [finding._asdict() for finding in findings]}))
    else:
        width = max(len(finding.subject) for finding in findings)
        for subject, ok, message in findings:
            print(f"{'ok' if ok else 'FAIL':<4}  {subject:<{width}}  {message}")
    if not healthy:
        raise typer.Exit(1)
