"""Runs for tests to read, and their messages written again in the layouts of `ros2 bag record`."""

import shutil
from typing import NamedTuple

import networkx as nx
import pytest
from mcap.reader import make_reader
from mcap.writer import Writer as McapWriter
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from ruamel.yaml import YAML

import hushfleet
from hushfleet.messages.cdr import typestore

FIGURES = (
    "steps",
    "episodes",
    "utility",
    "collisions",
    "messages",
    "bytes",
    "perturbations",
    "blueprint_mismatches",
    "trace_sha256",
)
FLOOR = "\n".join(["." * 12, ".###.###.##.", "." * 12, ".###.###.##.", "." * 12, "." * 12]) + "\n"
CLOSED_CELL, CLOSING_STEP = (5, 2), 40
WALL_CLOCK_NS = 1_800_000_000 * 10**9


class Message(NamedTuple):
    topic: str
    kind: str
    time: int
    data: bytes


def record(folder, source, **keys):
    """Returns the run's own figures."""
    return hushfleet.run(hushfleet.load_scenario(source, keys), folder)


def record_warehouse(folder, **keys):
    closure = {"kind": "wall", "step": CLOSING_STEP, "cells": [CLOSED_CELL]}
    small = {"map": FLOOR, "agents": 4, "steps": 120, "slip": 0.03, "policy": "blueprint"}
    return record(folder, "warehouse", **small | {"perturbations": [closure]} | keys)


def record_lanes(folder):
    """On a lane graph whose file is gone afterwards."""
    graph, file = nx.grid_2d_graph(5, 4), folder.with_suffix(".graphml")
    for (x, y), node in graph.nodes(data=True):
        node.update(x=2.0 * x + 0.5 * y, y=2.0 * y)
    nx.write_graphml(nx.relabel_nodes(graph, lambda node: "n{}_{}".format(*node)), file)
    closure = {"kind": "wall", "step": 10, "vertices": ["n2_1"]}
    figures = record_warehouse(folder, map=str(file), agents=3, steps=60, perturbations=[closure])
    file.unlink()
    return figures


@pytest.fixture(scope="session")
def warehouse(tmp_path_factory):
    """A run's folder, which tests only read, and its figures."""
    folder = tmp_path_factory.mktemp("warehouse")
    return folder, core(record_warehouse(folder))


def core(figures):
    return {name: figures[name] for name in FIGURES}


def messages_of(run, namespace="/hushfleet"):
    """Read by the `mcap` library, and stamped by the wall clock as `ros2 bag record` would."""
    with (run / "bag" / "bag.mcap").open("rb") as file:
        return [
            Message(
                channel.topic.replace("/hushfleet", namespace, 1),
                schema.name,
                WALL_CLOCK_NS + message.log_time,
                message.data,
            )
            for schema, channel, message in make_reader(file).iter_messages()
        ]


def write_bag(folder, messages, storage="mcap", compression="none", parts=1):
    """Parts are named `<folder>_<n>`, and one `metadata.yaml` lists them."""
    folder.mkdir(parents=True)
    size, names, yaml = -(-len(messages) // parts), [], YAML(typ="safe")
    for part in range(parts):
        scratch = folder / f"{folder.name}_{part}"
        writer = Writer(scratch, version=9, storage_plugin=StoragePlugin[storage.upper()])
        writer.set_compression(CompressionMode[compression.upper()], CompressionFormat.ZSTD)
        with writer:
            connections = {}
            for topic, kind, time, data in messages[part * size : (part + 1) * size]:
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, kind, typestore=typestore())
                writer.write(connections[topic], time, data)
        metadata = yaml.load(scratch / "metadata.yaml")
        names += metadata["rosbag2_bagfile_information"]["relative_file_paths"]
        (scratch / names[-1]).rename(folder / names[-1])
        shutil.rmtree(scratch)
    metadata["rosbag2_bagfile_information"]["relative_file_paths"] = names
    yaml.dump(metadata, folder / "metadata.yaml")
    return folder


def write_mcap(path, messages, **options):
    """By the format's own library, whose C++ twin rosbag2 uses."""
    with path.open("wb") as file:
        writer, channels = McapWriter(file, **options), {}
        writer.start("ros2")
        for topic, kind, time, data in messages:
            if topic not in channels:
                channels[topic] = writer.register_channel(
                    topic, "cdr", writer.register_schema(kind, "ros2msg", b"")
                )
            writer.add_message(channels[topic], time, data, time)
        writer.finish()
    return path
