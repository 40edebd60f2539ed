"""A simulated team: the simulator, each robot's agent and planner, and the recorder.

ros2 launch hushfleet_ros sim.launch.py scenario:=taxi record:=true set:="steps=2000 rate=10"
"""

import shlex
from pathlib import Path

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, SetEnvironmentVariable

from hushfleet.config.loading import load_scenario, parse_assignments
from hushfleet.config.output_folder import SUMMARY, read_summary
from hushfleet_ros.bringup import prepare
from hushfleet_ros.graph import Slot, simulation_graph
from hushfleet_ros.launching import node_actions


def team(context: LaunchContext) -> list:
    given = context.launch_configurations
    overrides = parse_assignments(
        shlex.split(given["set"]) + ([f"seed={given['seed']}"] if given["seed"] else [])
    )
    scenario = load_scenario(given["scenario"], overrides)
    folder = prepare(scenario, Path(given["out"]) if given["out"] else None)
    slot = Slot()
    context.extend_globals({"hushfleet_slot": slot})  # held until the launch ends
    fleet = "/" + given["namespace"].strip("/") if given["namespace"] else slot.namespace
    graph = simulation_graph(scenario, folder, fleet, given["record"].lower() == "true")

    def finished() -> bool:
        return (folder / SUMMARY).exists() and read_summary(folder)["steps"] >= scenario.steps

    return [
        *(SetEnvironmentVariable(*variable) for variable in slot.environment(given["discovery"]).items()),
        LogInfo(msg=f"Running under {fleet} with ROS_DOMAIN_ID={slot.domain}; results go to {folder}"),
        *node_actions(graph, finished),
    ]


def generate_launch_description() -> LaunchDescription:
    argument = DeclareLaunchArgument
    return LaunchDescription(
        [
            argument("scenario", default_value="warehouse", description="A YAML file or a shipped name"),
            argument("set", default_value="", description="KEY=VALUE overrides, with spaces between them"),
            argument("seed", default_value="", description="Overrides the scenario's seed"),
            argument("out", default_value="", description="A new or empty folder; by default, one in runs/"),
            argument(
                "record",
                default_value="true",
                choices=["true", "false", "True", "False"],
                description="Write a bag",
            ),
            argument(
                "namespace", default_value="", description="The fleet's; by default, one that no run has"
            ),
            argument(
                "discovery",
                default_value="LOCALHOST",
                choices=["LOCALHOST", "SUBNET"],
                description="SUBNET lets other machines, and real robots, hear the simulation",
            ),
            OpaqueFunction(function=team),
        ]
    )
