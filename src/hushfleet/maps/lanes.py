"""Lane graphs: networkx graphs and GraphML files. Edges of a directed graph are one-way."""

from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from hushfleet.errors import InputError
from hushfleet.files import read_text
from hushfleet.maps.roadmap import MAX_VERTICES, Roadmap, neighbour_table

MAX_LANES_AT_NODE = 16
MAX_METRES = 1e9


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
    nodes = [graph.nodes[label] for label in labels]
    placed = any(key in node for node in nodes for key in ("x", "y", "pos"))
    xy = _positions(nodes, labels, source) if placed else _ring(len(nodes), cell_size)
    return Roadmap(neighbours, xy, np.zeros(len(labels), np.bool_), labels=labels, has_positions=placed)


def _ring(count: int, spacing: float) -> NDArray[np.float64]:
    """Planning needs no positions; a ring gives displays something to draw."""
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.stack([np.cos(angles), np.sin(angles)], axis=1) * spacing * count / (2 * np.pi)


def _positions(nodes: list[Any], labels: tuple[Any, ...], source: str) -> NDArray[np.float64]:
    xy = np.empty((len(nodes), 2))
    for vertex, node in enumerate(nodes):
        try:
            x, y = node["pos"] if "pos" in node else (node["x"], node["y"])
            xy[vertex] = np.asarray_chkfinite([float(x), float(y)])
        except KeyError, TypeError, ValueError:
            raise InputError(
                f"{source}: node {labels[vertex]!r} has no position; give every node numbers `x` and `y`"
            ) from None
        if abs(xy[vertex]).max() > MAX_METRES:
            raise InputError(
                f"{source}: node {labels[vertex]!r} is over {MAX_METRES:g} m out; give `x` and `y` in metres"
            )
    return xy
