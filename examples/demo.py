"""Four teams over real DDS, one after another. `make demo` runs this."""

import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

HUSHFLEET = Path(sys.executable).with_name("hushfleet")
RUNTIME = [] if find_spec("rclpy") else ["--no-ros"]


def hushfleet(*words: str) -> dict[str, Any]:
    done = subprocess.run([HUSHFLEET, *words, "--json"], stdout=subprocess.PIPE, check=False)
    if done.returncode:
        sys.exit(done.returncode)
    return json.loads(done.stdout)


def run(*words: str) -> dict[str, Any]:
    print(f"\n$ hushfleet run {' '.join([*words, *RUNTIME])}", flush=True)
    figures = hushfleet("run", *words, *RUNTIME)
    return figures | {
        "report": hushfleet("report", figures["bag"], "--out", f"{figures['bag']}/../report.html")["report"]
    }


def main() -> None:
    if RUNTIME:
        print("There is no ROS 2 here, so each team runs in one process.")
    taxi, spread, warehouse = run("taxi"), run("spread"), run("warehouse", "--set", "agents=16")
    print(
        "\nThe last fleet takes orders for half a minute. Open the link below to watch, and to give your own."
    )
    deliveries = run("deliveries", "--set", "rate=20")
    stories = [
        (
            taxi,
            "Three taxis met new walls, broadcast their most confusing transitions and kept learning:\n"
            "  {utility:.0f} deliveries in {steps:,} steps, for {messages:,} broadcasts ({bytes:,} bytes).",
        ),
        (
            spread | {"return": spread["utility"] / spread["episodes"]},
            "Three particles covered their landmarks without sensing each other:\n"
            "  {return:.1f} per agent and episode, with {messages} messages and"
            " {blueprint_mismatches} steps on which their blueprints differed.",
        ),
        (
            warehouse,
            "Sixteen warehouse robots spoke only when a wheel slipped or a cell changed:\n"
            "  {utility:.0f} goals in {steps:,} steps, with {collisions} collisions,"
            " for {messages:,} broadcasts ({bytes:,} bytes).",
        ),
        (
            deliveries,
            "Eight robots shared out a stream of orders, with no bids and no dispatcher:\n"
            "  {orders_done} of {orders_placed} orders done in {steps:,} steps, with {collisions} collisions,"
            " for {bytes:,} bytes.\n"
            "  To go on at leisure: hushfleet run deliveries --set rate=4 --set steps=endless",
        ),
    ]
    for figures, story in stories:
        print(("\n" + story + "\n  bag     {bag}\n  report  {report}").format(**figures))


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
