"""Other tools' lane graphs: Nav2 route graphs, Open-RMF navigation graphs and VDMA LIF layouts.

All three are in metres, and each of their edges runs one way.
"""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import networkx as nx

from hushfleet.errors import InputError
from hushfleet.files import read_text

type Node = tuple[Any, Any, Any, Any]  # id, x, y, and a name or None


def read_json_graph(path: Path) -> nx.DiGraph:
    try:
        content = json.loads(read_text(path))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path}: truncated or not valid JSON: {error}") from None
    if isinstance(content, dict) and "features" in content:
        return _read(path, "a Nav2 route graph", _nav2, content)
    if isinstance(content, dict) and "layouts" in content:
        return _read(path, "a LIF layout", _lif, content)
    if isinstance(content, dict) and "mapFile" in content:
        raise InputError(
            f"{path}: this is a League of Robot Runners problem; give its map, {content['mapFile']}"
        )
    raise InputError(f"{path}: has neither a Nav2 route graph's `features` nor a LIF file's `layouts`")


def read_rmf_graph(path: Path, content: dict[str, Any]) -> nx.DiGraph:
    if "building_name" not in content:
        raise InputError(
            f"{path}: this is an Open-RMF building, whose positions may be pixels; give a navigation graph"
            " that `building_map_generator nav` makes of it"
        )
    return _read(path, "an Open-RMF navigation graph", _rmf, content)


def _read(path: Path, kind: str, parts: Any, content: dict[str, Any]) -> nx.DiGraph:
    try:
        return _graph(*parts(content))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except KeyError as error:
        raise InputError(f"{path}: the field {error} is missing; {kind} needs it") from None
    except (TypeError, ValueError, IndexError, AttributeError) as error:
        raise InputError(f"{path}: not laid out as {kind} is ({error}); export it again") from None


def _graph(nodes: Iterable[Node], edges: Iterable[tuple[Any, Any]]) -> nx.DiGraph:
    graph = nx.DiGraph()
    for key, x, y, name in nodes:
        if key in graph:
            raise InputError(f"two nodes have the id {key!r}; give each its own")
        graph.add_node(key, x=x, y=y, name=name)
    for ends in edges:
        if missing := [end for end in ends if end not in graph]:
            raise InputError(
                f"an edge names the node {missing[0]!r}, which is not there; add it, or remove the edge"
            )
        graph.add_edge(*ends)
    return graph


def _nav2(content: dict[str, Any]) -> tuple[list[Node], list[tuple[Any, Any]]]:
    nodes, edges = [], []
    for feature in content["features"]:
        own, geometry = feature["properties"], feature["geometry"]
        if geometry["type"] == "Point":
            if own.get("frame", "map") != "map":
                raise InputError(f"node {own['id']}: `frame` is {own['frame']!r}; give positions in `map`")
            x, y, *_ = geometry["coordinates"]
            nodes.append((own["id"], x, y, own.get("name") or (own.get("metadata") or {}).get("name")))
        elif geometry["type"] in ("LineString", "MultiLineString"):
            edges.append((own["startid"], own["endid"]))
    return nodes, edges


def _lif(content: dict[str, Any]) -> tuple[list[Node], list[tuple[Any, Any]]]:
    layout = _only({each["layoutId"]: each for each in content["layouts"]}, "layouts")
    stations = {
        each["interactionNodeIds"][0]: each.get("stationName") or each["stationId"]
        for each in layout.get("stations") or []
        if each["interactionNodeIds"]
    }
    nodes = [
        (
            key := node["nodeId"],
            node["nodePosition"]["x"],
            node["nodePosition"]["y"],
            stations.get(key) or node.get("nodeName"),
        )
        for node in layout["nodes"]
    ]
    return nodes, [(edge["startNodeId"], edge["endNodeId"]) for edge in layout["edges"]]


def _rmf(content: dict[str, Any]) -> tuple[list[Node], list[tuple[Any, Any]]]:
    level = _only({name: level for name, level in content["levels"].items() if level["lanes"]}, "levels")
    nodes = [(key, x, y, own.get("name")) for key, (x, y, own) in enumerate(level["vertices"])]
    back = [(end, start) for start, end, own in level["lanes"] if own.get("is_bidirectional")]
    return nodes, [(start, end) for start, end, _ in level["lanes"]] + back


def _only(floors: dict[str, Any], field: str) -> Any:
    if len(floors) != 1:
        named = ", ".join(map(str, floors)) or "none with lanes"
        raise InputError(f"`{field}` has {named}; a fleet works on one floor, so keep exactly one")
    return next(iter(floors.values()))
