"""A run as tidy data frames, and data frames as files."""

import numpy as np
import pandas as pd

from hushfleet.bags.recording import Recording
from hushfleet.config.extras import require_learn
from hushfleet.files import for_spreadsheets
from hushfleet.report.message_summaries import summaries_of
from hushfleet.report.recovery import recoveries
from hushfleet.report.series import agreement

_WAITS = ("utility", "knowledge", "agreement")


def tables_of(run: Recording) -> dict[str, pd.DataFrame]:
    about = {"name": run.name, "robots": len(run.robots)}
    about |= {key: run.scenario.get(key) for key in ("world", "protocol", "seed")}
    return {
        "run": pd.DataFrame([about | run.figures() | {"notes": " ".join(run.notes)}]),
        "steps": _steps(run),
        "robots": _robots(run),
        "broadcasts": _broadcasts(run),
        "perturbations": _perturbations(run),
    }


def as_csv(table: pd.DataFrame) -> bytes:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    guarded = table.copy()
    for name, column in table.items():
        if not pd.api.types.is_numeric_dtype(column):
            guarded[name] = column.map(_guarded, na_action="ignore")
    # Only with this line ending is a cell that holds a carriage return quoted.
    return guarded.rename(columns=_guarded).to_csv(index=False, lineterminator="\r\n").encode()


def as_parquet(table: pd.DataFrame) -> bytes:
    require_learn("`--parquet`", "pyarrow")
    return table.to_parquet(index=False)


def _guarded(value: object) -> object:
    return for_spreadsheets(value) if isinstance(value, str) else value


def _named(run: Recording, robots: np.ndarray) -> pd.Categorical:
    return pd.Categorical(run.robots + ["station"] * run.has_orders).take(robots)


def _steps(run: Recording) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "step": run.numbers,
            "time_s": run.numbers * run.step_ns / 1e9,
            "episode": run.column(lambda step: step.episode) if run.has_truth else np.nan,
            "utility": run.utility,
            "collisions": run.column(lambda step: step.collisions) if run.has_truth else np.nan,
            "confusion": run.confusion.sum(axis=1),
            "messages": run.radio_use[0],
            "bytes": run.radio_use[1],
            "agreement": agreement(run.blueprints),
        }
    )


def _robots(run: Recording) -> pd.DataFrame:
    count = len(run.robots)
    planned, plans = np.full_like(run.positions, np.nan), list(run.plans.values())
    for row, (step, held) in enumerate(zip(run.numbers.tolist(), run.in_force, strict=True)):
        for index in set(held.tolist()) - {-1}:
            planned[row, held == index] = plans[index].at(step)[held == index]
    ids, codes = np.unique(run.blueprints.ravel(), return_inverse=True)
    names = pd.Categorical([f"0x{each:016x}" if each else None for each in ids.tolist()])
    columns = {
        "step": np.repeat(run.numbers, count),
        "robot": _named(run, np.tile(np.arange(count), len(run.steps))),
    }
    points = {
        "": run.positions,
        "goal_": run.per_robot(lambda step: step.scene.goals, 2),
        "planned_": planned,
    }
    for prefix, values in points.items():
        columns[f"{prefix}x"], columns[f"{prefix}y"] = values.reshape(-1, 2).T
    return pd.DataFrame(
        columns
        | {
            "heading": run.per_robot(lambda step: step.scene.headings).ravel(),
            "action": run.column(lambda step: step.actions).ravel(),
            "reward": run.column(lambda step: step.rewards).ravel(),
            "confusion": run.column(lambda step: step.confusion).ravel(),
            "bytes": run.sent_bytes.ravel(),
            "blueprint": names.take(codes),
        }
    )


def _broadcasts(run: Recording) -> pd.DataFrame:
    sizes = np.column_stack([run.sent_bytes, run.column(lambda step: step.station_bytes)])
    rows, robots = np.nonzero(sizes)
    said, steps = summaries_of(run), run.numbers[rows]
    return pd.DataFrame(
        {
            "step": steps,
            "robot": _named(run, robots),
            "bytes": sizes[rows, robots],
            "says": pd.Categorical(
                [said.get(key) for key in zip(steps.tolist(), robots.tolist(), strict=True)]
            ),
        }
    )


def _perturbations(run: Recording) -> pd.DataFrame:
    found = recoveries(run)
    types = {"step": "int64", "change": "string", "utility_before": "float64", "utility_after": "float64"}
    columns = {name: pd.Series([getattr(each, name) for each in found], dtype=types[name]) for name in types}
    for name in _WAITS:
        waits = [getattr(each, name) for each in found]
        columns[f"{name}_steps"] = pd.Series([wait.steps for wait in waits], dtype="Int64")
        columns[f"{name}_note"] = pd.Series([wait.note for wait in waits], dtype="string")
    return pd.DataFrame(columns)
