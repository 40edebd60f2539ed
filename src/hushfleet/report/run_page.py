"""The page of one run."""

from statistics import median

import numpy as np

from hushfleet.bags.recording import Recording
from hushfleet.report import recovery, symbols
from hushfleet.report.about import about
from hushfleet.report.pages import render_page
from hushfleet.report.replay import replay_of
from hushfleet.report.series import surprise_map, timelines
from hushfleet.report.text import counted, utility_name
from hushfleet.report.viewport import Viewport, can_be_drawn

SCRIPTS = (
    "basics.js",
    "frames.js",
    "painter.js",
    "map.js",
    "world.js",
    "timelines.js",
    "lines.js",
    "player.js",
)
MOST_RECOVERIES = 2000
_WAITS = {"utility": "Utility back", "knowledge": "All knew", "agreement": "Blueprints agreed"}


def run_page(run: Recording) -> bytes:
    viewport, first = Viewport.of(run), run.steps[0].scene
    has_scene = can_be_drawn(run)
    # Robots' own bags hold no scene to give their size.
    radius = None if run.has_truth else (run.scenario.get("base") or {}).get("radius")
    size = 2 * radius if isinstance(radius, float) else first.robot_size
    recoveries, surprise = recovery.recoveries(run), surprise_map(run, viewport)
    data = {
        "robots": run.robots,
        "utilityName": utility_name(run.scenario.get("world", ""), run.has_orders),
        "viewport": {"width": viewport.width, "height": viewport.height, "robotSize": size},
        "hasPlaces": run.places is not None,
        "stepSeconds": run.step_ns / 1e9 if run.scenario.get("base") else None,
        "routeSteps": symbols.ROUTE_STEPS,
        "colours": symbols.page_colours(),
        "symbols": [symbols.page_symbol(kind) for kind in symbols.SYMBOLS],
        "replay": replay_of(run, viewport),
        "timelines": timelines(run),
        "surprise": {
            "shape": surprise.shape,
            "cells": [
                [int(cell), float(f"{surprise.flat[cell]:.4g}")] for cell in np.flatnonzero(surprise > 0)
            ],
        },
    }
    waits = {title: [getattr(each, name) for each in recoveries] for name, title in _WAITS.items()}
    waits = {title: column for title, column in waits.items() if any(map(str, column))}
    return render_page(
        "run.html",
        SCRIPTS,
        title=run.name,
        run=run,
        facts=_facts(run),
        figures=run.figures(),
        data=data,
        about=about(run),
        approach=run.tracks and run.tracks.closest_approach(),
        driven=list(zip(run.robots, run.tracks.driven().tolist(), strict=True)) if run.tracks else [],
        penalties=int(np.count_nonzero(run.penalties)),
        has_beliefs=bool(run.plans) or any(len(step.alone) for step in run.steps),
        has_scene=has_scene,
        has_blueprints=bool(run.blueprints.any()),
        recoveries=recoveries[:MOST_RECOVERIES],
        recovery_count=len(recoveries),
        waits=waits,
        wait_summaries={title: _summary(column) for title, column in waits.items()},
        tolerance=recovery.TOLERANCE,
    )


def _facts(run: Recording) -> list[str]:
    scenario, channel = run.scenario, run.scenario.get("channel", {})
    facts = [counted(len(run.robots), "robot"), counted(len(run.steps), "step")]
    facts += [f"{key} {scenario[key]}" for key in ("world", "protocol", "sensing", "seed") if key in scenario]
    return facts + [f"radio {key} {channel[key]}" for key in ("loss", "delay", "range") if channel.get(key)]


def _summary(waits: list[recovery.Wait]) -> str:
    took = [wait.steps for wait in waits if wait.steps]
    parts = (
        [f"{counted(len(took), 'wait')}, median {counted(median(took), 'step')}, longest {max(took):,}"]
        if took
        else []
    )
    if unfinished := waits.count(recovery.NOT_BY_THE_END):
        parts.append(f"{unfinished:,} not by the end")
    return "; ".join(parts) or ("no wait" if any(wait.steps == 0 for wait in waits) else "not measured")
