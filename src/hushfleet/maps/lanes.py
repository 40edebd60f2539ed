"""Lane graphs: networkx graphs and GraphML files. Edges of a directed graph are one-way."""

import logging
from collections import Counter
from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import networkx as nx
import numpy as np

from hushfleet.errors import InputError
from hushfleet.files import read_text
from hushfleet.maps.positions import other_unit, positions_of, ring
from hushfleet.maps.roadmap import MAX_VERTICES, Roadmap, neighbour_table

MAX_LANES_AT_NODE = 16
_NAME_KEYS = ("name", "label")

_log = logging.getLogger(__name__)


def read_graphml(path: Path, cell_size: float) -> Roadmap:
    text = read_text(path)
    try:
        graph = nx.parse_graphml(text.strip())
    except (ParseError, nx.NetworkXError, KeyError, ValueError) as error:
        raise InputError(f"{path}: truncated or not valid GraphML: {error}") from None
    return roadmap_from_graph(graph, str(path), cell_size)


def roadmap_from_graph(graph: Any, source: str, cell_size: float) -> Roadmap:
    """Vertices are numbered by label, so the order in which the graph was built changes no plan."""
    if not isinstance(graph, nx.Graph):
        raise InputError(f"a map is a file, a text grid or a networkx graph, not {type(graph).__name__}")
    if not 0 < len(graph) <= MAX_VERTICES:
        raise InputError(f"{source}: {len(graph):,} nodes; it needs between 1 and {MAX_VERTICES:,}")
    labels = tuple(sorted(graph, key=str))
    if len({str(label) for label in labels}) < len(labels):
        raise InputError(f"{source}: two nodes have labels that read the same; rename one")
    busiest, lanes = max(graph.degree, key=lambda entry: entry[1])
    if lanes > MAX_LANES_AT_NODE * (2 if graph.is_directed() else 1):
        raise InputError(f"{source}: over {MAX_LANES_AT_NODE} lanes meet at {busiest!r}; split that node")
    vertex_of = {label: vertex for vertex, label in enumerate(labels)}
    neighbours = neighbour_table(
        [[vertex_of[to] for to in graph.adj[label] if to != label] for label in labels]
    )
    nodes = {
        label: {str(key).lower(): value for key, value in graph.nodes[label].items()} for label in labels
    }
    xy = positions_of(nodes, source)
    unit = (
        None if xy is None else other_unit(list(nodes.values()), xy, str(graph.graph.get("crs")), cell_size)
    )
    roadmap = Roadmap(
        neighbours,
        ring(len(labels), cell_size) if xy is None else xy,
        np.zeros(len(labels), np.bool_),
        labels=labels,
        has_positions=xy is not None and not unit,
        aliases=_names(nodes),
    )
    if not roadmap.has_positions:
        fault = f"its positions are in {unit}" if unit else "its nodes have no positions"
        _log.warning(f"{source}: {fault}, so the metres shown are made up; give nodes `x` and `y` in metres")
    return _rescaled(roadmap, cell_size) if unit else roadmap


def _names(nodes: dict[Any, dict[str, Any]]) -> dict[Hashable, int]:
    """The names that an editor shows, but for those that several nodes share or that are a label."""
    named = [
        (str(node[key]).strip(), vertex)
        for vertex, node in enumerate(nodes.values())
        for key in _NAME_KEYS
        if node.get(key)
    ]
    uses = Counter([name for name, _ in set(named)] + [str(label) for label in nodes])
    return {name: vertex for name, vertex in named if uses[name] == 1}


def _rescaled(roadmap: Roadmap, cell_size: float) -> Roadmap:
    """The same drawing, with lanes of about that length."""
    lengths = roadmap.lane_lengths()
    scale = cell_size / np.median(lengths[lengths > 0]) if lengths.any() else 1.0
    return replace(roadmap, xy=(roadmap.xy - roadmap.xy.min(axis=0)) * scale)
