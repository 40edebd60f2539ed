"""Judging a run of bases from its bag and its map's image, with none of Hushfleet's own code."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from commands import bag_messages
from PIL import Image
from ruamel.yaml import YAML
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

OBSTACLE = 8
WHITE = 250


class Verdict(NamedTuple):
    least_gap: float  # metres, between a base and a base, a wall or an obstacle
    farthest_from_goal: float  # at the end
    longest_stride: float  # between two recorded poses of a base
    obstacles: int
    reporters: set  # the robots that first broadcast a closed cell


def wall_gaps(map_yaml, points):
    """From each point to the nearest corner of a pixel that is not free, less what that may overstate."""
    keys = YAML(typ="safe").load(Path(map_yaml))
    grey = np.asarray(Image.open(Path(map_yaml).parent / keys["image"]).convert("L"))
    pixels = np.argwhere(grey[::-1] < WHITE)[:, ::-1]
    corners = np.concatenate([pixels + corner for corner in np.ndindex(2, 2)]) * keys["resolution"]
    distances = KDTree(corners + keys["origin"][:2]).query(points)[0]
    return np.sqrt(np.maximum(distances**2 - (keys["resolution"] / 2) ** 2, 0))


def true_tracks(bag):
    """Seconds [frames], and metres [frames, robots, 2]."""
    frames = bag_messages(bag, "truth")
    seconds = np.array([frame.header.stamp.sec + frame.header.stamp.nanosec / 1e9 for frame in frames])
    return seconds, np.array([[(p.position.x, p.position.y) for p in frame.poses] for frame in frames])


def judge(bag, map_yaml):
    base = YAML(typ="safe").load(bag_messages(bag, "run")[0].scenario)["base"]
    radius, steps, (seconds, tracks) = base["radius"], bag_messages(bag, "steps"), true_tracks(bag)
    gaps = [min(map(min, map(pdist, tracks))) - 2 * radius, wall_gaps(map_yaml, tracks).min() - radius]
    obstacles = set()
    for step in steps:
        during = tracks[seconds // base["step_s"] == step.step]
        scene = step.scene
        items = zip(
            scene.item_kinds, np.reshape(scene.item_positions, (-1, 2)), scene.item_sizes, strict=True
        )
        for kind, centre, size in items:
            if kind == OBSTACLE:
                obstacles.add(tuple(centre))
                gaps.append(np.linalg.norm(during - centre, axis=2).min() - radius - size / 2)
    news = [sent for sent in bag_messages(bag, "radio") if any(sent.report.closed_for)]
    return Verdict(
        float(min(gaps)),
        float(np.linalg.norm(tracks[-1] - np.reshape(steps[-1].scene.goals, (-1, 2)), axis=1).max()),
        float(np.linalg.norm(np.diff(tracks, axis=0), axis=2).max()),
        len(obstacles),
        {sent.sender for sent in news if sent.step == news[0].step},
    )
